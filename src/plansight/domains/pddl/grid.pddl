; A robot walks through doors between rooms, and carries one item at a time.
(define (domain grid)
  (:requirements :strips :typing)
  (:types room item)
  (:predicates (door ?from ?to - room) (robot-at ?r - room) (at ?i - item ?r - room) (holding ?i - item) (handempty))

  (:action move
    :parameters (?from ?to - room)
    :precondition (and (robot-at ?from) (door ?from ?to))
    :effect (and (robot-at ?to) (not (robot-at ?from))))

  (:action pick
    :parameters (?i - item ?r - room)
    :precondition (and (robot-at ?r) (at ?i ?r) (handempty))
    :effect (and (holding ?i) (not (at ?i ?r)) (not (handempty))))

  (:action drop
    :parameters (?i - item ?r - room)
    :precondition (and (robot-at ?r) (holding ?i))
    :effect (and (at ?i ?r) (handempty) (not (holding ?i)))))
