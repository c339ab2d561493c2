"""Goal seekers by brute force: every hidden history is listed, with plain dictionaries and no shared code."""

import math
from collections import defaultdict

ROOMS = """(define (domain rooms) (:requirements :typing :action-costs) (:types room)
  (:predicates (at ?r - room) (way ?a ?b - room) (lit)) (:functions (total-cost) (length ?a ?b - room))
  (:action go :parameters (?a ?b - room) :precondition (and (at ?a) (way ?a ?b))
    :effect (and (not (at ?a)) (at ?b) (increase (total-cost) (length ?a ?b))))
  EXTRA)"""
SWITCH = "(:action light :effect (and (lit) (increase (total-cost) 1)))"


def rooms(ways, start, switch=False):
    """The domain and problem of a map: `ways` gives the length from one room to another."""
    names = " ".join(sorted({room for way in ways for room in way}))
    facts = " ".join(f"(way {a} {b}) (= (length {a} {b}) {length})" for (a, b), length in ways.items())
    problem = f"(:objects {names} - room) (:init (at {start}) {facts}) (:goal (and)) (:metric minimize (total-cost))"
    return ROOMS.replace("EXTRA", SWITCH * switch), f"(define (problem map) (:domain rooms) {problem})"


def grid(*rows):
    """Cell `c2-1` is in column 2 and row 1. `#` is a wall, and `S` the start."""
    cells = {(x, y): mark for y, row in enumerate(rows) for x, mark in enumerate(row) if mark != "#"}
    name = "c{}-{}".format
    ways = {(name(*a), name(*b)): 1 for a in cells for b in cells if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1}
    return rooms(ways, next(name(*cell) for cell, mark in cells.items() if mark == "S"))


class Oracle:
    """Goals and subgoals are sets of atoms. An actor is (state, goal, subgoal drawn, whether that is still ahead)."""

    def __init__(self, model, goals, beta, gamma=0, kappa=0, lapse=0, subgoals=(), prior=None):
        graph = model.graph()
        self.atoms = [graph.atoms(state) for state in range(graph.n_states)]
        costs = iter(graph.costs.tolist())
        self.moves = [[(a, t, next(costs)) for a, t in graph.successors(s)] for s in range(graph.n_states)]
        positive = [cost for cost in model.tables.operator_costs.tolist() if cost > 0]
        self.beta, self.gamma, self.kappa, self.lapse = beta * len(positive) / sum(positive), gamma, kappa, lapse
        self.goals, self.subgoals = list(map(frozenset, goals)), list(map(frozenset, subgoals))
        self.to_go = {aim: self._costs(aim) for aim in self.goals + self.subgoals}
        weights = [
            p * (self.to_go[g][0] < math.inf) for g, p in zip(self.goals, prior or [1] * len(goals), strict=True)
        ]
        self.prior = [weight / sum(weights) for weight in weights]

    def _costs(self, aim):
        costs = [0 if aim <= atoms else math.inf for atoms in self.atoms]
        for _ in self.atoms:
            costs = [
                min([own, *(c + costs[t] for _, t, c in moves)]) for own, moves in zip(costs, self.moves, strict=True)
            ]
        return costs

    def _arrive(self, state, goal, via, ahead):
        """The actor in its new state, or nothing if it can no longer get where it is going."""
        ahead = ahead and not self.subgoals[via] <= self.atoms[state]
        aim = self.subgoals[via] if ahead else self.goals[goal]
        return [(state, goal, via, ahead)] if self.to_go[aim][state] < math.inf else []

    def starts(self, states):
        vias = [(None, 1 - self.kappa)] + [(via, self.kappa / len(self.subgoals)) for via in range(len(self.subgoals))]
        for state in states:
            for goal, p in enumerate(self.prior):
                for via, q in vias:
                    yield from (
                        (actor, p * q / len(states)) for actor in self._arrive(state, goal, via, via is not None)
                    )

    def steps(self, actor):
        """Each action or None for a stay, the actor after it, and its probability."""
        state, old, via, ahead = actor
        for goal, p in enumerate(self.prior):
            drawn, aim = (
                self.gamma * p + (1 - self.gamma) * (goal == old),
                self.subgoals[via] if ahead else self.goals[goal],
            )
            moves, to_go, there = self.moves[state], self.to_go[aim], aim <= self.atoms[state]
            if not drawn or to_go[state] == math.inf:
                continue
            values = [0 if there else math.exp(-self.beta * (c + to_go[t])) for _, t, c in moves]
            if there:
                yield None, (state, goal, via, ahead), drawn * (1 - self.lapse * bool(moves))
            for (action, target, _), value in zip(moves, values, strict=True):
                chance = (1 - self.lapse) * value / (sum(values) or 1) + self.lapse / len(moves)
                yield from ((action, new, drawn * chance) for new in self._arrive(target, goal, via, ahead) if chance)

    def of_actions(self, rows):
        """Histories and their probabilities. A row gives each action's likelihood."""
        paths = [((actor,), p) for actor, p in self.starts([0])]
        for row in rows:
            paths = [((*h, new), p * q * row[a]) for h, p in paths for a, new, q in self.steps(h[-1]) if row.get(a)]
        return [(history[1:] or history, p) for history, p in paths]

    def of_frames(self, rows, starts, stay=0, skip=0):
        paths = [((actor,), p * rows[0][actor[0]]) for actor, p in self.starts(starts)]
        for row in rows[1:]:
            paths = [((*h, new), p * q * row[new[0]]) for h, p in paths for new, q in self._gap(h[-1], stay, skip)]
        return paths

    def _gap(self, actor, stay, skip):
        ends = defaultdict(float, {actor: stay})
        for _, one, p in self.steps(actor):
            ends[one] += (1 - stay) * (1 - skip) * p
            for _, two, q in self.steps(one) if skip else ():
                ends[two] += (1 - stay) * skip * p * q
        return [(end, p) for end, p in ends.items() if p]

    def with_gaps(self, log, missed, longest):
        """The last actors. Histories are summed as they go, since there are too many to list."""
        mass = dict(self.starts([0]))
        for entry in log:
            seen = defaultdict(float)
            for _ in range(longest):
                unseen = defaultdict(float)
                for actor, p in mass.items():
                    for action, new, q in self.steps(actor):
                        unseen[new] += p * q * missed * (action is not None)
                        seen[new] += p * q * (1 - missed) * (action == entry)
                mass = unseen
            mass = seen
        return [((actor,), p) for actor, p in mass.items()]

    def shares(self, paths, step=-1, part=1):
        """The posterior of one part of the actor: 0 for its state, 1 for its goal, 2 for its subgoal."""
        totals = defaultdict(float)
        for history, p in paths:
            state, goal, _, _ = actor = history[step]
            totals[actor[part]] += p * (part != 1 or self.to_go[self.goals[goal]][state] < math.inf)
        size = len((self.atoms, self.goals, self.subgoals)[part])
        return [totals[key] / sum(totals.values()) for key in range(size)]


def by_index(intents):
    return [entry.probability for entry in sorted(intents, key=lambda entry: entry.index)]
