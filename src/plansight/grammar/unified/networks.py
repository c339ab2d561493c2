"""Tasks, methods and the initial task network."""

from typing import Any

from unified_planning.model import TimepointKind

from plansight.errors import InputError
from plansight.grammar.hddl import MAX_ROOT_PARAMETERS, topological_places
from plansight.grammar.lifted import ROOT, Htn, Literal, Method
from plansight.grammar.unified.expressions import Expressions, Scope, descendants, is_simple
from plansight.grammar.unified.features import Unsupported


def read_htn(reader: Expressions, problem: Any) -> Htn:
    ours, declared = reader.names.ours, [thing.name for thing in (*problem.actions, *problem.tasks)]
    if len(known := set(declared)) < len(declared):
        raise InputError(f"an action and a task are both called '{max(declared, key=declared.count)}'; rename one")
    tasks = {ours("actions", task.name): tuple(reader.parameters(task.parameters).values()) for task in problem.tasks}
    methods = []
    for method in problem.methods:
        scope, task = reader.parameters(method.parameters), method.achieved_task
        head = Literal(ours("actions", task.task.name), tuple(scope[parameter.name] for parameter in task.parameters))
        methods.append(_method(reader, method, ours("methods", method.name), head, scope, known))
    scope = reader.parameters(problem.task_network.variables, MAX_ROOT_PARAMETERS)
    return Htn(tasks, tuple(methods), _method(reader, problem.task_network, ROOT, Literal(ROOT, ()), scope, known))


def in_order(network: Any) -> tuple[list[Any], tuple[tuple[int, int], ...]]:
    """The subtasks as a lifted method has them, and its orderings. The library's own `partial_order` is cubic."""
    numbers = {subtask.identifier: number for number, subtask in enumerate(network.subtasks)}
    pairs = {_pair(constraint, numbers) for constraint in network.constraints if _is_temporal(constraint)}
    places = topological_places(len(numbers), pairs)
    if len(places) < len(numbers):
        raise InputError(
            f"the orderings among {', '.join(n for n in numbers if numbers[n] not in places)} form a cycle"
        )
    return [network.subtasks[number] for number in places], tuple(sorted((places[a], places[b]) for a, b in pairs))


def _method(reader: Expressions, network: Any, name: str, task: Literal, scope: Scope, known: set[str]) -> Method:
    subtasks, orderings = in_order(network)
    guards = [*getattr(network, "preconditions", ()), *(c for c in network.constraints if not _is_temporal(c))]
    calls = []
    for subtask in subtasks:
        if subtask.task.name not in known:
            raise InputError(f"the subtask {subtask} is neither an action nor a task of the problem; add it")
        if not all(map(is_simple, subtask.parameters)):
            raise Unsupported(f"the arguments of the subtask {subtask} must be parameters or constants")
        terms = tuple(reader.term(argument, scope, {}) for argument in subtask.parameters)
        calls.append(Literal(reader.names.ours("actions", subtask.task.name), terms))
    return Method(name, tuple(scope.values()), task, reader.conjunction(guards, scope), tuple(calls), orderings)


def _is_temporal(constraint: Any) -> bool:
    return any(part.is_timing_exp() for part in descendants(constraint))


def _pair(constraint: Any, numbers: dict[str, int]) -> tuple[int, int]:
    if constraint.is_lt() and all(side.is_timing_exp() and not side.timing().delay for side in constraint.args):
        end, start = (side.timing().timepoint for side in constraint.args)
        if (end.kind, start.kind) == (TimepointKind.END, TimepointKind.START):
            if end.container not in numbers or start.container not in numbers:
                raise InputError(f"the ordering {constraint} is about a subtask that its network does not have")
            return numbers[end.container], numbers[start.container]
    raise Unsupported(f"{constraint} does not say that one subtask ends before another starts", "TASK_ORDER_TEMPORAL")
