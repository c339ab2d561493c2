"""What an actor may want, and the plans that this leads to in the world as it believes it to be."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from plansight import limits
from plansight.errors import InputError, suggest
from plansight.files.documents import fields, number
from plansight.grammar.names import format_name, split_name
from plansight.runtime.scene.facts import Atom, Variable, is_location
from plansight.runtime.scene.layout import Layout
from plansight.support.arrays import Floats

Belief: TypeAlias = tuple[int, ...]  # A value for each variable.
Intent: TypeAlias = tuple[str, ...]
Changes: TypeAlias = frozenset[tuple[Atom, bool]]  # The atoms that actions have made true or false.
Costs: TypeAlias = tuple[float, ...]  # The metres from where the actor is to each site.

UNCHANGED: Changes = frozenset()
BETA = 0.5  # For each metre: how surely the actor takes the better of two plans.
DOUBT = 0.25  # The weight that a seeker of objects gives to its prior, beside what it believes.


class Step(NamedTuple):
    action: str
    site: int
    walks: bool = False
    implied: bool = False  # A walk for which the model has no action.
    seconds: float = 0.0
    moves: tuple[Atom, ...] = ()  # Where it leaves the objects that it moves.
    handles: bool = False  # Whether it needs something that the actor carries.
    source: str | None = None  # The place that a walk names as its start.


class Plan:
    """Each visit to a site is a walk, and then the steps that are done there. Plans are equal only if identical.

    `since` is what had been changed when it was made.
    """

    def __init__(
        self, intent: Intent, steps: Sequence[Step], tree: Callable[[], Any] | None = None, since: Changes = UNCHANGED
    ) -> None:
        self.intent, self.steps, self.tree, self.since = intent, steps, tree, since
        self.actions = tuple(step.action for step in steps)

    def site(self, index: int) -> int:
        """Where the actor is bound; -1 when it is done."""
        return self.steps[index].site if index < len(self.steps) else -1

    def visit_end(self, index: int) -> int:
        return next((at for at in range(index, len(self.steps)) if self.site(at) != self.site(index)), len(self.steps))


STAYING = Plan(("nothing",), ())
Options: TypeAlias = Sequence[tuple[Plan, float]]


class Wants:
    """The scene's places, one of which the actor wants to be at. Subclasses want other things."""

    tastes: Sequence[Any] = (None,)  # What is hidden in the actor and lasts, each as likely.
    names: Sequence[str] = ()  # Of the objects that it may go and get.
    exact = True
    steadfast = True  # Whether the intent outlasts a change of belief.
    resumes = True  # Whether a plan may have been begun already. If not, the state says all that was done.
    beta = 0.0  # How much a metre of walking counts in its choice.

    def __init__(self, layout: Layout, variables: Sequence[Variable], prior: Sequence[float] = ()) -> None:
        self.layout, self.variables = layout, variables
        self.sites = {name.lower(): site for site, name in enumerate(layout.sites)}
        self.asked: Sequence[int] = ()  # The variables that plans depend on.
        self._options = [(Plan((layout.sites[at],), [self.walk(at)]), p / sum(prior)) for at, p in enumerate(prior)]

    def plans(
        self, taste: int, belief: Belief, refuted: tuple[int, ...], costs: Costs | None, since: Changes
    ) -> Options:
        return self._options

    def after(self, belief: Belief, changes: Changes, action: Atom) -> Changes | None:
        """None if the action cannot be taken."""
        return changes

    def origin(self, belief: Belief, plan: Plan) -> int:
        """The site at which the model has the actor at first: the one that its first walk leaves. Or -1."""
        changes: Changes | None = UNCHANGED
        for step in plan.steps:
            if not step.implied:
                changes = self.after(belief, changes or UNCHANGED, split_name(step.action))
                if step.walks:
                    left = [step.source, *(atom[-1] for atom, held in sorted(changes or ()) if not held)]
                    return next((self.sites[word] for word in left if word in self.sites), -1)
        return -1

    def state(self, world: Belief, changes: Changes) -> frozenset[str]:
        """The true atoms, of the predicates that actions change."""
        return frozenset()

    def require_known(self, action: Atom) -> None:
        """Refuse an entry of a log that is misspelt."""
        known = {f"(walk {site})" for site in self.sites} | {f"(get {name})" for name in self.names}
        if (name := format_name(action)) not in known:
            raise InputError(f"unknown action '{name}'{suggest(name, known) or '; a walk is (walk PLACE)'}")

    def walk(self, site: int, implied: bool = False) -> Step:
        return Step(f"(walk {self.layout.sites[site].lower()})", site, walks=True, implied=implied)

    def supports(self, belief: Belief) -> dict[str, Atom]:
        atoms = (variable.values[value] for variable, value in zip(self.variables, belief, strict=True))
        return {atom[1]: atom for atom in atoms if is_location(atom)}

    def locate(self, name: str, supports: Mapping[str, Atom]) -> int:
        """The site of a place or an object; -1 if it has none."""
        for _ in range(len(supports)):
            if name in supports and name not in self.sites:
                name = supports[name][2]
        return self.sites.get(name, -1)


class Desires(Wants):
    """Each object is worth one of some distances. The actor goes for the one that best repays the walk, if any."""

    steadfast = False

    def __init__(self, layout: Layout, variables: Sequence[Variable], between: Floats, beta: float = BETA) -> None:
        """`between` has the metres from site to site."""
        super().__init__(layout, variables)
        self.between = between.tolist()
        given = fields(layout.given["desires"], "desires")
        known = {*self.sites, *(atom[1] for v in variables for atom in v.values if is_location(atom))}
        worths = []
        for name, values in given.items():
            if name not in known:
                raise InputError(f"'{name}' is desired, but is no object or place of the scene{suggest(name, known)}")
            listed = values if isinstance(values, list | tuple) and values else [values]
            worths.append([number(value, f"the worth of '{name}'") for value in listed])
        limits.HYPOTHESES.check(math.prod(map(len, worths)), "the product of the desires", "list fewer values")
        self.names, self.tastes = list(given), list(product(*worths))
        self.beta, self.asked = beta, range(len(variables))
        self._offers = cache(self._list_offers)
        self._plan = cache(lambda name, site: Plan((name,), [self.walk(site), Step(f"(get {name})", site, seconds=2)]))

    def plans(
        self, taste: int, belief: Belief, refuted: tuple[int, ...], costs: Costs | None, since: Changes
    ) -> Options:
        """A walk to what may not be there is worth its chance, and otherwise the best that is sure to be had after."""
        worths, (sure, hoped) = self.tastes[taste], self._offers(belief, refuted)
        scores = {plan: worths[at] - (costs[plan.site(0)] if costs else 0) for at, plan in sure} | {STAYING: 0.0}
        for at, plan, chance in hoped:
            site = plan.site(0)
            instead = max([0, *(worths[other] - self.between[site][fallback.site(0)] for other, fallback in sure)])
            if worths[at] > instead:
                scores[plan] = chance * worths[at] + (1 - chance) * instead - (costs[site] if costs else 0)
        return softmax([(plan, self.beta * score) for plan, score in scores.items()])

    def _list_offers(self, belief: Belief, refuted: tuple[int, ...]) -> tuple[list[tuple[int, Plan]], list[Any]]:
        """The plans that its belief offers; and those that another would, each with the chance that it gives that."""
        sure, hoped = self._within(belief), []
        for at, variable in enumerate(self.variables):
            for value, chance in enumerate(variable.beliefs.tolist()):
                if chance and not refuted[at] >> value & 1:
                    others = self._within((*belief[:at], value, *belief[at + 1 :]))
                    hoped += [(*offer, DOUBT * chance) for offer in others if offer not in sure]
        return sure, hoped

    def _within(self, belief: Belief) -> list[tuple[int, Plan]]:
        sites = [self.locate(name, self.supports(belief)) for name in self.names]
        return [(at, self._plan(self.names[at], site)) for at, site in enumerate(sites) if site >= 0]


def softmax(scored: Options) -> Options:
    top = max((score for _, score in scored), default=-np.inf)
    return normalise([(plan, math.exp(score - top)) for plan, score in scored if score > -np.inf])


def normalise(options: Options) -> Options:
    total = sum(weight for _, weight in options)
    return [(plan, weight / total) for plan, weight in options if weight > 0]
