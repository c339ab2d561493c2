"""The report of an alignment: confidence, the path through the nearby states, and the frames."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.api.reports.graphs import spread_out
from plansight.api.reports.page import embedded, write_page
from plansight.compiler.graph import Graph
from plansight.files import PathLike
from plansight.runtime.alignment.trace import Trace
from plansight.support.arrays import Ints

if TYPE_CHECKING:
    from PIL import Image

MAX_CARDS, MAX_BARS = 240, 280
MAX_SEGMENTS, MAX_NODES = 50, 160  # Of the graph that is drawn.
CANVAS, MARGIN = (1170, 330), 16


def write_report(
    trace: Trace, path: PathLike, pictures: Iterable["Image.Image"] = (), truth: Ints | None = None
) -> None:
    graph = None if trace.indices is None else trace.model.built_graph
    figures = [
        (f"{len(trace):,}", "frames"),
        (f"{sum(action is not None for action in trace.plan):,}", "actions"),
        (f"{trace.corrected.sum():,}", "frames corrected"),
        (f"{trace.confidence.mean():.0%}", "mean confidence"),
    ]
    if truth is not None:
        figures.append((f"{(trace.raw_indices == truth).mean():.0%}", "right, frame by frame"))
        figures.append((f"{np.mean(trace.indices == truth):.0%}", "right, aligned"))
    shown = _frames_to_show(trace)
    wanted = set(shown)
    images = {frame: embedded(picture) for frame, picture in enumerate(pictures) if frame in wanted}
    cards = [
        _card(trace, frame) | {"picture": images.get(frame), "truth": None if truth is None else truth[frame]}
        for frame in shown
    ]
    values = {"trace": trace, "graph": graph, "figures": figures, "cards": cards, "bars": list(_bars(trace, shown))}
    values |= {} if graph is None else _neighbourhood(trace, graph, shown)
    write_page("alignment.html", path, title=f"Alignment on {trace.model.origin.problem_name}", **values)


def _frames_to_show(trace: Trace) -> list[int]:
    """All of a short trace. Of a long one, the first of each segment, evenly thinned."""
    frames = list(range(len(trace)) if len(trace) <= MAX_CARDS else [part.start for part in trace.segments])
    return frames[:: -(-len(frames) // MAX_CARDS)]


def _card_of(frame: int, shown: list[int]) -> int:
    return shown[bisect_right(shown, frame) - 1]


def _card(trace: Trace, frame: int) -> dict[str, Any]:
    aligned, seen = trace.states[frame], trace.raw_state(frame)
    return {
        "frame": frame,
        "index": None if trace.indices is None else trace.indices[frame],
        "corrected": trace.corrected[frame],
        "confidence": trace.confidence[frame],
        "actions": trace.actions[frame - 1] if frame else [],
        "removed": sorted(seen - aligned),
        "added": sorted(aligned - seen),
        "kept": sorted(aligned & seen),
    }


def _bars(trace: Trace, shown: list[int]) -> Iterator[dict[str, Any]]:
    """In a long trace a bar stands for several frames: their mean, and whether most were corrected."""
    starts = np.arange(0, len(trace), -(-len(trace) // MAX_BARS))
    sizes = np.diff(starts, append=len(trace))
    means = (np.add.reduceat(values, starts, dtype=float) / sizes for values in (trace.confidence, trace.corrected))
    for frame, confidence, corrected in zip(starts.tolist(), *(mean.tolist() for mean in means), strict=True):
        yield {"frame": frame, "confidence": confidence, "corrected": corrected >= 0.5, "card": _card_of(frame, shown)}


def _neighbourhood(trace: Trace, graph: Graph, shown: list[int]) -> dict[str, Any]:
    segments = trace.segments[:MAX_SEGMENTS]
    arrivals = {segment.index: segment.start for segment in reversed(segments)}
    taken = set(pairwise(segment.index for segment in segments))
    links = set(taken)
    for state in arrivals:
        targets = graph.targets[graph.offsets[state] : graph.offsets[state + 1]].tolist()
        others = [target for target in targets if target not in arrivals][: MAX_NODES // len(arrivals)]
        links |= {(state, target) for target in targets if target in others or target in arrivals}
    links = {(min(link), max(link)) for link in links}
    nearby = sorted({*arrivals, *chain.from_iterable(links)})
    places = spread_out(len(nearby), np.searchsorted(nearby, list(links)).reshape(-1, 2))
    first, last = places[np.searchsorted(nearby, [segments[0].index, segments[-1].index]), 0]
    places *= -1 if last < first else 1  # The path runs from left to right.
    places = (places - places.min(axis=0) + 1e-3) / (np.ptp(places, axis=0) + 2e-3)
    nodes = {}
    points = (MARGIN + places * np.subtract(CANVAS, 2 * MARGIN)).tolist()
    for state, (x, y), atoms in zip(nearby, points, graph.atoms_of_each(nearby), strict=True):
        frame = arrivals.get(state)
        nodes[state] = {"index": state, "x": x, "y": y, "frame": frame, "atoms": " ".join(sorted(atoms))}
        nodes[state]["card"] = _card_of(frame or 0, shown)
    edges = [(nodes[a], nodes[b], False) for a, b in links] + [(nodes[a], nodes[b], True) for a, b in taken]
    ordered = sorted(nodes.values(), key=lambda node: node["frame"] is not None)
    return {"nodes": ordered, "edges": edges, "canvas": CANVAS, "drawn": segments[-1].end}
