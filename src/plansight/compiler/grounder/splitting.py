"""Splitting methods, so that their instances do not multiply with parameters that only one subtask uses."""

from collections import Counter
from collections.abc import Container, Iterable
from typing import NamedTuple

from plansight.grammar.lifted import Formula, Literal, Method, Variable, conjuncts, free_variables, join, literals


class Component(NamedTuple):
    """Variables, with the conditions that tie them together."""

    variables: tuple[Variable, ...]
    parts: tuple[Formula, ...]


def used_parameters(method: Method) -> tuple[Variable, ...]:
    used = free_variables(join(False, [method.task, method.precondition, *method.subtasks]))
    return tuple(parameter for parameter in method.parameters if parameter in used)


def split(method: Method, number: int, changing: Container[str]) -> list[Method]:
    """The method, and then one helper for each subtask that takes parameters off it.

    A helper binds them later than the method would have, so only conditions that never change may go with them.
    """
    uses = Counter(variable for call in (method.task, *method.subtasks) for variable in free_variables(call))
    parts = list(conjuncts(method.precondition))
    subtasks = list(method.subtasks)
    helpers = []
    mentions = {part: free_variables(part) for part in parts}
    for place, subtask in enumerate(subtasks):
        own = free_variables(subtask)
        private = {variable for variable in own if uses[variable] == 1}
        for part in parts if private else ():
            if not mentions[part] <= own or not is_static([part], changing):
                private -= mentions[part]
        if private and len(subtasks) > 1 and len(own) < len(uses):
            shared = tuple(variable for variable in method.parameters if variable in own - private)
            subtasks[place] = task = Literal(f" {number} {place}", shared)
            moved = [part for part in parts if mentions[part] & private]
            parts = [part for part in parts if part not in moved]
            helpers.append(Method(task.predicate, method.parameters, task, join(False, moved), (subtask,), ()))
    main = method._replace(precondition=join(False, parts), subtasks=tuple(subtasks))
    return [piece._replace(parameters=used_parameters(piece)) for piece in (main, *helpers)]


def components(method: Method) -> list[Component]:
    """Independent parts of a method's bindings: their number is the product of the numbers of the parts."""
    bound = free_variables(method.task)
    return connected(conjuncts(method.precondition), [v for v in used_parameters(method) if v not in bound])


def connected(parts: Iterable[Formula], variables: Iterable[Variable]) -> list[Component]:
    """The parts, grouped by the `variables` that they share. Those that have none of them make one group."""
    groups = [Component((variable,), ()) for variable in variables]
    closed = []
    for part in parts:
        mentioned = free_variables(part)
        if touched := [group for group in groups if not mentioned.isdisjoint(group.variables)]:
            groups = [group for group in groups if mentioned.isdisjoint(group.variables)]
            joined = tuple(variable for group in touched for variable in group.variables)
            groups.append(Component(joined, (*(old for group in touched for old in group.parts), part)))
        else:
            closed.append(part)
    return groups + ([Component((), tuple(closed))] if closed else [])


def is_static(formulas: Iterable[Formula], changing: Container[str]) -> bool:
    return not any(literal.predicate in changing for formula in formulas for literal in literals(formula))
