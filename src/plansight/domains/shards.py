"""A dataset's folder, as the tar files of WebDataset."""

import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from plansight.domains.dataset import MODEL
from plansight.domains.metadata import METADATA, NOT_A_DATASET, read_metadata
from plansight.domains.pictures.sprites import SPLITS
from plansight.errors import InputError
from plansight.files import PathLike, as_path, draft_folder, os_errors
from plansight.support.checks import require_count
from plansight.support.progress import Progress


class _Sample(NamedTuple):
    """Its key is a number, since a reader takes all that follows the first dot of a name for the kind of file."""

    key: str
    picture: str
    suffix: str
    record: str


def write_shards(dataset: PathLike, out: PathLike, size: int, seed: int, overwrite: bool) -> dict[str, list[str]]:
    """Returns each split's files. Nothing appears in `out` until all is there."""
    size, random = require_count("size", size), Random(require_count("seed", seed, least=0))
    source, target = as_path(dataset).resolve(), as_path(out).resolve()
    if not (splits := [split for split in SPLITS if (source / split / METADATA).is_file()]):
        raise InputError(NOT_A_DATASET, str(dataset))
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
    for number, text, record, picture in read_metadata(folder):
        if not (suffix := picture.suffix.lower()):
            raise InputError("file_name must end in the picture's kind, such as .png", str(folder / METADATA), number)
        trace = record.get("trace")
        group = (trace,) if isinstance(trace, int) and trace >= 0 else number
        sample = _Sample(f"{folder.name}-{number - 1:08}", f"{folder}/{picture}", suffix, text)
        groups.setdefault(group, []).append(sample)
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
    """Members have no time or owner, so the same dataset gives the same bytes. `TarFile` would take twice as long."""
    member = tarfile.TarInfo()
    with path.open("wb", 2**20) as archive:
        for key, picture, suffix, record in samples:
            with os_errors(picture, "read"), open(picture, "rb", 0) as file:  # noqa: PTH123
                pixels = file.read()
            for member.name, data in (key + suffix, pixels), (key + ".json", record.encode()):
                member.size = len(data)
                archive.write(member.tobuf(tarfile.USTAR_FORMAT) + data + bytes(-len(data) % tarfile.BLOCKSIZE))
        archive.write(bytes(2 * tarfile.BLOCKSIZE))
