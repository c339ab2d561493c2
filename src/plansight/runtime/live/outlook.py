"""Intents and next actions, whose names are made when they are read."""

from typing import TYPE_CHECKING, Any

from plansight.compiler.model import Model
from plansight.runtime.live._outlook import ranked
from plansight.runtime.recognition import NEGLIGIBLE, Recognition
from plansight.runtime.results import FrozenList, Record
from plansight.support.arrays import Floats

if TYPE_CHECKING:
    from plansight.runtime.goals.candidates import Goals


class Forecast:
    """The part of a recognition that an estimate shows. `chances` has each action's probability of being the next."""

    __slots__ = ("_actions", "_chances", "_goals", "_model", "_posterior")
    KEYS = ("intents", "next_actions")

    def __init__(
        self, model: Model, chances: Floats, goals: "Goals | None" = None, posterior: Floats | None = None
    ) -> None:
        self._model, self._goals, self._posterior = model, goals, posterior
        self._actions, self._chances = ranked(chances, NEGLIGIBLE)

    @property
    def intents(self) -> list[Record]:
        if self._goals is None or self._posterior is None:
            return FrozenList()
        return Recognition("", False, self._goals.intents, self._posterior, self._goals.indices).intents

    @property
    def next_actions(self) -> list[Record]:
        return FrozenList(map(Record, self.plain_actions()))

    def plain_actions(self) -> list[dict[str, Any]]:
        """As JSON has them."""
        names = self._model.cache.setdefault("names of next actions", {})  # The same come up frame after frame.
        return [
            {"action": names.get(action) or names.setdefault(action, self._model.actions[action]), "probability": p}
            for action, p in zip(self._actions, self._chances, strict=True)
        ]
