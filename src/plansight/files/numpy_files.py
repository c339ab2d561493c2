"""Users' `.npy` and `.npz` files, which are never unpickled."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from plansight import limits
from plansight.errors import InputError, PlansightError
from plansight.files.paths import PathLike, os_errors

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # NumPy writes no others, and zipfile unpacks those unbounded.


def read_array(path: PathLike) -> Any:
    """That of a `.npy` file, mapped into memory, or the only one of a `.npz` file."""
    with open_arrays(path, "this is not a whole NumPy file of numbers; write it with numpy.save") as opened:
        if not isinstance(opened, np.ndarray) and len(opened.files) != 1:
            held = ", ".join(opened.files[:8]) or "nothing"
            raise InputError(f"the archive must hold one array, but holds {held}", str(path))
        array = np.asarray(opened if isinstance(opened, np.ndarray) else opened[opened.files[0]])
    if array.ndim and not array.nbytes:  # Its header may then claim any number of frames.
        raise InputError(f"the array is empty: its shape is {array.shape}", str(path))
    return array


@contextmanager
def open_arrays(path: PathLike, damaged: str) -> Iterator[Any]:
    """What `numpy.load` gives. Any foreign error within the block becomes an InputError that says `damaged`."""
    with os_errors(path, "read"):
        Path(path).open("rb").close()
        size = Path(path).stat().st_size
    try:
        opened = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(opened, np.ndarray):
            yield opened
            return
        with opened:
            members = opened.zip.infolist()
            limits.ARCHIVE_FILES.check(len(members), path)
            if (unpacked := sum(member.file_size for member in members)) > size:  # Else it is no larger than it looks.
                limits.ARCHIVE_BYTES.check(unpacked, path)
            if any(member.compress_type not in _METHODS for member in members):
                raise ValueError
            yield opened
    except PlansightError:
        raise
    except MemoryError:
        raise InputError(f"{damaged} (or there is not enough memory for it)", str(path)) from None
    except Exception:  # For bad bytes, zipfile, NumPy and json raise a dozen kinds of error between them.
        raise InputError(damaged, str(path)) from None
