"""Expressions to lifted formulas.

A fluent whose value is an object is a predicate with the value as its last argument. Arithmetic over bounded
parameters is worked out for every binding, and kept as a static table.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any, TypeAlias

from unified_planning.model import OperatorKind as Kind

from plansight import limits
from plansight.errors import InputError, LimitError
from plansight.grammar.lifted import EQUALS, TRUE, Formula, Literal, Term, Variable, join, negate
from plansight.grammar.names import Unique
from plansight.grammar.unified.features import Unsupported
from plansight.grammar.unified.names import Names, constant_of, constant_word, word
from plansight.grammar.vocabulary import MAX_ARITY

Scope: TypeAlias = Mapping[Any, Variable]  # By a parameter's name, or by a quantified variable.
Defined: TypeAlias = dict[Variable, Formula]  # Variables for the values of nested terms, and what ties each down.
Values: TypeAlias = Callable[[Any, tuple[str, ...]], Any]  # A fluent's initial value at these arguments, or None.

BOOLEAN = "[boolean]"
_SYMBOLS = (Kind.PARAM_EXP, Kind.VARIABLE_EXP)
_ARITHMETIC: dict[Any, Callable[[Any, Any], Any]] = {
    Kind.PLUS: operator.add,
    Kind.MINUS: operator.sub,
    Kind.TIMES: operator.mul,
    Kind.DIV: Fraction,
    Kind.LE: operator.le,
    Kind.LT: operator.lt,
    Kind.EQUALS: operator.eq,
}


def is_numeric(kind: Any) -> bool:
    return bool(kind.is_int_type() or kind.is_real_type())


def is_simple(node: Any) -> bool:
    """Whether it is a term as it stands."""
    return node.node_type in (*_SYMBOLS, Kind.OBJECT_EXP, Kind.INT_CONSTANT, Kind.BOOL_CONSTANT)


def descendants(node: Any) -> Iterator[Any]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += node.args[::-1]


def evaluate(node: Any, binding: Mapping[Any, str], names: Names, values: Values | None = None) -> Any:
    """An exact number, a truth value or an object's word; None if it has no value. `binding` has a scope's keys."""
    if node.node_type in _SYMBOLS:
        return binding[_key(node)] if node.type.is_user_type() else constant_of(binding[_key(node)])
    if node.is_constant():
        return names.of_constant(node) if node.is_object_exp() else node.constant_value()
    parts = [evaluate(part, binding, names, values) for part in node.args]
    if None in parts or (node.is_div() and not parts[1]):
        return None
    if values and node.is_fluent_exp():
        value = values(node.fluent(), tuple(p if isinstance(p, str) else constant_word(p) for p in parts))
        return None if value is None else evaluate(value, {}, names)
    if node.node_type not in _ARITHMETIC:
        raise Unsupported(f"{node} stands where only arithmetic can")
    return reduce(_ARITHMETIC[node.node_type], parts)


class Expressions:
    """Gathers, as it translates, the objects and the tables that the formulas need."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.members: dict[str, list[str]] = {}  # Each type's objects.
        self.parents: dict[str, str] = {}
        self.constants: set[str] = set()
        self.used: set[str] = set()  # Predicates.
        self.signatures: dict[str, tuple[Variable, ...]] = {}
        self.facts: dict[str, list[tuple[str, ...]]] = {}
        self._unique = Unique()

    def type_name(self, kind: Any) -> str:
        if kind.is_user_type():
            if (name := self.names.ours("types", kind.name)) not in self.members:
                self.members[name] = []
                self.parents[name] = "object" if kind.father is None else self.type_name(kind.father)
            return name
        if kind.is_real_type():
            raise Unsupported("a parameter is a real number", "REAL_ACTION_PARAMETERS")
        if kind.is_bool_type():
            return self._range(BOOLEAN, [False, True])
        if kind.lower_bound is None or kind.upper_bound is None:
            raise Unsupported("give each whole-number parameter its bounds", "UNBOUNDED_INT_ACTION_PARAMETERS")
        limits.GROUND.check(kind.upper_bound - kind.lower_bound, f"the type {kind}")
        return self._range(f"[{kind.lower_bound}..{kind.upper_bound}]", range(kind.lower_bound, kind.upper_bound + 1))

    def variable(self, name: str, kind: Any) -> Variable:
        return Variable("?" + word(name), frozenset({self.type_name(kind)}))

    def parameters(self, parameters: Sequence[Any], limit: int = MAX_ARITY) -> dict[Any, Variable]:
        if len(parameters) > limit:
            raise LimitError(f"{len(parameters)} parameters are more than the limit of {limit}")
        return {parameter.name: self.variable(parameter.name, parameter.type) for parameter in parameters}

    def quantified(self, variables: Iterable[Any]) -> dict[Any, Variable]:
        return {variable: self.variable(variable.name, variable.type) for variable in variables}

    def conjunction(self, nodes: Iterable[Any], scope: Scope) -> Formula:
        return join(False, [self.formula(node, scope) for node in nodes])

    def formula(self, node: Any, scope: Scope) -> Formula:
        match node.node_type:
            case Kind.BOOL_CONSTANT:
                return TRUE if node.is_true() else negate(TRUE)
            case Kind.AND | Kind.OR:
                return join(node.is_or(), [self.formula(part, scope) for part in _operands(node)])
            case Kind.NOT:
                return negate(self.formula(node.arg(0), scope))
            case Kind.IMPLIES:
                return join(True, [negate(self.formula(node.arg(0), scope)), self.formula(node.arg(1), scope)])
            case Kind.IFF:
                both = [self.formula(part, scope) for part in node.args]
                return join(True, [join(False, both), join(False, list(map(negate, both)))])
            case Kind.EXISTS | Kind.FORALL:
                inner = self.quantified(node.variables())
                return join(node.is_exists(), [self.formula(node.arg(0), {**scope, **inner})], tuple(inner.values()))
        defined: Defined = {}
        atom = self._atom(node, scope, defined)
        return join(True, [join(False, [*defined.values(), atom])], tuple(defined)) if defined else atom

    def fluent(self, node: Any, scope: Scope, defined: Defined, *value: Term) -> Literal:
        if is_numeric(node.type):
            raise _numeric(node)
        terms = (self.term(argument, scope, defined) for argument in node.args)
        self.used.add(name := self.names.ours("predicates", node.fluent().name))
        return Literal(name, (*terms, *value))

    def term(self, node: Any, scope: Scope, defined: Defined) -> Term:
        if node.node_type in _SYMBOLS:
            if _key(node) not in scope:
                raise InputError(f"'{node}' is neither a parameter nor quantified where it is used")
            return scope[_key(node)]
        if is_simple(node):
            self.constants.add(name := self.names.of_constant(node))
            return name
        if node.type.is_bool_type():
            value, holds = self.variable("truth", node.type), self.formula(node, scope)
            cases = [[Literal(EQUALS, (value, "true")), holds], [Literal(EQUALS, (value, "false")), negate(holds)]]
            defined[value] = join(True, [join(False, case) for case in cases])
        elif node.type.is_user_type():
            value = self.variable(node.fluent().name, node.type)
            defined[value] = self.fluent(node, scope, defined, value)
        else:
            variables, table = self.tabulate(node, scope)
            whole = {row: int(number) for row, number in table.items() if number == int(number)}
            numbers = sorted(set(whole.values()))
            value = Variable("?number", frozenset({self._range(self.made_up("number"), numbers)}))
            rows = [(*row, constant_word(number)) for row, number in whole.items()]
            defined[value] = self._static(node, (*variables, value), rows)
        return value

    def tabulate(
        self, node: Any, scope: Scope, values: Values | None = None
    ) -> tuple[tuple[Variable, ...], dict[tuple[str, ...], Any]]:
        """The variables of an expression, and its value under each binding that gives it one."""
        parts = list(descendants(node))
        if values is None and (fluent := next((part for part in parts if part.is_fluent_exp()), None)):
            raise _numeric(fluent)
        keys = list(dict.fromkeys(_key(part) for part in parts if part.node_type in _SYMBOLS))
        variables, table = tuple(scope[key] for key in keys), {}
        for row in self.bindings(variables, f"the table of {node}"):
            if (value := evaluate(node, dict(zip(keys, row, strict=True)), self.names, values)) is not None:
                table[row] = value
        return variables, table

    def n_bindings(self, variables: Iterable[Variable]) -> int:
        return math.prod(map(len, self._domains(variables)))

    def bindings(self, variables: Sequence[Variable], subject: str) -> Iterator[tuple[str, ...]]:
        limits.GROUND.check(self.n_bindings(variables), subject)
        return product(*self._domains(variables))

    def made_up(self, name: str) -> str:
        return f"[{self._unique(name)}]"

    def _domains(self, variables: Iterable[Variable]) -> list[list[str]]:
        return [self.members[min(variable.types)] for variable in variables]

    def _atom(self, node: Any, scope: Scope, defined: Defined) -> Formula:
        if node.is_fluent_exp():
            return self.fluent(node, scope, defined)
        if node.node_type in _SYMBOLS:
            return Literal(EQUALS, (self.term(node, scope, defined), "true"))
        if node.is_equals() and (node.arg(0).type.is_user_type() or all(map(is_simple, node.args))):
            other, last = sorted(node.args, key=lambda side: bool(side.is_fluent_exp()))
            if last.is_fluent_exp():
                return self.fluent(last, scope, defined, self.term(other, scope, defined))
            return Literal(EQUALS, (self.term(other, scope, defined), self.term(last, scope, defined)))
        variables, table = self.tabulate(node, scope)
        rows = [row for row, holds in table.items() if holds]
        return self._static(node, variables, rows) if variables else TRUE if rows else negate(TRUE)

    def _static(self, node: Any, variables: tuple[Variable, ...], rows: list[tuple[str, ...]]) -> Literal:
        name = self.made_up(word(str(node).replace(" ", "").strip("()")))
        self.signatures[name], self.facts[name] = variables, rows
        return Literal(name, variables)

    def _range(self, name: str, values: Iterable[int]) -> str:
        if name not in self.members:
            self.members[name], self.parents[name] = list(map(constant_word, values)), "object"
        return name


def _key(symbol: Any) -> Any:
    """By name, since a method may use its task's parameter for its own."""
    return symbol.parameter().name if symbol.is_parameter_exp() else symbol.variable()


def _operands(node: Any) -> Iterator[Any]:
    """`a & b & c` nests as deep as it is long."""
    stack = [node]
    while stack:
        if (part := stack.pop()).node_type == node.node_type:
            stack += part.args[::-1]
        else:
            yield part


def _numeric(node: Any) -> Unsupported:
    feature = "REAL_FLUENTS" if node.type.is_real_type() else "INT_FLUENTS"
    return Unsupported(f"numbers such as '{node.fluent().name}' can only be the fixed costs of actions", feature)
