"""Fuzz one target with atheris, or run it on the inputs in some files.

python fuzz/run.py TARGET [FILE ...] [-max_total_time=60] [other options of libFuzzer]

It goes on after a traceback, and keeps one input for each place that raised, in build/fuzz/TARGET.
"""

import os
import pkgutil
import re
import sys
import traceback
from contextlib import nullcontext, suppress
from importlib import import_module
from pathlib import Path
from random import Random

import atheris

# AddressSanitizer takes libFuzzer's hooks for itself, so that under it the search is blind.
BLIND = "asan" in os.environ.get("LD_PRELOAD", "")
with nullcontext() if BLIND else atheris.instrument_imports(include=["plansight"]):
    import plansight

    for module in pkgutil.walk_packages(plansight.__path__, "plansight."):
        if re.search(r"\.(compiler|files|grammar|evidence|goals|parsing|plans|vision|examples)", module.name):
            with suppress(ImportError):  # It needs an extra.
                import_module(module.name)

    import mutations
    import targets

NAME = sys.argv[1]
FOLDER = Path(__file__).resolve().parents[1] / "build" / "fuzz" / NAME
SEEDS = targets.seeds(NAME)
CORPUS = SEEDS + [path.read_bytes() for path in FOLDER.glob("corpus/*")]
ignored = []  # A kernel that cannot raise only reports a failed bounds check.
sys.unraisablehook = lambda report: ignored.append(report.exc_value)


def attempt(data):
    try:
        targets.run(NAME, data)
        if ignored:
            raise ignored[0]
    except Exception as error:
        ignored.clear()
        frames = traceback.extract_tb(error.__traceback__)
        place = [frame for frame in frames if "plansight" in frame.filename or frame is frames[1]][-1]
        found = FOLDER / f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
        if not found.exists():
            found.write_bytes(data)
            found.with_suffix(".log").write_text(traceback.format_exc(), errors="replace")
            print(f"found {found}", file=sys.stderr)


def mutate(data, max_size, seed):
    rng = Random(seed)
    if NAME not in targets.TEXTS:
        return rng.choice([rng.randbytes(1), data[:3], data[:5]][: len(data) // 2 + 1]) + rng.randbytes(2)
    if BLIND:  # libFuzzer has then kept no input.
        data = rng.choice(CORPUS)
    if rng.random() < (0.9 if b"\0" in data else 0.15):
        return atheris.Mutate(data, max_size)
    text, other = (given.decode(errors="surrogateescape") for given in (data, rng.choice(SEEDS)))
    first, newline, rest = text.partition("\n") if NAME == "file" else ("", "", text)
    return (first + newline + mutations.change_text(rest, other, rng)).encode(errors="surrogateescape")[:max_size]


if __name__ == "__main__":
    inputs = [Path(argument).read_bytes() for argument in sys.argv[2:] if not argument.startswith("-")]
    (FOLDER / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS):
        (FOLDER / "corpus" / f"seed-{number}").write_bytes(seed)
    (FOLDER / "scratch").mkdir(exist_ok=True)
    os.chdir(FOLDER / "scratch")
    for data in inputs:
        targets.run(NAME, data)
    if not inputs:
        options = [f"-artifact_prefix={FOLDER}/", "-timeout=30", "-max_len=4096", "-len_control=0", "-mutate_depth=1"]
        options += sys.argv[2:]
        atheris.Setup([sys.argv[0], str(FOLDER / "corpus"), *options], attempt, custom_mutator=mutate)
        atheris.Fuzz()
