import copy
import itertools
import pickle
import random

import numpy as np
import pytest

from plansight.compiler.names import number_names


@pytest.mark.parametrize("seed", range(20))
def test_names_are_spelt_and_found_as_in_a_list(seed):
    rng = random.Random(seed)
    heads, objects = ["at", "né", "zzzzzzzzzz"], ["a", "long-" * 9, "é", "日本", "\ud800"]
    every = [list(itertools.product(range(len(objects)), repeat=rng.randrange(4))) for _ in heads]
    chosen = [rng.sample(rows, rng.randint(0, len(rows))) for rows in every]
    tables = [np.int32(rows).reshape(len(rows), len(all_[0])) for rows, all_ in zip(chosen, every, strict=True)]
    names, _ = number_names(heads, objects, tables, 0)
    words = sorted((head, *(objects[o] for o in row)) for head, rows in zip(heads, chosen, strict=True) for row in rows)
    spelt = [f"({' '.join(name)})" for name in words]

    assert (list(names), names[::-2], names[:0]) == (spelt, spelt[::-2], [])
    for size in range(5):
        for name in itertools.product([*heads, "none"], *[[*objects[:3], "none"]] * size):
            assert names.find(name) == (words.index(name) if name in words else None)
    assert names.find(()) is None
    assert pickle.loads(pickle.dumps(names)) == copy.deepcopy(names) == spelt
