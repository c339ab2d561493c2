"""A plan for a goal, on the ground model."""

from plansight.arrays import Words
from plansight.errors import LimitError
from plansight.runtime.goals._searches import search
from plansight.runtime.goals.relaxation import Relaxation

# Each search is greedier than the one before, and may expand more states.
SEARCHES = ((1.3, 3_000), (3.0, 30_000), (1e4, 1_000_000))


def find_plan(relaxation: Relaxation, goal: int, start: Words, searches: int = len(SEARCHES)) -> list[int] | None:
    """The actions of a good plan, which need not be the best. None if there is no plan."""
    goals = relaxation.goals
    for greed, budget in SEARCHES[:searches]:
        condition = int(goals.conditions[goal])
        plan, done = search(
            relaxation.kernel, goals.successors, start, goal, condition, relaxation.prices, greed, budget
        )
        if done:
            return None if plan is None else relaxation.tables.operator_actions[plan].tolist()
    raise LimitError(f"no plan was found within the limit of {budget:,} states")
