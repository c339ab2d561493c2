"""Training a vision model."""

import time
from importlib.util import find_spec
from pathlib import Path

from plansight.api.models import ModelLike, compile
from plansight.domains.training.examples import stored_model
from plansight.domains.training.heads import HEADS
from plansight.errors import InputError
from plansight.files import PathLike, write_atomically
from plansight.runtime.results import Record
from plansight.support.checks import is_within, require_choice, require_count


def train(
    dataset: PathLike,
    output: PathLike,
    *,
    head: str = "atoms",
    labelled: int | None = None,
    model: ModelLike | None = None,
    steps: int | None = None,
    scale: float = 1.0,
    device: str | None = None,
    seed: int = 0,
) -> Record:
    """Train a state recogniser on a dataset's folder, and write it to `output` as ONNX.

    head      "atoms" for a softmax over each group of mutually exclusive atoms, or "states" for one over all states.
    labelled  Use the labels of only so many training pictures, and learn from the training traces without theirs.
    model     What the atoms are about, for a dataset that Plansight did not write.
    steps     Batches of 64 pictures; by default, 8 passes over them, and from 300 to 2,200.
    scale     The network's width, relative to the default.
    device    A PyTorch device; by default, CUDA if there is one.

    Returns the `accuracy` and `calibration_error` on the validation pictures; the numbers of `pictures`, `unlabelled`
    pictures, `outputs` and `steps`; and the `output`, `head`, `device` and `seconds`.
    """
    started = time.perf_counter()
    require_choice("head", head, HEADS)
    if not is_within(scale, 0, 16) or not scale:
        raise InputError(f"scale must be above 0 and at most 16, not {scale!r}")
    if Path(output).suffix.lower() != ".onnx":
        raise InputError("the output's name must end in .onnx", str(output))
    require_count("steps", 1 if steps is None else steps)
    require_count("labelled", 1 if labelled is None else labelled)
    require_count("seed", seed, least=0)
    stored = stored_model(Path(dataset))
    if (compiled := stored if model is None else compile(model)) is None:
        raise InputError("this dataset holds no model; give the one that its atoms are from with --model", str(dataset))
    if not all(map(find_spec, ("torch", "onnx", "onnxscript"))):
        raise InputError("training needs PyTorch: in Plansight's folder, run pip install '.[train]'")
    from plansight.domains.training import trainer

    with write_atomically(output, "wb") as file:  # Opened first, so that a bad name does not waste the training.
        onnx, facts = trainer.train(Path(dataset), compiled, head, steps, float(scale), device, int(seed), labelled)
        file.write(onnx)
    return Record(output=str(output), **facts, seconds=time.perf_counter() - started)
