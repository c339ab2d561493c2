"""Grounding, step by step: reach, number the atoms, then instantiate operators, axioms and the goal."""

from collections.abc import Mapping, Sequence

import numpy as np

from plansight import limits
from plansight.compiler.grounder._instances import Instances
from plansight.compiler.grounder.program import Program
from plansight.compiler.names import NameTable, number_names, sort_names, stack_rows
from plansight.compiler.tables import NEVER, Ground, Tables
from plansight.errors import LimitError
from plansight.grammar.lifted import Literal, Problem, Stratum, literals
from plansight.support.arrays import Array, Ints
from plansight.support.progress import Progress

# What else each of the atoms, actions and methods that `limits.GROUND` allows may take.
LITERALS_PER_INSTANCE = 15
STEPS_PER_INSTANCE = 40  # Joins may search for ever and find nothing.


def ground(problem: Problem, max_size: int | None = None) -> Ground:
    """Keep each atom and action that is reachable when deletes are ignored, whether or not the goal needs it.

    With a hierarchy, an action must also be part of some way to do the initial tasks.
    """
    max_size = max_size or limits.GROUND.value
    with Progress("Grounding", "atoms and actions") as progress:

        def watch(size: int, steps: int) -> None:
            progress.show(size)
            _check_size(size, max_size)
            _check_size(steps // STEPS_PER_INSTANCE, max(max_size, limits.GROUND.default))

        def watch_literals(count: int) -> None:
            _check_size(count // LITERALS_PER_INSTANCE, min(max_size, 2**30 // LITERALS_PER_INSTANCE))

        program = Program(problem, watch)
        initial = {name: len(_table(program, name)) for name in program.fluent}
        reach = None
        if problem.htn:
            from plansight.compiler.grounder.choices import Choices
            from plansight.compiler.grounder.methods import Reach

            reach = Reach(program, problem.htn)
        relations, axioms = _reach(program, reach.downward_rules(), reach.wanted) if reach else _reach(program, [], {})
        atoms, numbers = _number_atoms(program, sorted(program.fluent), 0)
        derived_atoms, derived_numbers = _number_atoms(program, sorted(program.derived), len(atoms))
        numbers |= derived_numbers
        instances = Instances(
            program.database,
            {program.relation(name, problem.predicates[name]): ids for name, ids in numbers.items()},
            {program.relation(name, len(next(iter(v)))): list(v.values()) for name, v in problem.values.items()},
            watch_literals,
        )
        tasks = hierarchy = None
        if reach:
            live, rules = reach.prune(instances, relations, watch_literals)
            actions = [live[schema.name][0] for schema in problem.schemas]
            choices = Choices(reach, instances, live)
            tasks, hierarchy = choices.tasks, choices.hierarchy(rules)
            del live, choices
        else:
            actions = [program.database.table(relation) for relation in relations]
        n_rules = len(hierarchy.guards) if hierarchy else 0
        _check_size(len(atoms) + len(derived_atoms) + sum(map(len, actions)) + n_rules, max_size)
        names, operator_actions, preconditions = _instantiate_operators(program, instances, actions)
        tables = Tables(
            n_atoms=len(atoms),
            n_derived=len(derived_atoms),
            initial=np.sort(_concatenate([numbers[name][:count] for name, count in initial.items()])),
            goal=int(program.instantiate(instances, (), problem.goal, np.empty((1, 0), np.int32))[0]),
            operator_actions=operator_actions,
            preconditions=preconditions,
            **_instantiate_axioms(program, instances, axioms, numbers),
            **instances.tables(),
        )
    return Ground(tables, atoms, derived_atoms, names, tasks, hierarchy)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(
            f"the ground model is past the limit of {limit:,} atoms and actions (or {LITERALS_PER_INSTANCE} times as "
            f"many literals, or {STEPS_PER_INSTANCE} times as many steps of search); "
            "raise it with --max-ground N, or max_ground=N in Python"
        )


def _table(program: Program, predicate: str) -> Ints:
    return program.database.table(program.relation(predicate, program.problem.predicates[predicate]))


def _concatenate(arrays: Sequence[Ints]) -> Ints:
    return np.concatenate([np.empty(0, np.int32), *arrays])


def _reach(program: Program, rules: list[int], wanted: Mapping[str, int]) -> tuple[list[int], dict[str, Ints]]:
    """The relation of each schema's reachable arguments, and those of each derived predicate.

    A schema that has a relation in `wanted` keeps to its rows, which `rules` add to.
    """
    relations = []
    for schema in program.problem.schemas:
        relations.append(program.new_relation(len(schema.parameters)))
        action = (relations[-1], True, program.terms(schema.parameters))
        given = [(wanted[schema.name], *action[1:])] if wanted else []
        rules += program.queries(schema.precondition, schema.parameters, [action], given=given)
        for effect in schema.effects:
            if adds := [program.pattern(change) for change in effect.changes if change.positive]:
                rules += program.queries(effect.condition, effect.variables, adds, schema.parameters, [action])
    for stratum in program.problem.strata:
        for axiom in stratum.axioms:
            head = program.pattern(Literal(axiom.predicate, axiom.parameters))
            rules += program.queries(axiom.body, axiom.parameters, [head])
    program.database.saturate(rules)
    return relations, {name: _table(program, name) for name in program.derived}


def _number_atoms(program: Program, predicates: list[str], first: int) -> tuple[NameTable, dict[str, Ints]]:
    """The atoms in name order, and each predicate's atom numbers in the order of its relation's rows."""
    return number_names(predicates, program.objects, [_table(program, name) for name in predicates], first)


def _instantiate_operators(program: Program, instances: Instances, reached: list[Ints]) -> tuple[NameTable, Ints, Ints]:
    """The actions, and each operator's action and precondition. Schemas that share a name share their actions."""
    schemas = program.problem.schemas
    heads = {name: number for number, name in enumerate(sorted({schema.name for schema in schemas}))}
    numbers = [program.add_schema(instances, s.parameters, s.precondition, s.effects) for s in schemas]
    rows = stack_rows([heads[schema.name] for schema in schemas], reached)
    order = sort_names(rows)
    rows = rows.take(order, axis=0)
    owners = np.repeat(np.array(numbers, np.int32), [len(table) for table in reached])[order]
    preconditions = instances.instantiate(owners, rows[:, 1:], True)
    if not (possible := preconditions != NEVER).all():
        rows, preconditions = rows[possible], preconditions[possible]
    distinct = np.ones(len(rows), bool)
    if len(heads) < len(schemas):
        distinct[1:] = (rows[1:] != rows[:-1]).any(axis=1)
        rows = rows[distinct]
    return NameTable(list(heads), program.objects, rows), np.cumsum(distinct, dtype=np.int32) - 1, preconditions


def _instantiate_axioms(
    program: Program, instances: Instances, reached: dict[str, Ints], numbers: dict[str, Ints]
) -> dict[str, Array]:
    """Axioms keep the order in which their heads were reached, so that a fixed point takes few sweeps."""
    heads, bodies, strata, total = [], [], [], 0
    for stratum, constant in _constant_first(program):
        for axiom in stratum.axioms:
            rows = reached[axiom.predicate]
            typed = program.have_types(axiom.parameters, rows)  # Another axiom's head may have other types.
            conditions = program.instantiate(instances, axiom.parameters, axiom.body, rows[typed])
            heads.append(numbers[axiom.predicate][typed][conditions != NEVER])
            bodies.append(conditions[conditions != NEVER])
            total += len(heads[-1])
        strata.append((total, stratum.recursive, constant))
    return {
        "axiom_heads": _concatenate(heads),
        "axiom_bodies": _concatenate(bodies),
        "strata": np.array(strata, np.int32).reshape(-1, 3),
    }


def _constant_first(program: Program) -> list[tuple[Stratum, bool]]:
    """Each stratum, and whether it is the same in every state."""
    varying, strata = set(program.fluent), []
    for stratum in program.problem.strata:
        constant = not any(part.predicate in varying for axiom in stratum.axioms for part in literals(axiom.body))
        if not constant:
            varying |= {axiom.predicate for axiom in stratum.axioms}
        strata.append((stratum, constant))
    return sorted(strata, key=lambda pair: not pair[1])
