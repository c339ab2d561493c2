"""The order in which derived predicates are computed."""

from collections.abc import Callable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from plansight.errors import InputError
from plansight.grammar.lifted import Axiom, Stratum, literals


def stratify(axioms: Sequence[Axiom], error: Callable[[str, int], InputError]) -> tuple[Stratum, ...]:
    """Group mutually recursive predicates, dependencies first. `error` points a message at an axiom."""
    needs: dict[str, list[str]] = {axiom.predicate: [] for axiom in axioms}
    for axiom in axioms:
        used = (literal.predicate for literal in literals(axiom.body))
        needs[axiom.predicate] += [name for name in used if name in needs and name != axiom.predicate]
    components = _components(needs)
    levels = {predicate: level for level, component in enumerate(components) for predicate in component}

    groups: list[list[Axiom]] = [[] for _ in components]
    recursive = set()
    for index, axiom in enumerate(axioms):
        level = levels[axiom.predicate]
        groups[level].append(axiom)
        for name, _, positive in literals(axiom.body):
            if levels.get(name) == level:
                if not positive:
                    raise error(f"'{axiom.predicate}' depends on its own negation, through '{name}'", index)
                recursive.add(level)
    return tuple(Stratum(tuple(group), level in recursive) for level, group in enumerate(groups))


def _components(needs: Mapping[str, list[str]]) -> list[set[str]]:
    """The strongly connected components, each after those that it needs."""
    try:
        return [{predicate} for predicate in TopologicalSorter(needs).static_order()]
    except CycleError:
        import networkx  # Slower to import than most problems are to compile, and mutual recursion is rare.

        condensed = networkx.condensation(networkx.DiGraph(dict(needs)))
        return [condensed.nodes[node]["members"] for node in networkx.topological_sort(condensed)][::-1]
