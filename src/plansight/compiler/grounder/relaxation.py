"""Formulas as conjunctive queries, which hold at least wherever the formula can ever hold."""

from collections.abc import Container

from plansight.grammar.lifted import Formula, Literal

MAX_ALTERNATIVES = 64
MAX_COPIES = 200_000  # Of literals, where each of many alternatives needs all the others.


def relax(formula: Formula, changing: Container[str]) -> list[list[Literal]]:
    """Alternative lists of literals. What joins cannot use is taken to be true; instantiation checks it exactly.

    That is: a negated atom of a `changing` predicate, a `forall`, and an `or` that would multiply the alternatives
    past MAX_ALTERNATIVES or MAX_COPIES.
    """
    if isinstance(formula, Literal):
        return [[formula]] if formula.positive or formula.predicate not in changing else [[]]
    if formula.disjunctive:
        alternatives = [option for part in formula.parts for option in relax(part, changing)]
        return alternatives if all(alternatives) else [[]]
    alternatives = [[]]
    parts = [relax(part, changing) for part in (() if formula.variables else formula.parts)]
    common = sum(len(options[0]) for options in parts if len(options) == 1)
    for options in parts:
        if len(options) == 1:
            for alternative in alternatives:
                alternative += options[0]
        elif len(alternatives) * len(options) * common > MAX_COPIES:
            continue
        elif len(alternatives) == 1 or len(alternatives) * len(options) <= MAX_ALTERNATIVES:
            alternatives = [alternative + option for alternative in alternatives for option in options]
    return alternatives
