"""What the reader refuses, and where it says the fault is."""

import re
from random import Random

import pytest
from pddl_samples import ADL_DOMAIN, ADL_PROBLEM, DOMAIN, PROBLEM, edited, summary, write

import plansight as ps
from plansight import limits

NEED, DO, SECTION = "(path ?a ?b))", "(robot ?b)", "(:action lift"

# Each case is the old text, the new text with a ^ where the error must point, and words of the message.
FAULTS = [
    ("(robot west)", "(^robto west)", "unknown predicate 'robto'; did you mean 'robot'?"),
    ("(robot west)", "(robot ^wets)", "unknown object 'wets'; did you mean 'west'?"),
    ("(robot west)", "(^robot west mid)", "'robot' takes 1 argument, but is given 2"),
    ("(robot west)", "(robot ^(west))", "must be an object or a variable"),
    ("(robot west)", "(robot west) ^(not (robot west))", "both true and false"),
    ("(robot west)", "^robot", "expected a fact in parentheses"),
    (DO, "(robot ^?bb)", "unknown variable '?bb'; did you mean '?b'?"),
    (DO, "(^= ?a ?b)", "an effect cannot change '='"),
    (DO, "(^or (robot ?a) (robot ?b))", "'or' cannot stand here"),
    (DO, "(increase (total-cost) ^-1)", "cannot be negative"),
    (DO, "(increase (total-cost) ^1e308)", "cannot be above 1e+18"),
    (DO, "(increase (total-cost) ^1,5)", "expected a number"),
    (DO, "(increase (total-cost) (^toll ?a))", "unknown function 'toll'"),
    (NEED, "(^not (robot ?a) (robot ?b)))", "expected (not CONDITION)"),
    (NEED, "(^forall (?c - cell)))", "expected (forall (VARIABLES) BODY)"),
    ("(and (robot ?a)", "^((robot ?a)", "need (and ...) around them"),
    ("apples - crate", "apples - ^crates", "unknown type 'crates'; did you mean 'crate'?"),
    ("apples - crate", "apples ^-", "expected a type"),
    ("apples - crate", "apples ^\u2013 crate", "typographic dash"),
    ("apples - crate", "apples ^\u2212crate", "typographic dash"),
    ("apples - crate", "^apples- crate", "write 'apples - crate'"),
    ("apples - crate", "^apples: crate", "write 'apples - crate'"),
    ("west mid east", "^west, mid, east", "separated by spaces"),
    ("(?a ?b - cell)", "(?a ^?a - cell)", "declared twice"),
    ("(?a ?b - cell)", "(?a ^b - cell)", "starts with '?'"),
    ("(:predicates", "(:predicates (robot) (^robot ?x)", "another number of parameters"),
    ("(:predicates", "(:predicates ^(a,b)", "expected a name"),
    (SECTION, "(:action ^lift,up", "expected the action's name"),
    (":precondition", "^:preconditions", "did you mean ':precondition'?"),
    (":effect", ":effect () ^:effect", ":effect is given twice"),
    ("(:objects", "(^:object", "did you mean ':objects'?"),
    ("(in apples east)", "(in apples east) ^(robot west)", "put (and ...) around them"),
    (SECTION, "(:derived ^(odd) (not (odd))) " + SECTION, "depends on its own negation"),
    (SECTION, "(:derived (x) (y)) (:derived ^(y) (imply (x) (y))) " + SECTION, "depends on its own negation"),
    ("(:predicates", "(:derived (d) (and)) (:action a :effect (^d)) (:predicates", "cannot change 'd'"),
    # Outside classical planning.
    (SECTION, "(^:durative-action lift", "durative actions"),
    (SECTION, "(^:process lift", "processes"),
    (SECTION, "(^:event lift", "events"),
    ("(:goal", "(^:constraints (always (robot west))) (:goal", "trajectory constraints"),
    ("(robot west)", "(^at 10 (robot west))", "timed literals"),
    (NEED, "(^>= (fuel) 1))", "numeric fluents"),
    (NEED, "(^= (fuel) 1))", "numeric fluents"),
    (DO, "(^decrease (fuel) 1)", "numeric fluents"),
    (DO, "(^increase (fuel) 1)", "numeric fluents"),
    (DO, "(increase (total-cost) (^* 2 3))", "numeric expressions"),
    (DO, "(^probabilistic 0.5 (robot ?b))", "probabilistic effects"),
    (DO, "(^oneof (robot ?a) (robot ?b))", "non-deterministic effects"),
    ("(in apples east)", "(^preference p (robot west))", "preferences"),
    ("(:goal", "(^:metric maximize (total-cost)) (:goal", "general numeric metrics"),
    ("(:predicates", "(:functions (place) - ^cell) (:predicates", "object fluents"),
]


@pytest.mark.parametrize(("old", "new", "words"), FAULTS)
def test_the_error_names_the_cause_and_points_at_it(old, new, words):
    marked = edited(old, new)
    with pytest.raises(ps.InputError) as caught:
        ps.compile(*(text.replace("^", "") for text in marked))
    error, in_domain = caught.value, "^" in marked[0]
    before = marked[not in_domain].split("^")[0].split("\n")
    assert words in error.message
    assert (error.line, error.column) == (len(before), len(before[-1]) + 1)
    assert error.file == ("<domain>" if in_domain else "<problem>")


def test_the_whole_message(tmp_path):
    domain, problem = write(tmp_path, *edited("(in apples west)", "(in Aples west)"))
    with pytest.raises(ps.InputError) as caught:
        ps.compile(domain, problem)
    assert str(caught.value).split("\n") == [
        f"{problem}:4:27: unknown object 'aples'; did you mean 'apples'?",
        "    (:init (robot west) (in Aples west)",
        "                            ^",
    ]


@pytest.mark.parametrize(
    ("texts", "line", "words"),
    [
        (edited("(robot ?b)))", "(robot ?b))"), 5, "(:action roll ...) is not closed"),
        (edited("(path ?a ?b))", "(path ?a ?b)"), 5, "missing before line 8"),
        (edited("(path ?a ?b))", "(path ?a ?b)))"), 5, "(:action roll ...) closes too early"),
        (edited("(robot ?b)))", "(robot ?b))))"), 5, "a ')' too many"),
        ((DOMAIN, PROBLEM.rstrip()[:-1]), 1, "missing at the end of the file"),
        ((DOMAIN + ")", PROBLEM), 17, "closes nothing"),
        (("() define )", PROBLEM), 1, "closes nothing"),
        ((PROBLEM, DOMAIN), 1, "give the domain first"),
        ((DOMAIN + DOMAIN, PROBLEM), 17, "a second domain"),
        ((DOMAIN, "; nothing\n"), 1, "the file is empty"),
        ((DOMAIN.encode("utf-16"), PROBLEM), 1, "not UTF-8"),
        ((DOMAIN, PROBLEM.replace("apples", "äpfel").encode("latin-1")), 3, "not UTF-8"),
        ((ADL_DOMAIN, ADL_PROBLEM.replace("(:init", "(:init (dark)")), 3, "'dark' is derived"),
        ((ADL_DOMAIN, ADL_PROBLEM.replace("(:init", "(:init (= (effort box) 4)")), 3, "another value"),
        ((ADL_DOMAIN, ADL_PROBLEM.replace("box) 3", "box) -3")), 3, "cannot be negative"),
    ],
)
def test_faults_of_whole_files(tmp_path, texts, line, words):
    with pytest.raises(ps.InputError, match=re.escape(words)) as caught:
        ps.compile(*write(tmp_path, *texts))
    assert caught.value.line == line


def test_any_slip_gives_a_model_or_an_error_with_a_place():
    random, refused = Random(0), 0
    for _ in range(600):
        texts, which = [ADL_DOMAIN, ADL_PROBLEM], random.randrange(2)
        tokens = re.findall(r"[()]|[^\s()]+", texts[which])
        at = random.randrange(len(tokens))
        tokens[at : at + random.randrange(3)] = [random.choice(["", "()", "-", random.choice(tokens)])]
        texts[which] = "; (define\n" + " ".join(tokens)
        try:
            ps.compile(*texts)
        except ps.InputError as error:
            assert error.file and error.line and error.column
            refused += 1
    assert refused > 400


@pytest.mark.parametrize("layer", ["(not (not {}))", "(or (and {}))", "(forall (?x - crate) (exists (?y - crate) {}))"])
def test_nesting_up_to_the_limit(layer):
    formula = "(path ?a ?b)"
    for _ in range((limits.NESTING.value - 4) // 2):
        formula = layer.format(formula)
    assert summary(ps.compile(*edited(NEED, formula + ")"))) == (12, 22, 4)


def test_nesting_past_the_limit():
    with pytest.raises(ps.LimitError, match="limit of 200 levels"):
        ps.compile("(define " + "(" * 3_000_000, PROBLEM)


def test_too_many_parameters():
    with pytest.raises(ps.LimitError, match="limit of 63"):
        ps.compile(*edited("(?a ?b - cell)", "(?a ?b " + " ".join(f"?v{i}" for i in range(62)) + ")"))


def test_a_file_past_the_limit(tmp_path):
    domain, problem = write(tmp_path)
    with domain.open("ab") as file:
        file.truncate(limits.MODEL_BYTES.value + 1)
    with pytest.raises(ps.LimitError, match="model_bytes"):
        ps.compile(domain, problem)
