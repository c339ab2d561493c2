"""Compiled files: a NumPy archive of plain arrays and one JSON header. docs/model-format.md describes it."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.grounder.grounding import Ground
from plansight.compiler.model import Model, Origin
from plansight.compiler.names import PADDING, NameTable
from plansight.compiler.search import Transitions
from plansight.compiler.tables import Tables, are_offsets, are_within
from plansight.compiler.tasks.graph import Remainders, TaskGraph
from plansight.compiler.tasks.hierarchy import Hierarchy
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.files import PathLike, os_errors, write_atomically
from plansight.files.numpy_files import open_arrays
from plansight.grammar.weights import MAX_WEIGHT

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
        arrays[group][name] = np.ascontiguousarray(archive[key])
    hierarchy = Hierarchy(**arrays["hierarchy"]) if "tasks" in header["heads"] else None
    names = [
        NameTable(header["heads"][k], header["objects"], arrays["names"][k]) for k in _NAMES[: 3 + bool(hierarchy)]
    ]
    tables = Tables(**header["numbers"], **arrays["tables"])
    grounded = Ground(tables, names[0], names[1], names[2], names[3] if hierarchy else None, hierarchy)
    model = Model.of(Origin(**header["origin"]), grounded)
    if not (
        all(map(_are_names, names))
        and _is_origin(model.origin)
        and all(type(number) is int for number in header["numbers"].values())
        and (tables.n_atoms, tables.n_derived) == (model.n_atoms, len(model.derived_atoms))
        and tables.is_consistent(model.n_actions)
        and (not isinstance(model, HierarchicalModel) or _is_hierarchy(model))
    ):
        raise ValueError
    if stored := arrays["graph"]:
        transitions = Transitions(costs=stored.pop("costs", None), **stored)
        if not _is_graph(transitions, model):
            raise ValueError
        model.built_graph = Graph(model, transitions)
        if isinstance(model, HierarchicalModel):
            remainders = Remainders(**arrays["remainders"])
            if not remainders.is_consistent(len(transitions.states), len(transitions.targets), model.n_symbols):
                raise ValueError
            model.built_graph = TaskGraph(model, transitions, remainders)
    return model


def _is_origin(origin: Origin) -> bool:
    spelt = [word for kind in ("objects", "predicates", "actions") for word in origin.spellings[kind].values()]
    return (
        len(origin.texts) == 2
        and all(isinstance(text, str) for text in (origin.domain_name, origin.problem_name, *origin.texts, *spelt))
        and all(isinstance(arity, int) for arity in origin.predicates.values())
    )


def _is_hierarchy(model: HierarchicalModel) -> bool:
    methods, n_conditions = model.origin.methods, len(model.tables.condition_offsets) - 1
    return (
        all(isinstance(name, str) and 0 <= weight <= MAX_WEIGHT for name, weight in methods)
        and all(isinstance(word, str) for word in model.origin.spellings["methods"].values())
        and len(model.tables.preconditions) == model.n_actions
        and model.hierarchy.is_consistent(model.n_actions, model.n_tasks, len(methods), n_conditions)
    )


def _are_names(names: NameTable) -> bool:
    return (
        all(isinstance(word, str) for word in (*names.heads, *names.objects))
        and are_within(names.rows[:, 0], 0, len(names.heads))
        and are_within(names.rows[:, 1:].ravel(), PADDING, len(names.objects))
    )


def _is_graph(graph: Transitions, model: Model) -> bool:
    n_states, n_transitions = len(graph.states), len(graph.targets)
    return (
        n_states > 0
        and graph.states.dtype == np.uint64
        and graph.states.shape == (n_states, model.successors.words)
        and are_offsets(graph.offsets, n_states, n_transitions)
        and are_within(graph.targets, 0, n_states)
        and are_within(graph.operators, 0, len(model.tables.preconditions), n_transitions)
        and (graph.costs is not None) == model.tables.has_conditional_costs
        and (graph.costs is None or are_within(graph.costs, 0, np.inf, n_transitions, np.float64))
    )
