"""Compiled files: a NumPy archive of plain arrays and one JSON header. docs/model-format.md describes it."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.integrity import is_sound
from plansight.compiler.model import Model, Origin
from plansight.compiler.names import NameTable
from plansight.compiler.search import Transitions
from plansight.compiler.tables import Ground, Tables
from plansight.compiler.tasks.graph import Remainders, TaskGraph
from plansight.compiler.tasks.hierarchy import Hierarchy
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.files import PathLike, os_errors, write_atomically
from plansight.files.numpy_files import open_arrays
from plansight.support.arrays import frozen

FORMAT = "plansight-model"
VERSION = 1
_NAMES = ("atoms", "derived_atoms", "actions", "tasks")
_GROUPS = ("names", "tables", "graph", "hierarchy", "remainders")


def save(model: Model, path: PathLike) -> None:
    names: dict[str, NameTable] = {key: getattr(model, key) for key in _NAMES if hasattr(model, key)}
    fields = model.tables._asdict()
    header = {
        "format": FORMAT,
        "version": VERSION,
        "origin": model.origin._asdict(),
        "objects": model.atoms.objects,
        "heads": {key: table.heads for key, table in names.items()},
        "numbers": {key: value for key, value in fields.items() if isinstance(value, int)},
    }
    arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    arrays |= {f"names.{key}": table.rows for key, table in names.items()}
    arrays |= {f"tables.{key}": value for key, value in fields.items() if not isinstance(value, int)}
    if model.built_graph is not None:
        arrays |= {f"graph.{k}": v for k, v in model.built_graph.transitions._asdict().items() if v is not None}
    if model.grounded.hierarchy is not None:
        arrays |= {f"hierarchy.{key}": value for key, value in model.grounded.hierarchy._asdict().items()}
    if isinstance(model.built_graph, TaskGraph):
        arrays |= {f"remainders.{key}": value for key, value in model.built_graph.remainders._asdict().items()}
    with write_atomically(path, "wb") as file:
        np.savez(file, **arrays)


def load(path: PathLike) -> Model:
    with os_errors(path, "read"), Path(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise InputError("this is not a compiled model; a PDDL model is two files: DOMAIN PROBLEM", str(path))
    with open_arrays(path, "this compiled model is damaged; compile it again") as archive:
        return _read(archive, str(path))


def _read(archive: Any, file: str) -> Model:
    header = json.loads(archive["header"].tobytes()) if "header" in archive else {}
    if header.get("format") != FORMAT:
        raise InputError("this archive is not a model compiled by Plansight", file)
    if header["version"] > VERSION:
        raise InputError(f"this model has format version {header['version']}; upgrade Plansight to open it", file)

    # Every member is read, so that one whose name is damaged is noticed rather than passed over.
    arrays: dict[str, dict[str, Any]] = {group: {} for group in _GROUPS}
    for key in set(archive) - {"header"}:
        group, name = key.split(".")
        arrays[group][name] = frozen(np.ascontiguousarray(archive[key]))
    hierarchy = Hierarchy(**arrays["hierarchy"]) if "tasks" in header["heads"] else None
    names = [
        NameTable(header["heads"][k], header["objects"], arrays["names"][k]) for k in _NAMES[: 3 + bool(hierarchy)]
    ]
    tables = Tables(**header["numbers"], **arrays["tables"])
    grounded = Ground(tables, names[0], names[1], names[2], names[3] if hierarchy else None, hierarchy)
    model = Model.of(Origin(**header["origin"]), grounded)
    if stored := arrays["graph"]:
        transitions = Transitions(costs=stored.pop("costs", None), **stored)
        if isinstance(model, HierarchicalModel):
            model.built_graph = TaskGraph(model, transitions, Remainders(**arrays["remainders"]))
        else:
            model.built_graph = Graph(model, transitions)
    if not is_sound(model):
        raise ValueError
    return model
