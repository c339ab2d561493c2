"""Learning from traces without labels: each frame is trained towards its posterior, given the frames around it."""

import numpy as np
import torch
from torch import Tensor

from plansight.arrays import Array
from plansight.compiler import bits
from plansight.domains.training.heads import Head
from plansight.domains.training.sequences import log_likelihoods
from plansight.errors import InputError
from plansight.runtime.alignment import fitting
from plansight.runtime.behaviour.chain import Timing, random_walker
from plansight.runtime.evidence.states import LogEvidence

WINDOWS, LENGTH = 3, 16  # For each step: stretches of traces, and their frames.
MAX_STATES = 50_000
MEMORY = 0.95  # Of the running mean of the outputs.


class Unlabelled:
    """`traces` has the rows of `pictures` that make up each."""

    def __init__(self, head: Head, pictures: Array, traces: list[Array], seed: int) -> None:
        if head.model.built_graph is None or head.model.built_graph.n_states > MAX_STATES:
            raise InputError(f"unlabelled traces are for models of at most {MAX_STATES:,} states; leave out --labelled")
        graph, self._rng = head.model.built_graph, np.random.default_rng([seed, 1])
        self._pictures, self._traces, self._chain = pictures, traces, random_walker(graph)
        answers = head.answers(bits.unpack(graph.states, head.model.n_atoms))
        self._answers = torch.from_numpy(answers + head.possible.shape[1] * np.arange(len(head.possible)))
        self._rows: list[Array] = []
        self._mean: Tensor | None = None
        self._timings: list[Timing] = []
        self._steps = 0

    def draw(self) -> Tensor:
        """The pictures of some stretches, one after another."""
        chosen = (self._traces[number] for number in self._rng.integers(len(self._traces), size=WINDOWS))
        self._rows = [trace[self._rng.integers(max(1, len(trace) - LENGTH + 1)) :][:LENGTH] for trace in chosen]
        return torch.from_numpy(self._pictures[np.concatenate(self._rows)])

    def loss(self, logits: Tensor) -> Tensor:
        """Of the pictures last drawn, summed. Dividing each output by its mean keeps the network from answering the
        same for all, which the plain likelihood would reward."""
        logs, lengths = logits.log_softmax(2).flatten(1), list(map(len, self._rows))
        mean = logs.detach().exp().mean(0)
        self._mean = mean if self._mean is None else MEMORY * self._mean + (1 - MEMORY) * mean
        scores = (logs - (self._mean + 1e-6).log())[:, self._answers.to(logs.device)].sum(2)
        padded = torch.nn.utils.rnn.pad_sequence(list(torch.split(scores, lengths)), batch_first=True)
        if self._steps < 20 or not self._steps % 10:  # The rates are fitted as the network improves.
            first = LogEvidence(scores[: lengths[0]].detach().log_softmax(1).cpu().double().numpy())
            self._timings = [*self._timings[-19:], fitting.fit(self._chain, first, None, fitting.Given(weight=1.0))]
        self._steps += 1
        return -log_likelihoods(padded, lengths, self._chain, Timing(*np.mean(self._timings, axis=0)), None).sum()
