"""Transition tables for a grammar: exact ones if it has no self-embedding, and else ones that allow more."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from plansight.compiler.sentences._agenda import closures
from plansight.compiler.sentences.rules import Rules
from plansight.grammar.components import components
from plansight.support.arrays import Array, Floats, Ints, offsets_of

MAX_POINTS, MAX_ARCS = 50_000, 2_000_000  # Past these, an Earley chart serves better.
MAX_OUTLINED = 100_000  # Symbols in all rules, and labels squared.
END = 0

Bodies = Mapping[int, Sequence[tuple[int, list[int]]]]


class Automaton(NamedTuple):
    """From a state, the first being 0, an arc leads to a node, which reads one label and leads on to a state.

    Weights are logarithms. Nodes are in order of label, and each state's arcs in order of node.
    """

    labels: Ints  # By node.
    afters: Ints
    offsets: Ints  # By state.
    nodes: Ints  # By arc.
    weights: Floats
    finals: Floats  # By state: of stopping there; or for a prefix, of all the ways to finish from there.


def linear(sentence: Sequence[int]) -> Automaton:
    """Of one sentence. Its nodes are in the sentence's order, which matters only where a state has several arcs."""
    size = len(sentence)
    nodes, finals = np.arange(size, dtype=np.int32), np.r_[np.full(size, -np.inf), 0]
    offsets = offsets_of([1] * size + [0])
    return Automaton(np.array(sentence, np.int32), nodes + 1, offsets, nodes, np.zeros(size), finals)


def exact(rules: Rules, prior: bool, summing: bool, ongoing: bool = False) -> Automaton | None:
    """A path weighs what its derivations do, in sum or at best. None where there is none, or it would be too large.

    If `ongoing`, it takes the prefixes of sentences.
    """
    if not rules.model.ignores_state or (left := _left_recursive(bodies := rules.bodies())) is None:
        return None
    with np.errstate(divide="ignore"):
        weights = np.log(rules.probabilities).tolist() if prior else [0.0] * len(rules.heads)
    unfolding = _Unfolding(bodies, left, weights)
    start = unfolding.enter(rules.n_symbols - 1, END)
    if not unfolding.finish():
        return None
    size, reading = unfolding.size, np.array(sorted(unfolding.reading), np.int32).reshape(-1, 3)
    labels, points, nexts = reading.T.copy()
    others, afters = np.unique(nexts, return_inverse=True)
    states = np.concatenate([[start], others]).astype(np.int32)
    numbers = np.full(size, -2, np.int32)
    numbers[points], numbers[END] = np.arange(len(points)), -1
    sources, targets, logs = np.array(unfolding.moves).reshape(-1, 3).T
    found = closures(*_sorted(sources, targets, logs, size), states, (numbers >= -1).view(np.uint8), summing, MAX_ARCS)
    if found is None:
        return None
    owners, nodes, totals = found[0], numbers[found[1]], found[2]
    if ongoing:
        back = _sorted(np.r_[targets, nexts], np.r_[sources, points], np.r_[logs, np.zeros(len(points))], size)
        ways = closures(*back, np.array([END], np.int32), np.ones(size, np.uint8), prior, size)
        assert ways is not None
        ends, sums = ways[1:]
    else:
        ends, sums = states[owners[nodes < 0]], totals[nodes < 0]
    finals = np.full(size, -np.inf)
    finals[ends] = sums
    arcs = _sorted(owners[nodes >= 0], nodes[nodes >= 0], totals[nodes >= 0], len(states))
    return Automaton(labels, (afters + 1).astype(np.int32), *arcs, finals[states])


def outline(rules: Rules, ongoing: bool) -> Automaton:
    """Node k reads label k. It allows, at no cost, each label after each that it can follow in some sentence."""
    size, labels = rules.n_actions, np.arange(rules.n_actions, dtype=np.int32)
    follows = [2 ** (size + 1) - 1] * (size + 1)
    if max(len(rules.symbols), size**2) <= MAX_OUTLINED:
        follows = _follows(rules)
    distinct = list(dict.fromkeys(follows[::-1]))
    afters = np.array(list(map(distinct.index, follows[:-1])), np.int32)
    allowed = np.array([list(map(int, f"{bits:0{size + 1}b}"[::-1])) for bits in distinct], bool)
    owners, nodes = np.nonzero(allowed[:, :-1])
    arcs = _sorted(owners, nodes, np.zeros(len(nodes)), len(distinct))
    return Automaton(labels, afters, *arcs, np.where(allowed[:, -1] | ongoing, 0, -np.inf))


class _Unfolding:
    """Nederhof's construction (2000). A point is a symbol with the point that follows it, so that tails are shared."""

    def __init__(self, bodies: Bodies, left: Mapping[int, Sequence[int]], weights: list[float]) -> None:
        self.bodies, self.left, self.weights, self.size = bodies, left, weights, END + 1
        self.moves: list[tuple[int, int, float]] = []  # They read nothing.
        self.reading: list[tuple[int, int, int]] = []  # A label, its point, and the next.
        self._points: dict[tuple[int, int], int] = {}
        self._pending: list[tuple[int, int]] = []

    def enter(self, symbol: int, after: int) -> int:
        if (symbol, after) not in self._points:
            self._points[symbol, after], self.size = self.size, self.size + 1
            self._pending.append((symbol, after))
        return self._points[symbol, after]

    def finish(self) -> bool:
        while self._pending and self.size <= MAX_POINTS and len(self.moves) <= MAX_ARCS:
            symbol, after = self._pending.pop()
            point = self._points[symbol, after]
            if symbol in self.left:
                # Left recursion is read from the inside out: each member gets a point for having been read.
                read = dict(zip(self.left[symbol], range(self.size, self.size + len(self.left[symbol])), strict=True))
                self.size += len(read)
                self.moves.append((read[symbol], after, 0.0))
                for member, done in read.items():
                    for rule, body in self.bodies[member]:
                        inner = bool(body) and body[0] in read
                        self._move(read[body[0]] if inner else point, rule, body[inner:], done)
            elif symbol in self.bodies:
                for rule, body in self.bodies[symbol]:
                    self._move(point, rule, body, after)
            else:
                self.reading.append((symbol, point, after))
        return not self._pending

    def _move(self, source: int, rule: int, body: list[int], after: int) -> None:
        for symbol in reversed(body):
            after = self.enter(symbol, after)
        self.moves.append((source, after, self.weights[rule]))


def _left_recursive(bodies: Bodies) -> dict[int, list[int]] | None:
    """For each left-recursive task, those that it recurs with. None if some recur with symbols on both sides."""
    left: dict[int, list[int]] = {}
    for members in _cycles(bodies):
        inside = set(members)
        rules = [body for member in members for _, body in bodies[member]]
        if any(symbol in inside for body in rules for symbol in body[:-1]):
            if any(symbol in inside for body in rules for symbol in body[1:]):
                return None
            left |= dict.fromkeys(members, members)
    return left


def _cycles(bodies: Bodies) -> Iterator[list[int]]:
    uses = {task: [s for _, body in rules for s in body if s in bodies] for task, rules in bodies.items()}
    return map(sorted, components(uses))


def _follows(rules: Rules) -> list[int]:
    """For each label and last for the start, a bit for each label that can come next, and a last bit for the end."""
    size, empty = rules.n_actions, (rules.shortest == 0).tolist()
    firsts = [1 << symbol if symbol < size else 0 for symbol in range(rules.n_symbols)]
    follows = [0] * (rules.n_symbols - 1) + [1 << size]
    listed = [(task, body[::-1]) for task, alternatives in rules.bodies().items() for _, body in alternatives]
    before = None
    while before != (now := (*firsts, *follows)):
        before = now
        for task, backwards in listed:
            first, follow = 0, follows[task]
            for symbol in backwards:
                follows[symbol] |= follow
                first, follow = (firsts[symbol] | (bits if empty[symbol] else 0) for bits in (first, follow))
            firsts[task] |= first
    return [*follows[:size], firsts[-1] | empty[-1] << size]


def _sorted(sources: Array, targets: Array, weights: Floats, size: int) -> tuple[Ints, Ints, Floats]:
    order = np.lexsort([targets, sources])
    offsets = offsets_of(np.bincount(sources.astype(int), minlength=size).astype(np.int32))
    return offsets, targets[order].astype(np.int32), weights[order]
