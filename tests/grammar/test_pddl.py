"""What the reader accepts, and what it means."""

import csv

import pytest
from pddl_oracle import Oracle, assert_agrees
from pddl_samples import ADL_DOMAIN, ADL_PROBLEM, DOMAIN, PROBLEM, edited, summary, write

import plansight as ps

# In each of the 4 places of the crate there are 4 moves; there are 3 lifts and 3 lowerings.
PLAIN = (12, 22, 4)


def test_every_feature_together():
    model = ps.compile(ADL_DOMAIN, ADL_PROBLEM)
    assert_agrees(model, Oracle(ADL_DOMAIN, ADL_PROBLEM))
    assert model.graph().optimal_cost == 3.5 + 2.5 + 0 + 1 + 3.5  # Flip both in the dark, surge, tag, flip back.
    assert model.actions == ["(flip box)", "(flip porch)", "(surge)", "(tag porch)", "(tag spare)"]
    assert model.derived_atoms == ["(dark)", "(live box)", "(live grid)", "(live porch)"]


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: ("; a comment\n" + text).replace("\n", "\r").encode(),
        lambda text: ("; café (\n" + text).encode("latin-1"),
        lambda text: text.upper().encode(),
        lambda text: text.replace(" ", "\t").encode(),
        lambda text: text.replace(" ", "\u00a0").encode(),
        lambda text: text.replace(" ?", "?").replace(" (", "(").replace("- ", "-").encode(),
        lambda text: text.replace("(", "( ; )\n").replace(")", " ) ").encode(),
        lambda text: text.replace("apples", "Äpfel").encode(),
        lambda text: ('(in-package "PDDL")\n' + text).encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, save):
    assert summary(ps.compile(*write(tmp_path, save(DOMAIN), save(PROBLEM)))) == PLAIN


def test_text_that_still_has_its_byte_order_mark():
    assert summary(ps.compile("\ufeff; note\r" + DOMAIN, "\ufeff" + PROBLEM)) == PLAIN


def test_one_file_may_hold_both(tmp_path):
    both, _ = write(tmp_path, DOMAIN + PROBLEM)
    assert summary(ps.compile(both, both)) == PLAIN


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("(:requirements :strips :typing)", ""), PLAIN),
        ((":strips", ":durative-actions :fluents"), PLAIN),
        (("(:types cell crate)", "", "(:action lower", "(:types cell crate) (:functions) (:action lower"), PLAIN),
        (("(:predicates", "(:constants west - cell) (:predicates (cell) (west)"), PLAIN),
        (("(:init", "(:init (robot west) (not (robot mid)) (and (path west mid))"), PLAIN),
        (("(path ?a ?b))", "(path ?a ?b) (and) () (not (or)))"), PLAIN),
        (("(path ?a ?b))", "(path ?a ?b) (not (= ?b east)))"), (6, 10, None)),
        (("(path ?a ?b))", "(or (path ?a ?b) (= ?a ?b)))"), (12, 34, 4)),
        (("(:goal (in apples east))", "(:goal (path west east))"), (12, 22, None)),
        (("(:goal (in apples east))", ""), (12, 22, 0)),
        (("(robot ?b)", "(robot ?b) (increase (total-cost) 7)"), PLAIN),
        (
            ("(robot ?b)", "(robot ?b) (increase (total-cost) 7)", "(:goal", "(:metric minimize (total-time)) (:goal"),
            PLAIN,
        ),
        (
            ("(robot ?b)", "(robot ?b) (increase (total-cost) 7)", "(:goal", "(:metric minimize (total-cost)) (:goal"),
            (12, 22, 14),
        ),
    ],
)
def test_meanings(edit, expected):
    assert summary(ps.compile(*edited(*edit))) == expected


def test_an_action_whose_cost_has_no_value_does_not_apply():
    problem = ADL_PROBLEM.replace("(= (effort box) 3)", "")
    model = ps.compile(ADL_DOMAIN, problem)
    assert "(flip porch)" in model.actions and "(flip box)" not in model.actions
    assert_agrees(model, Oracle(ADL_DOMAIN, problem))


def test_a_long_chain_of_derived_predicates():
    chain = "".join(f"(:derived (p{i + 1}) (not (p{i})))" for i in reversed(range(3001)))
    domain = f"(define (domain d) (:predicates (p0)) (:action a :effect (p0)) {chain})"
    graph = ps.compile(domain, "(define (problem p) (:goal (p3001)))").graph()
    assert graph.is_goal.tolist() == [True, False]


def test_awkward_inputs(corpus):
    folder = corpus.parent / "inputs"
    cases = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert {case["case"] for case in cases} == {path.name for path in folder.iterdir() if path.is_dir()}
    for case in cases:
        files = folder / case["case"] / "domain.pddl", folder / case["case"] / "problem.pddl"
        if case["error_contains"]:
            with pytest.raises(ps.InputError) as caught:
                ps.compile(*files)
            assert case["error_contains"] in str(caught.value), case
        else:
            expected = tuple(int(case[key]) if case[key] else None for key in ("states", "transitions", "optimal_cost"))
            assert summary(ps.compile(*files)) == expected, case
