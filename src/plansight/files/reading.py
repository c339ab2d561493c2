"""Users' text and JSON, within the limits on size and nesting."""

import json
import os
import re
from itertools import accumulate
from pathlib import Path
from typing import Any

from plansight import limits
from plansight.errors import InputError
from plansight.files.paths import PathLike, os_errors

_SLIPS = {"`": "take away the code fence", "'": "use double quotes"} | dict.fromkeys("/#", "it can have no comments")
_NOT_MARKS = bytes(set(range(256)) - set(b'[]{}"'))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


def read_text(path: PathLike, limit: limits.Limit = limits.TEXT_BYTES) -> str:
    """Bytes that are not UTF-8 become U+FFFD, since comments may hold any. `require_utf8` refuses the others."""
    with os_errors(path, "read"), Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        limit.check(size := os.fstat(file.fileno()).st_size, path)
        if size:
            return file.read()
        parts = []
        while part := file.read(2**20):  # A pipe has no size, and may have no end.
            limit.check(size := size + len(part), path)
            parts.append(part)
        return "".join(parts)


def require_utf8(text: str, file: str) -> str:
    """Return `text`, or point at its first undecodable byte."""
    bad = [offset for offset in (text.find("\ufffd"), text.find("\0")) if offset >= 0]
    if bad:
        offset = min(bad)
        line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
        raise InputError("this file is not UTF-8 text; save it again with the UTF-8 encoding", file, line, column)
    return text


def read_utf8(path: PathLike) -> str:
    return require_utf8(read_text(path), str(path))


def read_json(path: PathLike, **options: Any) -> Any:
    return parse_json(read_utf8(path), str(path), **options)


def parse_json(text: str, file: str | None = None, line: int | None = None, **options: Any) -> Any:
    """`line` is that of the file on which the text starts, and `options` are those of `json.loads`."""
    try:
        document = json.loads(text, **options)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        place = file, (line or 1) + error.lineno - 1, error.colno
        raise InputError(f"this is not JSON: {_fault(error)}", *place) from None
    except ValueError:
        raise InputError("this JSON holds too long a number", file, line) from None
    except RecursionError:
        pass
    else:
        if not _is_too_deep(text):
            return document
    raise limits.NESTING.error(":".join(map(str, filter(None, [file or "the JSON", line]))))


def _fault(error: json.JSONDecodeError) -> str:
    """The usual slips, in their own words."""
    rest = error.doc[error.pos : error.pos + 2]
    if rest.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        return "no comma may come before a closing bracket"
    if not rest:
        return "it ends too early" if error.doc.strip() else "it is empty"
    return _SLIPS.get(rest[0], error.msg)


def _is_too_deep(text: str) -> bool:
    """What reads a document recurses, and would fail long before `json` does."""
    limit = limits.NESTING.value
    if len(text) <= limit or (len(text) < 2**20 and text.count("[") + text.count("{") <= limit):
        return False
    data = text.encode(errors="replace")
    marks = (re.sub(rb"\\.", b"", data) if b"\\" in data else data).translate(_STEPS, _NOT_MARKS).replace(b'""', b"")
    steps = b"".join(marks.split(b'"')[::2])  # Brackets in strings do not count.
    return max(accumulate(memoryview(steps).cast("b")), default=0) > limit
