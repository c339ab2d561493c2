"""unified-planning's decompositions, to and from those of the 2020 competition's format.

Theirs say more: the value of each parameter of a method, and which subtask each child is.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from unified_planning.plans import ActionInstance, HierarchicalPlan, SequentialPlan
from unified_planning.plans.hierarchical_plan import Decomposition, MethodInstance

from plansight.api.unified.export import constants_of
from plansight.api.unified.links import Link
from plansight.compiler.grounder.splitting import Component, connected
from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.grammar.lifted import Formula, Method, Term, Variable, conjuncts, free_variables
from plansight.grammar.names import Unique, format_name
from plansight.grammar.unified.networks import in_order
from plansight.runtime.plans.checking import ROOT, Fault
from plansight.runtime.plans.explanation import World
from plansight.runtime.plans.ipc import Line, Written

Arguments: TypeAlias = Mapping[str, Sequence[str]]  # Of each task's method, by the task's id.
Words: TypeAlias = tuple[str, ...]


class Part(NamedTuple):
    """A task of a decomposition. Its `children` are instances by identifier, in the order of the lifted subtasks."""

    words: Words
    method: str | None
    children: dict[str, Any]
    arguments: Words = ()


class Tree(NamedTuple):
    written: Written
    arguments: Arguments
    guessed: bool  # Whether equal actions had to be matched with the plan's by their order.


def read_tree(
    root: Part, instances: Sequence[Any], words_of: Callable[[Any], Words], describe: Callable[[Any], Part]
) -> Tree:
    """An action is the plan's that is the same object, or else the first equal one that is left."""
    steps = {str(number): Line(words_of(instance), 0) for number, instance in enumerate(instances)}
    same: defaultdict[object, deque[str]] = defaultdict(deque)
    for key, instance in zip(steps, instances, strict=True):
        same[id(instance)].append(key)
        same[steps[key].words].append(key)
    unique, taken, guessed = Unique([*steps, ROOT]), set[str](), False
    parts, children = {ROOT: root}, defaultdict[str, list[str]](list)
    stack = [(ROOT, *child) for child in reversed(root.children.items())]
    while stack:  # A loop's tree is as deep as its plan is long.
        parent, identifier, instance = stack.pop()
        if isinstance(instance, ActionInstance):
            left = same.get(id(instance)) or same[words_of(instance)]
            while left and left[0] in taken:
                left.popleft()
            guessed |= len(left) > 1
            taken.add(key := left.popleft() if left else unique(f"{identifier}:{instance}"))
        else:
            parts[key := unique(identifier)] = part = describe(instance)
            stack += [(key, *child) for child in reversed(part.children.items())]
        children[parent].append(key)
    lines = {key: Line(part.words, 0, part.method, tuple(children[key])) for key, part in parts.items()}
    arguments = {key: part.arguments for key, part in parts.items() if key != ROOT}
    top = lines.pop(ROOT)
    return Tree(Written(steps, lines, top), arguments, guessed)


def write_tree(link: Link, model: HierarchicalModel, written: Written, instances: Sequence[Any]) -> Any:
    """The `HierarchicalPlan` of a valid decomposition."""
    assert written.root is not None
    binder = Binder(model, written, {})
    if fault := binder.bind():
        raise InputError(f"this decomposition is not valid: {fault.reason}")
    identifiers = cache(lambda name: [subtask.identifier for subtask in in_order(link.methods[name])[0]])
    made: dict[str, Any] = dict(zip(written.actions, instances, strict=True))
    for key, line in written.tasks.items():
        method = link.methods[str(line.method)]
        words = [*binder.found[key], *constants_of(binder.methods[line.method])]
        made[key] = MethodInstance(method, link.arguments(method.parameters, words), Decomposition())
    for key, line in written.tasks.items():
        made[key].decomposition.subtasks.update(
            zip(identifiers(line.method), map(made.get, line.children), strict=True)
        )
    tops = [subtask.identifier for subtask in in_order(link.problem.task_network)[0]]
    root = Decomposition(dict(zip(tops, map(made.get, written.root.children), strict=True)))
    return HierarchicalPlan(SequentialPlan(list(instances), link.problem.environment), root)


class _Open(NamedTuple):
    key: str
    start: int
    before: Mapping[int, list[int]]
    ends: list[int]  # Of the subtasks so far.


class Binder:
    """Finds values for the methods' parameters, or checks the `given` ones, in a decomposition that has some.

    As in `Checker`, each method starts as early as it can; but here, each child stays the subtask that it is.
    """

    def __init__(self, model: HierarchicalModel, written: Written, given: Arguments) -> None:
        assert model.lifted.htn is not None and written.root is not None
        self.methods: dict[str | None, Method] = {method.name: method for method in model.lifted.htn.methods}
        self.methods[None] = model.lifted.htn.root
        self.found: dict[str, list[str]] = {}
        self._lines, self._given = written.actions | written.tasks | {ROOT: written.root}, given
        self._steps = {key: step for step, key in enumerate(written.actions)}
        actions = np.array([model.actions.find(line.words) for line in written.actions.values()], np.int32)
        progression = Progression(model)
        self._states = progression.packed_states(progression.after_each(actions))
        self._world = World(model, self._states[0], math.inf)

    def bind(self) -> Fault | None:
        stack: list[_Open] = []
        key, earliest = ROOT, 0
        while True:
            if key not in self._steps:
                if isinstance(opened := self._open(key, earliest), Fault):
                    return opened
                stack.append(opened)
            elif (step := self._steps[key]) < earliest:
                return Fault(f"step {step + 1} comes before its method allows it, in the place that it has", step + 1)
            else:
                stack[-1].ends.append(step + 1)
            while len((top := stack[-1]).ends) == len(children := self._lines[top.key].children):
                if len(stack) == 1:
                    return None
                stack.pop()
                stack[-1].ends.append(max([top.start, *top.ends]))
            key = children[len(top.ends)]
            earliest = max([top.start, *(top.ends[place] for place in top.before.get(len(top.ends), ()))])

    def _open(self, key: str, earliest: int) -> _Open | Fault:
        line, world = self._lines[key], self._world
        method = self.methods[line.method]
        title = "the initial network" if key == ROOT else f"the method '{line.method}' of task {key}"
        binding: dict[Term, str] = dict(zip(method.parameters, self._given.get(key, ()), strict=False))
        calls = zip((method.task, *method.subtasks), (line, *map(self._lines.__getitem__, line.children)), strict=True)
        for call, (words, *_) in list(calls)[key == ROOT :]:
            bound = (
                t if isinstance(t, str) else binding.setdefault(t, w)
                for t, w in zip(call.terms, words[1:], strict=False)
            )
            if (call.predicate, *bound) != words:
                return Fault(f"with its parameters, {title} does not have {format_name(words)} in that place")
        if any(
            p in binding and p.types.isdisjoint(world.problem.objects.get(binding[p], ())) for p in method.parameters
        ):
            return Fault(f"{title} has a parameter of the wrong type")
        groups = connected(conjuncts(method.precondition), [p for p in method.parameters if p not in binding])
        for time in range(earliest, len(self._states)):
            world.enter(self._states[time])
            if all(self._solve(group, binding) for group in groups):
                self.found[key] = [binding[parameter] for parameter in method.parameters]
                before: dict[int, list[int]] = {}
                for earlier, later in method.orderings:
                    before.setdefault(later, []).append(earlier)
                return _Open(key, time, before, [])
        return Fault(f"with its parameters, the precondition of {title} does not hold")

    def _solve(self, group: Component, binding: dict[Term, str]) -> bool:
        """Leaves the values in `binding`."""
        return any(True for _ in self._solutions(group.variables, group.parts, binding))

    def _solutions(
        self, free: Sequence[Variable], parts: Sequence[Formula], binding: dict[Term, str]
    ) -> Iterator[None]:
        waiting = [part for part in parts if not free_variables(part).isdisjoint(free)]
        if any(self._world.fault(part, binding) for part in parts if part not in waiting):
            return
        if not free:
            yield
            return
        for value in self._world.objects_of(free[0]):
            binding[free[0]] = value
            yield from self._solutions(free[1:], waiting, binding)
