"""Going to and from unified-planning. That library is slow to import, and only the modules below this one do so."""

import sys
from collections.abc import Mapping, Set
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plansight.api.models import ModelLike
    from plansight.compiler.model import Model

_LOOK = 4  # Items of each list.
_LISTS = (list, tuple, set, frozenset)
_FORMULAS = ("goals", "subgoals", "intent")  # The options that take any condition, and not just atoms.


def is_up(given: object) -> bool:
    """Whether it is one of unified-planning's objects."""
    return any(kind.__module__.startswith("unified_planning.") for kind in type(given).__mro__)


def to_up(model: "ModelLike") -> Any:
    """The model as a unified-planning `Problem` or `HierarchicalProblem`: the one that it came from, if any did."""
    from plansight.api.models import compile
    from plansight.api.unified.links import link_of

    return link_of(compile(model)).problem


def to_up_plan(model: "ModelLike", plan: Any) -> Any:
    """A trace, a sample, a list of actions or a plan file, as a unified-planning plan for `to_up(model)`.

    It is a `HierarchicalPlan` if it solves a hierarchical model, and otherwise a `SequentialPlan`.
    """
    from plansight.api.unified.plans import convert

    return convert(model, plan)


def register_up(environment: Any = None, *, prefer: bool = False) -> None:
    """Add the engine "plansight", a grounder and a plan validator, to unified-planning.

    It is chosen where no other engine supports the problem, or with `prefer`, wherever it does.
    """
    from unified_planning.environment import get_environment

    factory = get_environment(environment).factory
    if "plansight" not in factory.engines:
        factory.add_engine("plansight", "plansight.api.unified.engine", "PlansightEngine")
    if prefer:
        factory.preference_list = ["plansight", *(name for name in factory.preference_list if name != "plansight")]


def respelt(model: "Model | None", given: Any, option: str = "") -> Any:
    """Observations or an option's value, with the model's names for any plans, states and expressions in them."""
    if model is None:
        return given
    if model.reworded and (not isinstance(given, str) or given.endswith(")")):  # A bare word is a file or a choice.
        given = _reworded(model, given)
    if "unified_planning" not in sys.modules or not _holds_up(given, 3):
        return given
    from plansight.api.unified.spelling import Speller

    return Speller(model, option in _FORMULAS).spell(given)


def _reworded(model: "Model", given: Any) -> Any:
    if isinstance(given, str):
        return model.reworded(given)
    if type(given) is dict:
        return {_reworded(model, key): value for key, value in given.items()}
    return type(given)(_reworded(model, item) for item in given) if type(given) in _LISTS else given


def _holds_up(given: Any, depth: int) -> bool:
    if not isinstance(given, list | tuple | Set | Mapping):
        return is_up(given)
    filled = (item for item in given if item is not None and not (isinstance(item, dict | list | Set) and not item))
    items = islice(filled, _LOOK)
    return depth > 0 and any(_holds_up(item, depth - 1) for item in items)
