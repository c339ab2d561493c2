"""Which place a walker is heading for. Old evidence fades, as real walkers change their minds."""

from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.errors import UnexplainedError
from plansight.runtime.numeric import runs, softmax
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import FrozenList, Record
from plansight.runtime.scene.layout import Layout
from plansight.runtime.walkers.likelihood import NOISE, WINDOW, Gauge, pausing
from plansight.runtime.walkers.strides import Paced
from plansight.runtime.walkers.tracks import Track
from plansight.support.arrays import Floats

if TYPE_CHECKING:
    from plansight.runtime.walkers.habits import Habits

METHOD = "destinations"
MEMORIES = np.array([0.8, 16.0])  # The strides over which the quick and the slow mean of the misfits fade.
RESTING = 1.5  # And those over which the last pause does.
WEIGHTS = np.array([0.8, 0.8, 1.0])  # Of those three, in nats. benchmarks/walkers.py fits them; the last is set.
PREDICTED = 6
ASTRAY, ASTRAY_STRIDES = 1.0, 8  # So many radians off the way to every place, for so long, are an anomaly.
NO_PLACE = "the walker heads for none of the places"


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
        # At each mark: the two means and the last pause; how near each place is; and the least squared deviation.
        start = self.gauge.strides.marks
        self.means, self.least = [np.zeros((len(prior), len(WEIGHTS)))], [0.0]
        self._nearness = self.gauge.nearness(start, self.gauge.costs(self.gauge.settle(start)))[0]

    def extend(self, track: Track) -> Paced:
        paced, strides = self.gauge.strides.extend(track), self.gauge.strides
        if len(new := np.arange(len(self.means), len(strides.marks))):
            straying = self.gauge.measure(new.astype(float), strides.marks[new])
            self.least += straying.squares[:, self.gauge.reachable].min(axis=1).tolist()
            near = np.vstack([self._nearness, self.gauge.nearness(strides.marks[new], straying.costs)])
            pauses = pausing(np.array(strides.pauses[new[0] :]), np.maximum(near[:-1], near[1:]))
            for misfits, pause in zip(straying.misfits(self.noise), pauses, strict=True):
                self.means.append(_advanced(self.means[-1], 1.0, misfits, pause))
            self._nearness = near[-1]
        return paced

    def forget(self) -> None:
        """Keep only what later frames need."""
        dropped = self.gauge.strides.forget(WINDOW + 1)
        del self.means[:dropped], self.least[:dropped]

    def features(self, seen: Paced) -> tuple[Floats, Floats]:
        """The misfits that `WEIGHTS` weighs, as an array (frames, places, 3); and the metres that are left."""
        straying = self.gauge.measure(seen.walked, seen.points)
        earlier = np.array([self.means[mark] for mark in seen.walked.astype(int)])
        pauses = pausing(seen.idle, self.gauge.nearness(seen.points, straying.costs))
        part = (seen.walked % 1)[:, None, None]
        return _advanced(earlier, part, straying.misfits(self.noise), pauses), straying.costs

    def posteriors(self, seen: Paced) -> Floats:
        means, costs = self.features(seen)
        if self.habits is None:
            return softmax(self.log_prior - means @ WEIGHTS)
        return softmax(self.log_prior + self.habits.scores(self.gauge.strides, seen, means, costs))

    def recognition(self, track: Paced, hindsight: bool = True) -> Recognition:
        """Given what `extend` returned. Without `hindsight`, it has only the parts that are about the last frame."""
        last, places = self.posteriors(track.at(slice(-1, None)))[0], self.layout.places
        best, least = int(last.argmax()), np.array(self.least)
        action, n = f"(walk {places[best]})", len(track.walked)

        def tree() -> Record:
            span: dict[str, Any] = {"method": None, "status": "current", "start": 0, "end": n}
            leaf = Record(task=action, **span, step=0, children=FrozenList())
            return Record(task=places[best], **span, step=None, children=FrozenList([leaf]))

        def predictions() -> list[Record]:
            paths = [(at, as_pairs(self.gauge.route(track.points[-1], at))) for at in likeliest(last)]
            return FrozenList(
                Record(intent=FrozenList([places[at]]), probability=float(last[at]), path=p) for at, p in paths
            )

        parts = {
            "next_actions": lambda: {f"(walk {place})": p for place, p in zip(places, last.tolist(), strict=True)},
            "beliefs": lambda: self.layout.tree.prior_beliefs(),
            "help": FrozenList(),
            "path": lambda: as_pairs(self.gauge.route(track.points[-1], best)),
        }
        if hindsight:
            parts |= {
                "history": lambda: self.posteriors(track),
                "anomalies": lambda: strays(least, track.walked),
                "tree": tree,
                "actions": lambda: FrozenList([action] * n),
                "predictions": predictions,
                "spatial_tree": lambda: self.layout.tree.root(),
                "unreachable": FrozenList(FrozenList([places[at]]) for at in np.flatnonzero(~self.gauge.reachable)),
            }
        return Recognition(METHOD, False, [[place] for place in places], last, None, None, **parts)


def _advanced(before: Floats, strides: Floats | float, misfits: Floats, pauses: Floats) -> Floats:
    """The features, up to one stride later."""
    kept = np.exp(-strides / np.append(MEMORIES, RESTING))
    faded = before * kept
    rested = np.maximum(faded[..., -1], -np.log(pauses))
    return np.concatenate([faded[..., :-1] + misfits[..., None] * (1 - kept[..., :-1]), rested[..., None]], axis=-1)


def strays(least: Floats, walked: Floats) -> list[Record]:
    """The anomalies, from the least squared deviation at each mark."""
    edges = runs(least > ASTRAY**2)
    spans = np.maximum.accumulate(walked).searchsorted(edges[edges[:, 1] - edges[:, 0] >= ASTRAY_STRIDES] - 1)
    return FrozenList(Record(start=a, end=min(b + 1, len(walked)), reason=NO_PLACE) for a, b in spans.tolist())


def likeliest(probabilities: Floats) -> list[int]:
    """The intents whose paths are predicted."""
    return [at for at in np.argsort(-probabilities, kind="stable")[:PREDICTED].tolist() if probabilities[at] > 0.002]


def as_pairs(path: Floats) -> list[list[float]]:
    return FrozenList(map(FrozenList, path.tolist()))
