"""How far an actor has got with its work at the site where it is.

Between strides nothing happens to the hypotheses, and an arrival at a stride does a whole visit at once. So what is
said of the present comes from how long the walker has stood, which does not depend on the frame rate.
"""

from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from plansight.runtime.mind.actor import Actor, Hypothesis, Outcomes
from plansight.runtime.mind.senses import Senses
from plansight.support.arrays import Floats

ARRIVING = 0.6  # That an actor ends its walk in the time of a stride, if it is at the site.
ELSEWHERE = 0.1  # How likely a stop is that has nothing to do with a site nearby, beside one that has.
FAR = 0.01  # The nearness at which a walker is not at a site at all.


class Dwelling(NamedTuple):
    """For each site, since the walker came near it: the seconds that it has stood there, and its least distance."""

    seconds: Floats
    closest: Floats

    def after(self, stood: float, nearness: Floats, costs: Floats) -> "Dwelling":
        near, seconds = nearness > FAR, self.seconds + stood * _there(nearness)
        return Dwelling(np.where(near, seconds, 0), np.where(near, np.minimum(self.closest, costs), np.inf))


class Visit(NamedTuple):
    """For each site, now: that one who was bound for it has arrived, and the seconds worked; infinite once it left."""

    arrived: Floats
    seconds: Floats

    def applied(self, held: Outcomes, actor: Actor, senses: Senses) -> Outcomes:
        """Each hypothesis at the step that it has come to, best first. Intents keep their probabilities."""
        sums: dict[Hypothesis, float] = defaultdict(float)
        arrived, seconds = self.arrived.tolist(), self.seconds.tolist()
        for h, weight in held:
            spent, site = 0.0, h.plan.site(h.done - 1) if h.done and h.detour < 0 else -1
            if site >= 0 and seconds[site] < np.inf:
                h, spent = _working(h, h.done - 1, seconds[site])
            left = 1.0
            if h.site not in (-1, site) and arrived[h.site] > FAR and seconds[h.site] >= spent:
                for after, chance in actor.outcomes(senses.arrival(h.site, False), h):
                    if after.plan.intent == h.plan.intent:
                        if after.done and after.detour < 0 and after.plan.site(after.done - 1) == h.site:
                            after = _working(after, after.done - 1, seconds[h.site] - spent)[0]
                        sums[after] += weight * chance * arrived[h.site]
                        left -= chance * arrived[h.site]
            sums[h] += weight * left
        return sorted(((h, weight) for h, weight in sums.items() if weight > 0), key=lambda pair: -pair[1])


def stopping(idle: Floats | float, nearness: Floats) -> Floats:
    """That an actor who has stood for the time of so many strides has arrived, for each site that it is bound for."""
    chances: Floats = (1 - (1 - ARRIVING) ** idle) * _there(nearness)
    return chances


def _there(nearness: Floats) -> Floats:
    chances: Floats = (nearness > FAR) * nearness / (nearness + ELSEWHERE * (1 - nearness))
    return chances


def _working(h: Hypothesis, step: int, seconds: float) -> tuple[Hypothesis, float]:
    """So many seconds into the visit that has this step; and the seconds that all of the visit takes."""
    plan = h.plan
    while step and plan.site(step - 1) == plan.site(step):
        step -= 1
    ends = list(accumulate(each.seconds for each in plan.steps[step : plan.visit_end(step)]))
    return h._replace(done=step + sum(end <= seconds for end in ends)), ends[-1]
