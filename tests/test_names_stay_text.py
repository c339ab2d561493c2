"""Names that look like markup, in every page and graph file."""

from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pydot
import pytest

import plansight as ps

MARKUP = "<script>x</script>"
NAME = f'=1+1">{MARKUP}&amp\\'
DOMAIN = f"(define (domain d) (:predicates (p{NAME} ?x)) (:action a{NAME} :parameters (?x) :effect (p{NAME} ?x)) {{}})"
PROBLEM = f"(define (problem {NAME}) (:domain d) (:objects {NAME}) {{}})"
TASKS = f"(:task t{NAME}) (:method {NAME} :task (t{NAME}) :subtasks (a{NAME} {NAME}))"
ATOM, ACTION = f"(p{NAME} {NAME})", f"(a{NAME} {NAME})"


def pddl():
    return ps.compile(DOMAIN.format(""), PROBLEM.format(f"(:goal {ATOM})"))


def hddl():
    return ps.compile(DOMAIN.format(TASKS), PROBLEM.format(f"(:htn :subtasks (t{NAME}))"))


def grammar():
    return ps.compile(f"S -> '{NAME}' 'b'")


def goals(report):
    """In a list of goals, quotes and & part names."""
    texts = DOMAIN.format(""), PROBLEM.format(""), ACTION, ATOM
    domain, problem, action, atom = (text.replace(NAME, MARKUP) for text in texts)
    ps.recognize(ps.compile(domain, problem), [action], goals=[atom], report=report)


def walk(report):
    scene = {"places": {NAME: [4, 0], "door": [0, 4]}}
    ps.recognize(None, np.linspace([0, 0], [3, 0], 9), scene=scene, report=report)


@pytest.mark.parametrize(
    "write",
    [
        lambda report: ps.align(pddl(), [{ATOM: 0.1}, {ATOM: 0.9}], stay=0, report=report),
        goals,
        lambda report: ps.recognize(hddl(), [ACTION], report=report),
        lambda report: ps.parse(grammar(), np.eye(2), labels=[NAME, "b"], report=report),
        walk,
    ],
    ids=["align", "goals", "tasks", "parse", "walk"],
)
def test_reports(tmp_path, write):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    write(tmp_path / "report.html")
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "script" not in tags and any(MARKUP in text for text in texts)


@pytest.mark.parametrize("make", [lambda: pddl().graph(), lambda: hddl().graph(), hddl, grammar])
def test_graph_files(tmp_path, make):
    make().export(tmp_path / "graph.graphml")
    elements = list(ElementTree.parse(tmp_path / "graph.graphml").iter())
    assert any(NAME in (element.text or "") for element in elements)
    assert not any("script" in element.tag for element in elements)
    make().export(tmp_path / "graph.dot")
    (graph,) = pydot.graph_from_dot_file(tmp_path / "graph.dot")
    labels = [part.get("label") or "" for part in graph.get_nodes() + graph.get_edges()]
    assert any('=1+1\\"><script>x</script>&amp;amp\\\\' in label for label in labels)


def test_no_cell_of_a_table_is_a_formula(tmp_path):
    domain = "(define (domain d) (:predicates (=1+1)) (:action @sum :effect (=1+1)))"
    model = ps.compile(domain, "(define (problem p) (:domain d))")
    ps.write_csv(model, ["@sum"], tmp_path / "trace.csv")
    assert (tmp_path / "trace.csv").read_text() == "plan_id,action,(=1+1)\n0,(@sum),0\n0,,1\n"


def test_labels_with_quotes_survive_in_a_written_grammar():
    labels = ["it's", 'a "b"', 'it\'s "c"', "# | -> [1]"]
    assert ps.compile(ps.induce([labels]).to_text()).terminals == ps.induce([labels]).terminals
