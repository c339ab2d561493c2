"""The order in which derived predicates are computed."""

from collections.abc import Callable, Sequence

from plansight.errors import InputError
from plansight.grammar.components import components
from plansight.grammar.lifted import Axiom, Stratum, literals


def stratify(axioms: Sequence[Axiom], error: Callable[[str, int], InputError]) -> tuple[Stratum, ...]:
    """Group mutually recursive predicates, dependencies first. `error` points a message at an axiom."""
    needs: dict[str, list[str]] = {axiom.predicate: [] for axiom in axioms}
    for axiom in axioms:
        used = (literal.predicate for literal in literals(axiom.body))
        needs[axiom.predicate] += [name for name in used if name in needs and name != axiom.predicate]
    ordered = components(needs)
    levels = {predicate: level for level, component in enumerate(ordered) for predicate in component}

    groups: list[list[Axiom]] = [[] for _ in ordered]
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
