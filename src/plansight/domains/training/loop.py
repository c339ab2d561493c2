"""Fitting the network, and calibrating it on pictures that it was not fitted to."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from plansight.domains.training.examples import Examples
from plansight.domains.training.network import Network
from plansight.domains.training.unlabelled import Unlabelled
from plansight.errors import InputError
from plansight.support.arrays import Array, Floats, Ints
from plansight.support.progress import Progress

BATCH = 64
LEARNING_RATE, WEIGHT_DECAY = 6e-3, 0.25
GRAIN = 8  # Of 255: noise that keeps the network from learning the training sprites by heart.
WARM_UP, FEW = 0.25, 20  # With unlabelled traces: the share of steps without them, and labelled pictures a step.
MAX_OBJECTS = 64
BINS = 10


def find_device(name: str | None) -> torch.device:
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return (torch.ones(1, device=str(name).lower()) + 1).cpu().to(str(name).lower()).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"cannot train on the device '{name}': {str(error).splitlines()[0][:200]}") from None


def located_objects(examples: Examples) -> list[str]:
    """Those that are worth a map: no picture shows them twice."""
    counts = Counter(name for found in examples.objects for name in found)
    repeated = {name for found in examples.objects for name, middles in found.items() if len(middles) > 1}
    return sorted([name for name, _ in counts.most_common() if name not in repeated][:MAX_OBJECTS])


def fit(
    network: Network,
    examples: Examples,
    answers: Ints,
    objects: list[str],
    steps: int,
    seed: int,
    unlabelled: Unlabelled | None = None,
) -> None:
    """The loss is the answers' cross-entropy, and that of each object's cell where the dataset has boxes."""
    device = network.impossible.device
    cells = _cells(examples, objects, *network.cells)
    tensors = [torch.from_numpy(array) for array in (examples.pictures, answers.astype(np.int64), cells)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps + 1, pct_start=0.15)
    network.train()
    with Progress("Training", "steps", steps) as progress:
        for step, rows in zip(range(steps), _batches(len(answers), seed), strict=False):
            pictures, right, there = (tensor[rows].to(device) for tensor in tensors)
            targets = None
            if unlabelled and step >= WARM_UP * steps:
                rows, right, there = rows[:FEW], right[:FEW], there[:FEW]
                others, targets = unlabelled.draw(BATCH - FEW, partial(predict, network))
                pictures = torch.cat([pictures[:FEW], others.to(device)])
            grain = torch.randn(len(pictures), 1, 1, 1) * torch.randn(*pictures.shape[1:3], 1)
            logits, places = network(pictures + GRAIN * grain.to(device))
            loss = functional.cross_entropy(logits[: len(rows)].flatten(0, 1), right.flatten(), reduction="sum")
            loss = loss - places[: len(rows)].gather(2, there[:, :, None]).sum()
            if targets is not None:
                loss = loss - (targets.to(device) * logits[FEW:].log_softmax(2)).sum()
            optimiser.zero_grad()
            (loss / len(pictures)).backward()
            optimiser.step()
            schedule.step()
            progress.show(step)
    network.eval()


def predict(network: Network, pictures: Array) -> Tensor:
    """Logits, on the CPU."""
    was_training = network.training
    with torch.no_grad():
        batches = torch.split(torch.from_numpy(pictures), BATCH)
        logits = torch.cat([network.eval()(batch.to(network.impossible.device))[0].cpu() for batch in batches])
    network.train(was_training)
    return logits


def calibrate(network: Network, pictures: Array, answers: Ints) -> tuple[float, float, float]:
    """The likeliest temperature; the share of pictures with every answer right; the expected calibration error."""
    from scipy.optimize import minimize_scalar

    logits = predict(network, pictures)
    right = torch.from_numpy(answers.astype(np.int64))

    def loss(log_temperature: float) -> float:
        """With a unit Gaussian prior, or a set without mistakes would drive the temperature to zero."""
        tempered = logits.flatten(0, 1) / float(np.exp(log_temperature))
        return float(functional.cross_entropy(tempered, right.flatten(), reduction="sum")) + log_temperature**2 / 2

    temperature = float(np.exp(minimize_scalar(loss, bounds=(-1, 3), method="bounded", options={"xatol": 0.01}).x))
    confidence, best = (logits / temperature).softmax(2).max(2)
    hits = (best == right).numpy()
    return temperature, float(hits.all(axis=1).mean()), calibration_error(confidence.numpy().ravel(), hits.ravel())


def calibration_error(confidence: Floats, hits: Array) -> float:
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - hits)).sum() / len(hits))


def _batches(count: int, seed: int) -> Iterator[Tensor]:
    """Whole ones only: batch normalisation fails on a single picture."""
    rng = np.random.default_rng(seed)
    while True:
        order = np.concatenate([rng.permutation(count) for _ in range(BATCH // count + 1)])
        yield from torch.from_numpy(order[: len(order) // BATCH * BATCH].reshape(-1, BATCH))


def _cells(examples: Examples, objects: list[str], height: int, width: int) -> Array:
    """(examples, objects). The cell after the last stands for an object that is not in sight."""
    unseen = [(np.nan, np.nan)]
    middles = np.array([[found.get(name, unseen)[0] for name in objects] for found in examples.objects])
    x, y = middles.reshape(len(middles), len(objects), 2).transpose(2, 0, 1)
    cells = np.clip(y * height, 0, height - 1) // 1 * width + np.clip(x * width, 0, width - 1) // 1
    return np.array(np.nan_to_num(cells, nan=height * width), np.int64)
