import numpy as np
import pytest

from plansight.support.arrays import offsets_of, take_rows


@pytest.mark.parametrize("seed", range(10))
def test_rows_are_taken_as_from_lists(seed):
    rng = np.random.default_rng(seed)
    table = [rng.integers(99, size=rng.integers(3)).tolist() for _ in range(6)]
    offsets, items = offsets_of(list(map(len, table))), np.int32([item for row in table for item in row])
    rows = rng.integers(6, size=seed)
    starts, taken = take_rows(offsets, items, rows)
    assert [taken[starts[n] : starts[n + 1]].tolist() for n in range(seed)] == [table[row] for row in rows]
    with pytest.raises(IndexError):
        take_rows(offsets, items, np.int32([6]))
