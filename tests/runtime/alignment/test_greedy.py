import numpy as np
import pytest
from hmm_oracle import model_of, random_model, walker

import plansight as ps


def published(edges, evidence, k):
    top = np.argsort(-evidence, axis=1, kind="stable")[:, :k]
    path, known = top[:, 0].copy(), False
    for t in range(len(evidence) - 1):
        sources = [path[t]] if known else top[t]
        pairs = [(evidence[t, a] * evidence[t + 1, b], a, b) for a in sources for b in top[t + 1] if edges[a, b]]
        if known := bool(pairs):
            _, path[t], path[t + 1] = max(pairs)
    return path.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_the_published_method(seed):
    rng = np.random.default_rng(seed)
    model, evidence = random_model(rng, 25), rng.dirichlet(np.ones(25), 30)
    options = {"k": int(rng.integers(1, 30))} if seed % 2 else {}
    trace = ps.align(model, evidence, method="greedy", stay=0, **options)
    assert trace.indices.tolist() == published(walker(model.graph()), evidence, options.get("k", 5))
    assert not trace.exact


def test_a_gap_that_no_action_bridges(tmp_path):
    model = model_of(4, [(0, 1), (1, 2), (2, 3)])
    trace = ps.align(model, np.eye(4)[[0, 1, 0, 1]], method="greedy", k=1, stay=0)
    assert trace.actions == [["(go n0 n1)"], None, ["(go n0 n1)"]]
    assert trace.to_dict()["log_probability"] is None
    trace.write_plan(tmp_path / "plan")
    assert "not connected" in (tmp_path / "plan").read_text()
