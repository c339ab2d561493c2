"""What the network is asked: one question for each state variable, or the single question of which state this is."""

from typing import Any, NamedTuple

import numpy as np

from plansight.compiler import bits
from plansight.compiler.model import Model
from plansight.domains.variables import disjoint_groups, needed_groups, values_of
from plansight.errors import InputError, LimitError
from plansight.support.arrays import Flags, Ints

HEADS = ("atoms", "states")
MAX_STATES = 50_000  # For a head per state.
MAX_CELLS = 2**28  # States × atoms to unpack.


class Head(NamedTuple):
    """Each question is a softmax over its `possible` answers. A group's last answer is that none of its atoms holds."""

    name: str
    model: Model
    groups: list[Ints]
    possible: Flags  # (questions, answers)
    states: Flags | None  # (states, atoms), for a head per state.

    def answers(self, truth: Flags) -> Ints:
        """(examples, questions)"""
        if self.states is None:
            return np.column_stack([values_of(truth, group) for group in self.groups])
        words = self.model.successors.words
        found = self.model.graph().find(np.array([bits.pack(np.flatnonzero(row).tolist(), words) for row in truth]))
        return found[:, None]

    def require_possible(self, answers: Ints, file: str) -> None:
        wrong = (answers < 0) | ~self.possible[np.arange(len(self.possible)), answers]
        if wrong.any():
            number = int(wrong.any(axis=1).argmax()) + 1
            raise InputError(f"the atoms of picture {number} are not a reachable state; list all the true ones", file)

    def columns(self) -> list[int]:
        """The places, among all answers in a row, of those that the ONNX file gives."""
        width = self.possible.shape[1]
        sizes = list(map(len, self.groups)) or [width]
        return [question * width + answer for question, size in enumerate(sizes) for answer in range(size)]

    def metadata(self, answers: Ints) -> dict[str, Any]:
        """`answers` are the training set's, and give the priors."""
        names = np.array(self.model.atoms[:], object)
        about: dict[str, Any] = {"head": self.name, "domain": self.model.origin.domain_name, "atoms": names.tolist()}
        if self.states is not None:
            return about | {"labels": [names[row].tolist() for row in self.states]}
        about |= {"labels": [], "groups": [], "priors": []}
        for group, possible, given in zip(self.groups, self.possible, answers.T, strict=True):
            counts = (np.bincount(given, minlength=len(possible)) + possible)[: len(group) + 1]
            about["groups"].append(list(range(len(about["labels"]), len(about["labels"]) + len(group))))
            about["labels"] += names[group].tolist()
            about["priors"].append((counts / counts.sum()).tolist())
        return about


def make_head(name: str, model: Model) -> Head:
    graph = model.graph_if_worth_listing()
    states = bits.unpack(graph.states, model.n_atoms) if graph and graph.n_states * model.n_atoms <= MAX_CELLS else None
    if states is not None and len(states) < 2:
        raise InputError("this model has only one state, so there is nothing to learn")
    if name == "states":
        if states is None or len(states) > MAX_STATES:
            raise LimitError(f"a head per state is for at most {MAX_STATES:,} states; use the head of atoms")
        return Head(name, model, [], np.ones((1, len(states)), bool), states)
    groups = disjoint_groups(model) if states is None else needed_groups(model, states)
    possible = np.zeros((len(groups), max(map(len, groups)) + 1), bool)
    for row, group in zip(possible, groups, strict=True):
        row[slice(len(group) + 1) if states is None else values_of(states, group)] = True
    return Head(name, model, groups, possible, None)
