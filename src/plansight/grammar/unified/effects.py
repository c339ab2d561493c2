"""Assignments to adds and deletes, as unified-planning's simulator has them."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from plansight.grammar.lifted import EQUALS, TRUE, Effect, Formula, Literal, Variable, conjuncts, join, negate
from plansight.grammar.unified.expressions import Defined, Expressions, Scope


class _Assignment(NamedTuple):
    variables: tuple[Variable, ...]
    condition: Formula
    atom: Literal  # With the value, if that is an object.
    scope: Scope


def read_effects(reader: Expressions, effects: Sequence[Any], scope: Scope, precondition: Formula) -> list[Effect]:
    """Those that always fire are made one."""
    found = [part for effect in effects for part in _effects(reader, effect, scope, precondition)]
    others = [effect for effect in found if effect.variables or effect.condition != TRUE]
    certain = tuple(change for e in found if not e.variables and e.condition == TRUE for change in e.changes)
    return [Effect((), TRUE, certain, ()), *others] if certain else others


def no_conflicts(reader: Expressions, effects: Sequence[Any], scope: Scope) -> Iterator[Formula]:
    """An action does not apply where it would give one fluent two objects. Of two truth values, true wins."""
    assigning: dict[str, list[Any]] = {}
    for effect in effects:
        if effect.fluent.type.is_user_type():
            assigning.setdefault(effect.fluent.fluent().name, []).append(effect)
    for pair in (pair for group in assigning.values() for pair in combinations_with_replacement(group, 2)):
        told_apart = {argument.variable() for argument in pair[0].fluent.args if argument.is_variable_exp()}
        if pair[0] is pair[1] and told_apart.issuperset(pair[0].forall):
            continue
        one, other = (_assignment(reader, effect, scope) for effect in pair)
        *places, values = zip(one.atom.terms, other.atom.terms, strict=True)
        if values[0] != values[1] and not any(isinstance(a, str) and isinstance(b, str) and a != b for a, b in places):
            same = [Literal(EQUALS, place) for place in places if place[0] != place[1]]
            clash = join(False, [one.condition, other.condition, *same, Literal(EQUALS, values, False)])
            yield join(False, [negate(clash)], one.variables + other.variables)


def _assignment(reader: Expressions, effect: Any, scope: Scope) -> _Assignment:
    quantified = reader.quantified(effect.forall)
    defined: Defined = {}
    scope = {**scope, **quantified}
    value = [reader.term(effect.value, scope, defined)] if effect.fluent.type.is_user_type() else []
    atom = reader.fluent(effect.fluent, scope, defined, *value)
    condition = join(False, [reader.formula(effect.condition, scope), *defined.values()])
    return _Assignment((*quantified.values(), *defined), condition, atom, scope)


def _effects(reader: Expressions, effect: Any, scope: Scope, precondition: Formula) -> Iterator[Effect]:
    variables, condition, atom, scope = _assignment(reader, effect, scope)
    if effect.fluent.type.is_user_type():
        yield Effect(variables, condition, (atom,), ())
        for known in (*conjuncts(precondition), *conjuncts(condition)):  # Mostly, they say what the value was.
            if isinstance(known, Literal) and known == atom._replace(terms=atom.terms[:-1] + known.terms[-1:]):
                yield Effect(variables, condition, (known._replace(positive=False),), ())
                return
        old = reader.variable("old", effect.fluent.type)
        yield Effect((*variables, old), condition, (Literal(atom.predicate, (*atom.terms[:-1], old), False),), ())
    elif effect.value.is_bool_constant():
        yield Effect(variables, condition, (atom if effect.value.is_true() else atom._replace(positive=False),), ())
    else:
        value = reader.formula(effect.value, scope)
        yield Effect(variables, join(False, [condition, value]), (atom,), ())
        yield Effect(variables, join(False, [condition, negate(value)]), (atom._replace(positive=False),), ())
