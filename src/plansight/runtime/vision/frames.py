"""The frames of a folder, an animation, a video or an array, one at a time."""

import os
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from plansight import limits
from plansight.errors import InputError
from plansight.files import PathLike, natural, os_errors, write_atomically
from plansight.runtime.threads import cores, map_ahead
from plansight.runtime.vision import IMAGE_SUFFIXES, VIDEO_SUFFIXES

GIF_MILLISECONDS = 400
GIF_MARK = b"Plansight trace"
# Pillow goes by the content, not the name, and would hand PostScript to an interpreter.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "PPM", "TIFF", "WEBP", "AVIF")
GROUP_PIXELS = 2**19
SMALLER = "scale it down"


def sequences(source: Any) -> list[Any]:
    """The several sequences that this is, or none if it is one: a folder of folders, in natural order, or a list."""
    if getattr(source, "ndim", 0) == 5 or (isinstance(source, list | tuple) and any(map(_is_sequence, source[:8]))):
        return list(source)
    if not isinstance(source, str | os.PathLike) or not Path(source).is_dir() or _picture_names(Path(source)):
        return []
    return list(filter(_picture_names, subfolders(Path(source))))


def subfolders(folder: Path) -> list[Path]:
    """In natural order, without those that are hidden or that archivers leave, such as `__MACOSX`."""
    return sorted((p for p in folder.iterdir() if p.is_dir() and not p.name.startswith((".", "__"))), key=natural)


def read_frames(source: Any) -> Iterator[Image.Image]:
    """RGB images, from a path, an array (frames, height, width[, channels]), or any iterable of pictures."""
    if not isinstance(source, str | os.PathLike):
        shape: Sequence[int] = getattr(source, "shape", ())
        single = len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4))
        if single or isinstance(source, Image.Image) or not isinstance(source, Iterable):
            raise InputError("the pictures must be a path, an array of frames or a list; put a single one in a list")
        return map(as_image, source)
    path = Path(source)
    if path.is_dir():
        files = image_files(path)
        if not files:
            inner = next((entry.name for entry in sorted(path.iterdir()) if entry.is_dir()), None)
            advice = f"; give the folder that does, perhaps {path / inner}" if inner else ""
            raise InputError(f"this folder holds no pictures{advice}", str(path))
        return _decoded(files)
    if path.suffix.lower() == ".npy":
        from plansight.files.numpy_files import read_array

        return read_frames(read_array(path))
    return _animation(path) if path.suffix.lower() in IMAGE_SUFFIXES else _video(path)


def image_files(folder: Path) -> list[Path]:
    """In natural order: 2 before 10."""
    files = [folder / name for name in _picture_names(folder)]
    if all(re.fullmatch(r"\d+\.\d+", path.stem) for path in files):  # Times in seconds: 1.25 is before 1.5.
        return sorted(files, key=lambda path: (float(path.stem), path.name))
    return sorted(files, key=natural)


def open_image(path: PathLike, mode: str) -> Image.Image:
    with opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return _converted(image, mode)


def resized(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    """A whole multiple is averaged, which undoes an enlargement exactly."""
    if picture.size == size:
        return picture
    multiple = picture.width % size[0] == 0 and picture.height % size[1] == 0
    return picture.resize(size, Image.Resampling.BOX if multiple else Image.Resampling.BILINEAR)


def write_gif(pictures: Sequence[Image.Image], path: PathLike) -> None:
    """Pillow joins equal frames into a longer one. The mark tells `read_frames` that it may part them again."""
    options = {"duration": GIF_MILLISECONDS, "loop": 0, "comment": GIF_MARK}
    few, many = Image.Quantize.MEDIANCUT, Image.Quantize.FASTOCTREE  # The first is exact, but slow past 256 colours.
    frames = [picture.quantize(method=few if picture.getcolors() else many) for picture in pictures]
    with write_atomically(path, "wb") as file:
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], **options)


def _picture_names(folder: Path) -> list[str]:
    """Hidden files, such as those that macOS leaves, are passed over."""
    suffixes = tuple(IMAGE_SUFFIXES)
    with os_errors(folder, "read"), os.scandir(folder) as entries:
        return [e.name for e in entries if e.name.lower().endswith(suffixes) and not e.name.startswith(".")]


def _decoded(files: list[Path]) -> Iterator[Image.Image]:
    """Pillow releases the GIL as it decodes. Small pictures go to the threads in groups, judged by the first."""
    yield (first := open_image(files[0], "RGB"))
    size = min(32, GROUP_PIXELS // (first.width * first.height) + 1)
    groups = (files[at : at + size] for at in range(1, len(files), size))
    for group in map_ahead(lambda paths: [open_image(path, "RGB") for path in paths], groups, min(cores(), 4)):
        yield from group


def _is_sequence(item: Any) -> bool:
    if not isinstance(item, str | os.PathLike):
        first = item[0] if isinstance(item, list | tuple) and item else None
        pictured = isinstance(first, str | os.PathLike | Image.Image) or getattr(first, "ndim", 0) == 3
        return pictured or getattr(item, "ndim", 0) == 4
    suffix = Path(item).suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        return suffix in {".npy", *VIDEO_SUFFIXES} or Path(item).is_dir()
    with opened(item) as image:  # A camera's JPEG may hold a preview as a second frame.
        return image.format != "MPO" and getattr(image, "is_animated", False)


def _converted(image: Image.Image, mode: str) -> Image.Image:
    if image.mode.startswith("I;16"):  # Pillow would clip these to 255, not scale them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert(mode)


def as_image(picture: Any) -> Image.Image:
    if isinstance(picture, str | os.PathLike):
        return open_image(picture, "RGB")
    if isinstance(picture, Image.Image):
        return _converted(picture, "RGB")
    array = np.asarray(picture.detach().cpu() if hasattr(picture, "detach") else picture)
    if array.ndim == 3 and array.shape[0] in (1, 3) and array.shape[2] > 4:
        array = array.transpose(1, 2, 0)
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (3,), (4,)) or array.dtype.kind not in "fiu":
        raise InputError(f"a frame has shape {array.shape}, but must be a picture: (height, width[, channels])")
    white = 1 if array.dtype.kind == "f" else 255
    if not array.size or not (array.min() >= 0 and array.max() <= white):
        raise InputError("a picture's values must be whole numbers from 0 to 255, or floats from 0 to 1")
    array = (array * 255 + 0.5 if white == 1 else array).astype(np.uint8)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array).convert("RGB")


def _animation(path: Path) -> Iterator[Image.Image]:
    with opened(path) as image:
        ours = image.info.get("comment") == GIF_MARK
        for frame in ImageSequence.Iterator(image):
            limits.PIXELS.check(frame.width * frame.height, path, SMALLER)  # A later frame may be larger.
            repeats = max(1, frame.info.get("duration", 0) // GIF_MILLISECONDS) if ours else 1
            yield from [_converted(ImageOps.exif_transpose(frame), "RGB")] * repeats


def _video(path: Path) -> Iterator[Image.Image]:
    import av

    # An open file, and no protocols: FFmpeg would follow a URL, or a playlist that names one.
    with os_errors(path, "read"), path.open("rb") as file:
        try:
            with av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
                if not container.streams.video:
                    raise InputError("this file holds no video", str(path))
                if (decoder := container.streams.video[0].codec_context) is None:
                    raise InputError("this video's codec is not known", str(path))
                limits.PIXELS.check(decoder.width * decoder.height, f"{path}: a frame", SMALLER)
                decoder.thread_type = "AUTO"
                for frame in container.decode(video=0):
                    limits.PIXELS.check(frame.width * frame.height, f"{path}: a frame", SMALLER)
                    image = Image.fromarray(frame.to_ndarray(format="rgb24"))
                    yield image.rotate(frame.rotation, expand=True) if frame.rotation else image
        except av.FFmpegError as error:
            raise InputError(f"this is not a video that can be read: {error.strerror}", str(path)) from None


@contextmanager
def opened(path: PathLike) -> Iterator[Image.Image]:
    """A picture within the limit on pixels, not yet decoded. Damage that shows within the block is an InputError."""
    if limits.PIXELS.value > max(limits.PIXELS.default, Image.MAX_IMAGE_PIXELS or np.inf):
        Image.MAX_IMAGE_PIXELS = limits.PIXELS.value  # Pillow's own limit is a little above our default.
    with picture_errors(path), Image.open(path, formats=FORMATS) as image:
        limits.PIXELS.check(image.width * image.height, path, SMALLER)
        yield image


@contextmanager
def picture_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise limits.PIXELS.error(path, SMALLER) from None
    except (OSError, SyntaxError, ValueError, EOFError, LookupError, TypeError, struct.error) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or not a picture"
        raise InputError(f"cannot read this picture: {reason}", str(path)) from None
