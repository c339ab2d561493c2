"""Keeping what the next call will probably need again, in a dict that threads share."""

from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")


def remembered(cache: dict[Any, Any], slot: object, make: Callable[[], _T], key: object = None) -> _T:
    """What `make` gives. A slot keeps the value of its latest `key` only, and is read once, since it may change."""
    found: tuple[object, _T] | None = cache.get(slot)
    if found is None or found[0] != key:
        cache[slot] = found = key, make()
    return found[1]
