"""A domain that only the speed tables use, so that nothing was tuned to it: tractors tow crates between plots.

The plots are two rows. A tractor may tow any number of crates, which a conditional effect moves along.
"""

ACTIONS = """
  (:action drive :parameters (?t - tractor ?from ?to - plot)
    :precondition (and (stands ?t ?from) (lane ?from ?to))
    :effect (and (not (stands ?t ?from)) (stands ?t ?to)
      (forall (?c - crate) (when (hitched ?c ?t) (and (not (in ?c ?from)) (in ?c ?to))))))
  (:action hitch :parameters (?t - tractor ?c - crate ?p - plot)
    :precondition (and (stands ?t ?p) (in ?c ?p) (loose ?c)) :effect (and (hitched ?c ?t) (not (loose ?c))))
  (:action unhitch :parameters (?t - tractor ?c - crate ?p - plot)
    :precondition (and (stands ?t ?p) (hitched ?c ?t)) :effect (and (not (hitched ?c ?t)) (loose ?c)))"""

TASKS = """
  (:task chore :parameters ()) (:task haul :parameters (?c - crate ?p - plot))
  (:task fetch :parameters (?t - tractor ?c - crate)) (:task get-to :parameters (?t - tractor ?p - plot))
  (:method any-chore :parameters (?c - crate ?p - plot) :task (chore) :ordered-subtasks (haul ?c ?p))
  (:method tow :parameters (?t - tractor ?c - crate ?to - plot) :task (haul ?c ?to)
    :ordered-subtasks (and (fetch ?t ?c) (get-to ?t ?to) (unhitch ?t ?c ?to)))
  (:method go-and-hitch :parameters (?t - tractor ?c - crate ?p - plot) :task (fetch ?t ?c) :precondition (in ?c ?p)
    :ordered-subtasks (and (get-to ?t ?p) (hitch ?t ?c ?p)))
  (:method arrived :parameters (?t - tractor ?p - plot) :task (get-to ?t ?p) :precondition (stands ?t ?p) :subtasks ())
  (:method on-the-way :parameters (?t - tractor ?from ?next ?p - plot) :task (get-to ?t ?p)
    :precondition (and (stands ?t ?from) (not (stands ?t ?p)))
    :ordered-subtasks (and (drive ?t ?from ?next) (get-to ?t ?p)))"""


def domain(hierarchical=False):
    needs = " :hierarchy :method-preconditions :negative-preconditions" * hierarchical
    return f"""(define (domain orchard) (:requirements :strips :typing :conditional-effects{needs})
  (:types tractor crate plot)
  (:predicates (lane ?a ?b - plot) (stands ?t - tractor ?p - plot) (in ?c - crate ?p - plot)
    (hitched ?c - crate ?t - tractor) (loose ?c - crate)){TASKS * hierarchical}{ACTIONS})"""


def problem(plots, crates, tractors=1, chores=0):
    """With `chores`, it is hierarchical. Its goal holds at first, so that a plan may be any that moves no crate."""
    sizes = {"plot": plots, "crate": crates, "tractor": tractors}
    objects = " ".join(f"{' '.join(f'{kind[0]}{n}' for n in range(size))} - {kind}" for kind, size in sizes.items())
    lanes = [(n, n + 2) for n in range(plots - 2)] + [(n, n + 1) for n in range(0, plots - 1, 2)]
    facts = [f"(lane p{a} p{b}) (lane p{b} p{a})" for a, b in lanes]
    facts += [f"(in c{n} p{n % plots}) (loose c{n})" for n in range(crates)]
    facts += [f"(stands t{n} p{n % plots})" for n in range(tractors)]
    network = f"(:htn :ordered-subtasks (and {'(chore) ' * chores}))" if chores else ""
    goal = "" if chores else "(:goal (in c0 p0))"
    return f"(define (problem crop) (:domain orchard) (:objects {objects}) {network} (:init {' '.join(facts)}) {goal})"


def idling(steps):
    return [f"(drive t0 p{a} p{b})" for a, b in [(0, 1), (1, 3), (3, 2), (2, 0)] * (steps // 4)]


def goals(plots, crates):
    """The first is the one that `work` achieves."""
    return [" ".join(f"(in c{n} p{(n + 3 + by) % plots})" for n in range(crates)) for by in range(min(10, plots))]


def work(plots, count):
    """The actions by which tractor 0 takes each of the first crates three plots on, by the shortest way."""
    actions, here = [], 0
    for crate in range(count):
        for target, verb in (crate % plots, "hitch"), ((crate + 3) % plots, "unhitch"):
            while here != target:
                step = -2 if target // 2 < here // 2 else 2 if (target - here) % 2 == 0 or target > here + 1 else 0
                there = here + step if step and here + step < plots else here ^ 1
                actions.append(f"(drive t0 p{here} p{(here := there)})")
            actions.append(f"({verb} t0 c{crate} p{here})")
    return actions
