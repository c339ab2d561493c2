"""Running a vision model: an ONNX file, ours or the user's own. docs/vision.md describes the metadata."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from plansight import limits
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files import PathLike, os_errors, parse_json, suffixes
from plansight.runtime.evidence.observations import Table
from plansight.runtime.vision.frames import read_frames, resized
from plansight.support.arrays import Array

FORMAT, VERSION, METADATA_KEY = "plansight-vision", 1, "plansight"
INPUT_TYPES = {"tensor(uint8)": np.uint8, "tensor(float)": np.float32, "tensor(double)": np.float64}
INPUT_TYPES["tensor(float16)"] = np.float16


class Recogniser:
    """An ONNX model. Calling it on pictures, in any form that `align` takes, gives its output, a row for each.

    If Plansight trained it, `labels` names each column and `head` says whether they are "atoms" or "states".
    """

    def __init__(self, path: PathLike) -> None:
        self.file = str(path)
        self._session = _open(path)
        self._about = self._read_metadata()
        self.head: str | None = self._about.get("head")
        self.labels: list[Any] | None = self._about.get("labels")
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in INPUT_TYPES:
            found = ", ".join(f"{given.type} {given.shape}" for given in inputs)
            raise InputError(f"the model must take one batch of pictures, but takes {found}", self.file)
        self._input = inputs[0]
        batch, *rest = (size if isinstance(size, int) and size > 0 else None for size in self._input.shape)
        self._channels_first = rest[0] in (1, 3) or rest[2] not in (1, 3)
        channels, height, width = rest if self._channels_first else (rest[2], *rest[:2])
        self._batch = batch
        self._grey = channels == 1
        self._size = (width, height) if width and height else None
        limits.PIXELS.check((batch or 1) * (width or 1) * (height or 1), f"{self.file}: the model's input")

    def __repr__(self) -> str:
        return f"<Recogniser {self.file}" + (f": {len(self.labels):,} {self.head}>" if self.labels else ">")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file,)

    def __call__(self, pictures: Any) -> Array:
        if not (pictures := list(read_frames(pictures))):
            raise InputError("there are no pictures")
        return self.look(pictures)

    def look(self, pictures: list[Image.Image]) -> Array:
        """The output for a batch of RGB pictures."""
        size = self._size or pictures[0].size
        fitted = [picture.convert("L") for picture in pictures] if self._grey else pictures
        batch = np.stack([np.atleast_3d(np.asarray(resized(picture, size))) for picture in fitted])
        dtype = INPUT_TYPES[self._input.type]
        batch = batch if dtype is np.uint8 else (batch / np.float32(255)).astype(dtype)
        batch = batch.transpose(0, 3, 1, 2) if self._channels_first else batch
        step = self._batch or len(batch)
        return np.concatenate([self._run(batch[start : start + step], step) for start in range(0, len(batch), step)])

    def require_match(self, model: Model) -> None:
        """A goal may differ from the one that it was trained with. The atoms may not."""
        if "atoms" not in self._about:
            return
        theirs, ours = set(self._about["atoms"]), set(model.atoms)
        if theirs != ours:
            odd = f"knows {min(theirs - ours)}, which this model lacks" if theirs - ours else ""
            odd = odd or f"does not know this model's {min(ours - theirs)}"
            raise InputError(f"this vision model was trained on another problem: it {odd}", self.file)

    def table(self, outputs: Array) -> Table:
        """Our outputs are posteriors. Dividing by the training set's priors makes likelihoods, which may be multiplied.

        A group's last prior is that of none of its atoms being true.
        """
        if self.labels is not None and len(self.labels) != outputs.shape[1]:
            raise InputError(f"it has {outputs.shape[1]:,} outputs for {len(self.labels):,} labels", self.file)
        if self.head != "atoms":
            return Table(outputs, self.labels)
        values = outputs.astype(np.float64)
        for group, priors in zip(self._about["groups"], self._about["priors"], strict=True):
            posteriors = np.column_stack([values[:, group], np.maximum(0, 1 - values[:, group].sum(axis=1))])
            ratios = np.divide(posteriors, priors, out=np.zeros_like(posteriors), where=np.array(priors) > 0)
            values[:, group] = ratios[:, :-1] / np.maximum(ratios.sum(axis=1, keepdims=True), 1e-300)
        return Table(values, self.labels, groups=[group for group in self._about["groups"] if len(group) > 1])

    def _run(self, batch: Array, size: int) -> Array:
        """A model that was exported for one size of batch is given blanks to fill it."""
        padded = np.pad(batch, [(0, size - len(batch)), (0, 0), (0, 0), (0, 0)]) if len(batch) < size else batch
        try:
            output = np.asarray(self._session.run(None, {self._input.name: padded})[0])
        except Exception as error:  # onnxruntime's errors have no other common base.
            raise InputError(f"the model failed on pictures of shape {batch.shape}: {error}", self.file) from None
        if output.shape[:1] != (size,):
            raise InputError(f"the first output must have a row for each picture, not shape {output.shape}", self.file)
        return output.reshape(size, -1)[: len(batch)]

    def _read_metadata(self) -> dict[str, Any]:
        try:
            text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
            about: dict[str, Any] = {} if text is None else parse_json(text, self.file)
            newer = text is not None and about["version"] > VERSION
            sound = text is None or newer or _is_sound(about)
        except (ValueError, LookupError, TypeError, OverflowError):
            newer = sound = False
        if newer:
            raise InputError("a later release of Plansight wrote this vision model; upgrade to use it", self.file)
        if not sound:
            raise InputError("this model's Plansight metadata is damaged; train it again", self.file)
        return about


def _open(path: PathLike) -> Any:
    import onnxruntime

    if Path(path).suffix.lower() in suffixes.PICKLES:
        raise InputError("a pickle can run code, so it is not opened; export it with torch.onnx.export", str(path))
    with os_errors(path, "read"):
        Path(path).open("rb").close()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Its errors are reported here.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Pictures are decoded between batches.
    # The other providers on offer may send the pictures to a remote service.
    local = [name for name in onnxruntime.get_available_providers() if name.startswith(("CUDA", "CPU"))]
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=local)
    except Exception as error:
        reason = str(error).rpartition(" : ")[2].strip()
        raise InputError(f"this is not an ONNX model that can be run: {reason}", str(path)) from None


def _is_sound(about: dict[str, Any]) -> bool:
    if about["format"] != FORMAT or not all(isinstance(atom, str) for atom in about["atoms"]):
        return False
    if not isinstance(about["atoms"], list) or not isinstance(about["labels"], list):
        return False
    if about["head"] != "atoms":
        return bool(about["head"] == "states")
    columns = sorted(column for group in about["groups"] for column in group)
    return (
        columns == list(range(len(about["labels"])))
        and all(type(column) is int for column in columns)
        and set(about["labels"]) <= set(about["atoms"])
        and all(map(_are_priors, about["priors"], about["groups"]))
        and len(about["priors"]) == len(about["groups"])
    )


def _are_priors(priors: list[float], group: list[int]) -> bool:
    fits = isinstance(group, list) and len(priors) == len(group) + 1 > 1
    return fits and all(prior == 0 or 1e-100 < prior < 1e100 for prior in priors) and any(priors)
