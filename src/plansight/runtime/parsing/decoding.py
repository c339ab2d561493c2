"""Paths through an automaton, on the trellis kernels."""

from typing import NamedTuple

import numpy as np

from plansight.compiler.sentences.automaton import Automaton
from plansight.errors import LimitError, UnexplainedError
from plansight.runtime.alignment import _paths, posterior
from plansight.runtime.alignment.trellis import LANES, Task, Trellis
from plansight.runtime.alignment.viterbi import best_paths
from plansight.runtime.behaviour.chain import Chain, Timing
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.parsing.pace import Pace
from plansight.support.arrays import Array, Ints, offsets_of, owners, take_rows

SMALL = 100_000  # Frames × nodes, below which float64 costs next to nothing.
MAX_EDGES = 20_000_000  # Past these, the search over prefixes answers.
BACKGROUND = -1


class Path(NamedTuple):
    labels: Ints  # Of each segment: an action, or BACKGROUND.
    starts: Ints
    log_probability: float

    @property
    def sentence(self) -> tuple[int, ...]:
        return tuple(self.labels[self.labels != BACKGROUND].tolist())


class Decoder:
    """A node of its chain is a stage of one of the automaton's nodes, or the background in one of its states."""

    def __init__(self, automaton: Automaton, pace: Pace, n_columns: int, ongoing: bool) -> None:
        counts, n_states = pace.stages[automaton.labels], len(automaton.finals)
        firsts, gaps = offsets_of(counts), np.arange(n_states * pace.has_background)
        nodes, ends, waits = owners(firsts), firsts[1:] - 1, firsts[-1] + gaps
        self.labels = np.concatenate([automaton.labels[nodes], np.full(len(gaps), BACKGROUND)]).astype(np.int32)
        every = np.arange(size := len(self.labels))
        states = np.r_[automaton.afters[nodes], gaps]
        self.opens = np.diff(np.r_[nodes, -1 - gaps], prepend=len(nodes)) != 0
        goes = np.where(self.labels == BACKGROUND, 0, pace.goes[self.labels])

        leaving, inner = np.r_[ends, waits], np.delete(every[: firsts[-1]], ends)
        if np.diff(automaton.offsets)[states[leaving]].sum() > MAX_EDGES:
            raise LimitError("the grammar's automaton is too dense to decode")
        offsets, arcs = take_rows(automaton.offsets, np.arange(len(automaton.nodes), dtype=np.int32), states[leaving])
        left = leaving[owners(offsets)]
        edges = [
            (inner, inner + 1, goes[inner]),
            (left, firsts[automaton.nodes[arcs]], goes[left] + automaton.weights[arcs]),
        ]
        self.first, self.last = np.full((2, size), -np.inf)
        opening = slice(automaton.offsets[0], automaton.offsets[1])
        self.first[firsts[automaton.nodes[opening]]] = automaton.weights[opening]
        if pace.has_background:
            edges.append((ends, waits[automaton.afters], goes[ends] + pace.goes[-1]))
            self.first[waits[0]] = pace.goes[-1]
        if ongoing:
            self.last[:] = automaton.finals[states]
        else:
            self.last[leaving] = goes[leaving] + automaton.finals[states[leaving]]

        originals, sources, targets, weights = _split(size, *map(np.concatenate, zip(*edges, strict=True)))
        self.places = np.r_[2 * nodes + 1, 2 * gaps]  # In one sentence's automaton, the order of the segments.
        for name in "labels", "opens", "first", "last", "places":
            setattr(self, name, getattr(self, name)[originals])
        # Where staying is free, the kernel's own `stay` is quicker than loops. It halves every frame alike.
        self.stay, loops = (0.0, np.arange(len(originals))) if pace.stays.any() else (0.5, every[:0])
        sources, targets = np.r_[sources, loops], np.r_[targets, loops]
        weights = np.r_[weights, pace.stays[self.labels[loops]]]
        order = np.lexsort([-weights, targets, sources])
        order = order[np.diff((sources * len(originals) + targets)[order], prepend=-1) > 0]  # Of two edges, the better.
        degrees = np.bincount(sources[order], minlength=len(originals)).astype(np.int32)
        self.chain = Chain(degrees, targets[order].astype(np.int32), np.exp(weights[order]), pace.columns[self.labels])
        self.chain.n_states, self.columns = n_columns, pace.columns

    def __call__(self, evidence: Evidence, weight: float) -> Path | None:
        """None if no sentence fits the frames."""
        if not self.chain.n_nodes:
            return None
        task = Task(evidence, Timing(self.stay, 0, weight), first=self.first, last=self.last)
        trellis = Trellis(
            self.chain, [task], np.float64 if evidence.n_frames * self.chain.n_nodes < SMALL else np.float32
        )
        try:
            nodes = best_paths(trellis)[0]
        except UnexplainedError:
            return None
        starts = np.flatnonzero((np.diff(nodes, prepend=-1) != 0) & self.opens[nodes]).astype(np.int32)
        labels, routes = self.labels[nodes], _paths.find_routes(self.chain.forward, nodes, task.timing)[0]
        score = np.log(routes / (self.stay or 1)).sum() + weight * evidence.along(self.columns[labels]).sum()
        return Path(labels[starts], starts, float(self.first[nodes[0]] + score + self.last[nodes[-1]]))

    def median(self, evidence: Evidence, weight: float) -> tuple[Ints, Ints]:
        """For one sentence that fits the frames: each segment's label, and the median of its start over all paths."""
        task = Task(evidence, Timing(self.stay, 0, weight), first=self.first, last=self.last)
        order, nodes = np.argsort(self.places, kind="stable"), np.empty(evidence.n_frames, int)
        for start, block in posterior.marginals(self.chain, task)[1]:
            nodes[start : start + len(block)] = order[(block[:, order].cumsum(axis=1) >= 0.5).argmax(axis=1)]
        starts = np.flatnonzero(np.diff(np.maximum.accumulate(self.places[nodes]), prepend=-1)).astype(np.int32)
        return self.labels[nodes[starts]], starts


def _split(size: int, sources: Array, targets: Array, weights: Array) -> tuple[Array, Array, Array, Array]:
    """Copies of a node share out its edges, if many come in and few go out, as at a sentence's end. The kernel pads
    LANES nodes to the most edges that any has. Returns each new node's original, and the new edges."""
    into, out_of = (np.bincount(ends, minlength=size) for ends in (targets, sources))
    copies = np.where(into > 2 * LANES * (out_of + 1), LANES, 1)
    firsts, order = offsets_of(copies.astype(np.int32)), np.argsort(targets, kind="stable")
    turns = offsets_of(copies[sources[order]].astype(np.int32))
    edges = order[owners(turns)]
    new_sources = firsts[sources[edges]] + np.arange(len(edges)) - turns[owners(turns)]
    new_targets = firsts[targets[edges]] + np.arange(len(edges)) % copies[targets[edges]]
    return owners(firsts), new_sources.astype(np.int64), new_targets, weights[edges]
