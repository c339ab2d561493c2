"""The order in which derived predicates are computed."""

from collections.abc import Callable, Sequence

from plansight.errors import InputError
from plansight.grammar.lifted import Axiom, Stratum, literals
from plansight.grammar.vocabulary import closure


def stratify(axioms: Sequence[Axiom], error: Callable[[str, int], InputError]) -> tuple[Stratum, ...]:
    """Group mutually recursive predicates, dependencies first. `error` points a message at an axiom."""
    needs: dict[str, set[str]] = {axiom.predicate: set() for axiom in axioms}
    for axiom in axioms:
        needs[axiom.predicate] |= {literal.predicate for literal in literals(axiom.body)} & needs.keys()
    reach = {predicate: closure([predicate], needs) for predicate in needs}

    groups: dict[frozenset[str], list[Axiom]] = {}
    for index, axiom in enumerate(axioms):
        for literal in literals(axiom.body):
            if not literal.positive and axiom.predicate in reach.get(literal.predicate, ()):
                raise error(f"'{axiom.predicate}' depends on its own negation, through '{literal.predicate}'", index)
        groups.setdefault(reach[axiom.predicate], []).append(axiom)

    # Predicates of one cycle reach the same set, and a predicate reaches more than any that it merely uses.
    ordered = [groups[reached] for reached in sorted(groups, key=len)]
    return tuple(
        Stratum(tuple(group), any(axiom.predicate in needs[group[0].predicate] for axiom in group))
        for group in ordered
    )
