"""A dataset's folder, as the tar files of WebDataset."""

import io
import json
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from plansight.domains.dataset import METADATA, MODEL
from plansight.domains.pictures.sprites import SPLITS
from plansight.errors import InputError
from plansight.files import PathLike, as_path, draft_folder, os_errors, parse_json, read_utf8
from plansight.support.checks import require_count
from plansight.support.progress import Progress


class _Sample(NamedTuple):
    """Its key is a number, since a reader takes all that follows the first dot of a name for the kind of file."""

    key: str
    picture: Path
    record: dict[str, Any]


def write_shards(dataset: PathLike, out: PathLike, size: int, seed: int, overwrite: bool) -> dict[str, list[str]]:
    """Returns each split's files. Nothing appears in `out` until all is there."""
    size, random = require_count("size", size), Random(require_count("seed", seed, least=0))
    source, target = as_path(dataset).resolve(), as_path(out).resolve()
    if not (splits := [split for split in SPLITS if (source / split / METADATA).is_file()]):
        raise InputError(
            f"this is not a dataset: it has no train/{METADATA}; plansight dataset makes one", str(dataset)
        )
    if source.is_relative_to(target) or target.is_relative_to(source):
        raise InputError("the shards and the dataset need separate folders, neither inside the other", str(out))
    if any((target / split / METADATA).exists() for split in SPLITS):
        raise InputError("this folder holds a dataset, which shards must not replace; choose another", str(out))
    samples = {split: _groups(source / split) for split in splits}
    written: dict[str, list[str]] = {split: [] for split in SPLITS}
    total, done = sum(len(group) for groups in samples.values() for group in groups), 0
    with (
        draft_folder(out, (*SPLITS, MODEL), overwrite, "*/*-000000.tar") as draft,
        Progress("Packing", "pictures", total) as progress,
    ):
        for split, groups in samples.items():
            (draft / split).mkdir()
            random.shuffle(groups)  # They are in order of state, which a reader's buffer is too small to undo.
            for number, batch in enumerate(_batches(groups, size)):
                _write(batch, draft / (name := f"{split}/{split}-{number:06}.tar"))
                written[split].append(str(as_path(out) / name))
                progress.show(done := done + len(batch))
        if (source / MODEL).is_file():
            shutil.copyfile(source / MODEL, draft / MODEL)
    return written


def _groups(folder: Path) -> list[list[_Sample]]:
    """Each still picture alone, and each trace's frames together."""
    groups: dict[object, list[_Sample]] = {}
    path = folder / METADATA
    for number, line in enumerate(read_utf8(path).split("\n"), 1):
        if not line.strip():
            continue
        record = parse_json(line, str(path), number)
        if not isinstance(record, dict) or not isinstance(name := record.get("file_name"), str):
            raise InputError('each line must be a JSON object such as {"file_name": "1.png"}', str(path), number)
        if (relative := as_path(name)).is_absolute() or ".." in relative.parts or relative.suffix in ("", ".json"):
            raise InputError("file_name must name a picture inside its split's folder", str(path), number)
        trace = record.get("trace")
        group = (trace,) if isinstance(trace, int) and trace >= 0 else number
        groups.setdefault(group, []).append(_Sample(f"{folder.name}-{number - 1:08}", folder / relative, record))
    return list(groups.values())


def _batches(groups: list[list[_Sample]], size: int) -> Iterator[list[_Sample]]:
    batch: list[_Sample] = []
    for group in groups:
        if batch and len(batch) + len(group) > size:
            yield batch
            batch = []
        batch += group
    if batch:
        yield batch


def _write(samples: list[_Sample], path: Path) -> None:
    """Members have no time or owner, so the same dataset gives the same bytes."""
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:
        for key, picture, record in samples:
            with os_errors(picture, "read"):
                pixels = picture.read_bytes()
            for suffix, data in (picture.suffix.lower(), pixels), (".json", json.dumps(record).encode()):
                member = tarfile.TarInfo(key + suffix)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
