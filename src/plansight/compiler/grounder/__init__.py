"""The grounder: `relaxation` makes rules, `_joins` runs them, and `_instances` writes out what they reached."""
