(define (problem morning) (:domain ferry)
  (:objects car van - vehicle  west isle east - port)
  (:init (ferry-at west) (empty) (at car west) (at van isle))
  (:goal (and (at car isle) (at van east))))
