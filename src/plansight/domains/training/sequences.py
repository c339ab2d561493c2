"""The likelihood of a sequence under the state graph, as a PyTorch loss. It is to a domain what CTC is to a text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from plansight.runtime.alignment import posterior
from plansight.runtime.alignment.trellis import Task
from plansight.runtime.behaviour.chain import Chain, Timing
from plansight.runtime.evidence.states import LogEvidence


class _Likelihood(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, lengths: Sequence[int], chain: Chain, timing: Timing, start: Any) -> Tensor:
        values = scores.detach().to("cpu", torch.float64).numpy()
        totals, chances = np.empty(len(values)), np.zeros(values.shape)
        for number, length in enumerate(lengths):
            task = Task(LogEvidence(values[number, :length]), timing, start)
            totals[number], blocks = posterior.marginals(chain, task)
            for first, block in blocks if ctx.needs_input_grad[0] else ():
                chances[number, first : first + len(block)] = block
        ctx.save_for_backward(torch.from_numpy(timing.weight * chances).to(scores))
        return torch.from_numpy(totals).to(scores)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        return outer[:, None, None] * ctx.saved_tensors[0], None, None, None, None


def log_likelihoods(scores: Tensor, lengths: Sequence[int], chain: Chain, timing: Timing, start: int | None) -> Tensor:
    """Of log-scores (sequences, frames, states). The gradient is each state's posterior in each frame."""
    totals: Tensor = _Likelihood.apply(scores, lengths, chain, timing, start)  # type: ignore[no-untyped-call]
    return totals
