"""From pictures to tables of observations, through a vision model."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from plansight.compiler.model import Model
from plansight.errors import InputError, PlansightError, counted
from plansight.files import PathLike
from plansight.runtime.evidence.observations import Table, as_array, from_frames
from plansight.runtime.vision.frames import read_frames, sequences
from plansight.runtime.vision.recogniser import Recogniser
from plansight.support.plugins import import_function, is_reference
from plansight.support.progress import Progress

Vision: TypeAlias = PathLike | Recogniser | Callable[..., Any]
BATCH, BATCH_PIXELS = 64, 2**23


def perceive(vision: Vision, pictures: Any, model: Model, index_names: Set[str]) -> Table | list[Table]:
    """Several sequences give a list."""
    opened = open_vision(vision)
    if isinstance(opened, Recogniser):
        opened.require_match(model)
    if several := sequences(pictures):
        return [_perceive(opened, sequence, index_names) for sequence in several]
    return _perceive(opened, pictures, index_names)


def open_vision(vision: Vision) -> Callable[..., Any]:
    """An ONNX file, `module:name`, or a function."""
    if callable(vision):
        return vision
    if not isinstance(vision, str | os.PathLike):
        raise InputError(f"vision must be an ONNX file or a function, not {vision!r}")
    if Path(vision).is_file():
        return _recogniser(str(vision), (status := Path(vision).stat()).st_ino, status.st_mtime_ns, status.st_size)
    if is_reference(str(vision)):
        return import_function(str(vision))
    return Recogniser(vision)


@lru_cache(2)
def _recogniser(path: str, *version: int) -> Recogniser:
    """Opening a model takes longer than running it on a short trace."""
    return Recogniser(path)


def _perceive(vision: Callable[..., Any], pictures: Any, index_names: Set[str]) -> Table:
    outputs, done = [], 0
    with Progress("Looking", "frames") as progress:
        for batch in _batches(read_frames(pictures)):
            outputs.append(vision.look(batch) if isinstance(vision, Recogniser) else _call(vision, batch))
            progress.show(done := done + len(batch))
    if not outputs:
        raise InputError("there are no frames to align")
    if not all(isinstance(output, np.ndarray) and output.shape[1:] == outputs[0].shape[1:] for output in outputs):
        return from_frames([frame for output in outputs for frame in output], index_names)
    values = np.concatenate(outputs)
    return vision.table(values) if isinstance(vision, Recogniser) else Table(values)


def _batches(frames: Iterable[Image.Image]) -> Iterator[list[Image.Image]]:
    """Each of one size."""
    batch: list[Image.Image] = []
    for frame in frames:
        full = len(batch) == BATCH or len(batch) * frame.width * frame.height > BATCH_PIXELS
        if batch and (full or frame.size != batch[0].size):
            yield batch
            batch = []
        batch.append(frame)
    if batch:
        yield batch


def _call(function: Callable[..., Any], batch: list[Image.Image]) -> Any:
    contract = (
        "it is given a uint8 array (pictures, height, width, 3), and must return a row or a dict for each picture"
    )
    try:
        output = function(np.array(batch))
    except PlansightError:
        raise
    except Exception as error:
        raise InputError(f"the vision function failed with {type(error).__name__}: {error}; {contract}") from error
    if hasattr(output, "shape"):
        output = as_array(output)
        fits = output.ndim == 2
    else:
        fits = isinstance(output, Iterable) and not isinstance(output, Mapping | str)
        output = list(output) if fits else output
    if not fits or len(output) != len(batch):
        found = f"shape {output.shape}" if hasattr(output, "shape") else f"a {type(output).__name__}"
        raise InputError(f"the vision function returned {found} for {counted(len(batch), 'picture')}; {contract}")
    return output
