"""Checking a decomposition that comes with its plan.

Time is a number of actions done. Each task is given the earliest time at which its method's precondition holds, after
all that comes before it and no later than its own first action; if that fails, no later time would do better.
"""

from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

import numpy as np

from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.hierarchy import SEQUENCE, UNORDERED
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import LimitError, suggest
from plansight.grammar.names import format_name
from plansight.runtime.plans.ipc import Line, Written
from plansight.runtime.plans.trees import Node
from plansight.support.arrays import Ints

MAX_RETRIES = 300_000  # In matching equal subtasks to ids.
MAX_BETTERING = 10_000  # Of those, for one task that has a match already.
ROOT = "root"


class Fault(NamedTuple):
    reason: str
    step: int | None = None  # The action that it shows at, from 1.


Check = Generator[tuple[str, int], "int | Fault", "int | Fault"]  # Asks when a subtask ends, if it may start then.


class Checker:
    """The plan's actions all apply. After a `check` that finds no fault, `tree` gives the decomposition."""

    def __init__(self, model: HierarchicalModel, plan: Written, actions: Ints) -> None:
        assert plan.root is not None
        self.model, self.tables, self.lines = model, model.hierarchy, plan.actions | plan.tasks | {ROOT: plan.root}
        tops = plan.root.children
        if len(tops) == 1 and tops[0] in plan.tasks and plan.tasks[tops[0]].words == ("__top",):  # As PANDA writes.
            self.lines[ROOT] = self.lines.pop(tops[0])._replace(words=(), method=None)
        self.steps = {key: step for step, key in enumerate(plan.actions)}
        self.symbols = dict(zip(plan.actions, actions.tolist(), strict=True)) | {ROOT: model.n_symbols - 1}
        progression = Progression(model)
        self.states = progression.packed_states(progression.after_each(actions))
        self.firsts: dict[str, int] = {}
        self.ends: dict[str, int] = {}  # After each task's last action.
        self.matches: dict[str, tuple[int, list[str]]] = {}
        self.retries = 0

    def check(self) -> Fault | None:
        if fault := self._check_shape():
            return fault
        stack, known = [((ROOT, 0), self._task(ROOT, 0))], dict[tuple[str, int], int | Fault]()
        answer: Any = None
        while stack:  # A loop's tree is as deep as its plan is long, so this does not recurse.
            try:
                asked = stack[-1][1].send(answer)
                if (answer := known.get(asked)) is None:
                    stack.append((asked, self._task(*asked)))
            except StopIteration as stop:
                answer = known[stack.pop()[0]] = stop.value
        return answer if isinstance(answer, Fault) else None

    def tree(self) -> tuple[Node, list[Node]]:
        """The root and the actions."""
        nodes = {key: Node(self.symbols[key]) for key in self.lines}
        for key, (rule, children) in self.matches.items():
            nodes[key].rule, nodes[key].children = rule, [nodes[child] for child in children]
        for key, step in self.steps.items():
            nodes[key].frame = step
        return nodes[ROOT], [nodes[key] for key in self.steps]

    def _check_shape(self) -> Fault | None:
        """Whether the lines make one tree of known tasks. Finds each task's first action."""
        order, parents = [ROOT], {ROOT: ROOT}
        for key in order:
            for child in self.lines[key].children:
                if child not in self.lines or child in parents:
                    said = "which is already part of another task" if child in self.lines else "which no line has"
                    return Fault(f"{self._title(key)} lists the id {child}, {said}")
                parents[child] = key
                order.append(child)
        for key, line in self.lines.items():
            step = self.steps[key] + 1 if key in self.steps else None
            if key not in parents:
                return Fault(f"{self._title(key)} is no part of the root's decomposition", step)
            if key not in self.symbols and (task := self.model.tasks.find(line.words)) is not None:
                self.symbols[key] = self.model.n_actions + task
            if self.symbols.get(key, -1) < 0:
                known = step or line.words[0] in self.model.tasks.heads
                unknown = f"is not a task of the domain{suggest(line.words[0], self.model.tasks.heads)}"
                return Fault(f"{self._title(key)} {'is in no way to do the initial tasks' if known else unknown}", step)
        for key in reversed(order):
            below = (self.firsts[child] for child in self.lines[key].children)
            self.firsts[key] = self.steps.get(key, min(below, default=len(self.steps)))
            self.ends[key] = max([self.steps.get(key, -1) + 1, *map(self.ends.__getitem__, self.lines[key].children)])
        return None

    def _title(self, key: str) -> str:
        line = self.lines[key]
        kind = "the root" if key == ROOT else f"step {self.steps[key] + 1}" if key in self.steps else f"task {key}"
        return f"{kind} (line {line.line})" + (f", {format_name(line.words)}," if line.words else "")

    def _task(self, key: str, earliest: int) -> Check:
        first, line = self.firsts[key], self.lines[key]
        step = first + 1 if first < len(self.steps) else None
        if earliest > first:
            return Fault(
                f"{self._title(key)} starts at step {first + 1}, before what is ordered before it has ended", step
            )
        if key in self.steps:
            return first + 1
        method = "the initial network" if key == ROOT else f"the method '{line.method}'"
        if key != ROOT and line.method not in self.model.methods:
            return Fault(
                f"{self._title(key)} has no method '{line.method}'{suggest(str(line.method), self.model.methods)}"
            )
        fault = unfit = Fault(f"{self._title(key)} does not have the subtasks that {method} can give it", step)
        best: int | None = None
        for rule in self._rules(key, line):
            start = self._first_time(int(self.tables.guards[rule]), earliest, first)
            if start is None and fault is unfit:
                fault = Fault(
                    f"{self._title(key)} cannot start, since the precondition of {method} does not hold", step
                )
            elif start is not None:
                end = yield from self._match(key, rule, start)
                if not isinstance(end, int):
                    fault = end or fault
                elif (best := min(end, end if best is None else best)) == max(earliest, self.ends[key]):
                    break
        return fault if best is None else best

    def _rules(self, key: str, line: Line) -> Iterator[int]:
        """Those of the task and method whose subtasks are all among the line's, helpers apart."""
        model, tables, task = self.model, self.tables, self.symbols[key] - self.model.n_actions
        for choice in range(*tables.choice_offsets[task : task + 2]):
            first, end = tables.rule_offsets[choice : choice + 2].tolist()
            if first < end and model.method_of(first) == line.method:
                rows = tables.subtasks[tables.subtask_offsets[first] : tables.subtask_offsets[end]]
                if len(rows) == (end - first) * len(line.children):
                    listed = np.isin(rows, [self.symbols[child] for child in line.children])
                    helpers = rows >= model.n_actions + model.n_tasks
                    fits = (listed | helpers).reshape(end - first, -1 if len(rows) else 0)
                    yield from (first + np.flatnonzero(fits.all(axis=1))).tolist()

    def _first_time(self, guard: int, earliest: int, latest: int) -> int | None:
        for start, end in ((earliest, earliest + 1), (earliest + 1, latest + 1)):
            if (holds := self.model.successors.satisfy(self.states[start:end], guard)).any():
                return start + int(holds.argmax())
        return None

    def _match(
        self, key: str, rule: int, start: int
    ) -> Generator[tuple[str, int], "int | Fault", "int | Fault | None"]:
        """The earliest end, over the ways to give each subtask one of the ids. Equal subtasks leave a choice."""
        subtasks = self.tables.subtasks_of(rule)
        shape = self.tables.choice_shapes[self.tables.choice_of(rule)]
        before: list[list[int]] = [[] for _ in subtasks]
        for earlier, later in self.tables.orderings_of(rule):
            before[later].append(earlier)
        children = sorted(self.lines[key].children, key=self.firsts.__getitem__)
        chosen: dict[str, None] = {}
        ends: list[int] = []
        untried: list[list[str]] = []
        outcome: int | Fault | None = None
        limit = self.retries + MAX_BETTERING
        while True:
            place = len(chosen)
            if place == len(subtasks):
                outcome = min(max([start, *ends]), outcome if isinstance(outcome, int) else len(self.steps))
                self.matches[key] = rule, list(chosen)
                untried.append([])
            elif len(untried) == place:
                untried.append(self._candidates(subtasks[place], [c for c in children if c not in chosen], shape))
            if isinstance(outcome, int) and (outcome == max(start, self.ends[key]) or self.retries > limit):
                return outcome
            if not untried[place]:
                if not chosen:
                    return outcome
                self.retries += 1
                if self.retries > MAX_RETRIES:
                    raise LimitError(f"{self._title(key)} has too many equal subtasks to match with their ids")
                del untried[place], ends[-1]
                chosen.popitem()
                continue
            child = untried[place].pop(0)
            end = yield child, max([start, *(ends[earlier] for earlier in before[place])])
            if not isinstance(end, Fault):
                chosen[child] = None
                ends.append(end)
            elif outcome is None:
                outcome = end

    def _candidates(self, symbol: int, children: list[str], shape: int) -> list[str]:
        """Of equal ones, only the first matters where nothing is ordered, and the first that acts where all is."""
        wanted = set(self.model.alternatives(symbol).tolist()) if self.model.is_hidden(symbol) else {symbol}
        found: dict[object, str] = {}
        for child in (child for child in children if self.symbols[child] in wanted):
            acts = self.firsts[child] < len(self.steps)
            kind = self.symbols[child] if shape == UNORDERED else None if shape == SEQUENCE and acts else child
            found.setdefault(kind, child)
        return list(found.values())
