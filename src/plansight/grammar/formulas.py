"""Conditions and effects: s-expressions to lifted formulas, with every name checked."""

import math
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from plansight.errors import InputError, counted, suggest
from plansight.grammar.lifted import (
    EQUALS,
    FUNCTION,
    TRUE,
    Effect,
    Formula,
    Junction,
    Literal,
    Term,
    Variable,
    join,
    negate,
)
from plansight.grammar.sexpr import Node, Source
from plansight.grammar.vocabulary import Vocabulary

Scope: TypeAlias = Mapping[str, Variable]

MAX_COST = 1e18  # Far below where the sum along a path could overflow.

_NUMERIC = "numeric fluents"
# Operators outside classical planning, each with the feature that it belongs to.
_UNSUPPORTED = {
    **dict.fromkeys(["<", ">", "<=", ">=", "+", "-", "*", "/"], _NUMERIC),
    **dict.fromkeys(["assign", "increase", "decrease", "scale-up", "scale-down"], _NUMERIC),
    **dict.fromkeys(["always", "sometime", "at-most-once", "within"], "trajectory constraints"),
    "preference": "preferences",
    "probabilistic": "probabilistic effects",
    "oneof": "non-deterministic effects",
    "unknown": "partially known initial states",
}
_CONNECTIVES = ("and", "or", "not", "imply", "exists", "forall", "when")


def scope_of(variables: tuple[Variable, ...], outer: Scope | None = None) -> Scope:
    return {**(outer or {}), **{variable.name: variable for variable in variables}}


class FormulaReader:
    """Reads the formulas of one file. Each method takes the parent and an index, so that errors have a place."""

    def __init__(self, source: Source, vocabulary: Vocabulary) -> None:
        self.source = source
        self.vocabulary = vocabulary

    def child(self, parent: Node, index: int, expected: str) -> Node:
        node = parent[index]
        if not isinstance(node, Node):
            raise self.source.error(f"expected {expected} in parentheses, but found '{node}'", parent, index)
        return node

    def unsupported(self, feature: str, node: Node, detail: str = "") -> InputError:
        message = f"{feature} are not supported ('{node.head}'): {detail or 'Plansight reads classical PDDL'}"
        return self.source.error(message, node, 0)

    def condition(self, parent: Node, index: int, scope: Scope) -> Formula:
        node = self.child(parent, index, "a condition")
        if not node:
            return TRUE
        match node.head:
            case "and" | "or":
                return join(node.head == "or", [self.condition(node, i, scope) for i in range(1, len(node))])
            case "not":
                self._require(node, "(not CONDITION)")
                return negate(self.condition(node, 1, scope))
            case "imply":
                self._require(node, "(imply CONDITION CONDITION)")
                return join(True, [negate(self.condition(node, 1, scope)), self.condition(node, 2, scope)])
            case "exists" | "forall":
                variables = self._quantified(node)
                return join(node.head == "exists", [self.condition(node, 2, scope_of(variables, scope))], variables)
            case "sortof" if "sortof" not in self.vocabulary.predicates:
                return self._sort(node, scope)
        return self.atom(node, scope)

    def atom(self, node: Node, scope: Scope) -> Literal:
        name, predicates = node.head, self.vocabulary.predicates
        nested = any(isinstance(item, Node) for item in node)
        if name in _UNSUPPORTED and (nested or name not in predicates):
            detail = "the only numeric effect is (increase (total-cost) ...)" if _UNSUPPORTED[name] == _NUMERIC else ""
            raise self.unsupported(_UNSUPPORTED[name], node, detail)
        if nested and name == EQUALS:
            raise self.unsupported(_NUMERIC, node, "conditions can compare objects only")
        if nested and name in ("at", "over"):
            raise self.unsupported("timed literals and temporal conditions", node)
        if not name:
            raise self.source.error("expected a predicate's name here; several parts need (and ...) around them", node)
        if name not in predicates:
            if name in _CONNECTIVES:
                raise self.source.error(f"'{name}' cannot stand here: expected an atom", node, 0)
            raise self.source.error(f"unknown predicate '{name}'{suggest(name, [*predicates, *_CONNECTIVES])}", node, 0)
        return Literal(name, self.terms(node, predicates[name], scope))

    def function(self, node: Node, scope: Scope) -> Literal:
        name, functions = node.head, self.vocabulary.functions
        if name in _UNSUPPORTED:
            raise self.unsupported("numeric expressions", node, "a cost is a number or one function")
        if name not in functions:
            raise self.source.error(f"unknown function '{name}'{suggest(name, functions)}", node, 0)
        return Literal(FUNCTION + name, self.terms(node, functions[name], scope))

    def price(self, parent: Node, index: int) -> float:
        try:
            value = float(parent[index])
        except (TypeError, ValueError):
            value = math.nan
        if not math.isfinite(value):
            raise self.source.error("expected a number, such as 2 or 0.5", parent, index)
        if not 0 <= value <= MAX_COST:
            fault = "negative" if value < 0 else f"above {MAX_COST:g}"
            raise self.source.error(f"an action's cost cannot be {fault}", parent, index)
        return value

    def effects(
        self, parent: Node, index: int, scope: Scope, variables: tuple[Variable, ...] = (), condition: Formula = TRUE
    ) -> list[Effect]:
        """Flatten an effect: one `Effect` for each run of plain changes under the same `forall`s and `when`s."""
        changes: list[Literal] = []
        costs: list[float | Literal] = []
        nested: list[Effect] = []
        for node in self._effect_parts(parent, index):
            match node.head:
                case "forall":
                    inner = self._quantified(node)
                    nested += self.effects(node, 2, scope_of(inner, scope), variables + inner, condition)
                case "when":
                    self._require(node, "(when CONDITION EFFECT)")
                    both = join(False, [condition, self.condition(node, 1, scope)])
                    nested += self.effects(node, 2, scope, variables, both)
                case "increase" if node[1:2] in ([["total-cost"]], ["total-cost"]):
                    costs.append(self._cost(node, scope))
                case "not":
                    self._require(node, "(not ATOM)")
                    changes.append(self._change(self.child(node, 1, "an atom"), scope)._replace(positive=False))
                case _:
                    changes.append(self._change(node, scope))
        return [Effect(variables, condition, tuple(changes), tuple(costs)), *nested] if changes or costs else nested

    def _effect_parts(self, parent: Node, index: int) -> Iterator[Node]:
        node = self.child(parent, index, "an effect")
        if node.head == "and":
            for part in range(1, len(node)):
                yield from self._effect_parts(node, part)
        elif node:
            yield node

    def _change(self, node: Node, scope: Scope) -> Literal:
        atom = self.atom(node, scope)
        if atom.predicate == EQUALS or atom.predicate in self.vocabulary.derived:
            raise self.source.error(f"an effect cannot change '{atom.predicate}', whose truth is derived", node, 0)
        return atom

    def _cost(self, node: Node, scope: Scope) -> float | Literal:
        self._require(node, "(increase (total-cost) COST)", items=3)
        if node[2] == ["total-cost"]:
            raise self.unsupported(_NUMERIC, node, "a cost cannot depend on (total-cost)")
        return self.function(node[2], scope) if isinstance(node[2], Node) else self.price(node, 2)

    def _sort(self, node: Node, scope: Scope) -> Formula:
        """HDDL's (sortof ?x - type): some object of the type equals ?x."""
        variables = self.vocabulary.variables(self.source, node, 1)
        if len(variables) != 1 or len(node) < 3 or node[1] not in scope:
            raise self.source.error("expected (sortof VARIABLE - TYPE), with a variable that is declared", node, 0)
        return Junction(True, (Literal(EQUALS, (variables[0], scope[node[1]])),), variables)

    def _quantified(self, node: Node) -> tuple[Variable, ...]:
        self._require(node, f"({node.head} (VARIABLES) BODY)")
        return self.vocabulary.variables(self.source, self.child(node, 1, "the variables"))

    def _require(self, node: Node, form: str, items: int = 0) -> None:
        if len(node) != (items or len(form.split())):
            raise self.source.error(f"expected {form}, but found {counted(len(node) - 1, 'part')}", node, 0)

    def terms(self, node: Node, arity: int, scope: Scope) -> tuple[Term, ...]:
        if len(node) - 1 != arity:
            message = f"'{node.head}' takes {counted(arity, 'argument')}, but is given {len(node) - 1}"
            raise self.source.error(message, node, 0)
        terms: list[Term] = []
        for index, word in enumerate(node[1:], 1):
            if isinstance(word, Node):
                raise self.source.error(f"an argument of '{node.head}' must be an object or a variable", word)
            if word not in scope and word not in self.vocabulary.objects:
                noun = "variable" if word.startswith("?") else "object"
                near = suggest(word, [*scope, *self.vocabulary.objects])
                raise self.source.error(f"unknown {noun} '{word}'{near}", node, index)
            terms.append(scope.get(word, word))
        return tuple(terms)
