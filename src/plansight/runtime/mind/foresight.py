"""Running the actor forward: what it will do, what that will cost, and what help would save."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from plansight.grammar.names import format_name, split_name
from plansight.runtime.mind.actor import Actor, Event, Hypothesis, Outcomes
from plansight.runtime.mind.senses import Senses
from plansight.runtime.mind.timeline import evenly
from plansight.runtime.mind.wants import Step
from plansight.runtime.results import FrozenList, Record
from plansight.runtime.scene.spatial import ACTOR
from plansight.runtime.walkers.strides import SPEED
from plansight.support.arrays import Floats

HERE = -1
LEAST_SAVING = 0.05  # Seconds.


def carry_out(actor: Actor, senses: Senses, h: Hypothesis, start: Floats | None) -> tuple[list[str], Floats]:
    """The likeliest actions and path, in the world as it is. A walk that comes to nothing is listed too."""
    gauge, actions, path = senses.gauge, [], [] if start is None else [start]
    while (step := actor.step(h)) is not None:
        route = gauge.route(path[-1], step.site) if path else gauge.goals[step.site][None]
        after, points = h, evenly(route, gauge.strides.length)
        for at, point in enumerate(points if actor.wants.asked else ()):
            costs = senses.rounded(senses.costs_at(point))
            if (after := _likeliest(actor.look(after, senses.seen(point), costs))).site != step.site:
                route = points[: at + 1]
                break
        else:
            after = _likeliest(actor.outcomes(senses.arrival(step.site, False), after))
        path += list(route[bool(path) :])
        if step.walks and (not step.implied or after.site != step.site):
            actions.append(step.action)
        h = after
        while h.site == step.site and not h.plan.steps[h.done].walks:
            actions.append(h.plan.actions[h.done])
            h = h._replace(done=h.done + 1)
    return actions, np.array(path).reshape(-1, 2)


class Helper:
    """Costs are the actor's seconds. What helping costs the helper is not counted."""

    def __init__(self, actor: Actor, senses: Senses, costs: Floats) -> None:
        """`costs` are the metres from the actor to each site."""
        self.actor, self.senses, self.costs = actor, senses, costs
        self.expected = cache(self._expect)

    def offers(self, hypotheses: Outcomes) -> list[Record]:
        """`action` and its expected `saving`, best first."""
        totals: dict[str, float] = defaultdict(float)
        for h, weight in hypotheses:
            for action, saving in self._savings(h):
                totals[action] += weight * saving
        ranked = sorted(totals.items(), key=lambda pair: (-round(pair[1], 9), pair[0]))
        return FrozenList(
            Record(action=action, saving=float(saving)) for action, saving in ranked if saving > LEAST_SAVING
        )

    def _savings(self, h: Hypothesis) -> Iterator[tuple[str, float]]:
        actor, rounded, informed = self.actor, self.senses.rounded(self.costs), h
        for at in actor.wants.asked:
            for drawn, p in actor.draw(h, at):
                if drawn.world[at] != h.belief[at]:
                    told = sum(q * self.expected(after, HERE) for after, q in actor.tell(drawn, at, rounded))
                    yield f"(tell {actor.variables[at].text(drawn.world[at])})", p * (self.expected(drawn, HERE) - told)
            informed = _likeliest(actor.draw(informed, at))
        settled = informed
        for at in actor.wants.asked:
            if informed.belief[at] != informed.world[at] and any(self._moves(h, actor.variables[at].name)):
                informed = _likeliest(actor.tell(informed, at, rounded))
        steps = informed.plan.steps[informed.done :]
        for at, step in enumerate(steps):
            taken = [atom[1] for atom in step.moves if atom[2] == ACTOR]
            # Only what the actor has not yet put down itself can be brought.
            if taken and not any(atom[1] in taken for earlier in steps[:at] for atom in earlier.moves):
                misled = (self.expected(settled, HERE) - self.expected(informed, HERE)) * self._wrong(settled, taken)
                yield format_name(["bring", *taken]), self._spared(steps, at) + misled
        steps = h.plan.steps[h.done :]
        for at, step in enumerate(steps[:-1]):
            earlier = {word for other in steps[:at] if not other.walks for word in split_name(other.action)[1:]}
            if not (step.walks or step.moves or step.handles or earlier.intersection(split_name(step.action)[1:])):
                yield step.action, self._spared(steps, at)

    def _moves(self, h: Hypothesis, thing: str) -> Iterator[bool]:
        return (atom[1] == thing for step in h.plan.steps[h.done :] for atom in step.moves)

    def _wrong(self, h: Hypothesis, things: Sequence[str]) -> bool:
        return any(
            self.actor.variables[at].name in things and h.belief[at] != h.world[at] for at in self.actor.wants.asked
        )

    def _spared(self, steps: Sequence[Step], at: int) -> float:
        """If another does this step. The walk to it is saved too, unless there is other work there."""
        first = max(place for place in range(at + 1) if place == 0 or steps[place - 1].site != steps[at].site)
        end = next((place for place in range(at, len(steps)) if steps[place].site != steps[at].site), len(steps))
        alone = sum(not step.walks for step in steps[first:end]) == 1
        rest = [*steps[:first], *steps[end:]] if alone else [*steps[:at], *steps[at + 1 :]]
        return self._plain(steps) - self._plain(rest)

    def _plain(self, steps: Sequence[Step]) -> float:
        metres = sum(self._metres(a, b) for a, b in pairwise([HERE, *(step.site for step in steps)]))
        return metres / SPEED + sum(step.seconds for step in steps)

    def _metres(self, start: int, site: int) -> float:
        return float((self.costs if start == HERE else self.senses.from_site(start))[site])

    def _expect(self, h: Hypothesis, start: int) -> float:
        """The actor finds out that it was wrong only when it gets there."""
        total, level = 0.0, {(h, start): 1.0}
        while level:
            following: dict[tuple[Hypothesis, int], float] = defaultdict(float)
            for (now, site), p in level.items():
                if now.site >= 0:
                    total += p * self._metres(site, now.site) / SPEED
                    arrival: Event = self.senses.arrival(now.site, False)
                    for after, q in self.actor.outcomes(arrival, now):
                        end = after.plan.visit_end(after.done) if after.site == now.site else after.done
                        total += p * q * sum(step.seconds for step in after.plan.steps[after.done : end])
                        following[after._replace(done=end), now.site] += p * q
            level = following
        return total


def _likeliest(outcomes: Outcomes) -> Hypothesis:
    return max(outcomes, key=lambda outcome: outcome[1])[0]
