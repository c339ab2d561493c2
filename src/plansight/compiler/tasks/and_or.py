"""The And-Or graph for other tools."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from plansight import limits
from plansight.compiler.export import UNWRITABLE, quote_dot, writer_for
from plansight.compiler.tasks.hierarchy import HIDDEN
from plansight.files import PathLike, as_path, write_atomically
from plansight.grammar.names import format_name

if TYPE_CHECKING:
    import networkx

    from plansight.compiler.tasks.model import HierarchicalModel

SHAPES = {"root": "plaintext", "task": "ellipse", "method": "box", "action": "box, style=rounded", "binding": "diamond"}


def to_networkx(model: "HierarchicalModel", spell: Callable[[str], str] | None = None) -> "networkx.MultiDiGraph[str]":
    """With `spell`, names are in the user's letter case, and are passed through it."""
    import networkx

    tables, spellings = model.hierarchy, model.origin.spellings
    limits.EXPORT_EDGES.check(len(tables.subtasks) + len(tables.guards), "the And-Or graph")

    def written(head: str, arguments: tuple[str, ...] | None = None) -> str:
        if spell:
            head = spellings["methods" if arguments is None else "actions"].get(head, head)
            arguments = arguments and tuple(spellings["objects"].get(word, word) for word in arguments)
        return (spell or str)(head if arguments is None else format_name((head, *arguments)))

    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph(name=written(model.origin.problem_name))
    nodes = []
    for symbol in range(model.n_symbols - 1):
        head, *arguments = model.words(symbol)
        label = written(head, tuple(arguments))
        kind = "action" if symbol < model.n_actions else "binding" if model.is_hidden(symbol) else "task"
        # A grammar may spell a terminal and a nonterminal alike.
        nodes.append(f"{label} #{symbol}" if kind == "binding" or label in graph else label)
        graph.add_node(nodes[-1], kind=kind, label=label)
    nodes.append(graph.name)
    graph.add_node(graph.name, kind="root", label=graph.name)
    for rule, choice in enumerate(tables.rule_choices.tolist()):
        task = nodes[model.n_actions + int(tables.choice_offsets.searchsorted(choice, "right")) - 1]
        subtasks, method = tables.subtasks_of(rule), tables.choice_methods[choice]
        if graph.nodes[task]["kind"] == "binding":
            graph.add_edge(task, nodes[subtasks[0]])
            continue
        label = "initial network" if method == HIDDEN else written(model.origin.methods[method][0])
        orderings = " ".join(f"{earlier}<{later}" for earlier, later in tables.orderings_of(rule))
        graph.add_node(node := f"{label} #m{rule}", kind="method", label=label, orderings=orderings)
        graph.add_edge(task, node, weight=float(model.choice_weights[choice]))
        for place, symbol in enumerate(subtasks):
            graph.add_edge(node, nodes[symbol], place=place)
    return graph


def export(model: "HierarchicalModel", path: PathLike) -> None:
    import networkx

    writer_for(path)
    graph = to_networkx(model, lambda name: name.translate(UNWRITABLE))
    lines = networkx.generate_graphml(graph) if as_path(path).suffix.lower() == ".graphml" else _dot(graph)
    with write_atomically(path) as file:
        file.writelines(line + "\n" for line in lines)


def _dot(graph: Any) -> Iterator[str]:
    numbers = {node: number for number, node in enumerate(graph)}
    yield "digraph tasks {\n  ordering=out;"
    for node, data in graph.nodes(data=True):
        label = "\\n".join(quote_dot(text) for text in (data["label"], data.get("orderings")) if text)
        yield f'  {numbers[node]} [label="{label}", kind={data["kind"]}, shape={SHAPES[data["kind"]]}];'
    for source, target, data in graph.edges(data=True):
        style = f'label="{data["place"]}"' if "place" in data else "style=dashed"
        yield f"  {numbers[source]} -> {numbers[target]} [{style}];"
    yield "}"
