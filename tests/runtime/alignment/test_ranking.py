from itertools import pairwise, product

import numpy as np
import pytest

import plansight as ps
from plansight.runtime.alignment import trellis


@pytest.mark.parametrize(("stay", "skip"), [(0, 0), (0.3, 0), (0.3, 0.2)])
@pytest.mark.parametrize("in_chunks", [False, True])
def test_the_best_traces_agree_with_brute_force(stay, skip, in_chunks, monkeypatch):
    if in_chunks:
        monkeypatch.setattr(trellis, "MAX_BYTES", 1)
    model, seen = ps.compile("blocks", params={"blocks": 2}), np.random.default_rng(0).dirichlet([1] * 5, 5)
    step = model.graph().to_scipy().toarray()
    step /= step.sum(axis=1, keepdims=True)
    twice = (step[:, :, None] * step).max(axis=1)
    gap = np.max([stay * np.eye(5), (1 - stay) * (1 - skip) * step, (1 - stay) * skip * twice], axis=0)
    chances = {
        p: seen[range(5), p].prod() * np.prod([gap[e] for e in pairwise(p)]) / 5 for p in product(range(5), repeat=5)
    }
    expected = sorted((chance for chance in chances.values() if chance), reverse=True)[:100]
    found = ps.align(model, seen, stay=stay, skip=skip).best(100)
    assert len({tuple(trace.indices) for trace in found}) == len(expected)
    assert [chances[tuple(trace.indices)] for trace in found] == pytest.approx(expected)
    assert np.exp([trace.log_probability for trace in found]) == pytest.approx(expected)


def test_the_command(run):
    np.save("seen.npy", np.random.default_rng(0).dirichlet([1] * 866, 4))
    found = run("align", "blocks", "--obs", "seen.npy", "--best", 3, "--json")
    assert (len(found["best"]), found["best"][0]["indices"]) == (3, found["indices"])
