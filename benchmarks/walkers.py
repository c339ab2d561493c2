"""Destinations of real walkers: top-1 after a quarter, a half and three quarters of each track."""

import math

import numpy as np
from harness import corpus, header, row

import plansight as ps
from plansight.runtime.numeric import softmax
from plansight.runtime.walkers.destinations import WEIGHTS, Destinations
from plansight.runtime.walkers.tracks import Track

SCENES, SHARES, FOLDS = ("thor1", "eth", "edinburgh"), (0.25, 0.5, 0.75), 5


def load(folder):
    """The scene, and each labelled track with its goal's number."""
    rows, goals, labels = (
        np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1) for name in ("tracks", "goals", "labels")
    )
    scene = {"places": {str(int(goal)): [x, y] for goal, x, y in goals}}
    if (folder / "map.yaml").exists():
        scene["map"] = folder / "map.yaml"
    return ps.Layout(scene), [(rows[rows[:, 0] == track, 2:], int(goal)) for track, goal in labels]


def prefixes(track):
    return [track[: max(2, math.ceil(share * len(track)))] for share in SHARES]


def hits(scene, tracks, **options):
    return [
        [ps.recognize(None, part, scene=scene, **options).intents[0].intent == [str(goal)] for part in prefixes(track)]
        for track, goal in tracks
    ]


def learned_hits(scene, tracks):
    """Each fold is scored with what the other folds taught. Their labels are not shown."""
    found = []
    for fold in range(FOLDS):
        earlier = [track for at, (track, _) in enumerate(tracks) if at % FOLDS != fold]
        found += hits(scene, tracks[fold::FOLDS], **ps.fit(None, earlier, scene=scene))
    return found


def examples(scene, tracks):
    features, truth = [], []
    for track, goal in tracks:
        watcher = Destinations(scene, track, np.ones(len(scene.places)))
        frames = [len(part) - 1 for part in prefixes(track)]
        features.append(watcher.features(watcher.extend(Track(track)).at(frames))[0])
        truth += [goal] * len(frames)
    return np.vstack(features), np.array(truth)


def fit_weights(sets):
    """The default weights: those that make the goals likeliest, each scene counting alike."""
    from scipy.optimize import minimize

    def loss(weights):
        return -sum(np.log(softmax(-x @ weights)[np.arange(len(y)), y]).mean() for x, y in sets)

    return minimize(loss, WEIGHTS).x


def main():
    scenes = {name: load(corpus() / "motion" / name) for name in SCENES}
    sets = {name: examples(*scene) for name, scene in scenes.items()}

    def held_out(name):
        (x, y), weights = sets[name], fit_weights([sets[other] for other in SCENES if other != name])
        return ((x @ weights).argmin(axis=1) == y).reshape(-1, len(SHARES))

    header("Top-1 destination, %", "", *SCENES, "mean")
    for label, score in {
        "default options": lambda name: hits(*scenes[name]),
        "default weights fitted to the other two scenes": held_out,
        f"habits learned on other tracks, {FOLDS} folds": lambda name: learned_hits(*scenes[name]),
    }.items():
        cells = [100 * np.mean(score(name), axis=0) for name in SCENES]
        row(label, *(" / ".join(f"{cell:.1f}" for cell in three) for three in cells), f"{np.mean(cells):.1f}")
    print(f"\nThe weights, fitted to all three scenes: {fit_weights(list(sets.values())).round(2)}")


if __name__ == "__main__":
    main()
