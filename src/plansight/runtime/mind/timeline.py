"""Each frame's action: the track is matched by DTW to the path of the likeliest run, with a pause for each visit."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from plansight.runtime.mind.actor import Actor, Event, Hypothesis
from plansight.runtime.mind.wants import Plan, Step
from plansight.runtime.motion.dtw import dtw
from plansight.runtime.motion.planner import length_of
from plansight.runtime.results import FrozenList, Record
from plansight.runtime.walkers.likelihood import Gauge
from plansight.runtime.walkers.strides import Paced
from plansight.support.arrays import Array, Floats

PACE = 4.0  # Strides: walking differs from standing as much as this distance does.


class Stretch(NamedTuple):
    """A step, with the frames or entries that it took; none if it is still to come."""

    step: Step | None
    name: str | None
    start: int = 0
    end: int = 0


class Leg(NamedTuple):
    """A walk, and the work at its end. One that was given up ends at a `mark`."""

    walk: Stretch
    work: Sequence[Step] = ()
    mark: int | None = None


def list_legs(actor: Actor, story: Sequence[tuple[int, Event, Hypothesis, Hypothesis]]) -> list[Leg]:
    """Those of the story, and then those that its last plan has left."""
    legs, begun = [], 0
    for moment, event, before, after in story:
        if event[0] == "arrive" and after.done and after.plan.site(after.done - 1) == event[1] != after.site:
            first = max(at for at in range(after.done) if at == 0 or after.plan.site(at - 1) != event[1])
            legs.append(_visit(actor, after._replace(done=first, detour=before.detour)))
        elif before.site != after.site and before.plan.intent and moment > begun:
            step = actor.step(before)
            legs.append(Leg(Stretch(step, step and step.action), (), moment))
        else:
            continue
        begun = moment
    return legs + legs_ahead(actor, story[-1][-1])


def legs_ahead(actor: Actor, h: Hypothesis) -> list[Leg]:
    legs = []
    while h.site >= 0:
        legs.append(_visit(actor, h))
        h = h._replace(done=h.plan.visit_end(h.done), detour=-1)
    return legs


def match(gauge: Gauge, track: Paced, legs: Sequence[Leg]) -> list[Stretch]:
    """Every step of the legs. An actor who is done, and walks on, has a stretch with no step."""
    marks, stride = gauge.strides.marks[: int(track.walked.max()) + 1], gauge.strides.length
    here, rows, owners = marks[0], [], list[int]()
    for number, leg in enumerate(legs):
        if leg.mark is not None or leg.walk.step is None:
            ends = gauge.settle(np.array([here, marks[leg.mark]]))
            path = found if (found := gauge.planner.path(*ends)) is not None else ends
        else:
            path = gauge.route(here, leg.walk.step.site)
        here, points = path[-1], evenly(path, stride)
        rows += [
            np.column_stack([points, np.ones(len(points))]),
            np.array([[*here, 0]][: len(leg.work)]).reshape(-1, 3),
        ]
        owners += [2 * number] * len(points) + [2 * number + 1] * bool(leg.work)
    beyond = marks[len(marks) - 1 - np.argmax(np.append(np.hypot(*(marks[::-1] - here).T) < 4 * stride, True)) :]
    rows.append(np.column_stack([beyond, np.ones(len(beyond))])[1:] if len(beyond) < len(marks) else np.empty((0, 3)))
    rows, owners = [*rows, np.array([[*marks[-1], 1]])], owners + [2 * len(legs)] * (len(rows[-1]) + 1)
    scale = np.array([1, 1, PACE * stride])
    seen = np.column_stack([track.points, _paces(track)])
    pairs = dtw(seen * scale, np.vstack(rows) * scale, open_end=True).path
    # A frame that matches several points goes to a pause, if one is among them.
    labels, matched = np.zeros(len(seen), int), np.array(owners)[pairs[:, 1]]
    for chosen in slice(None), matched % 2 == 1:
        labels[pairs[chosen, 0]] = matched[chosen]
    bounds, stretches = labels.searchsorted(np.arange(2 * len(legs) + 1)).tolist(), []
    for number, leg in enumerate(legs):
        first, pause, end = bounds[2 * number : 2 * number + 3]
        stretches += [leg.walk._replace(start=first, end=pause), *_shared(leg.work, pause, end, track)]
    return [*stretches, Stretch(None, None, bounds[-1], len(seen))]


def evenly(path: Floats, step: float) -> Floats:
    """Points along a path, from end to end, at most `step` apart."""
    lengths = np.append(0, np.hypot(*np.diff(path, axis=0).T).cumsum())
    wanted = np.linspace(0, lengths[-1], int(length_of(path) / step) + 2)
    return np.column_stack([np.interp(wanted, lengths, axis) for axis in path.T])


def stamped_tree(plan: Plan, stretches: Sequence[Stretch], n: int, ongoing: bool) -> Record:
    """The plan's parse tree, with the span and the status of each node after `n` observations."""
    steps, spans = [step for step in plan.steps if not step.implied], list[Stretch]()
    left = list(stretches)
    for step in reversed(steps):
        at = max((at for at, each in enumerate(left) if each.step and each.step.action == step.action), default=None)
        spans.insert(0, Stretch(step, step.action) if at is None else left[at])
        left = left[:at]
    passed = True

    def stamp(node: Any) -> Record:
        nonlocal passed
        children = FrozenList(map(stamp, node["children"]))
        found = [(child["start"], child["end"]) for child in children if child["start"] is not None]
        statuses = {child["status"] for child in children}
        if node["step"] is not None and node["step"] < len(spans):
            span = spans[node["step"]]
            found = [(span.start, span.end)] * (span.end > span.start)
            statuses = {"predicted" if span.start >= n else "current" if span.end == n and ongoing else "finished"}
            passed = statuses == {"finished"}
        status = "current" if len(statuses) > 1 else min(statuses, default="finished" if passed else "predicted")
        start, end = (min(found)[0], max(end for _, end in found)) if found else (None, None)
        return Record({**node, "status": status, "start": start, "end": end, "children": children})

    if plan.tree is not None:
        return stamp(plan.tree().tree())
    leaves = [{"task": step.action, "method": None, "step": at, "children": ()} for at, step in enumerate(steps)]
    return stamp({"task": " ".join(plan.intent), "method": None, "step": None, "children": leaves})


def _visit(actor: Actor, h: Hypothesis) -> Leg:
    steps, first = h.plan.steps[h.done : h.plan.visit_end(h.done)], actor.step(h)
    assert first is not None
    if first.walks:
        return Leg(Stretch(steps[0], first.action), steps[1:])
    implied = actor.wants.walk(h.site, True)
    return Leg(Stretch(implied, implied.action), steps)


def _paces(track: Paced) -> Array:
    """From 0 for standing to 1 for the speed at which most of the way was walked."""
    walked, frames = track.walked, np.arange(len(track.walked))
    timed = track.times is not None and track.times[-1] > track.times[0]
    times = track.times if track.times is not None and timed else frames.astype(float)
    crossed = np.diff(np.flatnonzero(np.diff(walked.astype(int), prepend=-1)))
    typical = np.median(crossed) * np.ptp(times) / max(1, len(times) - 1) if len(crossed) else 0
    glance = float(typical)  # The time of a stride, whatever the clock counts.
    low = np.minimum(times.searchsorted(times - glance * 1.001), (frames - 1).clip(0))
    high = np.maximum(times.searchsorted(times + glance * 1.001, "right") - 1, (frames + 1).clip(max=frames[-1]))
    speeds = np.hypot(*(track.points[high] - track.points[low]).T) / np.maximum(times[high] - times[low], 1e-9)
    usual = np.median(speeds[np.flatnonzero(np.diff(walked.astype(int)))]) if len(crossed) else np.inf
    paces: Array = (speeds / max(usual, 1e-9)).clip(max=1)
    return paces


def _shared(work: Sequence[Step], start: int, end: int, track: Paced) -> list[Stretch]:
    """The steps share a pause by their durations. One that is still going on may not have come to them all."""
    due = np.cumsum([0, *(max(step.seconds, 1e-3) for step in work)])
    shares = due / max(due[-1], 1e-3)
    if end == len(track.points) and start < end:
        times = track.times
        seconds = np.diff(track.stood[start:]).clip(0).sum() if times is None else times[-1] - times[start]
        shares = np.minimum(1, due / np.clip(seconds, 1e-3, max(due[-1], 1e-3)))
    bounds = (start + shares * (end - start)).round().astype(int).tolist()
    return [Stretch(step, step.action, *bounds[at : at + 2]) for at, step in enumerate(work)]
