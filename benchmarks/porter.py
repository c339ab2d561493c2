"""A domain that only doors.py uses, so that nothing was tuned to it: carts carry parcels round a ring of rooms."""

ACTIONS = """
  (:action roll :parameters (?c - cart ?from ?to - room)
    :precondition (and (parked ?c ?from) (door ?from ?to)) :effect (and (not (parked ?c ?from)) (parked ?c ?to)))
  (:action lift :parameters (?c - cart ?p - parcel ?r - room)
    :precondition (and (parked ?c ?r) (lies ?p ?r) (bare ?c))
    :effect (and (not (lies ?p ?r)) (not (bare ?c)) (rides ?p ?c)))
  (:action leave :parameters (?c - cart ?p - parcel ?r - room)
    :precondition (and (parked ?c ?r) (rides ?p ?c)) :effect (and (not (rides ?p ?c)) (bare ?c) (lies ?p ?r)))"""

TASKS = """
  (:task errand :parameters ()) (:task send :parameters (?p - parcel ?r - room))
  (:task reach :parameters (?c - cart ?r - room))
  (:method any-errand :parameters (?p - parcel ?r - room) :task (errand) :ordered-subtasks (send ?p ?r))
  (:method by-cart :parameters (?c - cart ?p - parcel ?from ?to - room) :task (send ?p ?to)
    :precondition (lies ?p ?from)
    :ordered-subtasks (and (reach ?c ?from) (lift ?c ?p ?from) (reach ?c ?to) (leave ?c ?p ?to)))
  (:method there :parameters (?c - cart ?r - room) :task (reach ?c ?r) :precondition (parked ?c ?r) :subtasks ())
  (:method onward :parameters (?c - cart ?from ?next ?r - room) :task (reach ?c ?r)
    :precondition (and (parked ?c ?from) (not (parked ?c ?r)) (door ?from ?next))
    :ordered-subtasks (and (roll ?c ?from ?next) (reach ?c ?r)))"""


def domain(hierarchical=False):
    needs = " :hierarchy :method-preconditions :negative-preconditions" * hierarchical
    return f"""(define (domain porter) (:requirements :strips :typing{needs}) (:types cart parcel room)
  (:predicates (door ?a ?b - room) (parked ?c - cart ?r - room) (lies ?p - parcel ?r - room)
    (rides ?p - parcel ?c - cart) (bare ?c - cart)){TASKS * hierarchical}{ACTIONS})"""


def problem(rooms, parcels, carts=1, errands=0):
    """With `errands`, it is hierarchical. Its goal holds at first, so that a plan may be any that comes back."""
    sizes = {"room": rooms, "parcel": parcels, "cart": carts}
    objects = " ".join(f"{' '.join(f'{kind[0]}{n}' for n in range(size))} - {kind}" for kind, size in sizes.items())
    facts = [f"(door r{n} r{(n + step) % rooms})" for n in range(rooms) for step in {1, rooms - 1, rooms // 3 + 1}]
    facts += [f"(lies p{n} r{3 * n % rooms})" for n in range(parcels)]
    facts += [f"(parked c{n} r{n % rooms}) (bare c{n})" for n in range(carts)]
    network = f"(:htn :ordered-subtasks (and {'(errand) ' * errands}))" if errands else ""
    goal = "" if errands else "(:goal (lies p0 r0))"
    return f"(define (problem round) (:domain porter) (:objects {objects}) {network} (:init {' '.join(facts)}) {goal})"


def deliveries(rooms, count):
    """The actions by which cart 0 takes each of the first parcels three rooms on, always round the ring."""
    actions, here = [], 0
    for parcel in range(count):
        for target, verb in (3 * parcel % rooms, "lift"), ((3 * parcel + 3) % rooms, "leave"):
            while here != target:
                actions.append(f"(roll c0 r{here} r{(here := (here + 1) % rooms)})")
            actions.append(f"({verb} c0 p{parcel} r{here})")
    return actions
