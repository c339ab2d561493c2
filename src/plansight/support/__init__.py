"""Small tools that any layer may use, and that know nothing of planning."""
