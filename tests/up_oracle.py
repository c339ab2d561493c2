"""unified-planning's own simulator as an oracle, and random problems written in its Python interface."""

import random
from collections import OrderedDict
from contextlib import suppress
from functools import cache

from unified_planning import shortcuts as up
from unified_planning.engines import UPSequentialSimulator
from unified_planning.engines.compilers import GrounderHelper
from unified_planning.exceptions import UPInvalidActionError
from unified_planning.plans import ActionInstance, SequentialPlan
from unified_planning.test.examples import get_example_problems

import plansight as ps
from plansight.api.unified import respelt

examples = cache(get_example_problems)


def simulator(problem):
    if hasattr(problem, "task_network"):
        problem = flattened(problem)
    return UPSequentialSimulator(problem, error_on_failed_checks=False)


def flattened(problem):
    flat = up.Problem(problem.name)
    for fluent in problem.fluents:
        flat.add_fluent(fluent, default_initial_value=problem.fluents_defaults.get(fluent))
    flat.add_objects(problem.all_objects)
    flat.add_actions(problem.actions)
    flat.explicit_initial_values.update(problem.explicit_initial_values)
    return flat


def walk_together(problem, model, length, seed=0, name_of=None):
    """At each step of a random walk, both have the same state, goal test and applicable actions. Returns the plan."""
    theirs, rng, taken = simulator(problem), random.Random(seed), []
    state, packed, successors = theirs.get_initial_state(), model.packed_initial_state, model.successors
    instances = [ActionInstance(action, arguments) for action, arguments in ground_actions(problem)]
    names = respelt(model, list(map(name_of, instances)) if name_of else instances)
    for _ in range(length):
        assert respelt(model, state) == model.true_atoms(packed)
        assert theirs.is_goal(state) == successors.satisfy(packed[None], model.tables.goal)[0]
        ours = {model.actions[int(model.tables.operator_actions[op])]: op for op in successors.applicable(packed)}
        moves = {
            name: (i, after)
            for name, i in zip(names, instances, strict=True)
            if (after := applied_to(theirs, state, i))
        }
        assert moves.keys() == ours.keys()
        if not moves:
            break
        instance, state = moves[name := rng.choice(sorted(moves))]
        packed = successors.after(packed, ours[name])[0]
        taken.append(instance)
    return SequentialPlan(taken)


def applied_to(theirs, state, instance):
    with suppress(UPInvalidActionError):  # Its way to say that a precondition can never hold.
        return theirs.apply(state, instance)


def ground_actions(problem):
    helper = GrounderHelper(problem, prune_actions=False)
    return [(action, arguments) for action in problem.actions for arguments in helper.get_possible_parameters(action)]


def same_tables(one, other):
    graphs = one.graph(), other.graph()
    assert (one.atoms, one.actions) == (other.atoms, other.actions)
    for name in "states", "offsets", "targets", "actions", "costs", "is_goal":
        assert getattr(graphs[0], name).tolist() == getattr(graphs[1], name).tolist()


def reloaded(model):
    """As its stored text has it."""
    return ps.compile(*model.origin.texts)


def random_problem(seed):
    """With subtypes, odd names, every kind of default, object fluents, nested terms and bounded parameters."""
    rng, problem = random.Random(seed), up.Problem(f"Random ({seed})")
    thing = up.UserType("Thing")
    kinds = [thing, up.UserType("object", thing), up.UserType("Other kind")]
    for name, kind in ("a", 0), ("A", 1), ("b c", 1), ("-1", 2), ("?x;", 2):
        problem.add_object(name, kinds[kind])
    small, boolean = up.IntType(-1, 1), up.BoolType()

    def constants(kind):
        return [False, True] if kind is boolean else [-1, 0, 1] if kind is small else list(problem.objects(kind))

    fluents = []
    for name, kind in (
        ("p", boolean),
        ("P", boolean),
        ("not", boolean),
        ("q(x)", boolean),
        ("f", thing),
        ("g", kinds[2]),
    ):
        signature = OrderedDict(
            (f"x{n}", rng.choice([*kinds, small, boolean])) for n in range(rng.choice([0, 1, 1, 2]))
        )
        fluent = up.Fluent(name, kind, signature)
        fluents.append(problem.add_fluent(fluent, default_initial_value=rng.choice(constants(kind))))
        for _ in range(2):
            arguments = [rng.choice(constants(p.type)) for p in fluent.signature]
            problem.set_initial_value(fluent(*arguments), rng.choice(constants(kind)))

    def term(kind, scope, nested=True):
        fitting = [v for v in scope if v.type == kind or (kind is thing and v.type == kinds[1])]
        valued = [fluent for fluent in fluents if fluent.type == kind]
        if nested and valued and rng.random() < 0.3:
            return applied(rng.choice(valued), scope, False)
        if kind is small and fitting and rng.random() < 0.4:
            return 0 - rng.choice(fitting)
        return rng.choice(fitting if fitting and rng.random() < 0.8 else constants(kind))

    def applied(fluent, scope, nested=True):
        return fluent(*(term(parameter.type, scope, nested) for parameter in fluent.signature))

    def formula(scope, depth):
        match rng.randrange(4, 10) if depth and rng.random() < 0.7 else rng.randrange(4):
            case 0:
                kind = rng.choice([thing, kinds[2], small])
                return (rng.choice([up.LE, up.Equals]) if kind is small else up.Equals)(
                    term(kind, scope), term(kind, scope)
                )
            case 1 | 2 | 3:
                return term(boolean, scope) if rng.random() < 0.1 else applied(rng.choice(fluents[:4]), scope)
            case 4 | 5:
                return up.Not(formula(scope, depth - 1))
            case 6 | 7:
                return rng.choice([up.And, up.Or, up.Implies, up.Iff])(*(formula(scope, depth - 1) for _ in "ab"))
        variable = up.Variable(rng.choice("vV"), rng.choice(kinds))
        body = formula([*scope, variable], depth - 1)
        # The library's simplifier loses the type of a variable that is equated in a conjunction.
        return up.Forall(body, variable) if rng.random() < 0.5 else up.Exists(up.Iff(body, True), variable)

    for name in "go", "Go", "and":
        parameters = OrderedDict((name, rng.choice([*kinds, small, boolean])) for name in "xX"[: rng.randint(1, 2)])
        action = up.InstantaneousAction(name, parameters)
        action.add_precondition(up.Or(formula(action.parameters, 2), formula(action.parameters, 1)))
        for _ in range(4):
            every = [up.Variable("e", rng.choice(kinds))] * (rng.random() < 0.3)
            fluent, scope = rng.choice(fluents), [*action.parameters, *every]
            condition = formula(scope, 1) if rng.random() < 0.5 or fluent.type is not boolean else True
            value = formula(scope, 1) if fluent.type is boolean and rng.random() < 0.3 else term(fluent.type, scope)
            if condition is not True or fluent.type is boolean:
                action.add_effect(applied(fluent, scope, False), value, condition, every)
        problem.add_action(action)
    problem.add_goal(formula([], 2))
    return problem
