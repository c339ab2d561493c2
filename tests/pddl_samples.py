"""Two small problems that the tests share, and a way to vary them."""

# Three cells in a row and one crate: 3 places for the robot times 4 for the crate.
DOMAIN = """\
(define (domain yard)
  (:requirements :strips :typing)
  (:types cell crate)
  (:predicates (robot ?c - cell) (in ?k - crate ?c - cell) (lifted ?k - crate) (path ?a ?b - cell))
  (:action roll
    :parameters (?a ?b - cell)
    :precondition (and (robot ?a) (path ?a ?b))
    :effect (and (not (robot ?a)) (robot ?b)))
  (:action lift
    :parameters (?k - crate ?c - cell)
    :precondition (and (robot ?c) (in ?k ?c))
    :effect (and (not (in ?k ?c)) (lifted ?k)))
  (:action lower
    :parameters (?k - crate ?c - cell)
    :precondition (and (robot ?c) (lifted ?k))
    :effect (and (not (lifted ?k)) (in ?k ?c))))
"""
PROBLEM = """\
(define (problem shift)
  (:domain yard)
  (:objects west mid east - cell apples - crate)
  (:init (robot west) (in apples west)
         (path west mid) (path mid west) (path mid east) (path east mid))
  (:goal (in apples east)))
"""
PLAN = ["(lift apples west)", "(roll west mid)", "(roll mid east)", "(lower apples east)"]

# Every feature at once. compiler/stored/ holds this model as each format version wrote it, so do not change it.
ADL_DOMAIN = """\
(define (domain wiring)
  (:types lamp junction - node mains - node lamp - fitting battery)
  (:constants Grid - mains)
  (:predicates (wire ?a ?b - node) (Closed ?n - node) (blown ?f - fitting) (tagged ?x - (either fitting battery))
               (live ?n - node) (dark))
  (:functions (total-cost) - number (effort ?n - node) - number)
  (:derived (live ?n - node) (or (= ?n grid) (and (closed ?n) (exists (?m - node) (and (wire ?m ?n) (live ?m))))))
  (:derived (dark) (forall (?l - lamp) (or (blown ?l) (not (live ?l)))))
  (:action Flip :parameters (?n - (either lamp junction))
    :effect (and (when (closed ?n) (not (closed ?n))) (when (not (closed ?n)) (closed ?n))
                 (increase (total-cost) (effort ?n)) (when (dark) (increase (total-cost) 0.5))))
  (:action surge :parameters () :precondition (not (dark))
    :effect (forall (?l - lamp) (when (live ?l) (blown ?l))))
  (:action tag :parameters (?x - (either fitting battery))
    :precondition (and (not (tagged ?x)) (forall (?l - lamp) (imply (= ?l ?x) (blown ?l))))
    :effect (and (tagged ?x) (increase (total-cost) 1))))
"""
ADL_PROBLEM = """\
(define (problem porch) (:domain wiring)
  (:objects Porch - lamp box - junction spare - battery)
  (:init (wire grid box) (wire box porch) (wire porch box) (= (total-cost) 0) (= (effort box) 3) (= (effort porch) 2))
  (:goal (and (tagged porch) (not (closed box))))
  (:metric minimize (total-cost)))
"""


def edited(*replacements):
    """DOMAIN and PROBLEM, with the first occurrence of each `old` in either changed to the `new` that follows it."""
    text = DOMAIN + "\0" + PROBLEM
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text.split("\0")


def write(folder, domain=DOMAIN, problem=PROBLEM):
    paths = folder / "domain.pddl", folder / "problem.pddl"
    for path, text in zip(paths, (domain, problem), strict=True):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return paths


def summary(model):
    graph = model.graph()
    return graph.n_states, graph.n_transitions, graph.optimal_cost
