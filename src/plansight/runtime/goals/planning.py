"""A plan for a goal: the best on the state graph, or a good one on the ground model."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from plansight import limits
from plansight.compiler.graph import Graph
from plansight.errors import UnexplainedError
from plansight.runtime.behaviour.walks import cheapest_way
from plansight.runtime.goals._searches import search
from plansight.runtime.goals.candidates import Goals
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.results import FrozenList
from plansight.support.arrays import Words


class Search(NamedTuple):
    greed: float
    boost: int
    share: float  # Of the limit on states, that it may expand.


# Each is tried if the last gave up. A boost finds a plan far sooner, but often a longer one.
SEARCHES = Search(1.3, 0, 0.003), Search(3.0, 0, 0.03), Search(3.0, 1000, 0.03), Search(1e4, 0, 1.0)


class GoalPlan(FrozenList[str]):
    """A list of actions. It is `exact` if no plan is cheaper."""

    def __init__(self, actions: Iterable[str], exact: bool) -> None:
        super().__init__(actions)
        self.exact, self.method = exact, "costs-to-go" if exact else "best-first-search"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self), self.exact)

    def to_dict(self) -> dict[str, Any]:
        return {"method": self.method, "exact": self.exact, "actions": list(self)}


def plan(goal: Goals, start: Words, graph: Graph | None) -> GoalPlan:
    """A state that the actor wrongly believes in need not be in the graph."""
    state = -1 if graph is None else int(graph.find(start[None])[0])
    if graph is not None and state >= 0:
        edges = cheapest_way(graph, state, goal.satisfied(graph.states)[0])
        actions = None if edges is None else graph.actions[edges].tolist()
    else:
        relaxation, initial = Relaxation(goal), (start == goal.model.packed_initial_state).all()
        actions = None if initial and not relaxation.reachable[0] else find_plan(relaxation, 0, start)
    if actions is None:
        raise UnexplainedError(f"no plan leads to {' '.join(goal.intents[0])}")
    return GoalPlan((goal.model.actions[action] for action in actions), state >= 0)


def find_plan(relaxation: Relaxation, goal: int, start: Words, searches: int = len(SEARCHES)) -> list[int] | None:
    """The actions of a good plan, which need not be the best. None if there is no plan."""
    goals = relaxation.goals
    for greed, boost, share in SEARCHES[:searches]:
        condition, budget = int(goals.conditions[goal]), round(share * limits.PLAN_STATES.value)
        plan, done = search(
            relaxation.kernel, goals.successors, start, goal, condition, relaxation.prices, greed, boost, budget
        )
        if done:
            return None if plan is None else relaxation.tables.operator_actions[plan].tolist()
    raise limits.PLAN_STATES.error("finding a plan", "use a planner")
