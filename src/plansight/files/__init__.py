"""Users' files: naming them, reading them within limits, and writing so that none is ever left half written."""

from plansight.files.paths import PathLike, as_path, blaming, natural, os_errors, protect, protect_folder
from plansight.files.reading import parse_json, read_json, read_text, read_utf8, require_utf8
from plansight.files.writing import draft_folder, write_atomically

__all__ = [
    "PathLike",
    "as_path",
    "blaming",
    "draft_folder",
    "natural",
    "os_errors",
    "parse_json",
    "protect",
    "protect_folder",
    "read_json",
    "read_text",
    "read_utf8",
    "require_utf8",
    "write_atomically",
]
