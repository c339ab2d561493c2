"""Formulas as conjunctive queries, which hold at least wherever the formula can ever hold."""

from collections.abc import Container

from plansight.grammar.lifted import Formula, Literal

MAX_ALTERNATIVES = 64


def relax(formula: Formula, changing: Container[str]) -> list[list[Literal]]:
    """Alternative lists of literals. What joins cannot use is taken to be true; instantiation checks it exactly.

    That is: a negated atom of a `changing` predicate, a `forall`, and an `or` that would multiply the alternatives
    past MAX_ALTERNATIVES.
    """
    if isinstance(formula, Literal):
        return [[formula]] if formula.positive or formula.predicate not in changing else [[]]
    if formula.disjunctive:
        alternatives = [option for part in formula.parts for option in relax(part, changing)]
        return alternatives if all(alternatives) else [[]]
    alternatives = [[]]
    for part in () if formula.variables else formula.parts:
        options = relax(part, changing)
        if len(options) == 1:
            for alternative in alternatives:
                alternative += options[0]
        elif len(alternatives) == 1 or len(alternatives) * len(options) <= MAX_ALTERNATIVES:
            alternatives = [alternative + option for alternative in alternatives for option in options]
    return alternatives
