"""Parsing real and noisy activity scores: python benchmarks/parsing.py [salads] [breakfast] [speed].

Each video is parsed with a grammar that left its subject out. So are the durations, and the choice of the weight and of
the baseline's penalty.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import csv
import sys
from collections import Counter, defaultdict
from itertools import groupby, pairwise

import numpy as np
from harness import corpus, header, interleaved_seconds, median_seconds, ms, row
from peers import automata
from simulate import softmax

import plansight as ps
from plansight.compiler.sentences.rules import Rules

SALAD_SPLITS = {1: range(1, 6), 2: range(6, 12), 3: range(13, 18), 4: range(18, 23)}
BREAKFAST_SPLITS = {2: range(16, 29), 3: range(29, 42), 4: range(42, 55)}
WEIGHTS, PENALTIES = (0.1, 0.2, 0.35, 0.6, 1.0), (1, 2, 4, 8, 16, 32)


def classes(folder):
    return [line.split()[1] for line in (folder / "classes.txt").read_text().splitlines()]


def switch_penalty(scores, penalty):
    """The best labels with no grammar, if each change of label costs so many nats."""
    logs = np.log(np.maximum(scores, 1e-12))
    for before, now in pairwise(logs):
        now += np.maximum(before, before.max() - penalty)
    path = [logs[-1].argmax()]
    for before in logs[-2::-1]:
        path.append(path[-1] if before[path[-1]] >= before.max() - penalty else before.argmax())
    return path[::-1]


def salads():
    folder = corpus() / "activity/50salads"
    names, models = np.array(classes(folder)), {n: ps.compile(folder / f"grammars/split{n}.pcfg") for n in SALAD_SPLITS}
    header("50 Salads: accuracy / edit / F1@25", "", "tcnn", "edtcn")
    cells = defaultdict(list)
    for classifier in "tcnn", "edtcn":
        data = dict(np.load(folder / f"{classifier}.npz"))
        videos = sorted(key.removesuffix("_scores") for key in data if key.endswith("_scores"))
        split = {v: next(n for n, subjects in SALAD_SPLITS.items() if int(v[4:6]) in subjects) for v in videos}
        truth, scores = {v: names[data[f"{v}_truth"]] for v in videos}, {v: data[f"{v}_scores"] for v in videos}
        durations = {n: ps.learn_durations([truth[v] for v in videos if split[v] != n]) for n in models}

        def parsed(timed=False, durations=durations, split=split, scores=scores, **options):
            options |= {"labels": names, "background": "background"}
            return {
                v: ps.parse(models[n], scores[v], durations=durations[n] if timed else None, **options).frame_labels
                for v, n in split.items()
            }

        def scored(found, among, truth=truth):
            return ps.score([found[v] for v in among], [truth[v] for v in among], background="background")

        def chosen(candidates, split=split):
            """For each split, the candidate with the best accuracy plus edit on the other splits."""
            found = {}
            for n in models:
                others = [v for v in split if split[v] != n]
                best = max(candidates, key=lambda c, o=others: (s := scored(c, o)).accuracy + s.edit)
                found |= {v: best[v] for v in split if split[v] == n}
            return found

        methods = {
            "each frame's best": {v: names[scores[v].argmax(axis=1)] for v in videos},
            "switch penalty": chosen([{v: names[switch_penalty(scores[v], p)] for v in videos} for p in PENALTIES]),
            "`best-sentence`": parsed(),
            "`viterbi`": parsed(method="viterbi"),
            "`best-sentence`, durations": parsed(True),
            "`best-sentence`, durations and weight": chosen([parsed(True, weight=w) for w in WEIGHTS]),
            "`viterbi`, durations and weight": chosen([parsed(True, method="viterbi", weight=w) for w in WEIGHTS]),
        }
        for method, found in methods.items():
            cells[method].append("{accuracy:.1f} / {edit:.1f} / {f1_25:.1f}".format(**scored(found, videos)))
    for method, figures in cells.items():
        row(method, *figures)


def breakfast_videos(folder):
    """Each video's label for each frame."""
    with (folder / "segments.csv").open() as file:
        return {
            video: [r["label"] for r in rows for _ in range(int(r["end"]) - int(r["start"]))]
            for video, rows in groupby(csv.DictReader(file), lambda r: r["video"])
        }


def noisy(labels, names, rng, signal=2.0):
    """Unit noise on every logit, and `signal` more on the true one. At 2, about 40 % of frames are right alone."""
    logits = rng.standard_normal((len(labels), len(names)), np.float32)
    logits[np.arange(len(labels)), [names.index(label) for label in labels]] += signal
    return softmax(logits * signal)


def dishes(model, folder):
    """Which dish each of the start symbol's alternatives is: the one whose own grammar has the same labels."""
    rules, found = Rules.of(model), {}
    bodies = rules.bodies()
    own = {path.stem: set(ps.compile(path).terminals) for path in folder.glob("*.pcfg")}
    for _, (top,) in bodies[bodies[model.n_symbols - 1][0][1][0]]:
        reached = [top]
        for symbol in reached:
            reached += {s for _, body in bodies.get(symbol, ()) for s in body}.difference(reached)
        (found[model.name(top)],) = (
            d for d, labels in own.items() if labels == {model.name(s) for s in reached if s < model.n_actions}
        )
    return found


def breakfast():
    """One camera of each performance, at a tenth of the frame rate."""
    folder, rng = corpus() / "activity/breakfast", np.random.default_rng(0)
    names, videos = classes(folder), breakfast_videos(folder)
    videos = {(int(video[1:3]), video.rpartition("_")[2]): labels[::10] for video, labels in videos.items()}
    tallies = defaultdict(list)
    for split, subjects in BREAKFAST_SPLITS.items():
        model = ps.compile(folder / f"grammars/split{split}/all.pcfg")
        dish_of, bigrams = dishes(model, folder / f"grammars/split{split}"), defaultdict(Counter)
        for labels in (labels for (subject, _), labels in videos.items() if subject not in subjects):
            for before, after in pairwise(label for label, _ in groupby(labels)):
                bigrams[before][after] += 1
        for (_, dish), labels in (item for item in videos.items() if item[0][0] in subjects):
            scores = noisy(labels, names, rng)
            for share in 25, 50, 100:
                seen = max(1, len(labels) * share // 100)
                found = ps.parse(model, scores[:seen], labels=names, ongoing=share < 100)
                tallies["dish, from the parse", share].append(dish_of[found.intents[0].intent[0]] == dish)
                tallies["frames, each alone", share].append(
                    np.mean(np.array(names)[scores[:seen].argmax(1)] == labels[:seen])
                )
                tallies["frames, parsed", share].append(np.mean(np.array(found.frame_labels) == labels[:seen]))
                if following := next((label for label in labels[seen:] if label != labels[seen - 1]), None):
                    best = found.next_actions[0].action if found.next_actions else None
                    tallies["next label, from the parse", share].append(best == following)
                    for source, last in ("parsed", found.sentence[-1]), ("true", labels[seen - 1]):
                        guess = max(bigrams[last], key=bigrams[last].get, default=None)
                        tallies[f"next label, bigram on the {source} last label", share].append(guess == following)
    header(f"Breakfast, {len(videos)} videos: % right", "share of the video seen", "25 %", "50 %", "100 %")
    for key in dict.fromkeys(key for key, _ in list(tallies)):
        row(key, *(f"{100 * np.mean(tallies[key, s]):.1f}" if tallies[key, s] else "" for s in (25, 50, 100)))


def speed():
    folder, rng = corpus() / "activity/breakfast", np.random.default_rng(1)
    grammar, names = folder / "grammars/split2/all.pcfg", classes(folder)
    model, labels = ps.compile(grammar), breakfast_videos(folder)["P16_cam01_P16_pancake"]
    decode = automata.numpy_decoder(**automata.tables(model, names))
    columns = ("frames", "NumPy, ms", "`viterbi`", "ratio", "`best-sentence`", "proved best")
    header("Breakfast's `all.pcfg`, noisy frames", *columns)
    for frames in 300, 3000, 30_000:
        scores = noisy([labels[frame * len(labels) // frames] for frame in range(frames)], names, rng)

        def parse(scores=scores, **options):
            return ps.parse(model, scores, labels=names, **options)

        assert parse(method="viterbi").frame_labels == [names[column] for column in decode(scores)]
        works = {"theirs": (lambda s=scores: decode(s), 1), "ours": (lambda: parse(method="viterbi").segments, 5)}
        theirs, ours = interleaved_seconds(works, 5).values()
        best = median_seconds(lambda: parse().to_dict(), 3)
        row(f"{frames:,}", ms(theirs), ms(ours), f"{theirs / ours:.1f}×", ms(best), parse().exact)


if __name__ == "__main__":
    parts = {"salads": salads, "breakfast": breakfast, "speed": speed}
    for part in sys.argv[1:] or parts:
        parts[part]()
