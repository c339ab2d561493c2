"""Reached tasks and methods, to the And-Or tables that `tasks/hierarchy.py` describes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from plansight.compiler.grounder._instances import Instances
from plansight.compiler.grounder.methods import Bound, Reach
from plansight.compiler.grounder.splitting import Component, components, is_static
from plansight.compiler.names import NameTable, number_names
from plansight.compiler.tables import NEVER
from plansight.compiler.tasks.hierarchy import HIDDEN, SEQUENCE, UNORDERED, Hierarchy
from plansight.grammar.lifted import ROOT, Method, Variable, free_variables, join
from plansight.support.arrays import Array, Floats, Ints, offsets_of, take_rows


class Choices:
    """Collects the tables a method at a time, and then sorts them by task."""

    def __init__(self, reach: Reach, instances: Instances, live: Mapping[str, tuple[Ints, Ints]]) -> None:
        self.reach, self.program, self.instances, self.live = reach, reach.program, instances, live
        actions, own = sorted(reach.schemas), sorted(reach.htn.tasks)
        self.symbols = np.zeros(max(int(old.max(initial=0)) for _, old in live.values()) + 1, np.int32)
        self.n_actions = size = len(self._number(actions, 0))
        self.tasks = self._number(own, size)
        size += len(self.tasks)
        for name in [*(piece.name for pieces in reach.pieces for piece in pieces[1:]), ROOT]:
            self.symbols[live[name][1]] = np.arange(size, size + len(live[name][1]))
            size += len(live[name][1])
        self.n_tasks = size + (not len(live[ROOT][1])) - self.n_actions  # A root that cannot be done has no choices.
        self.shapes: dict[tuple[tuple[int, int], ...], int] = {}
        self.columns: defaultdict[str, list[Array]] = defaultdict(list)
        self.n_choices = self.n_tallies = 0

    def hierarchy(self, bound: list[Bound]) -> Hierarchy:
        """Empties `bound`, to spare memory."""
        bound.reverse()
        stands_for = np.ones(self.n_actions + self.n_tasks)
        for number, declared in enumerate((*self.reach.htn.methods, self.reach.htn.root)):
            main, *helpers = [(piece, bound.pop()) for piece in self.reach.pieces[number]]
            for helper, rules in helpers:
                tasks, counts = np.unique(self.symbols[rules.symbols[:, 0]], return_counts=True)
                stands_for[tasks] = counts
                self._add(helper, HIDDEN, tasks, counts.astype(float), [], rules, stands_for)
            self._add(main[0], HIDDEN if declared.name == ROOT else number, *self._count(declared), main[1], stands_for)
            del main, helpers
        return self._sorted()

    def _number(self, heads: list[str], first: int) -> NameTable:
        names, numbers = number_names(heads, self.program.objects, [self.live[head][0] for head in heads], first)
        for head in heads:
            self.symbols[self.live[head][1]] = numbers[head]
        return names

    def _count(self, method: Method) -> tuple[Ints, Floats, list[Ints]]:
        """The tasks that a declared method may apply to; for each, a number of bindings and tallies to multiply it."""
        rows, old = self.live[method.task.predicate]
        variables = tuple(dict.fromkeys(term for term in method.task.terms if isinstance(term, Variable)))
        arguments = rows[:, [method.task.terms.index(variable) for variable in variables]]
        fits = (self.reach.objects_of(method.task.terms, variables, arguments) == rows).all(axis=1)
        fits &= self.program.have_types(variables, arguments)
        arguments, tasks = arguments[fits], self.symbols[old[fits]]
        unused = [v for v in method.parameters if not len(self.program.members(v))]
        bindings, tallies = np.full(len(tasks), float(not unused)), []
        for component in components(method) if len(tasks) else ():
            if not component.parts:
                bindings *= len(self.program.members(component.variables[0]))
                continue
            keys, sizes, conditions = self._tally(component, variables, arguments)
            if is_static(component.parts, self.program.changing):
                bindings *= sizes[keys]
            else:
                bindings *= sizes[keys] > 0
                tallies.append(keys + self.n_tallies)
                self.n_tallies += len(sizes)
                self._append(tally_sizes=sizes, tally_conditions=conditions)
        applies = bindings > 0
        return tasks[applies], bindings[applies], [tally[applies] for tally in tallies]

    def _tally(self, component: Component, variables: Sequence[Variable], arguments: Ints) -> tuple[Ints, Array, Ints]:
        """Tasks that agree on the arguments which matter share a tally: each task's, their sizes, their conditions."""
        program, database, formula = self.program, self.program.database, join(False, component.parts)
        shared = [variable for variable in variables if variable in free_variables(formula)]
        keys = self.reach.objects_of(shared, variables, arguments)
        distinct, columns = database.add_relation(keys), (*shared, *component.variables)
        found = program.new_relation(len(columns))
        heads = [(found, True, program.terms(columns))]
        given = [(distinct, True, program.terms(shared))]
        database.saturate(program.queries(formula, component.variables, heads, shared, given))
        rows = database.table(found)
        conditions = program.instantiate(self.instances, columns, formula, rows)
        tallies = database.rows_of(distinct, np.ascontiguousarray(rows[conditions != NEVER, : len(shared)]))
        sizes = np.bincount(tallies, minlength=len(database.table(distinct)))
        return database.rows_of(distinct, keys), sizes, conditions[conditions != NEVER][tallies.argsort(kind="stable")]

    def _add(
        self,
        method: Method,
        number: int,
        tasks: Ints,
        bindings: Floats,
        tallies: list[Ints],
        rules: Bound,
        sizes: Floats,
    ) -> None:
        choice_of = np.full(len(sizes), -1, np.int32)
        choice_of[tasks] = np.arange(self.n_choices, self.n_choices + len(tasks))
        self.n_choices += len(tasks)
        symbols = self.symbols.take(rules.symbols)
        shares = np.ones(len(symbols))
        for column, subtask in enumerate(method.subtasks, 1):
            if subtask.predicate.startswith(" "):
                shares *= sizes[symbols[:, column]]
        self._append(
            tasks=tasks,
            methods=np.full(len(tasks), number),
            shapes=np.full(len(tasks), self._shape(method)),
            bindings=bindings,
            factor_sizes=np.full(len(tasks), len(tallies)),
            factors=np.array(tallies, np.int32).T.ravel(),
            choices=choice_of.take(symbols[:, 0]),
            guards=self.program.instantiate(self.instances, method.parameters, method.precondition, rules.arguments),
            shares=shares,
            widths=np.full(len(symbols), len(method.subtasks), np.int32),
            subtasks=symbols[:, 1:].ravel(),
        )

    def _shape(self, method: Method) -> int:
        if method.is_sequence:
            return SEQUENCE
        return self.shapes.setdefault(method.orderings, 2 + len(self.shapes)) if method.orderings else UNORDERED

    def _append(self, **arrays: Array) -> None:
        for name, array in arrays.items():
            self.columns[name].append(array)

    def _take(self, name: str, dtype: type = np.int32) -> Array:
        return np.concatenate([np.empty(0, dtype), *self.columns.pop(name, ())], dtype=dtype)

    def _sorted(self) -> Hierarchy:
        tasks = self._take("tasks") - self.n_actions
        choices = tasks.argsort(kind="stable").astype(np.int32)
        places = np.append(choices.argsort(), len(choices)).astype(np.int32).take(self._take("choices"))
        counts = np.bincount(places, minlength=len(choices) + 1)[:-1]
        rules = places.argsort(kind="stable").astype(np.int32)[: counts.sum()]  # Less those that have no choice.
        factor_offsets, factors = take_rows(offsets_of(self._take("factor_sizes")), self._take("factors"), choices)
        subtask_offsets, subtasks = take_rows(offsets_of(self._take("widths")), self._take("subtasks"), rules)
        orderings = [pair for shape in self.shapes for pair in sorted(shape, key=lambda pair: pair[1])]
        pairs = np.array(orderings, np.int32).reshape(-1, 2)
        return Hierarchy(
            choice_offsets=offsets_of(np.bincount(tasks, minlength=self.n_tasks).astype(np.int32)),
            choice_methods=self._take("methods")[choices],
            choice_shapes=self._take("shapes")[choices],
            choice_bindings=self._take("bindings", np.float64)[choices],
            factor_offsets=factor_offsets,
            factors=factors,
            tally_offsets=offsets_of(self._take("tally_sizes")),
            tally_conditions=self._take("tally_conditions"),
            rule_offsets=offsets_of(counts.astype(np.int32)),
            guards=self._take("guards").take(rules),
            shares=self._take("shares", np.float64).take(rules),
            subtask_offsets=subtask_offsets,
            subtasks=subtasks,
            shape_offsets=offsets_of([0, 0, *map(len, self.shapes)]),
            earlier=pairs[:, 0].copy(),
            later=pairs[:, 1].copy(),
        )
