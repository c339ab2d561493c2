"""Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research, 2017; MIT licence)."""

import gzip
import hashlib
import zlib
from http.client import HTTPException
from pathlib import Path

import numpy as np

from plansight.errors import InputError
from plansight.files import os_errors, write_atomically
from plansight.support.arrays import Array

DEBIAN = Path("/usr/share/datasets/fashion-mnist")
URL = "https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion/"
# SHA-256 after decompression, since Debian compresses the files anew.
CHECKSUMS = {
    "train-images-idx3-ubyte": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    "train-labels-idx1-ubyte": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    "t10k-images-idx3-ubyte": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    "t10k-labels-idx1-ubyte": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
}
# Trouser, sneaker, bag, pullover, ankle boot, dress, T-shirt, sandal, coat, shirt: those that look alike come last.
ORDER = (1, 7, 8, 2, 9, 3, 0, 5, 4, 6)
SIDE = 28
MAX_BYTES = 2**27


def is_in(folder: Path) -> bool:
    return _find(folder, next(iter(CHECKSUMS))) is not None


def find() -> Path:
    return DEBIAN if is_in(DEBIAN) else download()


def load(folder: Path) -> dict[str, list[Array]]:
    """For each split, each class's images (n, 28, 28). Validation takes the last tenth of the training set."""
    train, test = (_classes(folder, part) for part in ("train", "t10k"))
    cuts = [len(images) - max(1, len(images) // 10) for images in train]
    return {
        "train": [images[:cut] for images, cut in zip(train, cuts, strict=True)],
        "validation": [images[cut:] for images, cut in zip(train, cuts, strict=True)],
        "test": test,
    }


def download() -> Path:
    """Fetch what the user's cache lacks, and return that folder."""
    from urllib.request import urlopen

    from platformdirs import user_cache_path

    folder = user_cache_path("plansight") / "fashion-mnist"
    for name, checksum in CHECKSUMS.items():
        if (path := folder / f"{name}.gz").exists():
            continue
        try:
            with urlopen(URL + path.name, timeout=60) as response:
                packed = response.read(MAX_BYTES)
            found = hashlib.sha256(zlib.decompressobj(wbits=31).decompress(packed, MAX_BYTES)).hexdigest()
        except (OSError, HTTPException, zlib.error) as error:
            advice = "install Debian's dataset-fashion-mnist, or give --sprites a folder that holds its four files"
            raise InputError(f"cannot download {URL}{path.name}: {error}; {advice}") from None
        if found != checksum:
            raise InputError(f"{URL}{path.name} does not have the right checksum, so it was not kept")
        with os_errors(folder, "write"):
            folder.mkdir(parents=True, exist_ok=True)
        with write_atomically(path, "wb") as file:
            file.write(packed)
    return folder


def _find(folder: Path, name: str) -> Path | None:
    """torchvision keeps the files in FashionMNIST/raw."""
    places = (folder / inner / (name + end) for inner in ("", "raw", "FashionMNIST/raw") for end in ("", ".gz"))
    return next((path for path in places if path.is_file()), None)


def _classes(folder: Path, part: str) -> list[Array]:
    images = _read_idx(folder, f"{part}-images-idx3-ubyte", 3)
    labels = _read_idx(folder, f"{part}-labels-idx1-ubyte", 1)
    if len(images) != len(labels) or np.bincount(labels, minlength=10)[:10].min() < 2:
        raise InputError(f"the {part} files must have a label for each image, and all ten classes", str(folder))
    if images.shape[1:] != (SIDE, SIDE):
        raise InputError(f"the {part} images must be {SIDE} pixels square", str(folder))
    return [images[labels == label] for label in ORDER]


def _read_idx(folder: Path, name: str, dimensions: int) -> Array:
    if (path := _find(folder, name)) is None:
        raise InputError(f"this folder lacks {name}.gz", str(folder))
    try:
        with os_errors(path, "read"), gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES)
        shape = np.frombuffer(data, ">u4", 1 + dimensions)[1:]
        return np.frombuffer(data, np.uint8, offset=4 + 4 * dimensions).reshape(shape)
    except InputError:
        raise
    except (EOFError, ValueError, zlib.error):
        raise InputError("this file is damaged; delete it and fetch it again", str(path)) from None
