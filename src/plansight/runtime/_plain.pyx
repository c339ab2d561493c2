"""Results as JSON has them. A long history holds millions of values, which is why this is compiled."""

from libc.math cimport isfinite

from collections.abc import Mapping

import numpy as np


cpdef plain(value):
    """Sets become sorted lists, and infinities None."""
    if isinstance(value, (str, int)) or value is None:
        return value
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, dict) or isinstance(value, Mapping):  # The second test is slow.
        return {key: plain(item) for key, item in value.items()}
    return value.tolist() if isinstance(value, np.ndarray) else value
