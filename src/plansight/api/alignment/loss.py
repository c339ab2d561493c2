"""The sequence loss, for users' own training."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from plansight.api.alignment.verbs import find_start
from plansight.api.models import ModelLike, compile
from plansight.domains.training.sequences import log_likelihoods
from plansight.errors import InputError
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.behaviour.chain import Timing, random_walker
from plansight.runtime.evidence.truth import holding
from plansight.support.checks import require_choice


def sequence_loss(
    model: ModelLike,
    scores: Any,
    lengths: Sequence[int] | int | None = None,
    *,
    start: str | int | Iterable[str] = "any",
    stay: float = 0.0,
    skip: float = 0.0,
    weight: float = 1.0,
    logits: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-likelihood of sequences under the model's state graph. Minus its gradient is the posterior.

    scores     A tensor ([sequences,] frames, states) of log-probabilities, or with `logits` of logits. Or
               ([sequences,] frames, atoms), of each atom's logit.
    lengths    Each sequence's frames, if some are padded.
    reduction  "mean" or "sum" over the sequences, or "none".
    start, stay, skip and weight are as for `align`, but are never fitted.
    """
    graph, given = compile(model).graph(), Given(stay, skip, weight)
    given.check()
    n_atoms = graph.model.n_atoms
    require_choice("reduction", reduction, ("mean", "sum", "none"))
    if not isinstance(scores, Tensor) or not scores.is_floating_point():
        raise InputError("the scores must be a PyTorch tensor of floats; for an array, align gives log_likelihood")
    widths = graph.n_states, n_atoms, n_atoms + len(graph.model.derived_atoms)
    if scores.ndim not in (2, 3) or scores.shape[-1] not in widths or not scores.numel():
        wanted = f"([sequences,] frames, {graph.n_states:,} states or {n_atoms:,} atoms)"
        raise InputError(f"the scores have shape {tuple(scores.shape)}, but must be {wanted}")
    batch = scores if scores.ndim == 3 else scores[None]
    try:
        sizes = [batch.shape[1]] * len(batch) if lengths is None else torch.as_tensor(lengths).long().ravel().tolist()
    except (TypeError, ValueError, RuntimeError):
        sizes = []
    if len(sizes) != len(batch) or not all(1 <= size <= batch.shape[1] for size in sizes):
        raise InputError(f"lengths must have a number from 1 to {batch.shape[1]:,} for each sequence")
    padding = torch.arange(batch.shape[1]) >= torch.tensor(sizes)[:, None]
    batch = batch.masked_fill(padding[:, :, None].to(batch.device), 0)  # A NaN there would reach the gradient.
    if batch.shape[2] != graph.n_states:
        atoms = np.arange(batch.shape[2], dtype=np.int32)
        true = torch.from_numpy(holding(graph.model, graph.states, atoms).T.copy()).to(batch)
        batch = batch @ true - torch.nn.functional.softplus(batch).sum(2, keepdim=True)
    elif logits:
        batch = batch.log_softmax(2)
    losses = -log_likelihoods(batch, sizes, random_walker(graph), given.over(Timing()), find_start(graph, start))
    if reduction == "none":
        return losses.reshape(scores.shape[:-2])
    return losses.mean() if reduction == "mean" else losses.sum()
