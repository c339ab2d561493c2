"""The verbs of recognition in a scene: which intents, which evidence, and which strategy."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plansight.api.minds import make_mind, place_prior
from plansight.api.models import ModelLike, compile
from plansight.api.observations import list_labels
from plansight.arrays import Floats
from plansight.compiler.model import Model, require_count
from plansight.compiler.sentences.model import GrammarModel
from plansight.errors import InputError
from plansight.files import PathLike, blaming, read_utf8
from plansight.runtime.evidence import logs
from plansight.runtime.evidence.actions import Entry, require_observed
from plansight.runtime.motion.destinations import METHOD, Destinations
from plansight.runtime.motion.documents import number
from plansight.runtime.motion.habits import Habits
from plansight.runtime.motion.layout import as_layout
from plansight.runtime.motion.likelihood import NOISE
from plansight.runtime.motion.tracks import Track, read_tracks
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import Record

if TYPE_CHECKING:
    from plansight.runtime.goals.learning import Fit
    from plansight.runtime.mind.inference import Mind, Walk
    from plansight.runtime.mind.reading import Reading
    from plansight.runtime.mind.walking import Walking

OPTIONS = (
    *("intent", "belief", "goals", "prior", "depth", "weights", "beta"),
    *("noise", "earlier", "method", "samples", "seed"),
)
METHODS = (METHOD, "enumeration", "rejection", "particles")
MAX_SAMPLES = 20_000_000


class Setting:
    """The options of `recognize` in a scene, checked once. It makes a filter for each track or log."""

    def __init__(
        self,
        model: ModelLike | None,
        scene: Any,
        *,
        observed: str | None = None,
        prior: Any = None,
        noise: float | None = None,
        earlier: Any = None,
        method: str | None = None,
        samples: int | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        self.model, self.layout = None if model is None else compile(model), as_layout(scene)
        require_observed(observed)
        self.observed = observed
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

    def walking(self, points: Floats) -> "Destinations | Walking":
        """For a walker who is seen at these points."""
        if self.observed not in (None, "prefix"):
            raise InputError(f"observed={self.observed} is about a log of actions; a track may have gaps as it is")
        if self.method != METHOD:
            return self.watcher(points)
        if self.layout.given.keys() & {"objects", "facts", "beliefs"}:
            self.layout.tree.root()  # Their faults are found now, and not when the result is read.
        prior = place_prior(self.layout, None if self.habits else self._prior)
        return Destinations(self.layout, points, prior, self.noise, self.habits)

    def watcher(self, points: Floats) -> "Walking":
        from plansight.runtime.mind.walking import Walking

        return Walking(*self._strategy(points), self.noise)

    def reading(self) -> "Reading":
        from plansight.runtime.mind.reading import Reading

        start = self.layout.start
        return Reading(*self._strategy(None if start is None else start[None]), self.observed)

    def respelt(self, names: Any) -> Any:
        return self.model.respell(names) if isinstance(self.model, GrammarModel) else names

    def require_known(self, action: tuple[str, ...]) -> None:
        self._wants.require_known(action)

    def of_track(self, track: Track) -> Recognition:
        follower = self.walking(track.points)
        if isinstance(follower, Destinations):
            return follower.recognition(follower.extend(track))
        from plansight.runtime.mind.answer import Answer

        return Answer(follower, follower.extend(track)).whole()

    def of_log(self, entries: Sequence[Entry]) -> Recognition:
        from plansight.runtime.mind.answer import Answer

        reading = self.reading()
        for at, (words, line) in enumerate(entries):
            try:
                if words:
                    reading.actor.wants.require_known(words)
            except InputError as error:
                raise InputError(error.message if line else f"entry {at}: {error.message}", line=line) from None
        for entry in entries:
            reading.read(entry.words)
        return Answer(reading, None, [entry.words for entry in entries]).whole()

    @cached_property
    def _mind(self) -> "Mind":
        return make_mind(self.model, self.layout, prior=self._prior, **self._options)

    @cached_property
    def _wants(self) -> Any:
        return self.reading().actor.wants

    def _strategy(self, points: Floats | None) -> tuple[Any, Any]:
        return self._mind.strategy(points, None if self.method == METHOD else self.method, *self._drawing)


def recognize(
    model: Model | None,
    observations: Any,
    *,
    scene: Any,
    kind: str | None = None,
    labels: Any = None,
    observed: str | None = None,
    report: PathLike | None = None,
    **options: Any,
) -> Recognition | list[Recognition]:
    if observations is None:
        raise InputError("there are no observations; give a track with --obs (the second argument in Python)")
    if kind not in (None, "track", "actions"):
        raise InputError(f"in a scene the observations are a track or actions, not {kind!r}")
    setting = Setting(model, scene, observed=observed, **options)
    track: Track | list[Track] | None = None
    if kind != "track" and (entries := _log(setting, observations, kind == "actions")) is not None:
        with blaming(observations):
            found = setting.of_log(entries)
    elif isinstance(track := read_tracks(observations, list_labels(labels)), Track):
        found = setting.of_track(track)
    elif report is None:
        return [setting.of_track(each) for each in track]
    else:
        raise InputError(f"a report is of one track, but there are {len(track):,}; give them one by one")
    if report is not None:
        from plansight.api.reports.motion import write_report

        name = model.origin.problem_name if model else Path(setting.layout.file or "a scene").stem
        write_report(
            found, setting.layout, track if isinstance(track, Track) else None, report, f"Recognition in {name}"
        )
    return found


def fit(model: Model | None, traces: Any, *, scene: Any, labels: Any = None, **options: Any) -> "Fit":
    """A trace is a track, or a record with a `track` and its `intent`. Pass the result to `recognize` as `**fitted`."""
    from plansight.runtime.goals.learning import Fit
    from plansight.runtime.mind.inference import intent_key

    if isinstance(traces, list | tuple) and not traces:
        raise InputError("there are no earlier tracks to learn from")
    layout, tracks, intents = as_layout(scene), list[Track](), list[Any]()
    records = isinstance(traces, list | tuple) and any(isinstance(t, Mapping) and "intent" in t for t in traces)
    for trace in traces if records else [traces]:
        labelled = isinstance(trace, Mapping) and "intent" in trace
        found = read_tracks(trace.get("track", trace) if labelled else trace, list_labels(labels))
        tracks += found if isinstance(found, list) else [found]
        intents += [trace["intent"] if labelled else None] * (len(tracks) - len(intents))
    if model is None and not options and "desires" not in layout.given:
        names = [None if intent is None else " ".join(intent_key(intent)[0]) for intent in intents]
        habits = Habits(layout, tracks, [None if name is None else layout.site(name) for name in names])
        return Fit({"prior": habits, "noise": habits.noise}, habits.log_likelihood)
    from plansight.runtime.mind.learning import learn

    if "desires" in layout.given and model is None:
        raise InputError("desires are inferred for each track, and have no prior to fit")
    prior, noise, log_likelihood = learn(Setting(model, layout, **options).watcher, tracks, intents)
    return Fit({"prior": prior, "noise": noise}, log_likelihood)


def plan(model: Model | None, intent: Any, belief: Any, *, scene: Any, start: Any = None, **options: Any) -> "Walk":
    """`start` is a position or a place; by default the scene's."""
    layout = as_layout(scene)
    if model is not None and model.grounded.hierarchy is None and "goals" not in options:
        options, intent = options | {"goals": None if intent is None else [intent]}, None
    mind = make_mind(model, layout, intent=intent, belief=belief, **options)
    return mind.plan(layout.start if start is None else layout.point(start, "start"))


def _log(setting: Setting, given: Any, surely: bool) -> list[Entry] | None:
    """None if the observations are no log of actions."""
    entries = None
    if isinstance(given, str | os.PathLike):
        if Path(given).suffix.lower() not in (".npy", ".npz"):
            text = read_utf8(given)
            last = "\n".join(text[-logs.LOOK :].rstrip(" \t\r\n,;").split("\n")[-6:])
            if surely or (
                not re.search(r"\d[\"'}\]]*[,;|\s]+[\"'yY:\s]*[-+−.\d]", last) and re.search("[a-zA-Z]", last)
            ):
                with blaming(given):
                    entries = logs.parse_log(text, str(given))
    elif isinstance(given, list | tuple) and all(map(_is_entry, given)):
        entries = logs.list_log(setting.respelt(given))
    if entries and not surely and {"x", "y"} <= set(entries[0].words) and "t" in entries[0].words:
        return None  # The header of a track that has no rows.
    if entries is None and surely:
        raise InputError("these observations are no log of actions")
    return entries


def _is_entry(item: Any) -> bool:
    """A name is a track's file if it has a suffix, and there is such a file."""
    if isinstance(item, str):
        return not (Path(item).suffix and os.path.lexists(item))
    return item is None or isinstance(item, Mapping)
