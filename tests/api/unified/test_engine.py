import random

import pytest
from hddl_oracle import random_grammar
from unified_planning import shortcuts as up
from unified_planning.engines import CompilationKind, FailedValidationReason
from unified_planning.exceptions import UPUsageError
from unified_planning.model import htn
from unified_planning.plans import HierarchicalPlan, SequentialPlan
from unified_planning.plans.hierarchical_plan import Decomposition, MethodInstance
from up_oracle import examples, random_problem, walk_together

import plansight as ps
from plansight.api.unified.engine import PlansightEngine


@pytest.fixture(scope="module")
def engine():
    ps.register_up()
    ps.register_up()
    return up.Compiler(name="plansight")


def flat_examples():
    supported = (case for case in examples().values() if PlansightEngine.supports(case.problem.kind))
    return [case for case in supported if not case.problem.kind.has_hierarchical()]


def test_ground_problems_behave_as_the_originals(engine):
    for problem in *(case.problem for case in flat_examples()), *map(random_problem, range(8)):
        result = engine.compile(problem)
        assert not any(action.parameters for action in result.problem.actions)
        assert result.problem.kind <= engine.resulting_problem_kind(problem.kind)
        plan = walk_together(result.problem, ps.compile(problem), 6, name_of=result.map_back_action_instance)
        assert ps.validate(problem, result.plan_back_conversion(plan)).step is None


def test_verdicts_and_costs_equal_its_own_validators(engine):
    theirs, rng = up.PlanValidator(name="sequential_plan_validator"), random.Random(0)
    for case in flat_examples():
        actions = case.valid_plans[0].actions
        for plan in map(SequentialPlan, (actions, actions[:-1], actions[1:], rng.sample(actions, len(actions)))):
            ours, wanted = engine.validate(case.problem, plan), theirs.validate(case.problem, plan)
            for key in "status", "reason", "inapplicable_action", "metric_evaluations":
                assert getattr(ours, key) == getattr(wanted, key)
        ground = engine.compile(case.problem)
        assert ps.compile(ground.problem).graph().optimal_cost == ps.compile(case.problem).graph().optimal_cost


def test_it_is_chosen_for_hierarchies_and_refuses_numbers(engine):
    case = examples()["htn-go"]
    assert up.Compiler(problem_kind=case.problem.kind, compilation_kind=CompilationKind.GROUNDING).name == "plansight"
    validator = up.PlanValidator(problem_kind=case.problem.kind, plan_kind=case.valid_plans[0].kind)
    assert validator.validate(case.problem, case.valid_plans[0])
    assert ps.to_up_plan(case.problem, case.valid_plans[0].action_plan) == case.valid_plans[0]
    with pytest.raises(UPUsageError, match="REAL_FLUENTS"):
        engine.compile(examples()["robot"].problem)


def test_hierarchies_ground_and_their_plans_come_back(engine):
    problems, solved = [examples()["htn-go"].problem, ps.to_up("household")], 0
    for problem in problems + [ps.to_up(random_grammar(seed).texts) for seed in range(30)]:
        result, model = engine.compile(problem), ps.compile(problem)
        ground = ps.compile(result.problem)
        assert not any(part.parameters for part in (*result.problem.tasks, *result.problem.methods))
        assert result.problem.kind <= engine.resulting_problem_kind(problem.kind)
        try:
            ps.sample(model, seed=0, length=12)
        except ps.PlansightError:
            continue
        for sample in ps.sample(ground, 3, seed=0, length=12):
            plan = result.plan_back_conversion(ps.to_up_plan(ground, sample))
            assert isinstance(plan, HierarchicalPlan) and engine.validate(problem, plan)
            assert {instance.method.name for _, instance in plan.methods()} <= {m.name for m in problem.methods}
        lifted = {str(result.map_back_action_instance(action())): action() for action in result.problem.actions}
        for sample in ps.sample(model, 3, seed=0, length=12):
            actions = ps.to_up_plan(model, sample).action_plan.actions
            assert ps.validate(ground, SequentialPlan([lifted[str(instance)] for instance in actions]))
        solved += 1
    assert solved >= 12


@pytest.fixture
def tea():
    """Boil twice, in order, with a cup that is clean; only the method's precondition mentions the cup."""
    problem, cup = htn.HierarchicalProblem("tea"), up.UserType("Cup")
    dirty, fresh = problem.add_object("dirty", cup), problem.add_object("fresh", cup)
    clean = problem.add_fluent("clean", c=cup, default_initial_value=False)
    problem.set_initial_value(clean(fresh), True)
    problem.add_action(boil := up.InstantaneousAction("boil"))
    method = htn.Method("twice", c=cup)
    method.set_task(task := problem.add_task("brew"))
    method.add_precondition(clean(method.c))
    second, first = (method.add_subtask(boil, ident=name) for name in ("second", "first"))
    method.set_ordered(first, second)
    problem.add_method(method)
    problem.task_network.add_subtask(task, ident="top")
    steps = [boil(), boil()]

    def plan(arguments=(fresh,), top="top", **children):
        below = Decomposition({name: boil() if at is None else steps[at] for name, at in children.items()})
        instance = MethodInstance(method, tuple(map(up.ObjectExp, arguments)), below)
        return HierarchicalPlan(SequentialPlan(steps), Decomposition({top: instance}))

    return problem, plan, dirty


def test_a_decomposition_is_checked_as_it_is_given(engine, tea):
    problem, plan, dirty = tea
    assert engine.validate(problem, plan(first=0, second=1)) and engine.validate(problem, plan(first=None, second=None))
    assert ps.to_up_plan(problem, ["boil", "boil"]) == plan(first=0, second=1)
    for wrong, reason in [
        (plan(first=1, second=0), "step 1 comes before its method allows it"),
        (plan([dirty], first=0, second=1), "the precondition of the method 'twice' of task top does not hold"),
        (plan([], first=0, second=1), "has 1 parameters, not 0"),
        (plan(first=0), "has the subtasks [first, second], but is given [first]"),
        (plan(top="other", first=0, second=1), "the initial network has the subtasks [top]"),
    ]:
        result = engine.validate(problem, wrong)
        assert not result and reason in result.log_messages[0].message
    short = engine.validate(problem, SequentialPlan([problem.action("boil")()]))
    assert short.reason == FailedValidationReason.UNSATISFIED_GOALS
