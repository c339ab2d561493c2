import pytest
from pddl_samples import DOMAIN, PROBLEM, edited, summary, write

import plansight as ps

OBJECTS = " ".join(f"o{number}" for number in range(200))


def test_names():
    model = ps.compile(DOMAIN, PROBLEM)
    assert model.atoms == [
        *("(in apples east)", "(in apples mid)", "(in apples west)", "(lifted apples)"),
        *("(robot east)", "(robot mid)", "(robot west)"),
    ]
    assert list(model.actions) == sorted(model.actions) and model.n_actions == 10
    assert model.atoms.index("Robot(mid)") == 5 and model.atoms[-1] == "(robot west)"
    assert model.initial_state == {"(robot west)", "(in apples west)"}
    for absent in ("(roll west east)", "(roll west)", "(roll west mid mid)", "", 3):
        assert absent not in model.actions
        with pytest.raises(ValueError, match="not in the list"):
            model.actions.index(absent)


def test_a_problem_with_nothing_in_it(tmp_path):
    model = ps.compile("(define (domain d))", "(define (problem p))")
    assert (summary(model), model.atoms, model.actions, model.mutex_groups) == ((1, 0, 0), [], [], ())
    model.save(tmp_path / "empty.npz")
    assert summary(ps.load(tmp_path / "empty.npz")) == (1, 0, 0)


def test_grounding_joins_rather_than_multiplies():
    """There are 200 to the power of 8 bindings."""
    chain = " ".join(f"(next ?v{i} ?v{i + 1})" for i in range(7))
    parameters = " ".join(f"?v{i}" for i in range(8))
    domain = f"""(define (domain d) (:predicates (next ?a ?b) (done ?a))
        (:action a :parameters ({parameters}) :precondition (and {chain}) :effect (done ?v0)))"""
    facts = " ".join(f"(next o{i} o{i + 1})" for i in range(199))
    assert ps.compile(domain, f"(define (problem p) (:objects {OBJECTS}) (:init {facts}))").n_actions == 193


def test_more_alternatives_than_the_relaxation_keeps():
    choices = " ".join(f"(or (path ?a ?b) (path ?b ?a) (in apples ?{v}))" for v in "ab" * 10)
    assert summary(ps.compile(*edited("(path ?a ?b))", f"{choices} (or (path ?a ?b) (path ?b ?a)))"))) == (12, 22, 4)


@pytest.mark.parametrize(
    "action",
    [
        ":parameters (?a ?b ?c ?d ?e) :effect (p ?a)",
        ":parameters (?a ?b) :effect (p ?a)",
        ":effect (forall (?a ?b ?c ?d) (when (p ?b) (p ?a)))",
        ":parameters (?z) :precondition (forall (?a ?b ?c ?d) (not (and (p ?a) (p ?b)))) :effect (p ?z)",
    ],
)
def test_max_ground(action):
    domain = f"(define (domain d) (:predicates (p ?a)) (:action a {action}))"
    with pytest.raises(ps.LimitError, match=r"limit of 1,000 .*--max-ground"):
        ps.compile(domain, f"(define (problem p) (:objects {OBJECTS}) (:init (p o0)))", max_ground=1000)


def test_mutex_groups():
    assert ps.compile(DOMAIN, PROBLEM).mutex_groups == (
        ("(in apples east)", "(in apples mid)", "(in apples west)", "(lifted apples)"),
        ("(robot east)", "(robot mid)", "(robot west)"),
    )
    groups = set(map(frozenset, ps.compile("blocks", params={"blocks": 3}).mutex_groups))
    assert {"(handempty)", "(holding a)", "(holding b)", "(holding c)"} in groups
    assert {"(clear a)", "(holding a)", "(on b a)", "(on c a)"} in groups
    assert {"(ontable a)", "(holding a)", "(on a b)", "(on a c)"} in groups


@pytest.mark.parametrize("edit", [("(not (robot ?a))", ""), ("(robot west)", "(robot west) (robot east)")])
def test_no_mutex_group_where_two_atoms_can_hold(edit):
    assert not any("(robot mid)" in group for group in ps.compile(*edited(*edit)).mutex_groups)


def test_every_kind_of_model(tmp_path):
    files = write(tmp_path)
    model = ps.compile(*files)
    model.save(tmp_path / "yard.npz")
    for given in ([files], [str(files[0]), PROBLEM], [tmp_path / "yard.npz"], [model], [model.graph()]):
        assert summary(ps.compile(*given)) == (12, 22, 4)


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (["block"], {}, "did you mean 'blocks'"),
        ([DOMAIN], {}, "pass both"),
        ([DOMAIN, "missing.pddl"], {}, "missing.pddl: cannot read"),
        ([None], {}, "not by a NoneType"),
        ([["a", "b", "c"]], {}, "not 3 things"),
        (["blocks"], {"max_states": 0}, "at least 1"),
        (["blocks"], {"max_ground": 1.5}, "whole number"),
        (["blocks"], {"params": 3}, "must be a dict"),
        ([DOMAIN, PROBLEM], {"params": {"blocks": 3}}, "only the built-in"),
    ],
)
def test_wrong_arguments(arguments, options, words):
    with pytest.raises(ps.InputError, match=words):
        ps.compile(*arguments, **options)
