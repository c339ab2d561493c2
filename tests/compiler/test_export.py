import html
import re

import networkx as nx
import pydot
import pytest
from pddl_oracle import Oracle
from pddl_samples import ADL_DOMAIN, ADL_PROBLEM

import plansight as ps
from plansight.compiler import export

HOSTILE = ['a"]x[y="', "</data><node/>", "&lt", "]]>", "<!--", "back\\", "\\N\\l", "a->b{}", "O'Neil", "Ünï", "<b>"]


def read_graphml(path):
    graph = nx.read_graphml(path, node_type=int, force_multigraph=True)
    nodes = [(re.findall(r"\(.*?\)", data.get("atoms", "")), data["goal"]) for _, data in graph.nodes(data=True)]
    return nodes, [(s, data["action"], t, data["cost"]) for s, t, data in graph.edges(data=True)]


def read_dot(path):
    def shown(item):
        """The text that Graphviz draws for a label: it undoes entities, then backslashes."""
        text = html.unescape(item.get("label")[1:-1])
        return re.sub(r"\\(.)", lambda found: {"n": "\n", "\\": "\\", '"': '"'}[found[1]], text)

    (graph,) = pydot.graph_from_dot_file(path, encoding="utf-8")
    states = [node for node in graph.get_nodes() if node.get_name() != "node"]
    nodes = [(shown(node).split("\n")[1:], node.get("peripheries") == "2") for node in states]
    edges = graph.get_edges()
    return nodes, [(int(e.get_source()), shown(e), int(e.get_destination()), float(e.get("cost")[1:-1])) for e in edges]


def one_object(name):
    domain = "(define (domain d) (:predicates (p ?x)) (:action a :parameters (?x) :effect (p ?x)))"
    return ps.compile(domain, f"(define (problem p) (:objects {name}) (:goal (p {name})))").graph()


formats = pytest.mark.parametrize(("name", "read"), [("g.graphml", read_graphml), ("g.DOT", read_dot)])


@formats
def test_other_tools_read_the_same_graph(tmp_path, monkeypatch, name, read):
    monkeypatch.setattr(export, "CHUNK", 7)
    ps.compile(ADL_DOMAIN, ADL_PROBLEM).graph().export(tmp_path / name)
    nodes, edges = read(tmp_path / name)
    oracle = Oracle(ADL_DOMAIN, ADL_PROBLEM)
    assert [set(map(str.lower, atoms)) for atoms, _ in nodes] == oracle.states
    assert [state for state, (_, goal) in enumerate(nodes) if goal] == oracle.goal_states
    assert sorted((s, action.lower(), t, cost) for s, action, t, cost in edges) == sorted(oracle.transitions)
    assert nodes[2][0] == ["(Closed Porch)"] and (0, "(Flip Porch)", 2, 2.5) in edges


@formats
@pytest.mark.parametrize(
    ("written", "shown"),
    [(word, word) for word in HOSTILE] + [(f"a{mark}", "a\ufffd") for mark in "\x01\x1b\uffff\ud800"],
    ids=ascii,
)
def test_names_stay_text(tmp_path, name, read, written, shown):
    one_object(written).export(tmp_path / name)
    nodes, edges = read(tmp_path / name)
    assert nodes == [([], False), ([f"(p {shown})"], True)]
    assert edges == [(0, f"(a {shown})", 1, 1), (1, f"(a {shown})", 1, 1)]


@pytest.mark.parametrize(("name", "words"), [("g.png", "cannot tell the format"), ("no/g.dot", "cannot write")])
def test_refusals_write_nothing(tmp_path, name, words):
    with pytest.raises(ps.InputError, match=words):
        one_object("x").export(tmp_path / name)
    assert not list(tmp_path.iterdir())
