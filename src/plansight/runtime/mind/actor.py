"""The model of the actor: its hypotheses, and how each kind of event turns one into others.

It holds no strategy. An event is a method's name, or a function, with its arguments. `outcomes` gives the hypotheses
that it may lead to, with their probabilities. What these leave of 1 is ruled out.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from threading import RLock
from typing import Any, NamedTuple, TypeAlias

from plansight.grammar.names import format_name, split_name
from plansight.runtime.mind.wants import UNCHANGED, Belief, Changes, Costs, Intent, Plan, Step, Wants, normalise
from plansight.runtime.scene.facts import INSIDE, Atom, is_location
from plansight.support.arrays import Flags

UNDRAWN = -1
OPEN_MIND = 1e-3  # The weight, when the actor thinks again, of what it would never have believed at first.
KEPT = 4096  # Of each kind of answer that is remembered.


class Dropped(Plan):
    """Stands for the plan of an actor who has none. It keeps the work that was done for the last one."""

    def __init__(self, work: tuple[str, ...], since: Changes) -> None:
        super().__init__((), (), None, since)
        self.work = work


UNDECIDED = Dropped((), UNCHANGED)


class Hypothesis(NamedTuple):
    """Beliefs and facts are all about the scene as it was at the start."""

    taste: int
    first: Belief  # What the actor believed when it set out.
    belief: Belief
    world: Belief  # A fact is UNDRAWN until the actor comes to see it, and is then remembered.
    refuted: tuple[int, ...]  # For each variable, a bit for each value that the actor has seen to be false.
    plan: Plan = UNDECIDED
    done: int = 0  # Steps of the plan.
    detour: int = -1  # The site that the actor was bound for when it gave up its last plan.
    changes: Changes = UNCHANGED  # What the actions of a log have done. On a track, that follows from the plan.
    gaps: bool = False  # Whether the log has missed a step.

    @property
    def site(self) -> int:
        return self.plan.site(self.done)

    @property
    def last_site(self) -> int:
        """Where it last did something, or went for nothing; or -1."""
        return self.plan.site(self.done - 1) if self.done and self.detour < 0 else self.detour

    @property
    def work(self) -> tuple[str, ...]:
        return tuple(step.action for step in self.plan.steps[: self.done] if not step.walks)


Event: TypeAlias = tuple[Any, ...]
Outcomes: TypeAlias = list[tuple[Hypothesis, float]]


class Actor:
    def __init__(self, wants: Wants, reachable: Flags, intent: Intent | None = None) -> None:
        """With an `intent`, all others are ruled out."""
        self.wants, self.variables, self.reachable, self.intent = wants, wants.variables, reachable, intent
        likeliest = tuple(int(v.beliefs.argmax()) for v in self.variables)
        self.blank = Hypothesis(0, likeliest, likeliest, (UNDRAWN,) * len(likeliest), (0,) * len(likeliest))
        self.intents: dict[Intent, bool] = {}  # All that have come up, and whether there is a way to carry them out.
        self.lock = RLock()  # Held by whoever asks it something, as its answers are kept.
        self._views, self._dropped = lru_cache(KEPT)(self._list_views), lru_cache(KEPT)(Dropped)
        self._stranded = lru_cache(KEPT)(lambda intent, since: Plan(intent, (), None, since))

    def opening(self) -> list[Event]:
        """What turns `blank` into the actor as it sets out, but for its plan."""
        return [("taste",), *(("believe", at) for at in self.wants.asked)]

    def outcomes(self, event: Event, hypothesis: Hypothesis) -> Outcomes:
        method: Callable[..., Outcomes] = event[0] if callable(event[0]) else getattr(Actor, event[0])
        return method(self, hypothesis, *event[1:])

    def taste(self, h: Hypothesis) -> Outcomes:
        return [(h._replace(taste=at), 1 / len(self.wants.tastes)) for at in range(len(self.wants.tastes))]

    def believe(self, h: Hypothesis, at: int) -> Outcomes:
        beliefs = [(_with(h.belief, at, value), p) for value, p in enumerate(self.variables[at].beliefs.tolist()) if p]
        return [(h._replace(first=belief, belief=belief), p) for belief, p in beliefs]

    def waver(self, h: Hypothesis) -> Outcomes:
        """The actor drops its plan."""
        work = h.work if self.wants.resumes and h.site >= 0 else ()
        plan = self._dropped(work, h.plan.since) if work else UNDECIDED
        # A track changes no state, so the next walk has to be told where it starts from.
        detour = -1 if self.wants.resumes or h.changes else h.last_site
        return [(h._replace(plan=plan, done=0, detour=detour), 1.0)]

    def decide(self, h: Hypothesis, costs: Costs | None, intent: Intent | None = None) -> Outcomes:
        """It takes a plan from where things stand, or one that begins with work that it has done."""
        if not isinstance(dropped := h.plan, Dropped):
            return [(h, 1.0)]
        options = [(plan, 0, p) for plan, p in self._plans(h, costs, h.changes)]
        for plan, p in self._plans(h, costs, dropped.since) if dropped.work else ():
            if 0 < (done := _resume(plan, dropped.work)[1]) < len(plan.steps):
                options.append((plan, done, p))
        # Where it can go on, it does not start again; nor does it turn to what needs no doing.
        begun = {plan.intent for plan, done, _ in options if done}
        options = [(plan, done, p) for plan, done, p in options if done or plan.intent not in begun]
        options = [option for option in options if option[0].steps or not h.changes]
        total = max(1.0, sum(p for _, _, p in options))
        wanted = self.intent or intent
        return [
            (h._replace(plan=plan, done=done), p / total) for plan, done, p in options if wanted in (None, plan.intent)
        ]

    def look(self, h: Hypothesis, seen: tuple[int, ...], costs: Costs | None, opened: int = -1) -> Outcomes:
        """The actor sees what is on the sites `seen`; and at `opened`, what is inside things, and their state."""
        found, known = [(h, 1.0)], (h.belief, h.refuted)
        for at, views in self._views(h.belief, seen, opened):
            found = [(after, p * q) for before, p in found for after, q in self._see(before, at, views)]
        outcomes: Outcomes = []
        for before, p in found:
            unmoved = (before.belief, before.refuted) == known
            outcomes += [(before, p)] if unmoved else [(after, p * q) for after, q in self._replan(before, costs)]
        return outcomes

    def arrive(self, h: Hypothesis, site: int, seen: tuple[int, ...], costs: Costs | None, whole: bool) -> Outcomes:
        """An actor who is bound for the site looks; and, if still so minded, ends its walk, or the `whole` visit."""
        if h.site != site:
            return [(h, 1.0)]
        found = []
        for after, p in self.look(h, seen, costs, site):
            if after.site == site:
                end = after.plan.visit_end(after.done) if whole else after.done + after.plan.steps[after.done].walks
                after = after._replace(done=end, detour=-1)
            found.append((after, p))
        return found

    def tell(self, h: Hypothesis, at: int, costs: Costs | None) -> Outcomes:
        """The actor learns the truth of a variable, which has been drawn."""
        return self._replan(h._replace(belief=_with(h.belief, at, h.world[at])), costs)

    def draw(self, h: Hypothesis, at: int) -> Outcomes:
        """A fact is settled, unless it has been already."""
        if h.world[at] != UNDRAWN:
            return [(h, 1.0)]
        truths = self.variables[at].joint[:, h.first[at]]
        chances = enumerate((truths / truths.sum()).tolist())
        return [(h._replace(world=_with(h.world, at, truth)), p) for truth, p in chances if p]

    def step(self, h: Hypothesis) -> Step | None:
        """What it does next. A walk that follows a detour starts from there."""
        if h.site < 0:
            return None
        step = h.plan.steps[h.done]
        if h.detour in (-1, step.site) or step.source is None:
            return step
        words = list(split_name(step.action))
        words[words.index(step.source, 1)] = self.wants.layout.sites[h.detour].lower()
        return step._replace(action=format_name(words))

    def _plans(self, h: Hypothesis, costs: Costs | None, since: Changes) -> Iterator[tuple[Plan, float]]:
        for plan, p in self.wants.plans(h.taste, h.belief, h.refuted, costs, since):
            possible = all(self.reachable[step.site] for step in plan.steps)
            self.intents[plan.intent] = possible or self.intents.get(plan.intent, False)
            if possible:
                yield plan, p

    def _list_views(self, belief: Belief, seen: tuple[int, ...], opened: int) -> list[tuple[int, list[Atom]]]:
        """The variables that show from here, and what each of their values would look like."""
        supports = self.wants.supports(belief)

        def shows(atom: Atom) -> bool:
            if not is_location(atom):
                return opened >= 0 and opened in (self.wants.locate(word, supports) for word in atom[1:2])
            site, link = self.wants.locate(atom[1], supports | {atom[1]: atom}), atom
            while link and link[0] != INSIDE:
                link = supports.get(link[2], ())
            return site >= 0 and (site == opened or (site in seen and not link))

        views = [(at, [atom if shows(atom) else () for atom in self.variables[at].values]) for at in self.wants.asked]
        return [(at, view) for at, view in views if any(view)]

    def _see(self, h: Hypothesis, at: int, views: list[Atom]) -> Iterator[tuple[Hypothesis, float]]:
        for seen, p in self.draw(h, at):
            truth = seen.world[at]
            refuted = h.refuted[at] | sum(1 << value for value, view in enumerate(views) if view != views[truth])
            if views[truth] == views[h.belief[at]]:
                yield seen if self.wants.steadfast else seen._replace(refuted=_with(h.refuted, at, refuted)), p
                continue
            left = [value for value in range(len(views)) if not refuted >> value & 1] or [truth]
            weights = self.variables[at].beliefs[left] + OPEN_MIND
            for value, q in zip(left, (weights / weights.sum()).tolist(), strict=True):
                yield seen._replace(belief=_with(h.belief, at, value), refuted=_with(h.refuted, at, refuted)), p * q

    def _replan(self, h: Hypothesis, costs: Costs | None) -> Outcomes:
        """It keeps its plan if it can, and otherwise takes one that wastes the least of the work that it has done."""
        if isinstance(h.plan, Dropped) or (h.plan.steps and h.site < 0):
            return [(h, 1.0)]
        options = list(self._plans(h, costs, h.plan.since))
        if self.wants.steadfast:
            options = [(plan, p) for plan, p in options if plan.intent == h.plan.intent]
            if same := [(plan, p) for plan, p in options if plan.steps == h.plan.steps]:
                return [(h._replace(plan=plan), p) for plan, p in normalise(same)]
        if not options:
            return [(h._replace(plan=self._stranded(h.plan.intent, h.plan.since), done=0, detour=-1), 1.0)]
        work = h.work
        resumed = {plan: _resume(plan, work) for plan, _ in options}
        most = max(kept for kept, _ in resumed.values())
        outcomes = []
        for plan, p in normalise([(plan, p) for plan, p in options if resumed[plan][0] == most]):
            done = resumed[plan][1]
            detour = h.detour if plan.site(done) == h.site else h.site
            outcomes.append((h._replace(plan=plan, done=done, detour=detour), p))
        return outcomes


def _resume(plan: Plan, work: tuple[str, ...]) -> tuple[int, int]:
    """How much of the work the plan begins with, and its first step after that."""
    kept = done = 0
    for at, step in enumerate(plan.steps):
        if not step.walks:
            if step.action not in work[kept:]:
                break
            kept, done = kept + 1, at + 1
    return kept, done


def _with(values: tuple[int, ...], at: int, value: int) -> tuple[int, ...]:
    return (*values[:at], value, *values[at + 1 :])
