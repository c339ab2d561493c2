"""Files of observations and of labels."""

import json
import zipfile
import zlib
from collections.abc import Set
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from plansight.errors import InputError
from plansight.files import PathLike, os_errors, read_text, require_utf8
from plansight.runtime.evidence.observations import Table, from_frames, tabulate
from plansight.runtime.evidence.spreadsheet import read_spreadsheet, split_line

FORMATS = ".npy, .npz, .jsonl, .json, .csv or .tsv"


def read_observations(path: PathLike, index_names: Set[str]) -> Table | list[Table]:
    file, suffix = str(path), Path(path).suffix.lower()
    if suffix in (".pt", ".pth", ".pkl", ".pickle"):
        raise InputError("a pickle can run code, so it is not opened; save the array with numpy.save", file)
    if suffix in (".xlsx", ".xls", ".ods", ".parquet", ".h5", ".mat"):
        raise InputError(f"this format is not read; save the observations as {FORMATS}", file)
    if suffix in (".npy", ".npz"):
        found = tabulate(read_array(path), index_names)
    else:
        text = require_utf8(read_text(path), file)
        if suffix not in (".json", ".jsonl", ".ndjson") and not text.lstrip().startswith(("{", "[", "null")):
            return read_spreadsheet(text, file, index_names)
        found = _read_json(text, file, index_names)
    return found._replace(file=file) if isinstance(found, Table) else [table._replace(file=file) for table in found]


def read_labels(path: PathLike) -> list[Any]:
    """A JSON list, a label a line, or one line of them."""
    text = require_utf8(read_text(path), str(path))
    if Path(path).suffix.lower() == ".json":
        labels = _parse_json(text, str(path), 0)
        if not isinstance(labels, list):
            raise InputError("the labels must be a JSON list, in the order of the columns", str(path))
        return labels
    lines = [line.strip().strip('"') for line in text.split("\n") if line.strip() and not line.startswith("#")]
    return split_line(text.strip()) if len(lines) == 1 else lines


def read_array(path: PathLike) -> Any:
    with os_errors(path, "read"):
        try:
            loaded = np.load(path, mmap_mode="r", allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return np.asarray(loaded)
            with loaded:
                if len(loaded.files) == 1:
                    return loaded[loaded.files[0]]
                held = ", ".join(loaded.files[:8]) or "nothing"
        except (ValueError, EOFError, MemoryError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error):
            raise InputError("this is not a whole NumPy file of numbers; write it with numpy.save", str(path)) from None
    raise InputError(f"the archive must hold one array, but holds {held}", str(path))


def _read_json(text: str, file: str, index_names: Set[str]) -> Table | list[Table]:
    """JSON Lines of a frame each, or one JSON list of frames."""
    numbered = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(numbered) > 1 and _is_json(numbered[0][1]):
        frames = [_parse_json(line, file, number - 1) for number, line in numbered]
        return from_frames(frames, index_names, file, [number for number, _ in numbered])
    document = _parse_json(text, file, 0) if numbered else []
    if isinstance(document, dict) and isinstance(document.get("frames"), list):
        document = document["frames"]
    is_frame = not isinstance(document, list) or any(isinstance(item, str | int | float) for item in document)
    return tabulate([document] if is_frame else document, index_names)


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parse_json(text: str, file: str, lines_before: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", file, lines_before + error.lineno, error.colno) from None
    except (RecursionError, ValueError):
        raise InputError("this JSON is nested too deeply, or holds too long a number", file, lines_before + 1) from None
