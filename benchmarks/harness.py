"""What the benchmarks share: the corpus, timers and Markdown tables."""

import csv
import os
import statistics
import sys
import time
from pathlib import Path


def corpus():
    if "PLANSIGHT_CORPUS" not in os.environ:
        sys.exit("Set PLANSIGHT_CORPUS to the folder of the benchmark corpus.")
    return Path(os.environ["PLANSIGHT_CORPUS"])


def read_tsv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def median_seconds(work, repeats):
    """The median wall time, after one run that is not counted."""
    work()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def interleaved_seconds(works, rounds):
    """The median wall time of each of `works`, a dict of (function, runs a round). They take turns, so that a slow
    spell of the machine falls on all alike. A turn starts with a run that is not counted, which warms the caches."""
    times = {name: [] for name in works}
    for _ in range(rounds):
        for name, (work, repeats) in works.items():
            times[name].append(median_seconds(work, repeats))
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def header(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def ms(seconds):
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f}"
