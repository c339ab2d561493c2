"""Sound inputs, from which the fuzzer starts."""

from pathlib import Path

STORED = Path(__file__).parents[1] / "tests" / "domains" / "stored"
BETWEEN = "\n@@\n"  # A domain and its problem.

PDDL = """(define (domain wiring) (:requirements :adl)
  (:types lamp box - node cell) (:constants Grid - node)
  (:predicates (wire ?a ?b - node) (Shut ?n - node) (blown ?l - (either lamp cell)) (live ?n - node) (dark))
  (:functions (total-cost) - number (effort ?n - node))
  (:derived (live ?n - node) (or (= ?n grid) (and (shut ?n) (exists (?m - node) (and (wire ?m ?n) (live ?m))))))
  (:derived (dark) (forall (?l - lamp) (imply (live ?l) (blown ?l))))
  (:action flip :parameters (?n - (either lamp box))
    :effect (and (when (shut ?n) (not (shut ?n))) (when (not (shut ?n)) (shut ?n))
                 (increase (total-cost) (effort ?n)) (when (dark) (increase (total-cost) 0.5))))
  (:action surge :precondition (not (dark)) :effect (forall (?l - lamp) (when (live ?l) (blown ?l))))
  (:action mend :parameters (?l - lamp) :precondition (blown ?l) :effect (not (blown ?l))))
@@
(define (problem porch) (:domain wiring) (:objects Porch - lamp fuse - box spare - cell) ; Two switches.
  (:init (wire grid fuse) (wire fuse porch) (not (shut fuse)) (= (effort fuse) 3) (= (effort porch) 2))
  (:goal (and (blown porch) (not (shut fuse)))) (:metric minimize (total-cost)))"""

HDDL = """(define (domain tea) (:types cup pot - thing) (:predicates (full ?x - thing) (hot) (clean ?x - thing))
  (:task serve :parameters (?c - cup)) (:task heat) (:task tidy)
  (:action boil :precondition (not (hot)) :effect (hot))
  (:action wash :parameters (?x - thing) :effect (and (clean ?x) (not (full ?x))))
  (:action pour :parameters (?c - cup) :precondition (hot) :effect (and (full ?c) (not (hot))))
  (:method Brew :parameters (?c - cup ?p - pot) :task (serve ?c) :precondition (not (full ?c))
    :subtasks (and (a (heat)) (b (wash ?p)) (c (pour ?c))) :ordering (and (< a c) (< b c)))
  (:method cold :task (heat) :ordered-subtasks (boil))
  (:method warm :task (heat) :precondition (or (hot) (forall (?x - cup) (full ?x))) :subtasks ())
  (:method all :parameters (?x - cup ?y - pot) :task (tidy) :constraints (not (= ?x ?y))
    :ordered-subtasks (and (wash ?x) (wash ?y)))
  (:method each :parameters (?x - cup ?y - pot) :task (tidy) :ordered-subtasks (and (wash ?y) (wash ?x))))
@@
(define (problem two) (:domain tea) (:objects mug bowl - cup urn jug - pot)
  (:htn :parameters (?c - cup) :ordered-subtasks (and (serve ?c) (tidy))) (:init (clean mug)))"""

ORDERED = HDDL.replace("(< a c)", "(< a b)")

GRAMMAR = """# Tea.
%start S
S -> 'take cup' Fill "drink" [0.7] | 'lift' S 'drop' [0.1] | [0.2]
Fill -> 'pour' [0.5] | 'pour' Fill [0.25] \\
  | 'stir' [0.25]
"""

REGULAR = "S -> A 'b' | 'c' S\nA -> 'a' | 'a' A |\n"
AMBIGUOUS = "S -> S S | S 'a' | 'b' |\n"

# By the name of a reader in targets.py.
FILES = {
    "plan.txt": ["; cost 2\n1: (flip fuse) [1.000]\nstep 2: FLIP(porch)\n- surge\n", '["(flip fuse)", "surge"]'],
    "plan.ipc": [
        "==>\n0 boil\n1 wash urn\n2 pour mug\n3 wash mug\n4 wash jug\nroot 5 7\n"
        "5 serve mug -> brew 6 1 2\n6 heat -> cold 0\n7 tidy -> all 3 4\n<==\n"
    ],
    "weights.txt": ["method,weight\nbrew,2\ncold: 0,5 # rare\nwarm 30%\n", '{"heat": {"cold": 2, "warm": 1e-3}}'],
    "goals.txt": [
        "Goals:\n1. (shut fuse), blown(porch)\n(exists (?n - node)\n (live ?n))\n",
        '[["shut fuse"], "dark"]',
    ],
    "prior.txt": ["prior\n0,25\n75%\n", '{"prior": [1, 2.5]}'],
    "labels.txt": ["id;name\n0;(shut fuse)\n1;dark\n", '{"shut(fuse)": 1, "dark": 0}', "1 dark\n2 shut porch\n"],
    "frames.csv": [
        'Run 3\nframe,"(shut fuse)",wire(grid,fuse),dark\n0,0.9,1,no\n1,,yes,20%\n',
        "t;atom;p\n0;shut fuse;0,9\n0;dark;NA\n1;dark;1\n",
        "time\taction\targ1\n0.5\tflip\tfuse\n2\tflip\tporch\n",
        "0 1 0 0 0 0 0 0\n.5 .5 0 0 0 0 0 0\n",
    ],
    "frames.json": [
        '{"frame": 0, "probs": {"shut(fuse)": 0.9, "dark": null}}\nnull\n["(shut porch)"]\n',
        '{"frames": [{"atoms": ["dark", "shut fuse"], "probabilities": [0.1, 1]}, {}]}',
        '[{"t": 1, "action": "flip fuse"}, null, "surge"]',
        '[{"frame": 0, "atom": "dark", "p": 0.5}]',
    ],
    "transcripts.txt": [
        "tea: take pour 'stir it'\nmilk: take, pour\n",
        "video,start,end,label\na,0,3,take\na,3,4,pour\n",
    ],
    "durations.json": ['{"pour": {"mean": 3, "deviation": 1}, "stir": 2}'],
    "errors.json": ['{"shut": {"false_positive": 0.1, "false_negative": 0.2}}'],
}
