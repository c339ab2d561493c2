; A lift goes a floor at a time. Each passenger boards at one floor and leaves at another.
(define (domain elevator)
  (:requirements :strips :typing)
  (:types floor passenger)
  (:predicates (above ?upper ?lower - floor) (origin ?p - passenger ?f - floor) (destination ?p - passenger ?f - floor)
               (lift-at ?f - floor) (at ?p - passenger ?f - floor) (boarded ?p - passenger))

  (:action up
    :parameters (?from ?to - floor)
    :precondition (and (lift-at ?from) (above ?to ?from))
    :effect (and (lift-at ?to) (not (lift-at ?from))))

  (:action down
    :parameters (?from ?to - floor)
    :precondition (and (lift-at ?from) (above ?from ?to))
    :effect (and (lift-at ?to) (not (lift-at ?from))))

  (:action board
    :parameters (?p - passenger ?f - floor)
    :precondition (and (lift-at ?f) (at ?p ?f) (origin ?p ?f))
    :effect (and (boarded ?p) (not (at ?p ?f))))

  (:action leave
    :parameters (?p - passenger ?f - floor)
    :precondition (and (lift-at ?f) (boarded ?p) (destination ?p ?f))
    :effect (and (at ?p ?f) (not (boarded ?p)))))
