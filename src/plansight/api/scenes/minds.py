"""What the actor in a scene may want: its places, its objects, a model's goals or a hierarchy's intents."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.compiler.model import Model
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.files import blaming
from plansight.files.documents import number, read_document
from plansight.runtime.scene.layout import Layout
from plansight.runtime.walkers.likelihood import Gauge
from plansight.support.arrays import Floats
from plansight.support.checks import require_options

if TYPE_CHECKING:
    from plansight.runtime.mind.inference import Mind
    from plansight.runtime.mind.wants import Wants

KEPT = 8  # Minds for each layout.


def make_mind(model: Model | None, layout: Layout, intent: Any = None, belief: Any = None, **options: Any) -> "Mind":
    from plansight.runtime.mind.inference import Mind
    from plansight.runtime.mind.worlds import initial_atoms
    from plansight.runtime.scene.facts import read_facts

    given = {name: value for name, value in options.items() if value is not None}
    plain = {name: dict(value) if isinstance(value, Mapping) else value for name, value in given.items()}
    with np.printoptions(precision=17, threshold=10**6):  # Or unequal arrays might print alike.
        key = model, repr((intent, belief, plain))
    # A file may have changed since it was last read.
    mind: Mind | None = layout.cache.get(key)
    if mind is None or any(isinstance(value, str | os.PathLike) for value in given.values()):
        variables = read_facts(layout, belief, initial_atoms(model) if model else ())
        if len(layout.cache) >= KEPT:
            layout.cache.clear()
        mind = Mind(layout, lambda gauge: _wants(model, layout, variables, gauge, dict(given)), intent)
        layout.cache[key] = mind
    return mind


def place_prior(layout: Layout, given: Any) -> Floats:
    """A number for each place, in order; or by name, where those left out have none."""
    from plansight.runtime.goals.listing import list_prior

    if isinstance(given := _by_name(given), Mapping):
        weights = {layout.site(name): number(weight, f"the prior of '{name}'", 0) for name, weight in given.items()}
        given = [weights.get(site, 0) for site in range(len(layout.places))]
    if not layout.places:
        raise InputError("with no model the intents are the scene's places, and it has none")
    return list_prior(given, len(layout.places))


def _wants(model: Model | None, layout: Layout, variables: Any, gauge: Gauge, given: dict[str, Any]) -> "Wants":
    from plansight.runtime.mind import wants

    if isinstance(model, HierarchicalModel):
        from plansight.api.recognition.hierarchies import checked_depth
        from plansight.runtime.mind.intents import TaskFollowing

        require_options(given, ("depth", "weights", "prior"), "a scene with a hierarchy")
        depth = checked_depth(given.get("depth", 1))
        return TaskFollowing(
            layout, variables, model.weighted(given.get("weights")), depth, _shares(given.get("prior"))
        )
    beta = number(given.get("beta", wants.BETA), "beta", 0)
    between = gauge.costs(gauge.settle(gauge.goals))
    if model is not None:
        from plansight.runtime.mind.intents import GoalSeeking

        require_options(given, ("goals", "prior", "beta"), "a scene with a PDDL model")
        return GoalSeeking(layout, variables, model, lambda world: _goals(world, given), between, beta)
    if "desires" in layout.given:
        require_options(given, ("beta",), "a scene with desires")
        with blaming(layout.file):
            return wants.Desires(layout, variables, between, beta)
    require_options(given, ("prior",), "a scene with places alone")
    return wants.Wants(layout, variables, place_prior(layout, given.get("prior")).tolist())


def _goals(world: Model, given: dict[str, Any]) -> tuple[Any, Floats]:
    from plansight.runtime.goals.candidates import read_goals
    from plansight.runtime.goals.listing import list_prior

    goals = read_goals(world, given.get("goals"))
    if isinstance(prior := _by_name(given.get("prior")), Mapping):
        return goals, np.array(list(map(_shares(prior), goals.intents)))
    return goals, goals.prior(list_prior(prior, len(goals.merged)))


def _shares(given: Any) -> Any:
    """A function from an intent to its weight."""
    from plansight.runtime.mind.inference import intent_key

    if given is None:
        return None
    if not isinstance(given := _by_name(given), Mapping):
        raise InputError('for a hierarchy the prior maps intents to numbers, as {"(make-tea)": 0.3} does')
    weights = {intent_key(name): number(weight, f"the prior of {name}", 0) for name, weight in given.items()}
    return lambda intent: weights.get(intent_key(intent), 0.0)


def _by_name(given: Any) -> Any:
    """A file that maps names to numbers is read."""
    if isinstance(given, str | os.PathLike) and Path(given).suffix.lower() in (".json", ".yaml", ".yml"):
        document = read_document(given)
        with suppress(KeyError, TypeError):
            return document["prior"]
        return document
    return given
