"""The fuzzer's targets, on their sound inputs and on a few seeded changes of each."""

from random import Random

import pytest
import targets
from mutations import change_text


@pytest.mark.parametrize(
    ("name", "count"), [("pddl", 60), ("grammar", 2), ("file", 300), ("model", 30), ("dataset", 60), ("vision", 20)]
)
def test_nothing_but_our_own_errors(tmp_path, monkeypatch, name, count):
    monkeypatch.chdir(tmp_path)
    rng, seeds = Random(0), targets.seeds(name)[: 2 if name == "grammar" else None]  # Its last one is slow.
    for seed in seeds[:4]:
        targets.TARGETS[name](seed)
    for _ in range(count):
        first, newline, rest = rng.choice(seeds).decode(errors="surrogateescape").partition("\n")
        changed = (first + newline + change_text(rest, "", rng)).encode(errors="surrogateescape")
        targets.run(name, changed if name in targets.TEXTS else rng.randbytes(3))
