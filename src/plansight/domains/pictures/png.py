"""Writing small PNG files. Pillow's `save` takes as long to set up as a picture takes to paint."""

import struct

from PIL import Image
from zlib_ng import zlib_ng  # Four times as fast as zlib, and the same on every worker whatever its system has.

SIGNATURE = b"\x89PNG\r\n\x1a\n"


def write(picture: Image.Image, path: str) -> None:
    """8-bit RGB with no filter, which for flat backgrounds also gives the smaller file."""
    width, height = picture.size
    picture = picture if picture.mode == "RGB" else picture.convert("RGB")
    # Each row starts with its filter's number, 0. A stride one too long leaves that at the end of the row before.
    rows = b"\0" + picture.tobytes("raw", "RGB", 3 * width + 1)[:-1]
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    with open(path, "wb") as file:  # noqa: PTH123  # Making a Path is slow.
        file.write(SIGNATURE + _chunk(b"IHDR" + header) + _chunk(b"IDAT" + zlib_ng.compress(rows, 1)) + _chunk(b"IEND"))


def _chunk(named: bytes) -> bytes:
    return (len(named) - 4).to_bytes(4) + named + zlib_ng.crc32(named).to_bytes(4)
