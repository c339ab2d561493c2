"""Correct the answers of real vision-language models: python examples/viplan.py FOLDER [--episodes OUT]

FOLDER holds the Blocks World logs of ViPlan (https://github.com/merlerm/ViPlan) as domain.pddl, problems/ and
traces/*.jsonl. --episodes writes each episode as a file for `plansight align --obs`.
"""

import argparse
import json
from functools import cache
from pathlib import Path

import numpy as np

import plansight as ps


@cache
def model_of(folder, problem):
    return ps.compile(folder / "domain.pddl", folder / problem)


def episodes(folder):
    for path in sorted(folder.glob("traces/*.jsonl")):
        for line in path.read_text(encoding="utf-8").splitlines():
            yield json.loads(line) | {"model": path.stem}


def evidence(frame):
    """One probability an atom: the mean of all the answers about it."""
    answers = {}
    for atom, yes, no in frame["probs"]:
        if yes + no > 0:
            answers.setdefault(atom, []).append(yes / (yes + no))
    for reading in frame["answers"]:
        for atom, answer in reading.items():
            answers.setdefault(atom, []).append(answer)
    return {atom: sum(values) / len(values) for atom, values in answers.items()}


def score_readings(folder):
    """The shares of full readings that are exactly right, raw and aligned alone. Tied states share the credit."""
    raw, aligned = [], []
    for episode in episodes(folder):
        model = model_of(folder, episode["problem"])
        for frame in episode["frames"]:
            truth = model.graph().index(frame["state"])
            for reading in frame["answers"]:
                said = {model.atoms.index(atom) for atom, yes in reading.items() if yes and atom in model.atoms}
                raw.append({model.atoms[atom] for atom in said} == model.graph().atoms(truth))
                posterior = ps.align(model, [reading]).posteriors[0]
                best = np.isclose(posterior, posterior.max())
                aligned.append(best[truth] / best.sum())
    return np.mean(raw), np.mean(aligned), len(raw)


def score_with_fitted_errors(folder):
    """The same share, with error rates fitted to each vision-language model's readings, and to no labels."""
    groups, aligned = {}, []
    for episode in episodes(folder):
        for frame in episode["frames"]:
            found = [(model_of(folder, episode["problem"]), reading, frame["state"]) for reading in frame["answers"]]
            groups.setdefault(episode["model"], []).extend(found)
    for group in filter(None, groups.values()):
        errors = ps.fit_errors([model for model, _, _ in group], [[reading] for _, reading, _ in group])
        for model, reading, state in group:
            posterior = ps.align(model, [reading], errors=errors).posteriors[0]
            best = np.isclose(posterior, posterior.max())
            aligned.append(best[model.graph().index(state)] / best.sum())
    return np.mean(aligned)


def write_episodes(folder, out):
    out.mkdir(parents=True)
    for number, episode in enumerate(episodes(folder)):
        path = out / f"{number:04}-{Path(episode['problem']).stem}.jsonl"
        path.write_text("".join(json.dumps(evidence(frame)) + "\n" for frame in episode["frames"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--episodes", type=Path, metavar="OUT")
    arguments = parser.parse_args()
    if arguments.episodes:
        write_episodes(arguments.folder, arguments.episodes)
    else:
        print("exactly right: {:.1%} raw, {:.1%} aligned, of {:,} readings".format(*score_readings(arguments.folder)))
        print(f"with fitted error rates: {score_with_fitted_errors(arguments.folder):.1%}")
