import pytest
from hddl_samples import language, method, model

import plansight as ps
from plansight.grammar.weights import read_weights

AB, EITHER = {"(a)(b)"}, {"(a)(b)", "(b)(a)"}


@pytest.mark.parametrize(
    ("network", "plans"),
    [
        (":subtasks (and (t1 (a)) (t2 (b))) :ordering (and (< t1 t2))", AB),
        (":tasks (and (t2 (b)) (t1 (a))) :order (t1 < t2)", AB),
        (":ORDERING ((T2 > T1)) :Tasks ((T2 (B)) (T1 (A)))", AB),
        (":ordered-tasks (and (a) (b)) :ordering () :constraints ()", AB),
        (":ordered-subtasks (and (t1 (a)) (b)) :constraints (and)", AB),
        (":subtasks (and (a) (b)) :ordering (and)", EITHER),
        (":subtasks (and (t1 (c)) (t2 (b)) (t3 (a))) :ordering (< t3 t2 t1)", {"(a)(b)(c)"}),
        (":subtasks (a)", {"(a)"}),
        (":subtasks (t1 (a))", {"(a)"}),
        (":subtasks ()", {""}),
        (":ordered-subtasks (and)", {""}),
        ("", {""}),
        (":parameters (?v - thing) :subtasks (use ?v) :constraints (sortof ?v - small)", {"(use z)"}),
        (":parameters (?v - thing) :subtasks (use ?v) :constraints (not (sortof ?v - small))", {"(use x)", "(use y)"}),
        (":parameters (?v ?w - thing) :subtasks (use ?v) :constraints (and (= ?v ?w) (= ?w x))", {"(use x)"}),
    ],
)
def test_networks_as_they_are_written(network, plans):
    assert language(model(f"(:method m :task (top) {network})")) == plans
    assert language(model("", network)) == plans


def test_the_goal_counts_beside_the_network():
    body = method("m", "(top)", "(on)") + method("n", "(top)", "(a)")
    assert language(model(body, goal="(lit)")) == {"(on)"}


def test_the_initial_network_may_have_many_parameters():
    names = [f"?v{number}" for number in range(100)]
    network = f":parameters ({' '.join(names)} - thing) :ordered-subtasks (and {' '.join(f'(use {n})' for n in names)})"
    assert ps.validate(model("", network), ["(use x)", "(use z)"] * 50)


@pytest.mark.parametrize(
    ("body", "message", "at"),
    [
        ("(:method m :task (tpo))", "unknown task or action 'tpo'; did you mean 'top'", "tpo"),
        ("(:method m :task (a))", "'a' is an action", "a))"),
        ("(:method m :subtasks (a))", "needs a :task", "m :"),
        ("(:method m :task (top) :subtasks (use))", "takes 1 argument", "use"),
        ("(:method m :task (top) :subtasks (use ?v))", "unknown variable '?v'", "?v"),
        ("(:method m :task (top) :subtask (a))", "did you mean ':subtasks'", ":subtask"),
        ("(:method m :task (top) :subtasks (a) :tasks (b))", "already given by :subtasks", ":tasks"),
        ("(:method m :task (top) :subtasks (and (t (a)) (t (b))))", "two subtasks have the label", "t (b"),
        ("(:method m :task (top) :subtasks (t1 (a)) :order (< t1 t2))", "no subtask has the label 't2'", "t2"),
        ("(:method m :task (top) :subtasks (t1 (a)) :order (< t1 t1))", "form a cycle", "(< t1"),
        ("(:method m :task (top) :subtasks (t1 (a)) :order (t1 t1))", "expected an ordering", "(t1 t1"),
        ("(:method m :task (top) :effect (lit))", "a method has no :effect", ":effect"),
        ("(:task a)", "already an action or a task called 'a'", "a)"),
    ],
)
def test_errors_name_the_cause_and_the_place(body, message, at):
    with pytest.raises(ps.InputError) as caught:
        model(body)
    assert message in caught.value.message
    assert caught.value.line == 3
    assert body[caught.value.column - 1 :].startswith(at)


def test_tasks_need_an_initial_network():
    with pytest.raises(ps.InputError, match=r"no \(:htn"):
        ps.compile("(define (domain d) (:task t))", "(define (problem p))")


@pytest.mark.parametrize(
    "text",
    [
        '{"M1": 3, "m2": 0.5}',
        '{"weights": {"top": {"m1": 3, "m2": 0.5}}, "note": "x"}',
        "m1 3\nm2\t0.5 ; a comment\n",
        "# By task.\ntop:\n  m1: 3\n  'm2': 0.5\n",
        'Weights\r\n\r\nmethod,weight\r\n"m1","3"\r\nm2,50%,\r\n',
        "\ufeffmethod;weight\nm1;3\n;\nm2;0,5\n",
        ",task,method,weight,note\n0,top,m1,3,checked\n1,top,m2,0.5,\n",
        "weight\tmethod\n3\tm1\n0.5\tm2\n",
        "m1 = 3\n(m2) = 5e-1",
    ],
)
def test_weights_as_they_are_saved(text, tmp_path):
    (tmp_path / "weights").write_bytes(text.encode())
    assert read_weights(tmp_path / "weights", ["m1", "m2", "m3"]) == {"m1": 3, "m2": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m1 1\nm22 1", "weights:2: there is no method 'm22'; did you mean 'm2'"),
        ("m1 -1", "weights:1: the weight of 'm1' must be a number of at least 0"),
        ("method,weight\nmy method,2\nm1,1", "weights:2: there is no method 'my'"),
        ("m1 1,000", "not '1 000'"),
        ("m1 nan", "must be a number"),
        ("m1", "must be a number"),
        ("m1 1\nM1 2", "two different weights"),
        ('{"m1": }', "not JSON"),
        ("", "there are no weights"),
    ],
)
def test_bad_weights(text, message, tmp_path):
    (tmp_path / "weights").write_text(text)
    with pytest.raises(ps.InputError, match=message):
        read_weights(tmp_path / "weights", ["m1", "m2"])
