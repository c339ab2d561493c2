"""Recognising PDDL goals: exactly on the state graph, and by relaxed plans at any size."""
