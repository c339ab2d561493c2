"""Which tasks, methods and actions of a hierarchy can be reached, from the root down and from the actions up."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from plansight.compiler.grounder._instances import Instances
from plansight.compiler.grounder._pruning import prune
from plansight.compiler.grounder.needs import Needs
from plansight.compiler.grounder.program import Program
from plansight.compiler.grounder.splitting import connected, split
from plansight.compiler.tables import NEVER
from plansight.errors import LimitError
from plansight.grammar.lifted import (
    ROOT,
    Formula,
    Htn,
    Literal,
    Method,
    Term,
    Variable,
    conjuncts,
    free_variables,
    join,
)
from plansight.grammar.vocabulary import MAX_ARITY
from plansight.support.arrays import Flags, Ints, offsets_of

if TYPE_CHECKING:
    from plansight.compiler.grounder._joins import Pattern


class Bound(NamedTuple):
    """A method's instances: a row each of its parameters' objects, and of its task's and subtasks' symbols."""

    arguments: Ints
    symbols: Ints


class Reach:
    """A task is *wanted* if the root may lead to it, and *done* if it is wanted and may be finished.

    Wanted tasks and reachable atoms grow in one fixed point, since each bounds the other: either alone may be millions
    of times larger. Until `prune` has run, a symbol is a row of the `done` relations, one after another.
    """

    def __init__(self, program: Program, htn: Htn) -> None:
        self.program, self.htn = program, htn
        self.schemas = {schema.name: schema for schema in program.problem.schemas}
        self.pieces = [split(method, n, program.changing) for n, method in enumerate((*htn.methods, htn.root))]
        self.methods = [piece for pieces in self.pieces for piece in pieces]
        if len(self.pieces[-1][0].parameters) > MAX_ARITY:
            raise LimitError(f"the initial tasks share more parameters than the limit of {MAX_ARITY}")
        self.arities = {name: len(schema.parameters) for name, schema in self.schemas.items()}
        self.arities |= {name: len(parameters) for name, parameters in htn.tasks.items()}
        self.arities |= {method.task.predicate: len(method.task.terms) for method in self.methods}
        self.wanted = {name: program.new_relation(n, [()] * (name == ROOT)) for name, n in self.arities.items()}

    def downward_rules(self) -> list[int]:
        """Queries for the wanted subtasks, which are to reach their fixed point together with the actions'."""
        needs, rules = Needs(self.program.problem.schemas, self.methods, self.program.changing), []
        for method in self.methods:
            for place, subtask in enumerate(method.subtasks):
                parts = dict.fromkeys([*conjuncts(method.precondition), *needs.of_subtasks(method, place)])
                rules += self._down(method, subtask, list(parts))
        return rules

    def prune(
        self, instances: Instances, actions: Sequence[int], watch: Callable[[int], None]
    ) -> tuple[dict[str, tuple[Ints, Ints]], list[Bound]]:
        """From the relation of each schema's actions: each name's live rows and symbols, and each method's rules.

        `watch` is told how many subtasks the rules have, and may raise.
        """
        program, database = self.program, self.program.database
        done = {name: program.new_relation(arity) for name, arity in self.arities.items()}
        done |= zip(self.schemas, actions, strict=True)
        relations = [program.new_relation(len(method.parameters)) for method in self.methods]
        database.saturate(
            [rule for pair in zip(self.methods, relations, strict=True) for rule in self._up(*pair, done)]
        )

        tables = {name: database.table(relation) for name, relation in done.items()}
        starts = offsets_of([*map(len, tables.values()), 1, 1]).tolist()
        first, missing, spare = dict(zip(tables, starts, strict=False)), starts[-3], starts[-2]
        live = np.zeros(starts[-1], bool)
        for name, schema in self.schemas.items():
            possible = self._possible(instances, schema.parameters, schema.precondition, tables[name])
            live[first[name] : first[name] + len(possible)] = possible
        bound, size = [], 0
        for method, relation in zip(self.methods, relations, strict=True):
            arguments = database.take(relation)
            if not (possible := self._possible(instances, method.parameters, method.precondition, arguments)).all():
                arguments = arguments[possible]
            watch(size := size + 3 * len(arguments) * len(method.subtasks))  # Each is copied twice.
            symbols = np.empty((len(arguments), 1 + len(method.subtasks)), np.int32)
            for column, call in enumerate((method.task, *method.subtasks)):
                rows = database.rows_of(done[call.predicate], self.objects_of(call.terms, method.parameters, arguments))
                # Only a subtask without variables can be missing, and then it is so in every row.
                symbols[:, column] = missing if (rows[:1] < 0).any() else rows + first[call.predicate]
            bound.append(Bound(arguments, symbols))

        heads = np.concatenate([rules.symbols[:, 0] for rules in bound])
        widths = np.repeat([len(method.subtasks) for method in self.methods], [len(b.symbols) for b in bound])
        subtasks = np.concatenate([rules.symbols[:, 1:].ravel() for rules in bound])
        root = first[ROOT] if len(tables[ROOT]) else spare
        kept = np.frombuffer(prune(heads, offsets_of(widths), subtasks, live.view(np.uint8), root), bool)
        for number, (start, end) in enumerate(pairwise(offsets_of([len(rules.symbols) for rules in bound]))):
            if not kept[start:end].all():
                bound[number] = Bound(*(table[kept[start:end]] for table in bound[number]))
        found = {}
        for name, table in tables.items():
            rows = np.flatnonzero(live[first[name] : first[name] + len(table)]).astype(np.int32)
            found[name] = table if len(rows) == len(table) else table[rows], rows + first[name]
        return found, bound

    def objects_of(self, terms: Sequence[Term], variables: Sequence[Variable], arguments: Ints) -> Ints:
        """The terms under each row of `arguments`, which binds `variables`."""
        objects = np.empty((len(arguments), len(terms)), np.int32)
        for column, (term, number) in enumerate(zip(terms, self.program.terms(terms), strict=True)):
            objects[:, column] = arguments[:, variables.index(term)] if isinstance(term, Variable) else number
        return objects

    def _in(self, relations: Mapping[str, int], call: Literal) -> "Pattern":
        return relations[call.predicate], True, self.program.terms(call.terms)

    def _wanted_task(self, method: Method) -> "list[Pattern]":
        """A task's declared types bind as its method's do."""
        declared = zip(self.htn.tasks.get(method.task.predicate, ()), method.task.terms, strict=False)
        typed = [self.program.typed(own, term) for own, term in declared if own.types != getattr(term, "types", None)]
        return [self._in(self.wanted, method.task), *typed]

    def _down(self, method: Method, subtask: Literal, parts: list[Formula]) -> list[int]:
        """Conditions that share no variable are joined apart, each group down to the variables that it passes on."""
        program, rules, given = self.program, [], []
        for group in connected([method.task, *parts], method.parameters):
            passed = [variable for variable in group.variables if variable in subtask.terms]
            given.append((program.new_relation(len(passed)), True, program.terms(passed)))
            formula = join(False, [part for part in group.parts if part is not method.task])
            task = self._wanted_task(method) if any(part is method.task for part in group.parts) else []
            if group.parts or passed:
                rules += program.queries(formula, group.variables, given[-1:], given=task)
            else:
                given.pop()
        return [*rules, program.database.add_query(given, [self._in(self.wanted, subtask)])]

    def _up(self, method: Method, relation: int, done: Mapping[str, int]) -> list[int]:
        """Subtasks without variables bind nothing, and there may be thousands: they are left to the last pruning."""
        joined = [self._in(done, subtask) for subtask in dict.fromkeys(method.subtasks) if free_variables(subtask)]
        heads = [(relation, True, self.program.terms(method.parameters)), self._in(done, method.task)]
        given = [*self._wanted_task(method), *joined]
        queries = self.program.queries(method.precondition, method.parameters, heads, given=given)
        self.program.database.only_collect(relation, queries)
        return queries

    def _possible(self, instances: Instances, parameters: Sequence[Variable], formula: Formula, rows: Ints) -> Flags:
        """The joins have checked plain literals already."""
        others = [part for part in conjuncts(formula) if not isinstance(part, Literal)]
        if not others:
            return np.ones(len(rows), bool)
        possible: Flags = self.program.instantiate(instances, parameters, join(False, others), rows) != NEVER
        return possible
