"""The result of every recogniser: what the actor wants, and what comes next."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.runtime.results import FrozenList, Record, Result
from plansight.support.arrays import Floats, frozen

if TYPE_CHECKING:
    from plansight.compiler.model import Model

NEGLIGIBLE = 1e-9  # Next actions less likely than this are not listed.
PARTS = ("observed", "next_actions", "history", "surprise", "anomalies", "tree", "beliefs", "help")


class Recognition(Result):
    """A posterior over intents, each a list of names. Which other keys it has depends on the kind of model."""

    def __init__(
        self,
        method: str,
        exact: bool,
        intents: Sequence[Sequence[str]],
        probabilities: Floats,
        indices: Sequence[int] | None = None,
        steps: Sequence[str] | None = None,
        **parts: Any,
    ) -> None:
        """`indices` has the intents' first places among the goals listed.

        Each of `parts` is a value, or a function that is called when it is first read. Those of PARTS that are not
        given are None, and any other is a key too. `history` is given as an array (observations, intents), and
        `next_actions` as a mapping from names to probabilities. `steps`, which is no key, names the observations for a
        report.
        """
        self._names = [FrozenList(intent) for intent in intents]
        self._probabilities, self._indices, self._steps = np.asarray(probabilities, float), indices, steps
        self._parts = {"method": method, "exact": exact} | dict.fromkeys(PARTS) | parts
        vars(self)["KEYS"] = ("method", "exact", "intents", *list(self._parts)[2:])

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_parts", ()):
            raise AttributeError(f"a recognition has no '{name}'")
        return self._part(name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.KEYS})

    def __getstate__(self) -> dict[str, Any]:
        """For worker processes, to which functions cannot be sent."""
        return vars(self) | {"_parts": {name: self._part(name) for name in self._parts}}

    def __repr__(self) -> str:
        best = [f"{' '.join(entry.intent)} {entry.probability:.3f}" for entry in self.intents[:3]]
        return f"<Recognition by {self.method}: {'; '.join(best + ['...'] * (len(self.intents) > 3))}>"

    @property
    def steps(self) -> Sequence[str] | None:
        return self._steps

    @cached_property
    def intents(self) -> list[Record]:
        """`intent` and `probability`, best first; and `index`, where goals were listed. A tie keeps their order."""
        return self._ranked(self._probabilities) if self._names else FrozenList()

    @cached_property
    def history(self) -> list[list[Record]] | None:
        """`intents` as it stood after each observation."""
        return self._each_ranked("history")

    @cached_property
    def retrospective(self) -> list[list[Record]] | None:
        """For an actor that may switch: `intents` at each observation, given the later ones too."""
        return self._each_ranked("retrospective")

    @cached_property
    def posteriors(self) -> Floats | None:
        """`history` as an array (observations, intents), its columns in the order of `intents`."""
        return None if (rows := self._part("history")) is None else frozen(rows[:, _order(self._probabilities)])

    @cached_property
    def next_actions(self) -> list[Record] | None:
        """`action` and `probability`, best first. What they leave of 1 is the chance that the actor is done."""
        chances: Mapping[str, float] | None = self._part("next_actions")
        if chances is None:
            return None
        ranked = sorted([(round(-1e12 * p), name, float(p)) for name, p in chances.items() if p > NEGLIGIBLE])
        return FrozenList([Record(action=name, probability=p) for _, name, p in ranked])

    def _part(self, name: str) -> Any:
        if callable(part := self._parts[name]):
            self._parts[name] = part = part()
        return part

    def _each_ranked(self, name: str) -> list[list[Record]] | None:
        rows = self._part(name) if name in self._parts else None
        return None if rows is None else FrozenList(map(self._ranked, rows))

    def _ranked(self, probabilities: Floats) -> list[Record]:
        values, indices = probabilities.tolist(), self._indices

        def entry(at: int) -> Record:
            index = {} if indices is None else {"index": indices[at]}
            return Record(intent=self._names[at], probability=values[at], **index)

        return FrozenList(map(entry, _order(probabilities)))


def named_actions(model: "Model", chances: Floats) -> dict[str, float]:
    """`next_actions` as a recognition is given it, from each action's probability."""
    return {model.name(action): float(chances[action]) for action in np.flatnonzero(chances > NEGLIGIBLE).tolist()}


def _order(probabilities: Floats) -> list[int]:
    order: list[int] = np.argsort(-probabilities, kind="stable").tolist()
    return order
