"""`render`, `dataset`, `Pictures` and `train`."""
