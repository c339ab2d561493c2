"""The ideal perceiver of the built-in pictures: it reads all that is in sight without fault, and knows nothing else."""

from functools import cache
from itertools import combinations

import numpy as np


def _grid(facts):
    return {"robot" if head == "robot-at" else first: (head, first, *rest) for head, first, *rest in facts}


def _hanoi(facts):
    return {disc: peg for _, disc, peg in facts}


def _elevator(facts):
    """A passenger who has boarded gives the lift's floor away."""
    (floor,) = (first for head, first, *_ in facts if head == "lift-at")
    return {"lift" if head == "lift-at" else first: (head, *(rest or [floor])) for head, first, *rest in facts}


def _blocks(facts):
    """Each block's height and its tower, which is named by its lowest block."""
    below = {first: rest[0] for head, first, *rest in facts if head == "on"}
    places = {first: (head, first) for head, first, *_ in facts if head in ("holding", "ontable")}
    for block in below:
        height, base = 0, block
        while base in below:
            height, base = height + 1, below[base]
        places[block] = (height, base)
    return places


PLACES = {"blocks": _blocks, "elevator": _elevator, "grid": _grid, "hanoi": _hanoi}


class Ideal:
    def __init__(self, model):
        graph, self.domain = model.graph(), model.origin.domain_name
        words = ([atom[1:-1].split() for atom in graph.atoms(state)] for state in range(graph.n_states))
        self.places = [PLACES[self.domain]([fact for fact in facts if len(fact) > 1]) for facts in words]
        self.objects = sorted(self.places[0])
        self.classes = cache(self._classes)

    def _classes(self, visible):
        """The states that look alike when only these objects are in sight get the same number."""
        numbers, classes = {}, []
        for places in self.places:
            look = [places[name] for name in visible]
            if self.domain == "blocks":  # It shows which blocks share a tower, but not what stands on the table there.
                towers = [base for _, base in look]
                look = [(height, towers.index(base)) for height, base in look]
            classes.append(numbers.setdefault(tuple(look), len(numbers)))
        return np.array(classes)

    def probabilities(self, state, visible):
        classes = self.classes(tuple(sorted(visible)))
        return (classes == classes[state]) / (classes == classes[state]).sum()

    def occlusion_for(self, top1, states, always=()):
        """The rate of hiding all but `always` at which this perceiver is right about these states so often."""
        from scipy.optimize import brentq

        names, right = [name for name in self.objects if name not in always], []
        for count in range(len(names) + 1):
            each = (self.classes(tuple(sorted((*shown, *always)))) for shown in combinations(names, count))
            right.append(sum((1 / np.bincount(classes)[classes[states]]).mean() for classes in each))
        shown = np.arange(len(names) + 1)
        return round(brentq(lambda q: right @ ((1 - q) ** shown * q ** shown[::-1]) - top1, 0, 1), 3)
