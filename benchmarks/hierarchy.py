"""Compiling, validating and recognising on the HDDL corpus. Times are CPU seconds.

    python benchmarks/hierarchy.py [grounding] [validation] [recognition] [noise] [unseen]

pandaPI is not on PyPI, so its figures are the ones that the corpus states.
"""

import json
import math
import random
import statistics
import subprocess
import sys
import time
import warnings
from functools import cache

from harness import corpus, header, read_tsv, row

import plansight as ps
from plansight.grammar.names import split_names
from plansight.runtime.results import Record

QUARTERS = (0.25, 0.5, 0.75, 1.0)
BASELINE = {"monroe": (60, 60, 90, 100), "kitchen": (0, 40, 60, 100)}  # Höller et al. 2018, top-1 %.
DEPTHS = {"monroe": 1, "kitchen": 2}
DROPPED, REPLACED, SEEDS = 0.1, 0.05, range(100, 103)
COMPILE = """
import json, sys, time
from plansight import compile
import pyparsing
started = time.process_time()
compile(*sys.argv[1:])
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([time.process_time() - started, time.process_time(), int(peak.split()[1]) / 1024]))
"""


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def grounding():
    columns = ("Plansight s", "with start-up", "pandaPI s", "ratio", "with start-up", "Plansight MB", "pandaPI MB")
    header("Parsing and grounding, best of three fresh processes", "problem", *columns)
    folder = corpus() / "hddl" / "ipc"
    for case in read_tsv(folder / "expected.tsv"):
        if case["role"] == "large":
            command = [sys.executable, "-c", COMPILE, folder / case["domain"], folder / case["problem"]]
            runs = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(3)]
            (own, whole, memory), peer = map(min, zip(*runs, strict=True)), float(case["panda_cpu_s"])
            name = case["problem"].split("/")[1]
            ratios = f"{peer / own:.1f}×", f"{peer / whole:.1f}×"
            row(name, f"{own:.2f}", f"{whole:.2f}", peer, *ratios, f"{memory:.0f}", case["panda_peak_mb"])


def validation():
    header("Validating bare plans, after compiling", "plans", "right", "median s", "slowest s")
    folder, right, times = corpus() / "hddl" / "plans", 0, []
    for case in read_tsv(folder / "expected.tsv"):
        model = ps.compile(folder / case["domain"], folder / case["problem"])
        verdict, seconds = timed(lambda: ps.validate(model, folder / case["plan"]))  # noqa: B023
        right += verdict.valid == (case["verdict"] == "valid")
        times.append(seconds)
    row(len(times), right, f"{statistics.median(times):.3f}", f"{max(times):.3f}")


@cache
def compiled(domain, problem):
    return ps.compile(domain, problem)


def sequences(name):
    """Each one's model, actions and true intent, and whether no other intent gives the same actions."""
    folder = corpus() / "hddl" / "recognition"
    for case in read_tsv(folder / "expected.tsv"):
        if case["domain"].startswith(name):
            model = compiled(folder / case["domain"], folder / case["problem"])
            actions = (folder / case["observations"]).read_text().strip().splitlines()
            yield model, actions, sorted(split_names(case["true_tasks"])), case["consistent_goals"] == "1"


def credit(entries, key, truth, k):
    """The chance that the truth is among the first k, if ties are broken at random."""
    own = next((entry.probability for entry in entries if entry[key] == truth), 0)
    above = sum(entry.probability > own * (1 + 1e-6) for entry in entries)
    tied = sum(math.isclose(entry.probability, own, rel_tol=1e-6) for entry in entries)
    return min(1, max(0, k - above) / tied) if own else 0


def percentages(rows):
    return [f"{100 * statistics.mean(column):.0f}" for column in zip(*rows, strict=True)]


def recognition():
    header("Recognition, default options, ties shared", "domain", "%", "25 %", "50 %", "75 %", "100 %", "mean")
    summaries = []
    for name, depth in DEPTHS.items():
        scores, times, firsts, lowest = {"top-1": [], "top-3": [], "next action": []}, [], [], 1.0
        for model, actions, truth, unique in sequences(name):
            model.cache.clear()
            whole, seconds = timed(lambda: ps.recognize(model, actions, depth=depth).to_dict())  # noqa: B023
            times.append(seconds)
            firsts += [whole["intents"][0]["intent"] == truth] * unique
            for step in whole["history"]:
                lowest = min(lowest, sum(entry["probability"] for entry in step if entry["intent"] == truth))
            cuts = [math.ceil(share * len(actions)) for share in QUARTERS]
            found = [ps.recognize(model, actions[:cut], depth=depth) for cut in cuts]
            for k in (1, 3):
                scores[f"top-{k}"].append([credit(each.intents, "intent", truth, k) for each in found])
            ahead = [credit(f.next_actions, "action", actions[c], 1) for f, c in zip(found, cuts[:3], strict=False)]
            done = 1 - sum(entry.probability for entry in found[-1].next_actions) > 0.5
            scores["next action"].append([*ahead, done])
        scores["top-1 of the baseline"] = [[value / 100 for value in BASELINE[name]]]
        for measure, rows in scores.items():
            row(name, measure, *percentages(rows), f"{100 * statistics.mean(map(statistics.mean, rows)):.1f}")
        seconds = f"{statistics.median(times):.2f}", f"{max(times):.2f}"
        summaries.append((name, f"{sum(firsts)} of {len(firsts)}", f"{lowest:.1e}", *seconds))
    columns = ("true intent first", "its least probability", "median s", "slowest s")
    header("Whole sequences, with history, tree and next actions", "domain", *columns)
    for summary in summaries:
        row(*summary)


def corrupted(model, actions, rng):
    kept = [action for action in actions if rng.random() >= DROPPED]
    return [rng.choice(model.actions) if rng.random() < REPLACED else action for action in kept]


def noisy_row(name, depth, cases, seeds):
    scores, times = [], []
    for number, (model, actions, truth) in enumerate(cases):
        for seed in seeds:
            log = corrupted(model, actions, random.Random(1000 * seed + number))
            found, seconds = timed(lambda: ps.recognize(model, log, depth=depth).to_dict())  # noqa: B023
            entries = [Record(entry) for entry in found["intents"][:200]]
            scores.append([credit(entries, "intent", truth, k) for k in (1, 3)])
            times.append(seconds)
    row(name, len(scores), *percentages(scores), f"{statistics.median(times):.2f}", f"{max(times):.2f}")


def noise():
    header("A tenth dropped and a twentieth replaced", "domain", "logs", "top-1 %", "top-3 %", "median s", "slowest s")
    for name, depth in DEPTHS.items():
        noisy_row(name, depth, [case[:3] for case in sequences(name)], SEEDS)


def unseen():
    """Plans that no setting was chosen on, drawn from the Kitchen grammar."""
    header("The same faults in sampled plans", "domain", "logs", "top-1 %", "top-3 %", "median s", "slowest s")
    model, depth = next(sequences("kitchen"))[0], DEPTHS["kitchen"]
    traces = ps.sample(model, 20, seed=0, depth=depth)
    noisy_row("kitchen", depth, [(model, trace.actions, trace.intent) for trace in traces], SEEDS[:1])


if __name__ == "__main__":
    warnings.simplefilter("ignore", ps.PlansightWarning)
    parts = (grounding, validation, recognition, noise, unseen)
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
