"""Words for why a plan fails. They come from the lifted model, since grounding drops what can never hold."""

from collections.abc import Iterator, Mapping
from itertools import product

from plansight.compiler import bits
from plansight.compiler.model import Model
from plansight.errors import counted, suggest
from plansight.grammar.lifted import EQUALS, FUNCTION, Formula, Literal, Schema, Term, Variable
from plansight.grammar.names import format_name
from plansight.support.arrays import Words

MAX_BINDINGS = 100_000  # Quantifiers are tried here by brute force, which the verdict itself never needs.
MAX_WORDS = 60


class _TooManyBindings(Exception):
    pass


def why_inapplicable(model: Model, words: tuple[str, ...], state: Words) -> str:
    name, arguments, problem = words[0], words[1:], model.lifted
    named = [schema for schema in problem.schemas if schema.name == name]
    if not named:
        return f"there is no action '{name}'{suggest(name, (schema.name for schema in problem.schemas))}"
    fitting = [schema for schema in named if len(schema.parameters) == len(arguments)]
    if not fitting:
        return f"'{name}' takes {counted(len(named[0].parameters), 'argument')}"
    for argument in arguments:
        if argument not in problem.objects:
            return f"there is no object '{argument}'{suggest(argument, problem.objects)}"
    world = World(model, state)
    return "; or else ".join(dict.fromkeys(_why_not(schema, arguments, world) for schema in fitting))


def why_no_goal(model: Model, state: Words) -> str:
    return World(model, state).explain(model.lifted.goal, {})


def _why_not(schema: Schema, arguments: tuple[str, ...], world: "World") -> str:
    binding: dict[Term, str] = dict(zip(schema.parameters, arguments, strict=True))
    for parameter in schema.parameters:
        if binding[parameter] not in world.objects_of(parameter):
            return f"'{binding[parameter]}' is not of type {' or '.join(sorted(parameter.types))}"
    return f"its precondition fails: {world.explain(schema.precondition, binding)}"


class World:
    """Lifted formulas, tried in one state."""

    def __init__(self, model: Model, state: Words, max_bindings: float = MAX_BINDINGS) -> None:
        self.model, self.problem, self.max_bindings = model, model.lifted, max_bindings
        self.enter(state)
        self.tried = 0
        self.members: dict[frozenset[str], list[str]] = {}
        self.facts = {(name, *row) for name, rows in self.problem.facts.items() for row in rows}

    def enter(self, state: Words) -> None:
        successors = self.model.successors
        self.bits = bits.unpack(successors.worlds(state[None])[0], 64 * successors.world_words)

    def objects_of(self, variable: Variable) -> list[str]:
        if variable.types not in self.members:
            objects = self.problem.objects.items()
            self.members[variable.types] = [name for name, types in objects if not types.isdisjoint(variable.types)]
        return self.members[variable.types]

    def explain(self, formula: Formula, binding: Mapping[Term, str]) -> str:
        """A short account of a formula that is known to be false."""
        try:
            words = (self.fault(formula, binding) or "it cannot hold").split()
        except _TooManyBindings:
            return "its quantifiers have too many cases to name the one at fault"
        return " ".join(words[:MAX_WORDS] + ["..."] * (len(words) > MAX_WORDS))

    def fault(self, formula: Formula, binding: Mapping[Term, str]) -> str | None:
        """What makes the formula false; None if it holds."""
        if isinstance(formula, Literal):
            words = (formula.predicate, *(binding.get(term, str(term)) for term in formula.terms))
            if self._holds(words) == formula.positive:
                return None
            if words[0].startswith(FUNCTION):
                return f"{format_name(words).replace(FUNCTION, '', 1)} has no value"
            return f"{format_name(words)} is {'false' if formula.positive else 'true'}"
        faults = []
        for inner in self._bindings(formula.variables, binding):
            for part in formula.parts:
                fault = self.fault(part, inner)
                if (fault is None) == formula.disjunctive:
                    return fault
                faults.append(fault)
        if not formula.disjunctive:
            return None
        shown = [str(fault) for fault in faults[:3]] + ["so on"] * (len(faults) > 3)
        return f"no alternative holds ({', and '.join(shown) or 'there is none'})"

    def _bindings(self, variables: tuple[Variable, ...], outer: Mapping[Term, str]) -> Iterator[Mapping[Term, str]]:
        for values in product(*map(self.objects_of, variables)):
            self.tried += bool(variables)
            if self.tried > self.max_bindings:
                raise _TooManyBindings
            yield {**outer, **dict(zip(variables, values, strict=True))}

    def _holds(self, words: tuple[str, ...]) -> bool:
        model = self.model
        if words[0] == EQUALS:
            return words[1] == words[2]
        if words[0].startswith(FUNCTION):
            return words[1:] in self.problem.values.get(words[0], {})
        for names, first in ((model.atoms, 0), (model.derived_atoms, 64 * model.successors.words)):
            if words[0] in names.heads:
                return (number := names.find(words)) is not None and bool(self.bits[first + number])
        return words in self.facts
