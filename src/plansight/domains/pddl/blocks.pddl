; Blocks stand on a table or on each other, and an arm moves one at a time.
(define (domain blocks)
  (:requirements :strips :typing :equality :negative-preconditions)
  (:types block)
  (:predicates (on ?b ?below - block) (ontable ?b - block) (clear ?b - block) (holding ?b - block) (handempty))

  (:action pick-up
    :parameters (?b - block)
    :precondition (and (handempty) (clear ?b) (ontable ?b))
    :effect (and (holding ?b) (not (handempty)) (not (clear ?b)) (not (ontable ?b))))

  (:action put-down
    :parameters (?b - block)
    :precondition (holding ?b)
    :effect (and (handempty) (clear ?b) (ontable ?b) (not (holding ?b))))

  (:action unstack
    :parameters (?b ?below - block)
    :precondition (and (handempty) (clear ?b) (on ?b ?below) (not (= ?b ?below)))
    :effect (and (holding ?b) (clear ?below) (not (handempty)) (not (clear ?b)) (not (on ?b ?below))))

  (:action stack
    :parameters (?b ?below - block)
    :precondition (and (holding ?b) (clear ?below) (not (= ?b ?below)))
    :effect (and (handempty) (clear ?b) (on ?b ?below) (not (holding ?b)) (not (clear ?below)))))
