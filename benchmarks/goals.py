"""Goal recognition: python benchmarks/goals.py [--keep DIR] [PART...].

The parts are accuracy, baselines, speed, people and pixels. With --keep, the examples that weights are fitted to, and
the vision models grid.onnx and blocks.onnx, are used again if DIR holds them.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

import goal_weights
import numpy as np
from goal_weights import domain_of, problems, true_goal
from harness import corpus, header, ms, read_tsv, row

import plansight as ps
from plansight.api.recognition.archives import open_archive
from plansight.runtime.behaviour.costs import costs_to_go
from plansight.runtime.goals import scorer
from plansight.runtime.goals.candidates import compile_goals

LEVELS = ("10", "30", "50", "70", "100", "noisy 25", "noisy 50", "noisy 75", "noisy 100")
OCCLUSION = {"grid": 0.386, "blocks": 0.428}  # At these, an ideal perceiver gets about 28 % of frames right.
HEADS = {"grid": "atoms", "blocks": "states"}  # A gap in a tower ties hidden blocks together, which atoms cannot say.
STYLE = {"sprites": "fashion-mnist", "pixels": 48}


def level_of(path):
    return "noisy " * path.parts[-3].endswith("-noisy") + path.parts[-2]


def answer_of(path):
    model, listed, _ = open_archive(path)
    goals = compile_goals(model, listed)
    return goals.indices[goals.keys.index(true_goal(path, model).keys[0])]


def credit(intents, answer):
    """Ties are shared."""
    best = [entry.index for entry in intents if entry.probability > intents[0].probability - 1e-9]
    return (answer in best) / len(best)


def by_level(name, credits, *more):
    levels = defaultdict(list)
    for path, value in credits.items():
        levels[level_of(path)].append(value)
    row(name, *(f"{100 * np.mean(levels[level]):.1f}" if levels[level] else "" for level in LEVELS), *more)


def calibration_error(confidences, credits):
    """Of the best goal's probability, in ten bins of equal width."""
    bins = np.minimum(10 * np.array(confidences), 9).astype(int)
    return np.abs(np.bincount(bins, np.subtract(credits, confidences))).sum() / len(bins)


def accuracy(root):
    header("Accuracy in %, with default options", "weights", *LEVELS, "calibration error", "log loss")
    examples, answers, left_out = goal_weights.examples(root), {path: answer_of(path) for path in problems()}, {}
    for domain, paths in itertools.groupby(sorted(answers, key=domain_of), domain_of):
        weights = goal_weights.fit([each for each in examples if each.domain != domain])
        with mock.patch.object(scorer, "fitted_weights", lambda weights=weights: weights):
            left_out |= {path: ps.recognize(path) for path in paths}
    shipped = {path: ps.recognize(path) for path in answers}
    for name, found in {"fitted without the domain": left_out, "as shipped, fitted on all": shipped}.items():
        credits = {path: credit(found[path].intents, answer) for path, answer in answers.items()}
        error = calibration_error([found[path].intents[0].probability for path in credits], list(credits.values()))
        own = [next(e.probability for e in found[path].intents if e.index == answers[path]) for path in answers]
        by_level(name, credits, f"{error:.3f}", f"{-np.log(np.maximum(own, 1e-9)).mean():.3f}")
    print("\nMethods chosen:", dict(Counter(found.method for found in shipped.values())))


def baselines(_):
    header("Baselines: accuracy in %", "method", *LEVELS)
    answers, peers = (
        {path: answer_of(path) for path in problems()},
        read_tsv(corpus() / "goal-recognition/peer-results.tsv"),
    )
    for method in ("cost-difference", "landmark-uniqueness", "landmark-completion"):
        by_level(method, {path: credit(ps.recognize(path, method=method).intents, a) for path, a in answers.items()})
        theirs = {Path(peer["problem"]): float(peer["tie_shared"]) for peer in peers if peer["method"] == method}
        by_level(f"the corpus's, on {len(theirs)} problems", theirs)


def timed(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def speed(_):
    header("CPU time for a benchmark problem, from its archive, in ms", "", "median", "90th percentile", "most")
    paths, peers = problems(), read_tsv(corpus() / "goal-recognition/peer-results.tsv")
    ps.recognize(paths[0])
    times = {"`ps.recognize(path).to_dict()`": [timed(lambda p=path: ps.recognize(p).to_dict()) for path in paths]}
    for peer in peers:
        times.setdefault(f"{peer['method']}, as the corpus records it", []).append(float(peer["cpu_s"]))
    for name, seconds in times.items():
        row(name, *map(ms, np.percentile(seconds, [50, 90, 100])))
    for name, some in {"one archive": paths[:1], "all the archives": paths}.items():
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "plansight", "recognize", "--json", *some], check=True, capture_output=True
        )
        print(f"\nThe command on {name}: {time.perf_counter() - started:.2f} s of wall time")

    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    header("Costs-to-go for 10 goals, in CPU seconds", "", "states", "transitions", "Plansight", "SciPy's `dijkstra`")
    graph, rng = ps.compile("hanoi", params={"discs": 10}).graph(), np.random.default_rng(0)
    goals = np.zeros((10, graph.n_states), bool)
    goals[np.arange(10), rng.integers(graph.n_states, size=10)] = True
    for name, prices in {
        "equal costs": graph.costs,
        "random costs from 1 to 10": rng.uniform(1, 10, graph.n_transitions),
    }.items():
        graph.cache.clear()
        matrix = csr_array((prices, graph.targets, graph.offsets), (graph.n_states,) * 2, copy=True)
        ours = timed(lambda prices=prices: costs_to_go(graph, goals, prices))
        theirs = timed(lambda matrix=matrix: dijkstra(matrix.T.tocsr(), indices=goals.argmax(axis=1)))
        row(f"Hanoi, {name}", f"{graph.n_states:,}", f"{graph.n_transitions:,}", f"{ours:.2f}", f"{theirs:.2f}")


def word(letters):
    return [f"(clear {letters[0]})", f"(ontable {letters[-1]})", *map("(on {} {})".format, letters, letters[1:])]


def predictions(folder, ratings, settings):
    """Shape (settings, ratings). Before any action, the goals are equally likely."""
    columns = []
    for scenario, group in itertools.groupby(ratings, lambda rating: rating["scenario"]):
        rows, log = list(group), folder / f"scenario-{scenario}.obs"
        words = list(dict.fromkeys(rating["goal"] for rating in rows))
        model, block = ps.compile(folder / "domain.pddl", log.with_suffix(".pddl")), []
        for options in settings:
            found = ps.recognize(model, log, goals=list(map(word, words)), observed="prefix", **options)
            history = found.posteriors[:, np.argsort([entry.index for entry in found.intents])]
            history = np.vstack([np.full(len(words), 1 / len(words)), history])
            block.append([history[int(rating["actions_seen"]), words.index(rating["goal"])] for rating in rows])
        columns.append(block)
    return np.hstack(columns)


def correlations(predicted, human):
    predicted, human = predicted - predicted.mean(axis=1, keepdims=True), human - human.mean()
    return predicted @ human / np.linalg.norm(predicted, axis=1) / np.linalg.norm(human)


def people(_):
    header("Block words: Pearson's r with people", "actor", "best parameters", "r on all", "r, leaving out a scenario")
    folder = corpus() / "human-judgements/block-words"
    ratings = read_tsv(folder / "ratings.tsv")
    human, scenarios = np.array([float(r["human_mean"]) for r in ratings]), np.array([r["scenario"] for r in ratings])
    betas, gammas = np.geomspace(0.25, 4, 17).round(2).tolist(), [0.02, 0.05, 0.1, 0.2, 0.3]
    grids = {
        "fixed": {"beta": betas},
        "switching": {"beta": betas, "gamma": gammas},
        "switching, with lapses": {"beta": betas[::4], "gamma": gammas, "lapse": [0.1, 0.2, 0.4, 0.6, 0.7]},
        "fixed, with relaxed foresight": {"foresight": ["relaxed"], "beta": betas},
    }
    tables = {}
    for name, grid in grids.items():
        settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
        tables[name] = settings, predictions(folder, ratings, settings)
    every = [options for settings, _ in tables.values() for options in settings]
    tables["whichever fits the other scenarios best"] = every, np.vstack([table for _, table in tables.values()])
    for name, (settings, table) in tables.items():
        held_out, fits = np.empty(len(human)), correlations(table, human)
        for own in (scenarios == scenario for scenario in set(scenarios)):
            held_out[own] = table[correlations(table[:, ~own], human[~own]).argmax(), own]
        best = ", ".join(f"{key} {value}" for key, value in settings[fits.argmax()].items())
        row(name, best, f"{fits.max():.3f}", f"{np.corrcoef(held_out, human)[0, 1]:.3f}")


def vision_for(name, root):
    if not (onnx := Path(root) / f"{name}.onnx").exists():
        with tempfile.TemporaryDirectory() as folder:
            ps.dataset(name, folder, occlusion=OCCLUSION[name], traces=10, gifs=0, **STYLE)
            ps.train(folder, onnx, head=HEADS[name])
    return onnx


def random_goals(name, rng):
    """Five places for both objects, or five towers of three blocks."""
    if name == "blocks":
        towers = rng.choice(list(itertools.permutations("abcde", 3)), 5, replace=False)
        return [[f"(on {a} {b})", f"(on {b} {c})"] for a, b, c in towers]
    rooms = [f"r{row}-{column}" for row in (1, 2, 3) for column in (1, 2, 3)]
    return [
        [f"(at o1 {a})", f"(at o2 {b})"] for a, b in rng.choice(list(itertools.product(rooms, rooms)), 5, replace=False)
    ]


def pixels(root, traces=300):
    """A best guess is given as a state with probability 1, and also as its atoms, which makes a near miss count."""
    columns = ("true states", "pixels", "best guesses", "closed", "guesses as atoms", "closed")
    header("Goal accuracy in %", "", "frames right", "scored at", *columns)
    for name in OCCLUSION:
        model, onnx, rng = ps.compile(name), vision_for(name, root), np.random.default_rng(0)
        certain, right, scores = np.eye(model.graph().n_states), [], []
        while len(scores) < traces:
            goals, seed = random_goals(name, rng), int(rng.integers(2**31))
            actor = ps.sample(model, goals=goals, start="any", seed=seed)
            if len(actor.actions) < 4:
                continue
            pictures = ps.render(model, actor.states, seed=seed, occlusion=OCCLUSION[name], **STYLE)
            with warnings.catch_warnings(action="ignore"):  # Best guesses often fit the domain no better than chance.
                guesses = ps.align(model, pictures, vision=onnx).raw_indices
                seen = [
                    certain[actor.state_indices],
                    pictures,
                    certain[guesses],
                    list(map(model.graph().atoms, guesses)),
                ]
                found = [ps.recognize(model, s, goals=goals, vision=onnx if s is pictures else None) for s in seen]
            credits = np.array([[credit(intents, actor.index) for intents in each.history] for each in found])
            scores.append([credits.mean(axis=1), credits[:, -1]])
            right += list(guesses == actor.state_indices)
        for when, (true, ours, *guessed) in zip(
            ("every frame", "the last"), 100 * np.mean(scores, axis=0), strict=True
        ):
            cells = [text for guess in guessed for text in (f"{guess:.1f}", f"{(ours - guess) / (true - guess):.0%}")]
            row(name, f"{100 * np.mean(right):.0f}", when, f"{true:.1f}", f"{ours:.1f}", *cells)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, baselines, speed, people, pixels)}
    parser = argparse.ArgumentParser()
    parser.add_argument("--keep", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for part in given.parts or parts:
            parts[part](given.keep or Path(temporary))
