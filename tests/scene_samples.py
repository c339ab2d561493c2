"""A small PDDL problem, and a room for it."""

DOMAIN = """(define (domain errands) (:requirements :typing) (:types place thing)
  (:predicates (here ?p - place) (at ?t - thing ?p - place) (has ?t - thing))
  (:action move :parameters (?a ?b - place) :precondition (here ?a) :effect (and (here ?b) (not (here ?a))))
  (:action grab :parameters (?t - thing ?p - place) :precondition (and (here ?p) (at ?t ?p))
    :effect (and (has ?t) (not (at ?t ?p)))))"""
PROBLEM = """(define (problem p) (:domain errands) (:objects door desk shelf bin - place mug key - thing)
  (:init (here door) (at mug shelf) (at key bin)) (:goal (has mug)))"""
ROOM = {"places": {"door": [0, 0], "desk": [-4, 4], "shelf": [0, 7], "bin": [5, 1]}, "start": [0, 0]}
