import re
from functools import cache
from pathlib import Path

import pddl_random
import pytest
import unified_planning
from harness import read_tsv
from unified_planning import shortcuts as up
from unified_planning.io import PDDLReader, PDDLWriter
from unified_planning.plans import HierarchicalPlan, SequentialPlan
from up_oracle import same_tables, walk_together

import plansight as ps

SHIPPED = Path(unified_planning.__file__).parent / "test"


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 500), marks=pytest.mark.heavy)])
def test_random_pddl_means_the_same_there(seeds):
    converted = 0
    for seed in seeds:
        model = ps.compile(*pddl_random.random_problem(seed)[:2])
        try:
            problem = ps.to_up(model)
        except ps.InputError as error:
            assert any(cause in str(error) for cause in ("is recursive", "actions are called", "no costs under"))
            continue
        walk_together(problem, model, 4, seed)
        graphs = model.graph(), ps.compile(problem).graph()
        assert graphs[0].targets.tolist() == graphs[1].targets.tolist()
        assert graphs[0].costs.tolist() == graphs[1].costs.tolist()
        converted += 1
    assert converted >= 10


@pytest.mark.parametrize("name", ["blocks", "hanoi", "household"])
def test_built_in_models_go_there_and_back(name, tmp_path):
    ps.compile(name).save(tmp_path / "model.npz")
    problem = ps.to_up(model := ps.load(tmp_path / "model.npz"))
    assert problem is ps.to_up(model) is ps.to_up(ps.compile(problem))
    same_tables(model, ps.compile(problem))
    writer = PDDLWriter(problem)
    assert ps.compile(writer.get_domain(), writer.get_problem()).graph().n_states == model.graph().n_states


def test_its_validator_and_its_reader_take_our_plans(tmp_path):
    problem = PDDLReader().parse_problem(
        *(str(SHIPPED / "pddl/depot" / name) for name in ("domain.pddl", "problem.pddl"))
    )
    model = ps.compile(SHIPPED / "pddl/depot/domain.pddl", SHIPPED / "pddl/depot/problem.pddl")
    trace = ps.align(model, ps.plan(model), plan_out=tmp_path / "plan")
    plan = ps.to_up_plan(problem, trace)
    assert plan == PDDLReader().parse_plan(problem, str(tmp_path / "plan")) == ps.to_up_plan(problem, tmp_path / "plan")
    assert up.PlanValidator(name="sequential_plan_validator").validate(problem, plan)
    assert ps.validate(model, plan) and len(plan.actions) == model.graph().optimal_cost


def test_an_unfinished_plan_has_no_decomposition():
    model = ps.compile("household")
    sample = ps.sample(model, seed=0)
    assert isinstance(plan := ps.to_up_plan(model, sample), HierarchicalPlan) and ps.validate(model, plan)
    assert ps.to_up_plan(model, ps.validate(model, sample)) == plan
    assert ps.validate("household", plan)
    assert isinstance(ps.to_up_plan(model, sample.actions[:-1]), SequentialPlan)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (["(pickup a)"], "did you mean 'pick-up'"),
        (["(pick-up a b)"], "takes 1 argument"),
        (["(pick-up z)"], "no object 'z'"),
        (["(pick-up a)", None], "after 1 action, the plan has a gap"),
    ],
)
def test_what_is_no_plan_is_refused(plan, message):
    with pytest.raises(ps.InputError, match=message):
        ps.to_up_plan("blocks", plan)


@pytest.mark.heavy
@pytest.mark.parametrize("folder", sorted((SHIPPED / "hddl").iterdir()), ids=lambda folder: folder.name)
def test_shipped_hddl_grounds_alike_by_every_route(folder):
    files = folder / "domain.hddl", folder / "instance.1.pb.hddl"
    model = ps.compile(*files)
    constrained = re.search(r":constraints \(and\s*\(", files[0].read_text())  # Its reader drops those of methods.
    for problem in [ps.to_up(model), *([] if constrained else [PDDLReader().parse_problem(*map(str, files))])]:
        other = ps.compile(problem)
        assert (other.n_actions, other.n_tasks, other.n_methods) == (model.n_actions, model.n_tasks, model.n_methods)


@pytest.mark.heavy
def test_the_corpus_plans_get_decompositions_and_keep_their_verdicts(corpus):
    folder = corpus / "hddl" / "plans"
    export = cache(lambda *files: ps.compile(ps.to_up([folder / name for name in files])))
    for case in read_tsv(folder / "expected.tsv"):
        model = export(case["domain"], case["problem"])
        valid = case["verdict"] == "valid"
        try:
            plan = ps.to_up_plan(model, folder / case["plan"])
        except ps.InputError as error:
            assert not valid and "there is no object" in str(error)
            continue
        assert isinstance(plan, HierarchicalPlan) == ps.validate(model, plan).valid == valid, case["plan"]


def test_a_loop_may_be_longer_than_pythons_stack_is_deep():
    domain = """(define (domain d) (:task run) (:action step) (:method stop :task (run))
        (:method on :task (run) :ordered-subtasks (and (step) (run))))"""
    problem = ps.to_up([domain, "(define (problem p) (:htn :subtasks (run)))"])
    assert isinstance(plan := ps.to_up_plan(problem, ["step"] * 1500), HierarchicalPlan) and ps.validate(problem, plan)


@pytest.mark.parametrize(
    ("name", "text"),
    [("plan.csv", "step,action\n1,pick-up a\n2,stack a b\n"), ("plan.json", '["pick-up a", "stack a b"]')],
)
def test_any_plan_file_that_validate_reads_is_converted(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert list(map(str, ps.to_up_plan("blocks", tmp_path / name).actions)) == ["pick-up(a)", "stack(a, b)"]
