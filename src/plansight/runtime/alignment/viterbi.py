"""The most probable path."""

from collections.abc import Sequence

import numpy as np

from plansight.runtime.alignment._paths import backtrack
from plansight.runtime.alignment.trellis import Task, Trellis, unexplained
from plansight.runtime.behaviour.chain import Chain
from plansight.support.arrays import Ints


def viterbi(chain: Chain, tasks: Sequence[Task], dtype: type) -> Ints:
    """The nodes of one sequence, or of up to LANES equally long ones: shape (sequences, frames)."""
    return best_paths(Trellis(chain, tasks, dtype))


def best_paths(trellis: Trellis, check: bool = True) -> Ints:
    tasks = trellis.tasks
    paths = np.empty((len(tasks), trellis.n_frames), np.int32)
    ends = trellis.run(check=check).reshape(-1, trellis.lanes)[: trellis.chain.n_nodes, : len(tasks)]
    if tasks[0].last is not None:
        ends = ends + np.transpose([task.last for task in tasks])
        if check and ends.max(axis=0).min() == -np.inf:
            raise unexplained(trellis.n_frames - 1)
    paths[:, -1] = ends.argmax(axis=0)
    for start, rows in trellis.sweep_back():
        edge_scores = tasks[0].evidence.score_edges(start + 1, len(rows), rows.dtype)
        backtrack(
            trellis.edges, rows, [task.timing for task in tasks], paths[:, start : start + len(rows) + 1], edge_scores
        )
    return paths
