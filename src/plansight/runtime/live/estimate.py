"""What a tracker knows after a frame."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.live.outlook import Forecast
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import FrozenList, Record, Result, plain
from plansight.support.arrays import Floats, Words, frozen

FORBIDDEN = "what is seen here cannot follow from the state before by the actions of the domain"
WRONG_ACTION = "this action cannot be taken here, so it is a wrong entry or others were missed"
NO_GOAL = "an actor with one of the goals would not have come here"
NO_PLAN = "this is no part of any plan that explains what came before"
RECENT = 64  # States whose names are kept, since most frames repeat one.
BUSY = 0.05  # The least chance of any action at all, for one to be called the next.


class Place(NamedTuple):
    state: Words | Callable[[], frozenset[str]]  # Packed; or in a scene, a way to its atoms.
    number: int | None  # In the graph, if there is one.
    confidence: float | None


class Findings(NamedTuple):
    """A follower's findings. `places` has the likeliest state of each frame within the lag, the newest last."""

    method: str
    exact: bool
    places: Sequence[Place]
    probabilities: Floats | None = None  # Of the graph's states, in the frame of the first place.
    surprise: float | None = None
    timing: Timing | None = None
    outlook: Forecast | Recognition | None = None
    reason: str | None = None  # Why this frame is flagged, if it is.
    lasted: int = 1  # For how many frames that has held.
    resumed: bool = False  # Whether the trace was picked up afresh here.


def places_of(graph: Graph, marginals: Sequence[Floats]) -> list[Place]:
    """A tie goes to the lower state."""
    return [Place(graph.states[best := int(row.argmax())], best, min(1.0, float(row[best]))) for row in marginals]


class Estimate(Result):
    """`state` is that of `frame`, which is `lag` behind the newest. All else is as of the newest frame."""

    KEYS = (
        *("frame", "n_frames", "state", "index", "confidence", "segments", "intents", "next_actions"),
        *("anomaly", "surprise", "log_likelihood", "stay", "skip", "weight", "method", "exact"),
    )

    def __init__(self, model: Model | None, n_frames: int, log_likelihood: float | None, step: Findings) -> None:
        place, (stay, skip, weight) = step.places[0], step.timing or (None, None, None)
        anomaly = step.reason and Record(start=n_frames - step.lasted, end=n_frames, reason=step.reason)
        vars(self).update(
            _model=model,
            _step=step,
            frame=n_frames - len(step.places),
            n_frames=n_frames,
            index=place.number,
            confidence=place.confidence,
            probabilities=None if step.probabilities is None else frozen(step.probabilities),
            anomaly=anomaly,
            surprise=step.surprise,
            log_likelihood=log_likelihood,
            stay=stay,
            skip=skip,
            weight=weight,
            method=step.method,
            exact=step.exact,
        )
        if step.outlook and "path" in step.outlook.KEYS:
            desires = ["desires"] if "desires" in step.outlook.KEYS else []
            vars(self)["KEYS"] = (*self.KEYS, "beliefs", "help", "path", *desires)

    def __getattr__(self, name: str) -> Any:
        """What only a scene has."""
        if name not in vars(self).get("KEYS", ()):
            raise AttributeError(f"an estimate has no '{name}'")
        return getattr(self._step.outlook, name)

    def __getstate__(self) -> dict[str, Any]:
        """For worker processes, to which functions cannot be sent."""
        named = {name: getattr(self, name) for name in ("state", "segments", "intents", "next_actions")}
        outlook = None if isinstance(self._step.outlook, Forecast) else self._step.outlook
        return vars(self) | named | {"_step": self._step._replace(places=(), outlook=outlook)}

    _model: Model | None
    _step: Findings
    frame: int
    n_frames: int
    index: int | None
    confidence: float | None
    probabilities: Floats | None
    anomaly: Record | None
    surprise: float | None
    log_likelihood: float | None
    stay: float | None
    skip: float | None
    weight: float | None
    method: str
    exact: bool

    def __repr__(self) -> str:
        names = " ".join(sorted(self.state) or self.intent or ())
        return f"<Estimate of frame {self.frame:,}: {names}{', anomaly' * bool(self.anomaly)}>"

    @cached_property
    def state(self) -> frozenset[str]:
        return self._atoms(self._step.places[0])

    @cached_property
    def segments(self) -> list[Record]:
        """The runs of one state from `frame` to the newest frame: `state`, `index`, `start` and `end`."""
        first, *later = self._step.places
        runs: list[list[Any]] = [[self.state, first.number, self.frame]]
        for frame, place in enumerate(later, self.frame + 1):
            if (run := [self._atoms(place), place.number]) != runs[-1][:2]:
                runs.append([*run, frame])
        ends = [run[2] for run in runs[1:]] + [self.n_frames]
        return FrozenList(
            [Record(state=run[0], index=run[1], start=run[2], end=end) for run, end in zip(runs, ends, strict=True)]
        )

    @cached_property
    def intents(self) -> list[Record]:
        """As a recognition has them. Empty for a PDDL model without goals."""
        return self._step.outlook.intents if self._step.outlook else FrozenList()

    @cached_property
    def next_actions(self) -> list[Record]:
        return (self._step.outlook and self._step.outlook.next_actions) or FrozenList()

    @property
    def intent(self) -> Any:
        """The likeliest, or None."""
        return self.intents[0].intent if self.intents else None

    @property
    def next_action(self) -> Any:
        """The likeliest, or None if the actor is all but surely done."""
        return self.next_actions[0].action if sum(each.probability for each in self.next_actions) > BUSY else None

    @property
    def anomalies(self) -> list[Record]:
        """`anomaly` as a list, as the other results have it."""
        return FrozenList([self.anomaly] if self.anomaly else [])

    def to_dict(self) -> dict[str, Any]:
        """The object that the command prints with --follow."""
        if not isinstance(outlook := self._step.outlook, Forecast):
            return super().to_dict()
        actions = outlook.plain_actions()  # They are most of it, and need not be made records first.
        return {key: actions if key == "next_actions" else plain(getattr(self, key)) for key in self.KEYS}

    def _atoms(self, place: Place) -> frozenset[str]:
        if callable(place.state):
            return place.state()
        assert self._model is not None
        named: dict[bytes, frozenset[str]] = self._model.cache.setdefault("names of recent states", {})
        if (atoms := named.get(key := place.state.tobytes())) is None:
            if len(named) >= RECENT:
                named.clear()
            named[key] = atoms = self._model.true_atoms(place.state)
        return atoms
