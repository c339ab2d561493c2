"""A domain and a renderer of one's own: python examples/own_renderer.py DIR"""

import sys

import plansight as ps

DOMAIN = """(define (domain ferry) (:types car bank)
  (:predicates (ferry-at ?b - bank) (at ?c - car ?b - bank) (aboard ?c - car) (empty))
  (:action sail :parameters (?from ?to - bank) :precondition (ferry-at ?from)
    :effect (and (not (ferry-at ?from)) (ferry-at ?to)))
  (:action board :parameters (?c - car ?b - bank) :precondition (and (at ?c ?b) (ferry-at ?b) (empty))
    :effect (and (aboard ?c) (not (at ?c ?b)) (not (empty))))
  (:action land :parameters (?c - car ?b - bank) :precondition (and (aboard ?c) (ferry-at ?b))
    :effect (and (at ?c ?b) (empty) (not (aboard ?c)))))"""
PROBLEM = """(define (problem three-cars) (:domain ferry) (:objects a b c - car west east - bank)
  (:init (ferry-at west) (empty) (at a west) (at b west) (at c west))
  (:goal (forall (?c - car) (at ?c east))))"""
BANKS = {"west": (0, 0, 0.25, 1), "east": (0.75, 0, 1, 1)}
BERTHS = {"west": (0.25, 0.35, 0.5, 0.65), "east": (0.5, 0.35, 0.75, 0.65)}


def ferry(scene):
    scene.fill((0.25, 0, 0.75, 1), "navy")
    for (bank,) in scene.facts("ferry-at"):
        scene.fill(BERTHS[bank], "dimgray")
        scene.place([car for (car,) in scene.facts("aboard")], BERTHS[bank], size=0.2)
    for bank, box in BANKS.items():
        scene.place([car for car, where in scene.facts("at") if where == bank], box, size=0.2)


ps.register_renderer("ferry", ferry)
print(ps.dataset(ps.compile(DOMAIN, PROBLEM), sys.argv[1], per_state=5, traces=3, length=20))
