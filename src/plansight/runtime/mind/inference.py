"""A scene, what its actor may want, and a strategy, put together."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plansight import limits
from plansight.errors import InputError, UnexplainedError, suggest
from plansight.grammar.names import list_names, split_name
from plansight.runtime.mind.actor import Actor
from plansight.runtime.mind.foresight import carry_out
from plansight.runtime.mind.senses import Senses
from plansight.runtime.mind.strategies import STRATEGIES, Enumeration, Particles, Space
from plansight.runtime.mind.wants import Intent, Wants
from plansight.runtime.mind.watching import Watcher
from plansight.runtime.results import FrozenList
from plansight.runtime.scene.layout import Layout
from plansight.runtime.walkers.destinations import as_pairs
from plansight.runtime.walkers.likelihood import Gauge
from plansight.support.arrays import Floats

MAX_WORLDS, MAX_OPENINGS = 32, 5000  # Believed worlds, and those times tastes, up to which enumeration is the default.
FEW_PARTICLES = 1000  # The default where each may be in a world of its own, which must be ground.


class Walk(FrozenList[str]):
    """A list of actions, with the `path` that is walked for them."""

    def __init__(self, actions: Sequence[str], path: Sequence[Sequence[float]]) -> None:
        super().__init__(actions)
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self), self.path)

    def to_dict(self) -> dict[str, Any]:
        return {"actions": list(self), "path": [list(point) for point in self.path]}


class Mind:
    """Keeps what it has worked out about the actor from one track to the next."""

    def __init__(self, layout: Layout, make_wants: Callable[[Gauge], Wants], intent: Any = None) -> None:
        self.layout, self.make_wants, self.intent = layout, make_wants, intent
        self._spaces: dict[int, Space] = {}

    def strategy(
        self, points: Floats | None, method: str | None = None, samples: int | None = None, seed: int = 0
    ) -> tuple[Enumeration, Senses]:
        """For an actor who is seen at `points`, if anywhere."""
        gauge = Gauge(self.layout, self.layout.points if points is None else points)
        space = self._spaces.get(gauge.stands.region)
        if space is None or space.size > limits.HYPOTHESES.value / 2:
            space = Space(Actor(self.make_wants(gauge), gauge.reachable))
            if self.intent is not None:
                space = Space(Actor(space.actor.wants, gauge.reachable, self._find(space, gauge)))
            self._spaces[gauge.stands.region] = space
        wants = space.actor.wants
        worlds = math.prod(np.count_nonzero(wants.variables[at].beliefs) * 1.0 for at in wants.asked)
        few = worlds <= MAX_WORLDS and worlds * len(wants.tastes) <= MAX_OPENINGS
        method = method or ("enumeration" if few else "particles")
        kind, usual = STRATEGIES[method]
        samples = 1 if kind is Enumeration else samples or (FEW_PARTICLES if worlds > FEW_PARTICLES else usual)
        return kind(space, samples, np.random.default_rng(seed)), Senses(wants, gauge)

    def plan(self, start: Floats | None) -> Walk:
        """What the likeliest actor does in the likeliest world."""
        watcher = Watcher(*self.strategy(None if start is None else start[None]))
        watcher.begin(watcher.senses.costs_at(start))
        best = np.bincount(watcher.strategy.numbers, watcher.strategy.weights).argmax()
        with watcher.actor.lock:
            h = watcher.space.hypotheses[best]
            if start is None and (site := watcher.actor.wants.origin(h.belief, h.plan)) >= 0:
                return self.plan(self.layout.points[site])
            actions, path = carry_out(watcher.actor, watcher.senses, h, start)
        return Walk(actions, as_pairs(path))

    def _find(self, space: Space, gauge: Gauge) -> Intent:
        """The intent that the user's words name, among those that come up."""
        particles = Particles(space, FEW_PARTICLES, np.random.default_rng(0))
        watcher = Watcher(particles, Senses(space.actor.wants, gauge))
        watcher.begin(None)
        if (found := find_intent(self.intent, list(space.actor.intents))) is None:
            names = [" ".join(intent) for intent in space.actor.intents]
            advice = suggest(str(self.intent), names) or f"; there are {', '.join(names[:12])}"
            raise InputError(f"{self.intent!r:.200} is no intent that the actor may have, given its belief{advice}")
        if not space.actor.intents[found]:
            raise UnexplainedError(f"there is no way to the places that {' '.join(found)} needs", 0)
        return found


def intent_key(given: Any) -> tuple[tuple[str, ...], ...]:
    """The same for all spellings of an intent: one name, a list of them, or a text that lists them."""
    return tuple(sorted(split_name(str(name)) for name in list_names(given)))


def find_intent(given: Any, intents: Sequence[Intent]) -> Intent | None:
    return next((intent for intent in intents if intent_key(intent) == intent_key(given)), None)
