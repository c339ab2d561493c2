"""Reading a split's metadata.jsonl, which has a line for each picture."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from plansight.errors import InputError
from plansight.files import as_path, parse_json, read_utf8

METADATA = "metadata.jsonl"
NOT_A_DATASET = f"this is not a dataset: it has no train/{METADATA}; plansight dataset makes one"
FORM = 'each line must be a JSON object such as {"file_name": "1.png", "atoms": ["(on a b)"]}'


class Line(NamedTuple):
    number: int
    text: str
    record: dict[str, Any]
    picture: Path  # Within the split's folder.


def read_metadata(folder: Path) -> Iterator[Line]:
    file = str(folder / METADATA)
    for number, text in enumerate(read_utf8(file).split("\n"), 1):
        if not (text := text.strip()):
            continue
        record = parse_json(text, file, number)
        if not isinstance(record, dict) or not isinstance(name := record.get("file_name"), str):
            raise InputError(FORM, file, number)
        if (relative := as_path(name)).anchor or ".." in relative.parts or relative.suffix.lower() == ".json":
            raise InputError("file_name must name a picture inside its split's folder", file, number)
        yield Line(number, text, record, relative)
