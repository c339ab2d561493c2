"""The k best paths. Each is an earlier one's end, a detour, and the best way to get there (Soong and Huang 1991)."""

import numpy as np

from plansight.runtime.alignment import _paths
from plansight.runtime.alignment.trellis import Task, Trellis
from plansight.runtime.behaviour.chain import Chain
from plansight.support.arrays import Ints


def ranked_paths(chain: Chain, task: Task, count: int) -> list[Ints]:
    """Distinct sequences of nodes, the best first. A path costs one pass back."""
    trellis, last, timing = Trellis(chain, [task], np.float64), task.evidence.n_frames - 1, task.timing
    ends = trellis.run()[: chain.n_nodes].copy()
    # A waiting path has what it loses against the best, its detour's frame and node, and the path that it then joins.
    order = [node for node in np.argsort(-ends, kind="stable")[:count].tolist() if ends[node] > -np.inf]
    waiting = [(float(ends.max() - ends[node]), last, node, -1) for node in order]
    paths: list[Ints] = []
    while waiting and len(paths) < count:
        loss, frame, node, joined = waiting.pop(0)
        path = np.empty(last + 1, np.int32) if joined < 0 else paths[joined].copy()
        path[frame] = node
        for start, rows in trellis.sweep_back():
            if (size := min(len(rows), frame - start)) > 0:
                part = path[start : start + size + 1]
                _paths.backtrack(trellis.edges, rows[:size], [timing], part[None])
                found = _paths.detours(trellis.edges, rows[:size], timing, part)
                found = found[np.argsort(found[:, 0], kind="stable")[:count]]
                waiting += [
                    (loss + lost, start + int(at), int(other), len(paths)) for lost, at, other in found.tolist()
                ]
        paths.append(path)
        waiting = sorted(waiting)[: count - len(paths)]
    return paths
