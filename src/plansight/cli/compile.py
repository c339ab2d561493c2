"""plansight compile"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from plansight.cli import options, output
from plansight.errors import InputError, LimitError
from plansight.files import protect

if TYPE_CHECKING:
    from plansight.compiler.graph import Graph

LISTS = ("atoms", "actions", "states", "tasks", "methods")


@click.command("compile")
@options.model
@click.option("-o", "--output", "file", metavar="FILE", help="Write the compiled model.")
@click.option("--ground-only", is_flag=True, help="Do not build the state graph.")
@click.option("--export", metavar="FILE", help="Write the state graph as .graphml or .dot.")
@click.option("--and-or", metavar="FILE", help="HDDL: write the And-Or graph as .graphml or .dot.")
@click.option("--weights", metavar="FILE", help="HDDL: the weights of the methods.  [default: equal]")
@click.option("--list", "listing", type=click.Choice(LISTS), help="Print these, in order.")
@options.as_json
def command(
    file: str | None, ground_only: bool, export: str | None, listing: str | None, as_json: bool, **given: Any
) -> None:
    """Ground a model and build its state graph."""
    from plansight.api.models import compile
    from plansight.compiler.tasks.model import HierarchicalModel

    and_or, weights = given.pop("and_or"), given.pop("weights")
    for path in filter(None, (export, and_or)):
        from plansight.compiler.export import writer_for

        writer_for(path)
    protect([*given["model"], weights], file, export, and_or)
    model = compile(options.compiled(given), weights=weights)
    sizes = {"tasks": model.n_tasks, "methods": model.n_methods} if isinstance(model, HierarchicalModel) else {}
    if not sizes and (and_or or listing in ("tasks", "methods")):
        raise InputError("only an HDDL model has tasks and methods, and this one is PDDL")
    if sizes and ground_only and not and_or:  # The And-Or graph is then the only one that there is.
        and_or, export = export, None
    needs_graph = bool(export) or listing == "states"
    if ground_only and needs_graph:
        raise InputError("--export and --list states need the state graph, so leave out --ground-only")
    if and_or and isinstance(model, HierarchicalModel):
        model.export(and_or)
    graph, limit = None, None
    try:
        graph = None if ground_only else model.graph(model.max_states)
    except LimitError as error:
        limit = error
    if file:
        model.built_graph = graph  # A compiled MODEL may have come with a graph that is not wanted.
        model.save(file)
    if limit and needs_graph:
        raise limit
    if limit:
        output.note(f"The graph was not built: {limit}")
    if graph and export:
        graph.export(export)

    counts = {
        "atoms": model.n_atoms,
        "actions": model.n_actions,
        **sizes,
        "states": graph and graph.n_states,
        "transitions": graph and graph.n_transitions,
        "goal_states": graph and len(graph.goal_states),
        "optimal_cost": graph and graph.optimal_cost,
    }
    if listing and model.origin.language != "pddl":
        listing = {"actions": "terminals", "tasks": "nonterminals"}.get(listing, listing)
    if as_json:
        listed = listing and list(_states(graph) if listing == "states" and graph else getattr(model, listing))
        output.say_json(counts | {"not_built": limit and str(limit)} | ({"list": listed} if listing else {}))
    elif listing == "states" and graph:
        output.say_lines(" ".join(atoms) or "()" for atoms in _states(graph))
    elif listing:
        output.say_lines(getattr(model, listing))
    else:
        shown = {key.replace("_", " "): f"{value:,.15g}" for key, value in counts.items() if value is not None}
        if graph and graph.optimal_cost is None:
            shown["optimal cost"] = "none: the goal cannot be reached"
        output.say_lines(f"{key:<14}{value}" for key, value in (shown | ({"written to": file} if file else {})).items())


def _states(graph: "Graph") -> Iterator[list[str]]:
    from plansight.compiler.export import nodes

    return (atoms for _, atoms, _ in nodes(graph, graph.model.atoms[:]))
