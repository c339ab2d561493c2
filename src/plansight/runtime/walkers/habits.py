"""What earlier tracks teach about a scene: who goes where from where, by which ways, and how straight they walk.

Each earlier track votes for its destination: once by where it began, and once by how near it came to the walker's
position and heading. The votes and the misfits are weighed by a logistic model, which is fitted with each track left
out of its own votes.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from plansight.errors import InputError
from plansight.runtime.numeric import PSEUDO_COUNT, softmax
from plansight.runtime.scene.layout import Layout
from plansight.runtime.walkers.destinations import WEIGHTS, Destinations
from plansight.runtime.walkers.likelihood import NOISE, Gauge
from plansight.runtime.walkers.strides import Paced, Strides
from plansight.runtime.walkers.tracks import Track
from plansight.support.arrays import Array, Floats
from plansight.support.progress import Progress

# How unlike two walkers may be and still vote for each other, in strides: of start, of position, of the last step.
START, POSITION, HEADING = 6.0, 4.0, 0.5
BACK = 2  # The strides that make the last step.
PSEUDO_VOTES = 2.0  # Tracks' worth, spread over the places by their shares.
UNTAUGHT = np.array([*-WEIGHTS, 0, 0, 0.2, 0.2, 0.2])  # The weights before fitting, and how firmly they are held.
FIRMNESS = np.array([1.0, 1, 10, 200, 200, 10, 10, 10])
CUTS = np.array([0.2, 0.4, 0.6, 0.8])  # Each track is an example at these shares of its frames.
MAX_EXAMPLES, LEAST_NOISE = 400, 0.05


class Habits(Mapping[str, float]):
    """As a mapping, it has the share of the tracks that went to each place. `noise` is in radians."""

    def __init__(self, layout: Layout, tracks: Sequence[Track], places: Sequence[int | None]) -> None:
        """A track whose place is None went to the one nearest to its end."""
        self.places, n_places = layout.places, len(layout.places)
        gauges = [Gauge(layout, track.points, n_places) for track in tracks]
        for gauge, track in zip(gauges, tracks, strict=True):
            gauge.strides.extend(track)
        ends = [int(np.hypot(*(layout.points[:n_places] - track.points[-1]).T).argmin()) for track in tracks]
        goals = [end if place is None else place for end, place in zip(ends, places, strict=True)]
        kept = [at for at, g in enumerate(gauges) if len(g.strides.marks) > 2 * BACK and g.reachable[goals[at]]]
        if not kept:
            raise InputError("none of the earlier tracks walks a metre towards a place that can be reached")
        strides = [gauges[at].strides for at in kept]
        self.goals, self.stride = np.array(goals)[kept], strides[0].length
        self.shares = (np.bincount(self.goals, minlength=n_places) + PSEUDO_COUNT) / (
            len(kept) + PSEUDO_COUNT * n_places
        )
        self._centre = layout.points.mean(axis=0)
        self._starts = np.array([each.start for each in strides])
        poses = [self._poses(each, np.arange(1.0, len(each.marks)), each.marks[1:]) for each in strides]
        self._marks, self._firsts = np.vstack(poses), np.cumsum([0, *map(len, poses[:-1])])
        self._squares = (self._marks**2).sum(axis=1)
        examples = np.unique(np.linspace(0, len(kept) - 1, MAX_EXAMPLES).astype(int)).tolist()
        squares = [_squares(gauges[kept[at]], self.goals[at]) for at in examples]
        self.noise = typical_noise(squares)
        self.weights, self.log_likelihood = self._fit(layout, {at: tracks[kept[at]] for at in examples})

    def __repr__(self) -> str:
        return f"<Habits of {len(self.goals):,} tracks>"

    def __getitem__(self, place: str) -> float:
        return float(dict(zip(self.places, self.shares, strict=True))[place])

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)

    def scores(self, strides: Strides, seen: Paced, means: Floats, costs: Floats) -> Floats:
        """The logarithms of the posterior at each point, but for a constant."""
        return self._features(strides, seen, means, costs) @ self.weights

    def _poses(self, strides: Strides, walked: Floats, points: Floats) -> Array:
        steps = (points - strides.at(walked - BACK)) / HEADING
        return (np.hstack([(points - self._centre) / POSITION, steps]) / self.stride).astype(np.float32)

    def _features(
        self, strides: Strides, seen: Paced, means: Floats, costs: Floats, without: int | None = None
    ) -> Floats:
        ballots = np.eye(len(self.shares))[self.goals]
        if without is not None:
            ballots[without] = 0
        alike = np.exp(-0.5 * ((self._starts - strides.start) ** 2).sum(axis=1) / (START * self.stride) ** 2)
        overall = (ballots.sum(axis=0) + PSEUDO_COUNT) / (ballots.sum() + PSEUDO_COUNT * ballots.shape[1])
        near = np.empty((len(means), len(ballots)))
        poses = self._poses(strides, seen.walked, seen.points)
        for at, pose in enumerate(poses):
            gaps = np.minimum.reduceat(self._squares - 2 * (self._marks @ pose), self._firsts) + pose @ pose
            near[at] = np.exp(-0.5 * gaps.clip(0, 100))
        votes = [np.log(each @ ballots + PSEUDO_VOTES * overall) for each in (alike, near, near * alike)]
        left = np.log1p(np.nan_to_num(costs, posinf=0) / (4 * self.stride))
        return np.dstack([means, *np.broadcast_arrays(left, np.log(overall), *votes)])

    def _fit(self, layout: Layout, examples: dict[int, Track]) -> tuple[Floats, float]:
        """By Newton's method, as the problem is convex."""
        rows, barred = [], []
        with Progress("Learning", "tracks", len(examples)) as progress:
            for at, track in examples.items():
                watcher = Destinations(layout, track.points, np.ones(len(self.shares)), self.noise)
                frames = (CUTS * len(track.points)).astype(int)
                seen = watcher.extend(track).at(frames)
                rows.append(self._features(watcher.gauge.strides, seen, *watcher.features(seen), without=at))
                barred += [watcher.log_prior] * len(CUTS)
                progress.show(len(rows))
        features = np.vstack(rows)
        truth = self.goals[list(examples)].repeat(len(CUTS))
        weights = UNTAUGHT
        features -= features[np.arange(len(truth)), truth][:, None]
        for _ in range(40):
            chances = softmax(features @ weights + barred)
            expected = np.einsum("ep,epf->ef", chances, features)
            curvature = np.einsum("ep,epf,epg->fg", chances, features, features) - expected.T @ expected
            slope = expected.sum(axis=0) + FIRMNESS * (weights - UNTAUGHT)
            step = np.linalg.solve(curvature + FIRMNESS * np.eye(len(weights)), slope)
            weights = weights - step / max(1, 4 * np.abs(step).max())
        return weights, float(np.log(chances[np.arange(len(truth)), truth].clip(1e-300)).sum())


def typical_noise(squares: Sequence[Floats]) -> float:
    joined = np.concatenate(squares)
    return max(LEAST_NOISE, float(np.sqrt(np.median(joined)))) if len(joined) else NOISE


def _squares(gauge: Gauge, goal: int) -> Floats:
    marks = gauge.strides.marks
    return gauge.measure(np.arange(1.0, len(marks)), marks[1:]).squares[:, goal]
