"""The verbs of recognition in a scene: which intents, which evidence, and which strategy."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.api.minds import make_mind, place_prior
from plansight.api.models import ModelLike, compile
from plansight.arrays import Floats
from plansight.compiler.model import Model, require_count
from plansight.errors import InputError
from plansight.files import PathLike, blaming, read_text, require_utf8
from plansight.runtime.evidence import logs
from plansight.runtime.motion.destinations import METHOD, Destinations
from plansight.runtime.motion.documents import number, position
from plansight.runtime.motion.habits import Habits
from plansight.runtime.motion.layout import as_layout
from plansight.runtime.motion.likelihood import NOISE
from plansight.runtime.motion.tracks import Steadier, Track, read_tracks
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import Record

if TYPE_CHECKING:
    from plansight.runtime.goals.learning import Fit
    from plansight.runtime.mind.inference import Walk
    from plansight.runtime.mind.watching import Watcher

OPTIONS = [
    "intent",
    "belief",
    "goals",
    "prior",
    "depth",
    "weights",
    "beta",
    "noise",
    "earlier",
    "method",
    "samples",
    "seed",
]
METHODS = (METHOD, "enumeration", "rejection", "particles")
MAX_SAMPLES = 20_000_000


class Follower:
    """Follows a walker live. The options are those of `recognize` in a scene.

    >>> follower = Follower(None, {"places": {"door": [0, 4], "desk": [3, 3]}})
    >>> [follower.update([0, y]).intents[0].intent for y in (0, 0.5, 1)][-1]
    ['door']
    """

    def __init__(
        self,
        model: ModelLike | None,
        scene: Any,
        *,
        prior: Any = None,
        noise: float | None = None,
        earlier: Any = None,
        method: str | None = None,
        samples: int | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        self.model, self.layout = None if model is None else compile(model), as_layout(scene)
        if earlier is not None:
            if prior is not None:
                raise InputError("the prior is learned from the earlier tracks, so give only one of the two")
            prior = fit(self.model, earlier, scene=self.layout, **options)
        if isinstance(prior, Record) and prior.keys() == {"prior", "noise"}:
            prior, noise = prior["prior"], prior["noise"] if noise is None else noise
        self.habits = prior if isinstance(prior, Habits) else None
        if self.habits is not None and self.habits.places != self.layout.places:
            raise InputError("this prior was learned in a scene with other places")
        self.noise = number(getattr(prior, "noise", NOISE) if noise is None else noise, "noise", 1e-3, 10)
        if method not in (None, *METHODS):
            raise InputError(f"in a scene, method must be one of {', '.join(METHODS)}, not {method!r}")
        plain = self.model is None and "desires" not in self.layout.given and not options
        if method == METHOD and not plain:
            raise InputError(f"the method {METHOD} takes no model, desires, intent or belief")
        if samples is not None and require_count("samples", samples) > MAX_SAMPLES:
            raise InputError(f"samples must be at most {MAX_SAMPLES:,}")
        self.method = method or (METHOD if plain else None)
        self._drawing = samples, require_count("seed", seed or 0, 0)
        self._prior, self._options = prior, options
        self.reset()

    def reset(self) -> None:
        """Forget the walker. What was worked out about the scene is kept."""
        self._filter: Destinations | Watcher | None = None
        self._steady = Steadier()
        self._rows, self._count = np.empty((0, 4)), 0  # Time, x, y and strides walked.

    def update(self, point: Any, time: float | None = None) -> Recognition:
        """Take the next position, [x, y]."""
        return self.extend(
            Track(position(point, "a position")[None], None if time is None else np.array([number(time, "time")]))
        )

    def extend(self, track: Track) -> Recognition:
        track = track._replace(points=self._steady(track.points))
        if self._filter is None:
            self._filter = self._begin(track.points)
        walked, end = self._filter.extend(track.points), self._count + len(track.points)
        if end > len(self._rows):
            self._rows = np.vstack([self._rows, np.empty((end, 4))])
        times = np.full(len(walked), np.nan) if track.times is None else track.times
        self._rows[self._count : end], self._count = np.column_stack([times, track.points, walked]), end
        rows = self._rows[:end]
        whole = Track(rows[:, 1:3], None if np.isnan(rows[:, 0]).any() else rows[:, 0])
        if isinstance(self._filter, Destinations):
            return self._filter.recognition(whole, rows[:, 3])
        from plansight.runtime.mind.answer import Answer

        return Answer(self._filter, whole, rows[:, 3]).recognition(self._chosen)

    def read(self, entries: list[tuple[str, ...]]) -> Recognition:
        """Take a whole log of actions."""
        from plansight.runtime.mind.answer import Answer

        start = self.layout.start
        watcher = self.watcher(None if start is None else start[None])
        watcher.read(entries, watcher.senses.costs_at(start))
        return Answer(watcher, None, None, entries).recognition(self._chosen)

    def watcher(self, points: Floats | None) -> "Watcher":
        mind = make_mind(self.model, self.layout, prior=self._prior, **self._options)
        method = None if self.method == METHOD else self.method
        watcher, self._chosen = mind.watcher(points, self.noise, method, *self._drawing)
        return watcher

    def _begin(self, points: Floats) -> "Destinations | Watcher":
        if self.method != METHOD:
            return self.watcher(points)
        if self.layout.given.keys() & {"objects", "facts", "beliefs"}:
            self.layout.tree.root()  # Their faults are found now, and not when the result is read.
        prior = place_prior(self.layout, None if self.habits else self._prior)
        return Destinations(self.layout, points, prior, self.noise, self.habits)


def recognize(
    model: Model | None,
    observations: Any,
    *,
    scene: Any,
    kind: str | None = None,
    report: PathLike | None = None,
    **options: Any,
) -> Recognition | list[Recognition]:
    if observations is None:
        raise InputError("there are no observations; give a track with --obs (the second argument in Python)")
    if kind not in (None, "track", "actions"):
        raise InputError(f"in a scene the observations are a track or actions, not {kind!r}")
    follower, found = Follower(model, scene, **options), []
    entries = None if kind == "track" else _log(observations, kind == "actions")
    given = None if entries is not None else read_tracks(observations)
    if report is not None and isinstance(given, list):
        raise InputError(f"a report is of one track, but there are {len(given):,}; give them one by one")
    for track in given if isinstance(given, list) else [given]:
        follower.reset()
        found.append(follower.read(entries or []) if track is None else follower.extend(track))
    if report is not None and not isinstance(given, list):
        from plansight.api.reports.motion import write_report

        name = model.origin.problem_name if model else Path(follower.layout.file or "a scene").stem
        write_report(found[0], follower.layout, given, report, f"Recognition in {name}")
    return found if isinstance(given, list) else found[0]


def fit(model: Model | None, traces: Any, *, scene: Any, **options: Any) -> "Fit":
    """A trace is a track, or a record with a `track` and its `intent`. Pass the result to `recognize` as `**fitted`."""
    from plansight.runtime.goals.learning import Fit
    from plansight.runtime.mind.inference import intent_key

    if isinstance(traces, list | tuple) and not traces:
        raise InputError("there are no earlier tracks to learn from")
    layout, tracks, intents = as_layout(scene), list[Track](), list[Any]()
    records = isinstance(traces, list | tuple) and any(isinstance(t, Mapping) and "intent" in t for t in traces)
    for trace in traces if records else [traces]:
        labelled = isinstance(trace, Mapping) and "intent" in trace
        found = read_tracks(trace.get("track", trace) if labelled else trace)
        tracks += [t._replace(points=Steadier()(t.points)) for t in (found if isinstance(found, list) else [found])]
        intents += [trace["intent"] if labelled else None] * (len(tracks) - len(intents))
    if model is None and not options and "desires" not in layout.given:
        names = [None if intent is None else " ".join(intent_key(intent)[0]) for intent in intents]
        habits = Habits(layout, tracks, [None if name is None else layout.site(name) for name in names])
        return Fit({"prior": habits, "noise": habits.noise}, habits.log_likelihood)
    from plansight.runtime.mind.learning import learn

    if "desires" in layout.given and model is None:
        raise InputError("desires are inferred for each track, and have no prior to fit")
    follower = Follower(model, layout, **options)
    prior, noise, log_likelihood = learn(follower.watcher, tracks, intents)
    return Fit({"prior": prior, "noise": noise}, log_likelihood)


def plan(model: Model | None, intent: Any, belief: Any, *, scene: Any, start: Any = None, **options: Any) -> "Walk":
    """`start` is a position or a place; by default the scene's."""
    layout = as_layout(scene)
    if isinstance(start, str):
        start = layout.points[layout.site(start)]
    if model is not None and model.grounded.hierarchy is None and "goals" not in options:
        options, intent = options | {"goals": None if intent is None else [intent]}, None
    mind = make_mind(model, layout, intent=intent, belief=belief, **options)
    return mind.plan(layout.start if start is None else position(start, "start"))


def _log(given: Any, surely: bool) -> list[tuple[str, ...]] | None:
    """None if the observations are no log of actions."""
    entries = None
    if isinstance(given, str | os.PathLike):
        if Path(given).suffix.lower() not in (".npy", ".npz"):
            text = require_utf8(read_text(given), str(given))
            last = "\n".join(text[-logs.LOOK :].rstrip(" \t\r\n,;").split("\n")[-6:])
            if surely or (
                not re.search(r"\d[\"'}\]]*[,;|\s]+[\"'yY:\s]*[-+−.\d]", last) and re.search("[a-zA-Z]", last)
            ):
                with blaming(given):
                    entries = logs.parse_log(text, str(given))
    elif isinstance(given, list | tuple) and all(isinstance(item, str) and not os.path.lexists(item) for item in given):
        entries = logs.list_log(given)
    if entries and not surely and {"x", "y"} <= set(entries[0].words) and "t" in entries[0].words:
        return None  # The header of a track that has no rows.
    if entries is None and surely:
        raise InputError("these observations are no log of actions")
    return None if entries is None else [entry.words for entry in entries if entry.words]
