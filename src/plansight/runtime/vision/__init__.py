"""Vision: from pictures to evidence. This file tells pictures from other observations, without importing Pillow."""

import os
from pathlib import Path

IMAGE_SUFFIXES = frozenset(".avif .bmp .gif .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())  # noqa: SIM905
VIDEO_SUFFIXES = frozenset(".avi .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .webm .wmv".split())  # noqa: SIM905


def holds_pictures(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return os.path.isdir(source) or Path(source).suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES  # noqa: PTH112
    return isinstance(source, list | tuple) and bool(source) and hasattr(source[0], "getpixel")
