"""Which of a unified-planning problem's objects each of a model's names stands for."""

from collections.abc import Sequence
from functools import cached_property
from threading import Lock
from typing import Any

from unified_planning.plans import ActionInstance

from plansight.api.unified.export import Exporter
from plansight.compiler.model import Model
from plansight.errors import InputError, counted, suggest
from plansight.grammar.names import format_name
from plansight.grammar.unified.names import Names, constant_of
from plansight.grammar.unified.problems import Reading


class Link:
    def __init__(self, problem: Any, names: Names, exported: bool = False) -> None:
        self.problem, self.names, self.exported = problem, names, exported
        self.expressions = problem.environment.expression_manager

    @cached_property
    def actions(self) -> dict[str, Any]:
        return self._by_word("actions", self.problem.actions)

    @cached_property
    def methods(self) -> dict[str, Any]:
        return self._by_word("methods", self.problem.methods)

    @cached_property
    def fluents(self) -> dict[str, Any]:
        return self._by_word("predicates", self.problem.fluents)

    @cached_property
    def objects(self) -> dict[str, Any]:
        things = self._by_word("objects", self.problem.all_objects)
        return {word: self.expressions.ObjectExp(thing) for word, thing in things.items()}

    def arguments(self, parameters: Sequence[Any], words: Sequence[str]) -> tuple[Any, ...]:
        return tuple(self._constant(word, parameter.type) for parameter, word in zip(parameters, words, strict=True))

    def instance(self, words: Sequence[str]) -> Any:
        name = format_name(words)
        if (action := self.actions.get(words[0])) is None:
            raise InputError(f"{name}: there is no action '{words[0]}'{suggest(words[0], self.actions)}")
        if len(words) - 1 != len(action.parameters):
            raise InputError(f"{name}: '{words[0]}' takes {counted(len(action.parameters), 'argument')}")
        arguments = self.arguments(action.parameters, words[1:])
        for parameter, argument in zip(action.parameters, arguments, strict=True):
            if not parameter.type.is_compatible(argument.type):
                raise InputError(f"{name}: '{argument}' is not of type {parameter.type}")
        return ActionInstance(action, arguments)

    def assignment(self, words: Sequence[str]) -> tuple[Any, Any]:
        """The ground fluent of an atom, and the value that it has where the atom is true."""
        fluent = self.fluents[words[0]]
        node = self.expressions.FluentExp(fluent, self.arguments(fluent.signature, words[1 : 1 + fluent.arity]))
        return node, self.expressions.TRUE() if fluent.type.is_bool_type() else self.objects[words[-1]]

    def _constant(self, word: str, kind: Any) -> Any:
        try:
            return self.objects[word] if kind.is_user_type() else self.expressions.auto_promote(constant_of(word))[0]
        except (KeyError, ValueError):
            raise InputError(f"there is no object '{word}'{suggest(word, self.objects)}") from None

    def _by_word(self, kind: str, things: Sequence[Any]) -> dict[str, Any]:
        return {self.names.ours(kind, thing.name): thing for thing in things}


_lock = Lock()


def compile_reading(reading: Reading, max_ground: int | None = None) -> Model:
    model = Model.from_lifted(reading.lifted, reading.texts, max_ground)
    model.lifted, model.link = reading.lifted, Link(reading.problem, reading.names)
    return model


def link_of(model: Model) -> Link:
    """To the problem that the model came from, or else to one that is made now."""
    with _lock:
        if model.link is None:
            exporter = Exporter(model)
            model.link = Link(exporter.problem, exporter.names, exported=True)
        link: Link = model.link
        return link


def source_of(model: Model) -> Any:
    """The problem that the model was compiled from, or None."""
    return None if model.link is None or model.link.exported else model.link.problem


def names_of(model: Model) -> Names:
    return Names.of_spellings(model.origin.spellings) if model.link is None else link_of(model).names
