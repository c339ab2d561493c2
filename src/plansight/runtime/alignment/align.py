"""Aligning sequences of evidence on a state graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

import numpy as np

from plansight.compiler.graph import Graph
from plansight.errors import PlansightError, warn
from plansight.runtime.alignment import doubts, posterior
from plansight.runtime.alignment.fitting import Given, fit
from plansight.runtime.alignment.graph_trace import GraphTrace
from plansight.runtime.alignment.greedy import greedy
from plansight.runtime.alignment.trellis import LANES, Task
from plansight.runtime.alignment.viterbi import viterbi
from plansight.runtime.behaviour.chain import Chain, random_walker
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.threads import map_on_threads
from plansight.support.checks import require_choice, require_count

METHODS = ("viterbi", "posterior", "greedy", "beam")
SMALL_GRAPH = 512  # Below this, float64 costs next to nothing.
MAX_LANE_BYTES = 2**28


@dataclass(frozen=True)
class Settings:
    method: str = "viterbi"
    given: Given = field(default_factory=Given)
    k: int = 5
    jobs: int | None = None

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        self.given.check()
        require_count("k", self.k)
        require_count("jobs", 1 if self.jobs is None else self.jobs)


def align(graph: Graph, sequences: Sequence[Evidence], start: int | None, settings: Settings) -> list[GraphTrace]:
    """`start` is the first frame's state, or None for any."""
    chain = random_walker(graph)
    chain.forward  # noqa: B018  # Laid out once, not by each thread.
    groups = _groups(chain, sequences, settings)
    work = partial(_align_group, graph, chain, sequences, start, replace(settings, jobs=1) if groups[1:] else settings)
    done = map_on_threads(work, groups, settings.jobs)
    traces = dict(pair for group, found in zip(groups, done, strict=True) for pair in zip(group, found, strict=True))
    if settings.given.stay is None and (bad := sorted(number for number, trace in traces.items() if trace.mismatch)):
        which = f"sequence {', '.join(map(str, bad))}: " if len(sequences) > 1 else ""
        warn(which + doubts.MISMATCH)
    return [traces[number] for number in range(len(sequences))]


def _groups(chain: Chain, sequences: Sequence[Evidence], settings: Settings) -> list[list[int]]:
    """Equally long sequences share the vector lanes of one Viterbi pass, if they fill most of them."""
    groups = []
    lengths = [sequence.n_frames for sequence in sequences]
    for length, run in groupby(sorted(range(len(lengths)), key=lengths.__getitem__), lengths.__getitem__):
        numbers = list(run)
        if settings.method == "viterbi" and 4 * LANES * length * chain.n_nodes <= MAX_LANE_BYTES:
            while len(numbers) >= LANES - 1:
                groups.append(numbers[:LANES])
                del numbers[:LANES]
        groups += [[number] for number in numbers]
    return groups


def _align_group(
    graph: Graph, chain: Chain, sequences: Sequence[Evidence], start: int | None, settings: Settings, numbers: list[int]
) -> list[GraphTrace]:
    """An error says which sequence it is about."""
    try:
        return _align_together(graph, chain, [sequences[number] for number in numbers], start, settings)
    except PlansightError as error:
        if len(numbers) > 1:
            for number in numbers:
                _align_group(graph, chain, sequences, start, settings, [number])
        elif len(sequences) > 1:
            error.args = (f"sequence {numbers[0]}: {error.args[0]}",)
        raise


def _align_together(
    graph: Graph, chain: Chain, sequences: list[Evidence], start: int | None, settings: Settings
) -> list[GraphTrace]:
    tasks = [
        Task(sequence, fit(chain, sequence, start, settings.given, settings.jobs), start) for sequence in sequences
    ]
    smoothed = None
    if settings.method == "posterior":
        smoothed = posterior.smoothed(chain, tasks[0])
        paths = [smoothed.nodes]
    elif settings.method == "greedy":
        paths = [greedy(chain, tasks[0], settings.k)]
    else:
        paths = list(viterbi(chain, tasks, np.float64 if chain.n_nodes < SMALL_GRAPH else np.float32))
    traces = [
        GraphTrace(graph, chain, t, settings.method, path, smoothed) for t, path in zip(tasks, paths, strict=True)
    ]
    if settings.given.stay is None:
        for trace in traces:
            trace.mismatch  # noqa: B018  # On this thread, so that a batch's checks run side by side.
    return traces
