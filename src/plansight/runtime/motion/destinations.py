"""Which place a walker is heading for. Old evidence fades, as real walkers change their minds."""

from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.arrays import Floats
from plansight.errors import UnexplainedError
from plansight.runtime.motion.layout import Layout
from plansight.runtime.motion.likelihood import NOISE, Gauge
from plansight.runtime.motion.tracks import Track
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import FrozenList, Record

if TYPE_CHECKING:
    from plansight.runtime.motion.habits import Habits

METHOD = "destinations"
MEMORIES = np.array([0.8, 16.0])  # The strides over which the quick and the slow mean of the misfits fade.
WEIGHTS = np.array([0.8, 0.8])  # Of those means, in nats; benchmarks/walkers.py fits them.
PREDICTED = 6
ASTRAY, ASTRAY_STRIDES = 1.0, 8  # So many radians off the way to every place, for so long, are an anomaly.


class Destinations:
    """A filter, which takes a track whole or a frame at a time."""

    def __init__(
        self, layout: Layout, points: Floats, prior: Floats, noise: float = NOISE, habits: "Habits | None" = None
    ) -> None:
        self.layout, self.noise, self.habits = layout, noise, habits
        self.gauge = Gauge(layout, points, len(layout.places))
        if not (prior * self.gauge.reachable).any():
            lost = ", ".join(np.array(layout.places)[~self.gauge.reachable])
            raise UnexplainedError(f"the walker can reach no place that is possible; there is no way to {lost:.300}", 0)
        self.log_prior = np.log(prior, out=np.full(len(prior), -np.inf), where=(prior > 0) & self.gauge.reachable)
        self.means = [np.zeros((len(prior), len(MEMORIES)))]  # At each mark.
        self.least = [0.0]

    def extend(self, points: Floats) -> Floats:
        """Returns the strides walked at each point."""
        walked, marks = self.gauge.strides.extend(points), self.gauge.strides.marks
        if len(new := np.arange(len(self.means), len(marks))):
            straying, kept = self.gauge.measure(new.astype(float), marks[new]), np.exp(-1 / MEMORIES)
            self.least += straying.squares[:, self.gauge.reachable].min(axis=1).tolist()
            for gain in straying.misfits(self.noise)[..., None] * (1 - kept):
                self.means.append(self.means[-1] * kept + gain)
        return walked

    def features(self, walked: Floats, points: Floats) -> tuple[Floats, Floats]:
        """The means of the misfits, (points, places, memories); and the metres that are left."""
        straying, kept = self.gauge.measure(walked, points), np.exp(-(walked % 1)[:, None, None] / MEMORIES)
        earlier = np.array([self.means[mark] for mark in walked.astype(int)])
        return earlier * kept + straying.misfits(self.noise)[..., None] * (1 - kept), straying.costs

    def posteriors(self, walked: Floats, points: Floats) -> Floats:
        means, costs = self.features(walked, points)
        if self.habits is None:
            return normalised(self.log_prior - means @ WEIGHTS)
        return normalised(self.log_prior + self.habits.scores(self.gauge.strides, walked, points, means, costs))

    def recognition(self, track: Track, walked: Floats) -> Recognition:
        """Given all that `extend` was, and all that it returned."""
        last, places = self.posteriors(walked[-1:], track.points[-1:])[0], self.layout.places
        best, least = int(last.argmax()), np.array(self.least)
        action, n = f"(walk {places[best]})", len(walked)

        def tree() -> Record:
            span: dict[str, Any] = {"method": None, "status": "current", "start": 0, "end": n}
            leaf = Record(task=action, **span, step=0, children=FrozenList())
            return Record(task=places[best], **span, step=None, children=FrozenList([leaf]))

        def predictions() -> list[Record]:
            paths = [(at, as_pairs(self.gauge.route(track.points[-1], at))) for at in likeliest(last)]
            return FrozenList(
                Record(intent=FrozenList([places[at]]), probability=float(last[at]), path=p) for at, p in paths
            )

        return Recognition(
            METHOD,
            False,
            [[place] for place in places],
            last,
            history=lambda: self.posteriors(walked, track.points),
            next_actions=lambda: {f"(walk {place})": p for place, p in zip(places, last.tolist(), strict=True)},
            anomalies=lambda: strays(least, walked),
            tree=tree,
            beliefs=lambda: self.layout.tree.prior_beliefs(),
            help=FrozenList(),
            actions=lambda: FrozenList([action] * n),
            path=lambda: as_pairs(self.gauge.route(track.points[-1], best)),
            predictions=predictions,
            spatial_tree=lambda: self.layout.tree.root(),
            unreachable=FrozenList(FrozenList([places[at]]) for at in np.flatnonzero(~self.gauge.reachable)),
        )


def strays(least: Floats, walked: Floats) -> list[Record]:
    """The anomalies, from the least squared deviation at each mark."""
    edges = np.flatnonzero(np.diff(least > ASTRAY**2, prepend=False, append=False)).reshape(-1, 2)
    spans = np.maximum.accumulate(walked).searchsorted(edges[edges[:, 1] - edges[:, 0] >= ASTRAY_STRIDES] - 1)
    reason = "the walker heads for none of the places"
    return FrozenList(Record(start=a, end=min(b + 1, len(walked)), reason=reason) for a, b in spans.tolist())


def likeliest(probabilities: Floats) -> list[int]:
    """The intents whose paths are predicted."""
    return [at for at in np.argsort(-probabilities, kind="stable")[:PREDICTED].tolist() if probabilities[at] > 0.002]


def normalised(scores: Floats) -> Floats:
    """Probabilities from their logarithms, along the last axis."""
    shares: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def as_pairs(path: Floats) -> list[list[float]]:
    return FrozenList(map(FrozenList, path.tolist()))
