"""Grounding and enumeration beside pytyr and pymimir: python benchmarks/compiler.py [ground] [enumerate].

Each measurement is one fresh process on one thread, and leaves out imports.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import corpus, header, ms, read_tsv, row
from peers.planners import pymimir_steps, pytyr_steps


def plansight_steps(domain, problem):
    import pyparsing  # noqa: F401

    from plansight import compile

    yield
    model = compile(domain, problem)
    yield
    yield model.graph()


TOOLS = {"plansight": plansight_steps, "pytyr": pytyr_steps, "pymimir": pymimir_steps}


def measure_here(tool, stage, domain, problem):
    steps = TOOLS[tool](domain, problem)
    for _ in range(1 if stage == "ground" else 2):
        next(steps)
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    next(steps)
    seconds = time.perf_counter() - started
    print("\n" + json.dumps([seconds, 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)]))


def measure(tool, stage, domain, problem, repeats):
    """Median seconds and the rise in peak memory; None if the tool fails."""
    results = []
    for _ in range(repeats):
        command = [sys.executable, __file__, "--here", tool, stage, str(domain), str(problem)]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode:
            return None
        results.append(next(json.loads(line) for line in run.stdout.splitlines() if line[:2].strip("[").isdigit()))
    return sorted(results)[len(results) // 2]


def problems(*roles):
    """The peers cannot read two of the domains as they are, so all tools get those with the same small repair."""
    folder = corpus() / "pddl"
    with tempfile.TemporaryDirectory() as scratch:
        for case in read_tsv(folder / "expected.tsv"):
            if case["role"] in roles:
                text = (folder / case["domain_file"]).read_text(errors="replace")
                domain = Path(scratch) / "domain.pddl"
                domain.write_text(
                    text.replace("(in ?obj ?obj)", "(in ?obj ?holder)").replace("aircraft?", "aircraft ?")
                )
                yield case, domain, folder / case["problem_file"]


def ground():
    header("Parsing and grounding", "problem", "Plansight, ms", "pytyr, ms", "ratio")
    ratios = []
    for case, *files in problems("large", "htg"):
        ours, theirs = (measure(tool, "ground", *files, 3) for tool in ("plansight", "pytyr"))
        ratios += [theirs[0] / ours[0]] if theirs else []
        row(
            case["problem_file"][:-5], ms(ours[0]), *((ms(theirs[0]), f"{ratios[-1]:.1f}") if theirs else ("fails", ""))
        )
    row("geometric mean", "", "", f"{statistics.geometric_mean(ratios):.1f}")


def enumerate_():
    header("Listing states", "problem", "states", "Plansight, ms", "pytyr ratio", "pymimir ratio", "peak / allowance")
    for case, *files in problems("enumerate"):
        seconds, memory = measure("plansight", "enumerate", *files, 5)
        peers = [measure(tool, "enumerate", *files, 1) for tool in ("pytyr", "pymimir")]
        ratios = [f"{peer[0] / seconds:.1f}" if peer else "fails" for peer in peers]
        allowance = 16 * int(case["transitions"]) + 64 * int(case["states"])
        row(case["problem_file"][:-5], f"{int(case['states']):,}", ms(seconds), *ratios, f"{memory / allowance:.2f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        measure_here(*sys.argv[2:])
    else:
        parts = {"ground": ground, "enumerate": enumerate_}
        for name in sys.argv[1:] or parts:
            parts[name]()
