"""The options of recognition in a scene, given or learned, and the filters that they make."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from plansight.api.models import ModelLike, compile
from plansight.api.observations.tables import list_labels
from plansight.api.scenes.minds import make_mind, place_prior
from plansight.compiler.model import Model
from plansight.compiler.sentences.model import GrammarModel
from plansight.errors import InputError
from plansight.files.documents import number
from plansight.grammar.names import split_name
from plansight.runtime.evidence.actions import require_observed
from plansight.runtime.evidence.plan_file import Entry
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import Fit, Record
from plansight.runtime.scene.layout import as_layout
from plansight.runtime.walkers.destinations import METHOD, Destinations
from plansight.runtime.walkers.habits import Habits
from plansight.runtime.walkers.likelihood import NOISE
from plansight.runtime.walkers.tracks import Track, read_tracks
from plansight.support.arrays import Floats
from plansight.support.checks import require_choice, require_count

if TYPE_CHECKING:
    from plansight.runtime.mind.inference import Mind
    from plansight.runtime.mind.reading import LogWatcher
    from plansight.runtime.mind.walking import TrackWatcher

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
        require_choice("method", method or METHOD, METHODS, "in a scene")
        plain = self.model is None and "desires" not in self.layout.given and not options
        if method == METHOD and not plain:
            raise InputError(f"the method {METHOD} takes no model, desires, intent or belief")
        if samples is not None:
            require_count("samples", samples, most=MAX_SAMPLES)
        self.method = method or (METHOD if plain else None)
        self._drawing = samples, require_count("seed", seed or 0, 0)
        self._prior, self._options = prior, options

    def walking(self, points: Floats) -> "Destinations | TrackWatcher":
        """For a walker who is seen at these points."""
        if self.observed not in (None, "prefix"):
            raise InputError(f"observed={self.observed} is about a log of actions; a track may have gaps as it is")
        if self.method != METHOD:
            return self.watcher(points)
        if self.layout.given.keys() & {"objects", "facts", "beliefs"}:
            self.layout.tree.root()  # Their faults are found now, and not when the result is read.
        prior = place_prior(self.layout, None if self.habits else self._prior)
        return Destinations(self.layout, points, prior, self.noise, self.habits)

    def watcher(self, points: Floats) -> "TrackWatcher":
        from plansight.runtime.mind.walking import TrackWatcher

        return TrackWatcher(*self._strategy(points), self.noise)

    def reading(self) -> "LogWatcher":
        from plansight.runtime.mind.reading import LogWatcher

        start = self.layout.start
        return LogWatcher(*self._strategy(None if start is None else start[None]), self.observed)

    def action(self, words: tuple[str, ...]) -> tuple[str, ...]:
        """An entry of a log, as plans spell it. One that is misspelt is refused."""
        if not words:
            return words
        if isinstance(model := self.model, GrammarModel):
            number = model.actions.find((model.respell(" ".join(words)),))
            if number is not None:
                return split_name(model.name(number))
        self._wants.require_known(words)
        return words

    def of_track(self, track: Track) -> Recognition:
        follower = self.walking(track.points)
        if isinstance(follower, Destinations):
            return follower.recognition(follower.extend(track))
        from plansight.runtime.mind.answer import Answer

        return Answer(follower, follower.extend(track)).whole()

    def of_log(self, entries: Sequence[Entry]) -> Recognition:
        from plansight.runtime.mind.answer import Answer

        reading, actions = self.reading(), []
        for at, (words, line) in enumerate(entries):
            try:
                actions.append(self.action(words))
            except InputError as error:
                raise InputError(error.message if line else f"entry {at}: {error.message}", line=line) from None
        for words in actions:
            reading.read(words)
        return Answer(reading, None, actions).whole()

    @cached_property
    def _mind(self) -> "Mind":
        return make_mind(self.model, self.layout, prior=self._prior, **self._options)

    @cached_property
    def _wants(self) -> Any:
        return self.reading().actor.wants

    def _strategy(self, points: Floats | None) -> tuple[Any, Any]:
        return self._mind.strategy(points, None if self.method == METHOD else self.method, *self._drawing)


def fit(model: Model | None, traces: Any, *, scene: Any, labels: Any = None, **options: Any) -> Fit:
    """A trace is a track, or a record with a `track` and its `intent`. Pass the result to `recognize` as `**fitted`."""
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
