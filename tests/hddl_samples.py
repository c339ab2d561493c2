"""Small HDDL models, written in a line or two."""

import plansight as ps

ACTIONS = "(:action a) (:action b) (:action c) (:action use :parameters (?x - thing))"
LAMP = """(:action on :precondition (not (lit)) :effect (lit)) (:action off :precondition (lit) :effect (not (lit)))"""


def texts(body, htn=":subtasks (top)", init="", goal=""):
    head = "(define (domain d) (:types small - thing) (:predicates (lit) (good ?x - thing)) (:task top)"
    problem = f"(:objects x y - thing z - small) (:htn {htn}) (:init {init}) {goal and f'(:goal {goal})'}"
    return f"{head}\n{ACTIONS} {LAMP}\n{body})", f"(define (problem p) (:domain d) {problem})"


def model(*arguments, **options):
    return ps.compile(*texts(*arguments, **options))


def method(name, task, subtasks, more=""):
    return f"(:method {name} {more} :task {task} :ordered-subtasks (and {subtasks}))\n"


def chances(found):
    return {" ".join(entry.intent): entry.probability for entry in found.intents}


def language(compiled):
    """Every plan of a finite graph, as one string."""
    graph, plans, stack = compiled.graph(), set(), [(0, "")]
    while stack:
        node, done = stack.pop()
        plans |= {done} if graph.is_goal[node] else set()
        stack += [(target, done + action) for action, target in graph.successors(node)]
    return plans
