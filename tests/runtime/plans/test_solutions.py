import pytest
from harness import read_tsv
from hddl_samples import method, model

import plansight as ps

DRINK = ["(walk door desk)", "(grasp mug desk)", "(walk desk sink)", "(fetch-water mug sink)", "(drink mug)"]
# The precondition of `late` holds only before `(on)`, which must come between its decomposition and its action.
RACE = "(:task t) (:method m :task (top) :subtasks (and (t) (on)))" + method(
    "late", "(t)", "(off)", ":precondition (not (lit))"
)


def test_the_corpus(corpus, tmp_path):
    folder = corpus / "hddl" / "plans"
    for case in read_tsv(folder / "expected.tsv"):
        found = ps.compile(folder / case["domain"], folder / case["problem"])
        verdict = ps.validate(found, folder / case["plan"], plan_out=tmp_path / "plan")
        kind, _, step = case["reason"].partition("@")
        assert verdict.valid == (case["verdict"] == "valid"), case["plan"]
        if verdict:
            assert ps.validate(found, tmp_path / "plan").reason is None, case["plan"]
        elif step:
            assert verdict.step == int(step), case["plan"]
        else:
            assert {"goal-unmet": "goal is not", "no-decomposition": "no decomposition"}[kind] in verdict.reason


def test_every_feature_has_a_plan(corpus):
    folder = corpus / "hddl" / "features"
    for case in read_tsv(folder / "expected.tsv"):
        found = ps.compile(folder / case["domain"], folder / case["problem"])
        assert ps.validate(found, ps.plan(found)), case["problem"]
        assert not case["plan_with_decomposition"] or ps.validate(found, folder / case["plan_with_decomposition"])


@pytest.mark.parametrize(
    ("plan", "step", "reason"),
    [
        (DRINK[:1] + DRINK[2:], 3, "its precondition fails: (holding mug) is false"),
        (DRINK[:4], None, "ends before the initial tasks are done; it could go on with (drink mug), (walk sink plant)"),
        ([*DRINK, "(walk sink desk)"], 6, "they allow no further action"),
        # No method walks to the door, so the action is pruned; but it applies, and the next one does not.
        ([DRINK[0], "(walk desk door)", DRINK[1]], 3, "(at desk) is false"),
        ([DRINK[0], "(walk desk door)"], 2, "they go on with (grasp mug desk), (grasp remote desk)"),
        (["(drink-water)"], 1, "there is no action 'drink-water'"),
    ],
)
def test_the_failing_step_and_why(plan, step, reason):
    verdict = ps.validate("household", plan)
    assert (verdict.valid, verdict.step) == (False, step)
    assert reason in verdict.reason


def test_a_method_may_be_applied_ahead_of_its_first_action(tmp_path):
    assert ps.validate(model(RACE), ["(on)", "(off)"], plan_out=tmp_path / "plan")
    assert ps.validate(model(RACE), tmp_path / "plan").method == "checking"


def test_a_weight_of_zero_forbids_nothing():
    assert ps.validate(ps.compile("household", weights={"thirsty": 0}), DRINK)


@pytest.mark.parametrize("subtasks", ["(top) (use ?v)", "(use ?v) (top)"])
def test_long_loops(subtasks, tmp_path, run):
    found = model(method("loop", "(top)", subtasks, ":parameters (?v - thing)") + method("stop", "(top)", ""))
    found.save(tmp_path / "m.npz")
    (tmp_path / "bare").write_text("(use x)\n(use z)\n" * 700)
    assert run("validate", "m.npz", "--plan", "bare", "--plan-out", "whole", "--json")["valid"]
    assert ps.validate(found, tmp_path / "whole")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("==>", "Found a plan.\r\n==>", None),
        ("4 drink mug", "4 (DRINK mug)", None),
        ("root 5", "root 99\n99 __top -> __top_method 5", None),
        ("-> thirsty", "-> cold", "does not have the subtasks that the method 'cold' can give it"),
        ("-> thirsty", "-> thirsy", "has no method 'thirsy'; did you mean 'thirsty'"),
        ("5 live", "5 life", "is not a task of the domain"),
        ("root 5", "root 6", "is no part of the root's decomposition"),
        ("root 5", "root 5 6", "which is already part of another task"),
        ("root 5", "root 55", "which no line has"),
    ],
)
def test_a_given_decomposition(old, new, reason, tmp_path):
    text = ps.validate("household", DRINK).decomposition
    assert old in text
    (tmp_path / "plan").write_text(text.replace(old, new))
    verdict = ps.validate("household", tmp_path / "plan")
    assert verdict.valid if reason is None else reason in verdict.reason


@pytest.mark.parametrize(
    ("body", "actions", "tasks", "reason"),
    [
        (method("m", "(top)", "(a) (b)"), "0 b\n1 a", "m 1 0", "starts at step 1, before what is ordered before it"),
        (method("m", "(top)", "(on)", ":precondition (lit)") + method("n", "(top)", "(on)"), "0 on", "m 0", "precond"),
    ],
)
def test_orderings_and_preconditions_are_checked(body, actions, tasks, reason, tmp_path):
    (tmp_path / "plan").write_text(f"==>\n{actions}\nroot 9\n9 top -> {tasks}\n<==")
    verdict = ps.validate(model(body), tmp_path / "plan")
    assert reason in verdict.reason
    assert verdict.step == 1


def test_a_malformed_line_is_bad_input(tmp_path, run):
    (tmp_path / "plan").write_text("==>\n0 walk door desk\n0 grasp mug desk\n")
    assert "plan:3:1: the id 0 is used twice" in run("validate", "household", "--plan", "plan", status=2).stderr
