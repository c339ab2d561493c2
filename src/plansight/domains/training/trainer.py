"""From a dataset's folder to the bytes of an ONNX file."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from plansight.compiler.model import Model
from plansight.domains.dataset import METADATA
from plansight.domains.training import loop
from plansight.domains.training.examples import Examples, read_split
from plansight.domains.training.export import to_onnx
from plansight.domains.training.heads import make_head
from plansight.domains.training.network import MAX_CELLS, Calibrated, Network
from plansight.errors import InputError

EPOCHS, FEWEST_STEPS, MOST_STEPS = 8, 300, 2200
MAX_VALIDATION = 5000


def train(
    folder: Path, model: Model, head_name: str, steps: int | None, scale: float, device: str | None, seed: int
) -> tuple[bytes, dict[str, Any]]:
    """Also returns what was measured on the validation pictures."""
    where, head = loop.find_device(device), make_head(head_name, model)
    training, validation = _splits(folder, model, seed)
    answers, checks = head.answers(training.truth), head.answers(validation.truth)
    head.require_possible(answers, str(folder / "train" / METADATA))
    head.require_possible(checks, str(folder / "validation" / METADATA))
    height, width = training.pictures.shape[1:3]
    if min(height, width) < 4 or max(height, width) > MAX_CELLS // 2 * min(height, width):
        raise InputError(f"pictures of {width} by {height} pixels are too small or too narrow", str(folder))
    steps = steps or int(np.clip(EPOCHS * len(answers) // loop.BATCH, FEWEST_STEPS, MOST_STEPS))
    objects = loop.located_objects(training)
    # The caller's own random numbers are left as they were.
    with torch.random.fork_rng(range(torch.cuda.device_count())), torch.enable_grad():
        torch.manual_seed(seed)
        network = Network(height, width, len(objects), head, scale).to(where)
        loop.fit(network, training, answers, objects, steps, seed)
    temperature, accuracy, error = loop.calibrate(network, validation.pictures, checks)
    onnx = to_onnx(Calibrated(network, temperature, head.columns()), height, width, head.metadata(answers))
    facts = {"head": head_name, "outputs": len(head.columns()), "pictures": len(answers), "steps": steps}
    return onnx, facts | {"device": str(where), "accuracy": accuracy, "calibration_error": error}


def _splits(folder: Path, model: Model, seed: int) -> tuple[Examples, Examples]:
    """Without a validation split, a tenth of the training pictures is held out."""
    training, rng = read_split(folder / "train", model), np.random.default_rng(seed)
    if (folder / "validation" / METADATA).exists():
        validation = read_split(folder / "validation", model, (training.pictures.shape[2], training.pictures.shape[1]))
        return training, validation.part(np.sort(rng.permutation(len(validation.truth))[:MAX_VALIDATION]))
    order = rng.permutation(len(training.truth))
    if len(order) < 2:
        raise InputError("one picture is too few to train on", str(folder))
    held_out = min(MAX_VALIDATION, max(1, len(order) // 10))
    return training.part(np.sort(order[held_out:])), training.part(np.sort(order[:held_out]))
