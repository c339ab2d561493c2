; Towers of Hanoi. The discs on a peg are always in order of size, so a state says only which peg each is on.
(define (domain hanoi)
  (:requirements :adl)
  (:types disc peg)
  (:predicates (smaller ?small ?large - disc) (on ?d - disc ?p - peg))

  (:action move
    :parameters (?d - disc ?from ?to - peg)
    :precondition (and (on ?d ?from)
                       (not (= ?from ?to))
                       (forall (?other - disc)
                         (imply (smaller ?other ?d) (and (not (on ?other ?from)) (not (on ?other ?to))))))
    :effect (and (on ?d ?to) (not (on ?d ?from)))))
