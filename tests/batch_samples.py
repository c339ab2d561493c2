"""Inputs for the tests of batches, written into the working folder."""

import json
import os
from pathlib import Path

import numpy as np
from PIL import Image

import plansight as ps

GOALS = "(on a b) (on b c)\n(on c b)\n"
GRAMMAR = "S -> 'pour' 'stir' [0.4] | 'stir' [0.2] | 'stir' 'pour' S [0.4]\n"


def write_inputs():
    """Six for each verb."""
    model, rng = ps.compile("blocks"), np.random.default_rng(0)
    Path("goals.txt").write_text(GOALS)
    Path("g.pcfg").write_text(GRAMMAR)
    paths = {"align": "seen/{}.jsonl", "recognize": "logs/{}.txt", "parse": "scores/{}.csv"}
    paths = {verb: [path.format(number) for number in (0, 1, 2, 3, 4, 10)] for verb, path in paths.items()}
    for seen, log, scores in zip(*paths.values(), strict=True):
        state, frames, actions = 0, [], []
        for _ in range(6):
            frames.append({atom: rng.uniform(0.6, 0.9) for atom in sorted(model.graph().atoms(state))})
            moves = model.graph().successors(state)
            action, state = moves[rng.integers(len(moves))]
            actions.append(action)
        rows = ["pour,stir", *(f"{p:.3f},{1 - p:.3f}" for p in rng.uniform(0.1, 0.9, 12))]
        for path, lines in (seen, map(json.dumps, frames)), (log, actions), (scores, rows):
            Path(path).parent.mkdir(exist_ok=True)
            Path(path).write_text("\n".join(lines))
    return paths


def write_pictures():
    """Six folders, whose pictures are as bright as the folder's number."""
    for number in range(6):
        Path(f"film/{number}").mkdir(parents=True)
        for frame in range(2):
            Image.new("RGB", (4, 4), (number,) * 3).save(f"film/{number}/{frame}.png")
    return [f"film/{number}" for number in range(6)]


def fragile(folder):
    """A vision function that kills its process once on film 1, and always on film 3."""

    def see(pictures):
        number = int(pictures.max())
        if number == 3 or (number == 1 and not (folder / "died").exists()):
            if number == 1:
                (folder / "died").touch()
            os.kill(os.getpid(), 9)
        return [{"holding(a)": 0.2 + number / 10}] * len(pictures)

    return see


def alone(verb, model, inputs, **options):
    return [
        {"input": each if isinstance(each, str) else number} | getattr(ps, verb)(model, each, **options).to_dict()
        for number, each in enumerate(inputs)
    ]


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
