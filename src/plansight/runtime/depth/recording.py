"""The frames of a depth camera: a folder of 16-bit PNG files, with or without colour, or an array."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from plansight.errors import InputError
from plansight.runtime.depth.camera import Camera
from plansight.runtime.vision.frames import image_files, open_image, opened
from plansight.support.arrays import Array, Floats

FPS = 30.0
DEPTH_MODES = ("I;16", "I;16B", "I;16L", "I")


class Recording:
    """`depth(frame)` is in metres, and 0 where there is no reading. An array of floats is in metres already."""

    def __init__(self, source: Any, camera: Camera, fps: float | None) -> None:
        self.camera, self.colours = camera, list[Path]()
        self.frames: Sequence[Any] = self._list(Path(source)) if isinstance(source, str | os.PathLike) else source
        if not hasattr(self.frames, "__getitem__") or not np.iterable(self.frames) or len(self.frames) < 1:
            raise InputError("the depth frames must be a folder, or an array (frames, height, width)")
        self.shape: tuple[int, ...] = ()
        self.shape = self.depth(0).shape
        if camera.size not in (None, self.shape[::-1]):
            sizes = "{}×{}, but the camera's are {}×{}".format(*self.shape[::-1], *camera.size or ())
            raise InputError(f"the frames are {sizes}; give the calibration for this size")
        if not (np.abs(camera.matrix[:2, 2] / self.shape[::-1] - 0.5) < 0.45).all():
            centre = "({:g}, {:g}), which is not well inside frames of {}×{}".format(
                *camera.matrix[:2, 2], *self.shape[::-1]
            )
            raise InputError(f"the camera's centre is at {centre}; give the calibration for this size")
        names = [frame.stem if isinstance(frame, Path) else "" for frame in self.frames]
        self.times: Floats = np.arange(len(names)) / (fps or camera.fps or FPS)
        if fps is None and all(re.fullmatch(r"\d+\.\d+", name) for name in names):
            self.times = np.array(names, float) - float(names[0])

    def __len__(self) -> int:
        return len(self.frames)

    def depth(self, frame: int, step: int = 1) -> Array:
        given = self.frames[frame]
        file = str(given) if isinstance(given, str | os.PathLike) else None
        if file:
            with opened(file) as image:
                given = np.asarray(image) if image.mode in DEPTH_MODES else np.empty(0)
        values = np.asarray(given)
        if values.ndim != 2 or values.dtype.kind not in "fiu" or values.dtype.itemsize < 2 or min(values.shape) < 16:
            raise InputError(f"frame {frame} is no depth picture: those have one channel, of 16 bits", file)
        if self.shape and values.shape != self.shape:
            raise InputError(f"frame {frame} is not of the first one's size", file)
        values = values[::step, ::step]
        metres = values.astype(np.float32) * np.float32(1 if values.dtype.kind == "f" else self.camera.unit)
        return np.where((metres > 0) & (metres < np.inf) & (values != np.uint16(65535)), metres, np.float32(0))

    def colour(self, frame: int) -> Array | None:
        return np.asarray(open_image(self.colours[frame], "RGB")) if self.colours else None

    def _list(self, folder: Path) -> list[Path]:
        if not folder.is_dir():
            raise InputError("this is not a folder of depth frames", str(folder))
        inner = {path.name.lower(): path for path in folder.iterdir() if path.is_dir()}
        own = image_files(inner.get("depth", folder))
        # Where a folder holds both kinds, their names differ in more than their numbers.
        kinds: dict[str, list[Path]] = {}
        for file in own:
            kinds.setdefault(re.sub(r"[\d.]+", "", file.name.lower()), []).append(file)
        deep = [files for files in kinds.values() if _is_depth(files[0])]
        if not deep:
            raise InputError("there are no depth frames here or under depth/; they are 16-bit PNG files", str(folder))
        if len(deep) > 1 and len(named := [files for files in deep if "depth" in files[0].name.lower()]) == 1:
            deep = named
        if len(deep) > 1:
            firsts = " and ".join(files[0].name for files in deep[:2])
            raise InputError(f"there is more than one series of depth frames, such as {firsts}", str(folder))
        others = [image_files(inner[name]) for name in ("color", "colour", "rgb") if name in inner]
        others += [files for files in kinds.values() if not _is_depth(files[0])]
        self.colours = next((files for files in others if len(files) == len(deep[0])), [])
        return deep[0]


def _is_depth(file: Path) -> bool:
    with opened(file) as image:
        return image.mode in DEPTH_MODES
