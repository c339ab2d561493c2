"""From a dataset's folder to the bytes of an ONNX file."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from plansight.compiler.model import Model
from plansight.domains.metadata import METADATA
from plansight.domains.training import loop
from plansight.domains.training.examples import Examples, read_split
from plansight.domains.training.export import to_onnx
from plansight.domains.training.heads import make_head
from plansight.domains.training.network import MAX_CELLS, Calibrated, Network
from plansight.domains.training.unlabelled import Unlabelled
from plansight.errors import InputError, warn

EPOCHS, FEWEST_STEPS, MOST_STEPS = 8, 300, 2200
MAX_VALIDATION = 5000


def train(
    folder: Path,
    model: Model,
    head_name: str,
    steps: int | None,
    scale: float,
    device: str | None,
    seed: int,
    labelled: int | None,
) -> tuple[bytes, dict[str, Any]]:
    """Also returns what was measured on the validation pictures."""
    where, head = loop.find_device(device), make_head(head_name, model)
    everything = read_split(folder / "train", model)
    training, validation = _splits(folder, everything, model, seed, labelled)
    unlabelled = None
    if len(training.truth) < len(everything.truth) and (labelled or not everything.labelled.all()):
        if traces := everything.traces():
            unlabelled = Unlabelled(head, everything.pictures, traces, seed)
        else:
            advice = (
                "the training split has no traces, so only the labelled pictures are used; --per-state 0 makes some"
            )
            warn(advice)
    answers, checks = head.answers(training.truth), head.answers(validation.truth)
    head.require_possible(answers, str(folder / "train" / METADATA))
    head.require_possible(checks, str(folder / "validation" / METADATA))
    height, width = training.pictures.shape[1:3]
    if min(height, width) < 4 or max(height, width) > MAX_CELLS // 2 * min(height, width):
        raise InputError(f"pictures of {width} by {height} pixels are too small or too narrow", str(folder))
    steps = steps or int(
        np.clip(EPOCHS * len(everything.truth if unlabelled else answers) // loop.BATCH, FEWEST_STEPS, MOST_STEPS)
    )
    objects = loop.located_objects(training)
    # The caller's own random numbers are left as they were.
    with torch.random.fork_rng(range(torch.cuda.device_count())), torch.enable_grad():
        torch.manual_seed(seed)
        network = Network(height, width, len(objects), head, scale).to(where)
        loop.fit(network, training, answers, objects, steps, seed, unlabelled)
    temperature, accuracy, error = loop.calibrate(network, validation.pictures, checks)
    onnx = to_onnx(Calibrated(network, temperature, head.columns()), height, width, head.metadata(answers))
    facts = {"head": head_name, "outputs": len(head.columns()), "pictures": len(answers), "steps": steps}
    facts["unlabelled"] = len(everything.truth) - len(answers) if unlabelled else 0
    return onnx, facts | {"device": str(where), "accuracy": accuracy, "calibration_error": error}


def _splits(folder: Path, everything: Examples, model: Model, seed: int, most: int | None) -> tuple[Examples, Examples]:
    """Up to `most` of the labelled pictures. Without a validation split, a tenth of those is held out."""
    rng, rows = np.random.default_rng(seed), np.flatnonzero(everything.labelled)
    if len(rows) < max(2, most or 0) or most == 1:
        raise InputError(
            f"training needs {max(2, most or 0):,} labelled pictures, and has {min(len(rows), most or len(rows)):,}",
            str(folder),
        )
    rows = rows if most is None else np.sort(rng.permutation(rows)[:most])
    if (folder / "validation" / METADATA).exists():
        size = everything.pictures.shape[2], everything.pictures.shape[1]
        validation = read_split(folder / "validation", model, size)
        if len(checks := np.sort(rng.permutation(np.flatnonzero(validation.labelled))[:MAX_VALIDATION])):
            return everything if len(rows) == len(everything.truth) else everything.part(rows), validation.part(checks)
    order, held_out = rng.permutation(rows), min(MAX_VALIDATION, max(1, len(rows) // 10))
    return everything.part(np.sort(order[held_out:])), everything.part(np.sort(order[:held_out]))
