import pickle
from pathlib import Path

import networkx
import numpy as np
import pydot
import pytest
from harness import read_tsv
from hddl_samples import chances, language, method, model, texts

import plansight as ps

PAIR = method("pair", "(top)", "(use ?v) (use ?w)", ":parameters (?v ?w - thing) :precondition (good ?v)")


def test_counts_equal_panda(corpus):
    for case in read_tsv(corpus / "hddl" / "ipc" / "expected.tsv"):
        found = ps.compile(*(corpus / "hddl" / "ipc" / case[key] for key in ("domain", "problem")))
        counts = [found.n_actions, found.n_tasks, found.n_methods]
        # pandaPI counts a method again for each value of an unused parameter.
        for key, count in zip(("actions", "tasks", "methods")[: 2 + ("Cockpit" not in case["domain"])], counts):  # noqa: B905
            assert case[f"ground_{key}"] in ("NA", str(count)), (case["problem"], key)


def test_pruning_goes_both_ways():
    body = (
        method("m", "(top)", "(a)")
        + method("stuck", "(top)", "(off) (b)")
        + "(:task idle)"
        + method("i", "(idle)", "(c)")
    )
    found = model(body)
    assert (found.actions, found.tasks, found.n_methods) == (["(a)"], ["(top)"], 1)


def test_split_methods_show_only_the_users_names():
    found = model(PAIR, init="(good x) (good y)")
    assert len(found.hierarchy.guards) == 7  # One main rule, two and three for its parameters, and the root.
    assert (found.tasks, found.n_methods) == (["(top)"], 6)
    assert found.graph().network(1) == ["(use ?)"]
    assert len(language(found)) == 6
    assert [child.task for child in ps.validate(found, ["(use y)", "(use z)"]).tree.children] == ["(use y)", "(use z)"]


def test_pruned_bindings_still_count():
    """Of the three things only one is good, so two thirds of the tries of `one` end in a dead end."""
    body = "(:task one) (:task two) (:action eat :parameters (?x - thing) :precondition (good ?x))"
    body += method("m1", "(top)", "(one)") + method("m2", "(top)", "(two)") + method("t", "(two)", "(a) (b)")
    body += method("o", "(one)", "(a) (eat ?v)", ":parameters (?v ?unused - thing)")
    found = ps.recognize(model(body, init="(good x)"), ["(a)"], observed="prefix")
    assert chances(found) == pytest.approx({"(one)": 0.25, "(two)": 0.75})


def test_a_loop_has_a_finite_graph_and_left_recursion_none():
    stop = method("stop", "(top)", "")
    graph = model(method("loop", "(top)", "(on) (off) (top)") + stop).graph()
    assert [graph.successors(node) for node in range(graph.n_states)] == [[("(on)", 1)], [("(off)", 0)]]
    assert (graph.is_goal.tolist(), graph.probabilities.tolist()) == ([True, False], pytest.approx([0.5, 1]))
    assert (graph.network(1), graph.index(["(lit)"])) == (["(off)", "(top)"], 1)
    with pytest.raises(ps.LimitError, match="left recursion"):
        model(method("loop", "(top)", "(top) (a)") + stop).graph()


def test_saving_keeps_the_weights_and_the_graph(tmp_path):
    original = ps.compile("household", weights={"thirsty": 5})
    original.graph()
    original.save(tmp_path / "model.npz")
    stored = Path(__file__).parents[1] / "stored" / "hddl-version-1.npz"
    for copy in (ps.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(original)), ps.load(stored)):
        assert (copy.weights["thirsty"], copy.built_graph.n_states) == (5, 59)
        assert copy.graph().network(3) == original.graph().network(3)
        assert chances(ps.recognize(copy, [], observed="prefix"))["(drink-water)"] == pytest.approx(5 / 11)


def test_an_index_out_of_range_is_refused(tmp_path):
    original = ps.compile("household")
    original.graph()
    original.save(tmp_path / "model.npz")
    arrays = dict(np.load(tmp_path / "model.npz"))
    for key in (key for key, array in arrays.items() if key.startswith(("hier", "rem")) and array.dtype == np.int32):
        np.savez(tmp_path / "bad.npz", **arrays | {key: np.append(arrays[key][:-1], np.int32(10**6))})
        with pytest.raises(ps.InputError, match="damaged"):
            ps.load(tmp_path / "bad.npz")


def test_the_and_or_graph():
    graph = model(PAIR, init="(good x)").to_networkx()
    (rule,) = graph.successors("(top)")
    assert graph.nodes[rule] == {"kind": "method", "label": "pair", "orderings": "0<1"}
    assert [graph.nodes[node]["label"] for node in graph.successors(rule)] == ["(use x)", "(use ?)"]
    assert networkx.descendants(graph, rule) >= {"(use x)", "(use y)", "(use z)"}


def test_the_command(run, tmp_path):
    domain, problem = texts(method('Say"<b>', "(Top)", "(on) (a)").replace("(Top)", "(top)"))
    (tmp_path / "d.pddl").write_text(domain)
    (tmp_path / "p.pddl").write_text(problem)
    counts = run("compile", "d.pddl", "p.pddl", "--json", "--and-or", "g.graphml", "--export", "states.dot")
    assert counts.items() >= {"tasks": 1, "methods": 1, "states": 3, "transitions": 2, "optimal_cost": 2}.items()
    assert 'Say"<b>' in dict(networkx.read_graphml(tmp_path / "g.graphml").nodes(data="label")).values()
    run("compile", "d.pddl", "p.pddl", "--ground-only", "--export", "g.dot")
    assert len(pydot.graph_from_dot_file(tmp_path / "g.dot")[0].get_edges()) == 5
    assert run("compile", "d.pddl", "p.pddl", "--list", "tasks").stdout == "(top)\n"
    assert "only an HDDL model" in run("compile", "blocks", "--list", "tasks", status=2).stderr
