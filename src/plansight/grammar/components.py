"""Strongly connected components. NetworkX and SciPy each take longer to import than most commands take to run."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

_N = TypeVar("_N", bound=Hashable)


def components(needs: Mapping[_N, Iterable[_N]]) -> list[list[_N]]:
    """Each comes after those that it needs. This is Gabow's path-based search, without recursion.

    >>> components({"a": "b", "b": "ac", "c": ""})
    [['c'], ['a', 'b']]
    """
    found: list[list[_N]] = []
    places: dict[_N, int | None] = {}  # In `path`; None once the node's component is known.
    path, starts, calls = list[_N](), list[int](), [(-1, iter(needs))]
    while calls:
        own, onward = calls[-1]
        for node in onward:
            if node not in places:
                places[node] = len(path)
                starts.append(len(path))
                calls.append((len(path), iter(needs.get(node, ()))))
                path.append(node)
                break
            while (place := places[node]) is not None and starts[-1] > place:
                starts.pop()
        else:
            calls.pop()
            if starts and starts[-1] == own:
                found.append(path[starts.pop() :])
                places |= dict.fromkeys(found[-1])
                del path[own:]
    return found
