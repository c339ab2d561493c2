"""The state graph for other tools. Files are streamed, since a graph of objects takes a hundred times the memory."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from plansight.compiler import bits
from plansight.compiler.graph import CHUNK, Graph
from plansight.errors import InputError
from plansight.files import PathLike, as_path, write_atomically
from plansight.support.progress import Progress

if TYPE_CHECKING:
    import networkx

# What XML 1.0 or UTF-8 cannot hold at all.
UNWRITABLE = dict.fromkeys([*range(32), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], "\ufffd")


def to_networkx(graph: Graph) -> "networkx.MultiDiGraph[int]":
    import networkx

    result: networkx.MultiDiGraph[int] = networkx.MultiDiGraph(name=graph.model.origin.problem_name)
    for state, atoms, goal in nodes(graph, graph.model.atoms[:]):
        result.add_node(state, atoms=frozenset(atoms), goal=goal)
    for source, target, action, cost in _edges(graph, graph.model.actions[:]):
        result.add_edge(source, target, action=action, cost=cost)
    return result


def writer_for(path: PathLike) -> Callable[[Graph], Iterator[str]]:
    writer = {".graphml": _graphml, ".dot": _dot, ".gv": _dot}.get(as_path(path).suffix.lower())
    if writer is None:
        raise InputError("cannot tell the format to export; end the name with .graphml, .dot or .gv", str(path))
    return writer


def export(graph: Graph, path: PathLike) -> None:
    lines = writer_for(path)(graph)
    with write_atomically(path) as file:
        file.writelines(lines)


def nodes(graph: Graph, names: Sequence[str]) -> Iterator[tuple[int, list[str], bool]]:
    atoms = np.array(names, object)
    with Progress("Writing states", "states", graph.n_states) as progress:
        for start in range(0, graph.n_states, CHUNK):
            progress.show(start)
            for state, true in enumerate(bits.unpack(graph.states[start : start + CHUNK], len(atoms)), start):
                yield state, atoms[true].tolist(), bool(graph.is_goal[state])


def _edges(graph: Graph, names: Sequence[str]) -> Iterator[tuple[int, int, str, float]]:
    actions, sources, costs = np.array(names, object), graph.sources, graph.costs
    with Progress("Writing transitions", "transitions", graph.n_transitions) as progress:
        for start in range(0, graph.n_transitions, CHUNK):
            progress.show(start)
            part = slice(start, start + CHUNK)
            columns = (sources[part], graph.targets[part], actions[graph.actions[part]], costs[part])
            yield from zip(*(column.tolist() for column in columns), strict=True)


def _quoted_names(graph: Graph, quote: Callable[[str], str]) -> list[list[str]]:
    model = graph.model
    return [[quote(n.translate(UNWRITABLE)) for n in model.as_written(t)] for t in (model.atoms, model.actions)]


def _graphml(graph: Graph) -> Iterator[str]:
    atoms, actions = _quoted_names(graph, escape)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    keys = [("node", "atoms", "string"), ("node", "goal", "boolean"), ("edge", "action", "string")]
    for owner, name, kind in [*keys, ("edge", "cost", "double")]:
        yield f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
    yield '<graph edgedefault="directed">\n'
    for state, true, goal in nodes(graph, atoms):
        data = f'<data key="atoms">{" ".join(true)}</data><data key="goal">{"true" if goal else "false"}</data>'
        yield f'<node id="{state}">{data}</node>\n'
    for source, target, action, cost in _edges(graph, actions):
        data = f'<data key="action">{action}</data><data key="cost">{cost}</data>'
        yield f'<edge source="{source}" target="{target}">{data}</edge>\n'
    yield "</graph>\n</graphml>\n"


def quote_dot(text: str) -> str:
    """In a label, Graphviz reads backslash escapes and also HTML entities."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _dot(graph: Graph) -> Iterator[str]:
    atoms, actions = _quoted_names(graph, quote_dot)
    yield "digraph states {\n  node [shape=box, style=rounded];\n"
    for state, true, goal in nodes(graph, atoms):
        label = "\\n".join([str(state), *true])
        marks = (', style="rounded,bold"' if state == 0 else "") + (", peripheries=2" if goal else "")
        yield f'  {state} [label="{label}"{marks}];\n'
    for source, target, action, cost in _edges(graph, actions):
        yield f'  {source} -> {target} [label="{action}", cost="{cost:.15g}"];\n'
    yield "}\n"
