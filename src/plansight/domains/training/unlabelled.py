"""Learning from traces without labels: each frame is trained towards its posterior, given the rest of its trace."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from plansight.compiler import bits
from plansight.domains.training.heads import Head
from plansight.errors import InputError
from plansight.runtime.alignment import fitting, posterior
from plansight.runtime.alignment.trellis import Task
from plansight.runtime.behaviour.chain import Timing, random_walker
from plansight.runtime.evidence.states import LogEvidence
from plansight.support.arrays import Array

FRAMES, LONGEST = 6000, 250  # For each round, and of one stretch of a trace.
MAX_STATES = 50_000


class Unlabelled:
    """`traces` has the rows of `pictures` that make up each.

    Posteriors are worked out for a round of traces at a time. Its frames can then be drawn in any order, so that a
    batch is as varied as a labelled one, and the network cannot chase its own answers from step to step.
    """

    def __init__(self, head: Head, pictures: Array, traces: list[Array], seed: int) -> None:
        if head.model.built_graph is None or head.model.built_graph.n_states > MAX_STATES:
            raise InputError(f"unlabelled traces are for models of at most {MAX_STATES:,} states; leave out --labelled")
        graph, self._rng, self._shape = head.model.built_graph, np.random.default_rng([seed, 1]), head.possible.shape
        self._pictures, self._chain = pictures, random_walker(graph)
        self._traces = [part for trace in traces for part in np.array_split(trace, -(-len(trace) // LONGEST))]
        answers = head.answers(bits.unpack(graph.states, head.model.n_atoms))
        self._answers = answers + self._shape[1] * np.arange(self._shape[0])
        self._rows, self._targets = np.empty(0, int), np.empty((0, *self._shape), np.float32)

    def draw(self, count: int, predict: Callable[[Array], Tensor]) -> tuple[Tensor, Tensor]:
        """Pictures, and the probability of each answer for each. `predict` gives logits."""
        if len(self._rows) < count:
            self._next_round(predict, count)
        rows, targets = self._rows[:count], self._targets[:count]
        self._rows, self._targets = self._rows[count:], self._targets[count:]
        return torch.from_numpy(self._pictures[rows]), torch.from_numpy(targets)

    def _next_round(self, predict: Callable[[Array], Tensor], least: int) -> None:
        traces = [self._traces[number] for number in self._rng.permutation(len(self._traces))]
        traces = traces[: int(np.searchsorted(np.cumsum(list(map(len, traces))), FRAMES)) + 1]
        rows = np.concatenate(traces)
        chances = predict(self._pictures[rows]).softmax(2).flatten(1).double().numpy()
        # Without dividing by the mean, the same answer for every picture would be the likeliest of all.
        logs = np.log(np.maximum(chances, 1e-4) / np.maximum(chances.mean(axis=0), 1e-3))
        parts = np.split(logs, np.cumsum(list(map(len, traces)))[:-1])
        fitted = [fitting.fit(self._chain, self._evidence(part), None, fitting.Given()) for part in parts[:20]]
        timing, targets, done = Timing(*np.median(fitted, axis=0).tolist()), np.zeros(logs.shape, np.float32), 0
        for part in parts:
            for first, block in posterior.marginals(self._chain, Task(self._evidence(part), timing))[1]:
                for row, states in enumerate(block, done + first):
                    targets[row] = np.bincount(self._answers.ravel(), states.repeat(self._shape[0]), logs.shape[1])
            done += len(part)
        order = np.resize(self._rng.permutation(len(rows)), max(least, len(rows)))
        self._rows, self._targets = rows[order], targets[order].reshape(-1, *self._shape)

    def _evidence(self, logs: Array) -> LogEvidence:
        scores = logs[:, self._answers].sum(axis=2)
        return LogEvidence(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
