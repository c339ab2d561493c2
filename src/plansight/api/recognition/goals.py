"""The verbs of recognition for a PDDL model: which goals, which agent, and which method."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from plansight.api.alignment import on_demand
from plansight.api.alignment.verbs import find_start
from plansight.api.observations.gathering import Seen
from plansight.api.recognition import goal_methods
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.behaviour import walks
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.meaning import Interpreter, Reading
from plansight.runtime.goals import exact, learning, planning, relaxed, sampling
from plansight.runtime.goals.agent import Agent
from plansight.runtime.goals.candidates import Goals, read_goals
from plansight.runtime.goals.layers import default_subgoals, lay_out
from plansight.runtime.goals.listing import list_prior
from plansight.runtime.goals.seeker import Seeker
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import Fit, FrozenList, Record
from plansight.support.checks import require_count


@dataclass
class ActorOptions:
    """The options that say how the actor behaves, as the user gave them."""

    model: Model
    goals: Any = None
    prior: Any = None
    agent: str | None = None
    beta: float | None = None
    gamma: float | None = None
    kappa: float | None = None
    lapse: float | None = None
    foresight: str | None = None
    subgoals: Any = None
    start: str | int | Iterable[str] | None = None

    def __post_init__(self) -> None:
        self.candidates = read_goals(self.model, self.goals)
        self.chances = self.candidates.prior(list_prior(self.prior, len(self.candidates.merged)))
        name = self.agent or (None if self.subgoals is None else "subgoals")
        self.kind = Agent.given(name, self.beta, self.gamma, self.kappa, self.lapse, self.foresight)
        if self.subgoals is not None and self.kind.name != "subgoals":
            raise InputError(f"subgoals belong to the agent 'subgoals', not to '{self.kind.name}'")

    def seeker(self, seen: Seen | None) -> Seeker:
        """For these observations. Without any, it starts from the initial state by default."""
        graph = goal_methods.whole_graph(self.model)
        first = find_start(graph, "init" if seen is None and self.start is None else self.start, seen)
        subgoals = self._subgoals or (default_subgoals(graph, first) if self.kind.name == "subgoals" else None)
        return Seeker(lay_out(graph, self.candidates, subgoals, self.kind.foresight), self.kind, self.chances, first)

    def demands(self, sequences: Sequence[Seen], viewing: exact.Viewing) -> list[str]:
        """The options given that only inverse planning has."""
        given = {name: getattr(self, name) for name in OPTIONS if name not in ("goals", "prior", "start")}
        given["noise"] = viewing.noise
        if any(isinstance(seen, ActionEvidence) for seen in sequences):  # For frames, the beam has these too.
            given |= {"start": None if str(self.start).lower() == "init" else self.start, **viewing.timing._asdict()}
        elif viewing.observed == "whole":
            given["observed"] = viewing.observed
        return [name for name, value in given.items() if value is not None]

    @cached_property
    def _subgoals(self) -> Goals | None:
        return None if self.subgoals is None else read_goals(self.model, self.subgoals)


OPTIONS = [field.name for field in fields(ActorOptions)][1:]  # What `**options` stands for, in the verbs below.


def recognize(
    model: Model,
    sequences: Sequence[Seen],
    reading: Reading,
    *,
    method: str | None = None,
    observed: str | None = None,
    noise: float | None = None,
    stay: float | None = None,
    skip: float | None = None,
    weight: float | None = None,
    beam: int | None = None,
    **options: Any,
) -> list[Recognition]:
    if "goals" not in options:
        raise InputError("list the candidate goals with --goals FILE (goals= in Python), a formula or atom list each")
    actor = ActorOptions(model, **options)
    viewing = exact.Viewing(observed, noise, Given(stay, skip, weight))
    named = goal_methods.named(method, actor.demands(sequences, viewing))
    interpret = Interpreter(model, reading)
    ground = goal_methods.GroundMethods(actor.candidates)
    found = []
    if beam is not None:
        if any(isinstance(seen, ActionEvidence) or interpret.kind_of(seen) != "atoms" for seen in sequences):
            raise InputError("for a PDDL model, beam is about evidence per atom, and these observations are not")
        if (named := named or relaxed.METHOD) != relaxed.METHOD:
            raise InputError(f"beam belongs to the method {relaxed.METHOD}, but the other options ask for {named}")
    for seen in sequences:
        if (chosen := named or ground.choose(seen, interpret, observed)) == exact.METHOD:
            found.append(exact.recognise(actor.seeker(seen), _evidence(seen, interpret), viewing))
        elif isinstance(seen, ActionEvidence):
            found.append(ground.from_actions(chosen, actor.chances, seen, observed, actor.beta))
        elif chosen != relaxed.METHOD or interpret.kind_of(seen) == "states":
            raise InputError(f"{chosen} does not take {interpret.kind_of(seen)}; {exact.METHOD} takes any evidence")
        else:
            trace = on_demand.align(model, [seen], interpret, actor.start, viewing.timing, beam)[0]
            found.append(ground.from_trace(actor.chances, trace))
    return found


def sample(
    model: Model, n: int, rng: "np.random.Generator", *, length: int | None = None, **options: Any
) -> list[Record]:
    if length is not None:
        require_count("length", length, most=walks.MAX_LENGTH - 1)
    if options.get("agent") != "random":
        seeker = ActorOptions(model, **options).seeker(None)
        return [sampling.draw(seeker, length or sampling.LENGTH, rng) for _ in range(n)]
    if options.keys() - {"agent", "start"}:
        raise InputError("the random agent has no goal, and takes only start and length")
    filming = walks.Filming((length or sampling.WALK) + 1, start=str(options.get("start", "init")))
    return [sampling.wander(model.graph(), filming, rng) for _ in range(n)]


def fit(
    model: Model,
    sequences: Sequence[Seen],
    reading: Reading,
    *,
    observed: str | None = None,
    noise: float | None = None,
    stay: float | None = None,
    **options: Any,
) -> Fit:
    """What is given is held, and the rest of the prior, beta, and the agent's gamma or kappa is learned.

    Where the graph is not worth listing and no agent is asked for, only the prior is.
    """
    actor, viewing = ActorOptions(model, **options), exact.Viewing(observed, noise, Given(stay))
    interpret, merged = Interpreter(model, reading), actor.candidates.merged
    plain = options.keys() == {"goals"} and not actor.demands(sequences, viewing)
    if plain and model.graph_within(goal_methods.FOR_FRAMES) is None:
        prior = learning.learn_prior(recognize(model, sequences, reading, observed=observed, **options))
        return Fit({"prior": FrozenList(prior[merged].tolist())})
    traces = []
    for seen in sequences:
        seeker = actor.seeker(seen)
        traces.append((exact.sequence_of(seeker, _evidence(seen, interpret), viewing), seeker.start))
    rates = ["beta", *{"switching": ["gamma"], "subgoals": ["kappa"]}.get(actor.kind.name, [])]
    free = {"prior", *rates} - options.keys()
    agent, prior, log_likelihood = learning.learn(seeker.layers, actor.kind, actor.chances, traces, free)
    kept = {name: options[name] for name in ("lapse", "foresight") if name in options}
    found = {"agent": agent.name, "prior": FrozenList(prior[merged].tolist())}
    return Fit(found | {name: getattr(agent, name) for name in rates} | kept, log_likelihood)


def plan(model: Model, intent: Any, belief: Any) -> planning.GoalPlan:
    """`belief` lists a state's true atoms, or maps some atoms to whether the actor takes them to be true."""
    if belief is not None:
        from plansight.runtime.mind.worlds import believed

        model = believed(model, belief)
    goal = read_goals(model, None if intent is None else [intent])
    return planning.plan(goal, model.packed_initial_state, model.graph_within(goal_methods.FOR_PLANS))


def _evidence(seen: Seen, interpret: Interpreter) -> ActionEvidence | Evidence:
    return seen if isinstance(seen, ActionEvidence) else interpret(seen)
