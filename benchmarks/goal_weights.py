"""Fits the weights of the relaxed-plan recogniser: python benchmarks/goal_weights.py [--keep DIR].

The examples are the benchmark's problems, and logs made from plans for their other goals: prefixes and samples, some
with detours and some with wrong entries. `goals.py` fits with these functions too, leaving out one domain at a time.
"""

import argparse
import json
import tempfile
from collections import Counter
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import corpus

import plansight as ps
from plansight.api.recognition.archives import open_archive
from plansight.runtime.goals import scorer
from plansight.runtime.goals.archive import read_members
from plansight.runtime.goals.candidates import compile_goals
from plansight.runtime.goals.listing import parse_goals
from plansight.runtime.goals.planning import find_plan
from plansight.runtime.goals.prospect import Prospect
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.goals.signals import Witness

MADE = 700  # Logs for each domain.
SHARES = (0.1, 0.1, 0.1, 0.2, 0.3, 0.3, 0.5, 0.7, 1)  # Of a plan. Short logs are the hard ones.
UNITS, HIDDEN = 24, 32
EPOCHS, BATCH, RATE, DECAY = 8, 96, 0.015, 0.002
REAL = 3  # Times that a problem of the benchmark counts.


class Example(NamedTuple):
    domain: str
    real: bool
    entries: np.ndarray  # (entries, goals, signals)
    totals: np.ndarray  # (goals, signals)
    answer: int


def problems():
    return sorted((corpus() / "goal-recognition").glob("*/*/*.tar.bz2"))


def domain_of(path):
    return path.parts[-3].removesuffix("-noisy")


def true_goal(path, model):
    text = read_members(path, ("real_hyp.dat",))["real_hyp.dat"]
    return compile_goals(model, parse_goals(text, str(path), model.origin.predicates.keys()))


def instances():
    """Many problems share a model and its goals. Each such instance, with its domain, logs and their true goals."""
    found = {}
    for path in problems():
        model, listed, log = open_archive(path)
        goals = compile_goals(model, listed)
        key = model.atoms.rows.tobytes(), model.actions.rows.tobytes(), model.tables.initial.tobytes(), goals.keys
        logs = found.setdefault(key, (domain_of(path), goals, []))[2]
        logs.append((log.likeliest()[0], goals.keys.index(true_goal(path, model).keys[0])))
    return list(found.values())


def plans(relaxation, rng):
    """For each goal, a plan, and the same with an action at random on the way."""
    found, initial = [], relaxation.model.packed_initial_state
    for goal in np.flatnonzero(relaxation.reachable).tolist():
        try:
            if not (plan := find_plan(relaxation, goal, initial, 2)):
                continue
            found += [(plan, goal)] * 3
            state, start = initial, plan[: rng.integers(len(plan))]
            for action in start:
                state = relaxation.after(state, action)[1]
            slip = next(a for a in rng.permutation(relaxation.model.n_actions).tolist() if relaxation.after(state, a))
            if (rest := find_plan(relaxation, goal, relaxation.after(state, slip)[1], 1)) is not None:
                found.append(([*start, slip, *rest], goal))
        except ps.LimitError:
            continue
    return found


def made_log(plan, n_actions, rng):
    plan = np.array(plan)
    if rng.random() < 0.2:
        log = plan[: 1 + int(len(plan) * rng.random() ** 2)]
    else:
        log = plan[np.sort(rng.choice(len(plan), int(np.ceil(rng.choice(SHARES) * len(plan))), replace=False))]
        log = log[: 1 + rng.integers(len(log))] if rng.random() < 0.1 else log
    for _ in range(rng.integers(1, 3) if rng.random() < 0.3 else 0):
        at = rng.integers(len(log))
        log = np.insert(np.delete(log, at) if rng.random() < 0.6 else log, at, rng.integers(n_actions))
    return log


def example(domain, real, prospect, log, goal, unbroken=True):
    witness = Witness(prospect, unbroken)
    signals = [witness.see(action) for action in log.tolist()]
    if entries := [step.entry for step in signals if step.entry is not None]:
        entries, totals = np.array(entries, np.float16), signals[-1].totals.astype(np.float16)
        return Example(domain, real, entries, totals, int(prospect.reachable[:goal].sum()))


def examples(folder):
    """They take some minutes to make, so `folder` keeps them."""
    path = Path(folder) / "goal-examples.npz"
    if not path.exists():
        rng, made, listed = np.random.default_rng(0), [], instances()
        counts = Counter(domain for domain, _, _ in listed)
        for domain, goals, logs in listed:
            prospect = Prospect(Relaxation(goals))
            made += [example(domain, True, prospect, log, goal) for log, goal in logs]
            longest = max(len(log) for log, _ in logs)
            theirs, ours = [pair for pair in logs if len(pair[0]) > 0.6 * longest], plans(prospect.relaxation, rng)
            for number in range(MADE // counts[domain]):
                source = ours if ours and number % 4 else theirs
                plan, goal = source[rng.integers(len(source))]
                log = made_log(plan, goals.model.n_actions, rng)
                made.append(example(domain, False, prospect, log, goal, rng.random() < 0.9))
        made = [each for each in made if each]
        arrays = {"entries": np.concatenate([each.entries.reshape(-1, each.entries.shape[2]) for each in made])}
        arrays["totals"] = np.concatenate([each.totals for each in made])
        arrays["facts"] = [(each.real, *each.entries.shape[:2], each.answer) for each in made]
        np.savez(path, domains=[each.domain for each in made], **arrays)
    with np.load(path) as kept:
        real, steps, goals, answers = kept["facts"].T
        entries, totals = np.split(kept["entries"], (steps * goals).cumsum()), np.split(kept["totals"], goals.cumsum())
        entries = [rows.reshape(n, -1, rows.shape[1]) for rows, n in zip(entries, steps, strict=False)]
        return list(map(Example, kept["domains"], real, entries, totals, answers))


def batch(chosen):
    import torch

    goals = np.array([len(each.totals) for each in chosen])
    firsts = goals.cumsum() - goals
    arrays = (
        np.concatenate([each.entries.reshape(-1, each.entries.shape[2]) for each in chosen], dtype=np.float32),
        np.concatenate(
            [np.tile(np.arange(len(e.totals)) + at, len(e.entries)) for e, at in zip(chosen, firsts, strict=True)]
        ),
        np.concatenate([each.totals for each in chosen], dtype=np.float32),
        np.repeat([len(each.entries) for each in chosen], goals).astype(np.float32)[:, None],
        np.arange(goals.max()) < goals[:, None],
        np.array([each.answer for each in chosen]),
    )
    return [torch.from_numpy(array) for array in arrays]


def logits(weights, entries, owners, totals, counts, present, _):
    import torch

    embedded = torch.zeros(len(totals), UNITS).index_add(0, owners, scorer.embed(weights, entries))
    return torch.full(present.shape, -1e9).masked_scatter(present, scorer.score(weights, embedded, totals, counts))


def fit(listed, seed=0):
    """The weights that make the true goals likeliest."""
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng, n_entry, n_totals = np.random.default_rng(seed), listed[0].entries.shape[2], listed[0].totals.shape[1]
    shapes = {"entry": (n_entry, UNITS), "entry_bias": (UNITS,), "pooled": (UNITS, HIDDEN), "bias": (HIDDEN,)}
    shapes |= {"totals": (n_totals, HIDDEN), "out": (HIDDEN,), "pooled_out": (UNITS,), "totals_out": (n_totals,)}
    weights = {name: (0.1 * torch.randn(shape)).requires_grad_() for name, shape in shapes.items()}
    order = rng.permutation(np.repeat(np.arange(len(listed)), [REAL if each.real else 1 for each in listed]))
    batches = [batch([listed[at] for at in part]) for part in np.array_split(order, len(order) // BATCH)]
    optimiser = torch.optim.Adam(weights.values(), weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=EPOCHS * len(batches))
    for at in np.concatenate([rng.permutation(len(batches)) for _ in range(EPOCHS)]):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(logits(weights, *batches[at]), batches[at][-1]).backward()
        optimiser.step()
        schedule.step()
    return {name: values.detach().numpy().astype(float).round(4) + 0.0 for name, values in weights.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", help="a folder that keeps the examples for the next run")
    with tempfile.TemporaryDirectory() as scratch:
        weights = fit(examples(parser.parse_args().keep or scratch))
    lines = [f'"{name}": {json.dumps(values.tolist(), separators=(",", ":"))}' for name, values in weights.items()]
    Path(str(files("plansight.runtime.goals") / "weights.json")).write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
