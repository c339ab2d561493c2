"""Recognising intents, and sampling and fitting the behaviour behind them. Each kind of model has a module."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast, overload

from plansight.api.alignment.verbs import with_errors
from plansight.api.batches.inputs import batchable
from plansight.api.models import ModelLike, compile, parts_of
from plansight.api.observations.gathering import gather
from plansight.api.observations.tables import list_labels, require_single
from plansight.api.recognition import archives
from plansight.api.unified import respelt
from plansight.compiler.model import Model
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.files import PathLike, blaming, protect
from plansight.runtime.evidence.actions import require_observed
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import Fit, Record
from plansight.support.checks import require_count, require_options

if TYPE_CHECKING:
    from plansight.runtime.vision.perception import Vision


@batchable
def recognize(
    model: ModelLike | None,
    observations: Any = None,
    *,
    observed: str | None = None,
    labels: PathLike | Iterable[Any] | None = None,
    kind: str | None = None,
    logits: bool = False,
    clip: float | None = None,
    errors: PathLike | Mapping[str, Any] | None = None,
    vision: "Vision | None" = None,
    report: PathLike | None = None,
    **options: Any,
) -> Any:
    """What the actor wants and will do next: a `Recognition`, or a list of them for several sequences.

    observations  A list or file of actions, or probabilities of actions, states or atoms, or pictures with `vision`.
    observed      A log is a "prefix" of what the actor does, has "gaps", or is "whole". By default they are weighed.
    report        An HTML file to write.
    labels, kind, logits, clip, errors, vision, start, stay, skip and weight are as for `align`.
    Given paths and `out`, `jobs` or `scheduler`, it returns what `batch` does.

    For a PDDL model:
    goals         The candidates, each a formula or a list of atoms; or a file with one a line.
    prior         A number for each goal.
    agent         "fixed", "switching" (at the rate `gamma`) or "subgoals" (one of `subgoals`, with the chance `kappa`).
    beta, lapse   How rational the actor is, and the probability of an action at random.
    foresight     "optimal", or "relaxed" for an actor that is blind to what its actions undo.
    noise         The share of a log's entries that are wrong.
    method        "inverse-planning" or "relaxed-plans": by default the model's size decides. The baselines are
                  "cost-difference", "landmark-uniqueness" and "landmark-completion".
    beam          How many states to keep for evidence per atom, which is then aligned by the beam for relaxed plans.
    In place of the model may stand an archive of the goal recognition benchmark, or a list of them.

    >>> found = recognize("blocks", ["(pick-up b)", "(stack b c)"], goals=["(on a b) (on b c)", "(on c b)"])
    >>> found.intents[0].intent, found.next_actions[0].action
    (['(on a b)', '(on b c)'], '(pick-up a)')

    For an HDDL model:
    depth         The depth of the tasks that make an intent; the initial network is 0, and the default 1.
    weights       Of the methods: a dict by name, or a file.
    missed, spurious, misread  The rates of a log's faults. By default a faultless log is weighed against a faulty one.
    method        "exact", "beam" (with `beam` moves an observation) or "rejection" (with `samples` plans and a `seed`).

    >>> recognize("household", ["walk door desk", "grasp mug desk", "walk desk counter"]).intents[0].intent
    ['(make-tea)']

    In a `scene` (a file, a dict or a `Layout`) the observations are a track or a log, and the model may be None:
    intent, belief  Either one, if it is known.
    earlier       Tracks from which to learn the `prior` and the `noise`, as `fit` does.
    method        "enumeration", "rejection" or "particles", the last two with `samples` and `seed`.

    >>> recognize(None, [[0, 0], [1, 1]], scene={"places": {"door": [0, 4], "desk": [3, 3]}}).intents[0].intent
    ['desk']
    """
    require_observed(observed)
    read = {"observed": observed, "labels": labels, "kind": kind, "clip": clip, "errors": errors, "vision": vision}
    if _is_in_scene(model, options):
        protect([*parts_of(model), observations, *options.values()], report)
        return _verb(model, "recognize", {**read, "logits": logits or None, "report": report, **options})(observations)
    if paths := archives.among(model):
        protect(paths, report)
        each = archives.recognize(recognize, paths, observations, report=report, logits=logits, **read, **options)
        return each if isinstance(model, list | tuple) else each[0]
    if observations is None:
        raise InputError("there are no observations; give them with --obs (the second argument in Python)")
    protect([*parts_of(model), observations, labels, errors, vision, *options.values()], report)
    assert model is not None
    compiled = compile(model)
    reading = Reading(list_labels(respelt(compiled, labels)), kind, logits, clip)
    recogniser = _verb(compiled, "recognize", {"observed": observed, **options})
    seen = gather(compiled, observations, reading, vision)
    require_single(seen, report=report)
    listed = seen if isinstance(seen, list) else [seen]
    reading = with_errors(reading, errors, compiled, listed)
    with blaming(observations):
        found: list[Recognition] = recogniser(listed, reading)
    if report is not None:
        from plansight.api.reports.recognition import write_report

        write_report(found[0], report, f"Recognition on {compiled.origin.problem_name}")
    return found if isinstance(seen, list) else found[0]


@overload
def sample(model: ModelLike, n: None = None, *, seed: int | None = None, **options: Any) -> Record: ...
@overload
def sample(model: ModelLike, n: int, *, seed: int | None = None, **options: Any) -> list[Record]: ...
def sample(model: ModelLike, n: int | None = None, *, seed: int | None = None, **options: Any) -> Record | list[Record]:
    """A trace drawn from a behaviour model, with its `intent` and `actions`; or with `n`, a list of so many.

    For a PDDL model the options are `start`, those of `recognize` for the goals and the agent, and `length`, the most
    actions that a trace may have.
    For an HDDL model they are `depth`, `weights`, `length` and an `intent` to keep to, and a trace also has a `tree`.
    """
    import numpy as np

    seed = None if seed is None else require_count("seed", seed, least=0)
    count = 1 if n is None else require_count("n", n)
    traces: list[Record] = _verb(compile(model), "sample", options)(count, np.random.default_rng(seed))
    return traces[0] if n is None else traces


def fit(
    model: ModelLike | None,
    traces: Iterable[Any],
    *,
    labels: PathLike | Iterable[Any] | None = None,
    kind: str | None = None,
    logits: bool = False,
    clip: float | None = None,
    errors: PathLike | Mapping[str, Any] | None = None,
    vision: "Vision | None" = None,
    **options: Any,
) -> Fit:
    """A behaviour model's parameters, from traces: each is what `recognize` takes, or what `sample` returns.

    The options are those of `recognize`, and the result is passed on to it as `**fitted`. For a PDDL model it has the
    goals' `prior`, `beta`, and the agent's `gamma` or `kappa`; for an HDDL model, the methods' `weights`; and in a
    `scene`, the intents' `prior` and the `noise`.
    """
    if _is_in_scene(model, options):
        given = {"labels": labels, "kind": kind, "logits": logits or None, "clip": clip, "vision": vision}
        return cast(Fit, _verb(model, "fit", given | {"errors": errors} | options)(traces))
    if isinstance(traces, str | Mapping) or not isinstance(traces, Iterable) or not (listed := list(traces)):
        raise InputError("traces must be a list of one or more sequences, each a list of actions, a file or an array")
    assert model is not None
    compiled = compile(model)
    reading = Reading(list_labels(respelt(compiled, labels)), kind, logits, clip)
    fitter, sequences = _verb(compiled, "fit", options), []
    for trace in listed:
        seen = gather(compiled, trace.get("actions", trace) if isinstance(trace, Mapping) else trace, reading, vision)
        sequences += seen if isinstance(seen, list) else [seen]
    return cast(Fit, fitter(sequences, with_errors(reading, errors, compiled, sequences)))


def plan(model: ModelLike | None, intent: Any = None, belief: Any = None, **options: Any) -> list[str]:
    """The actions that an intent leads to, from the state that the actor believes in; by default, the problem's own.

    intent  For a PDDL model, a goal. For an HDDL model, the tasks at `depth`; it also takes `weights`.
    belief  The believed state's atoms, or a dict of changes to the initial state.
    In a `scene`, it takes the options of `recognize` and a `start`, and the list also has the `path` that is walked.
    """
    compiled = None if model is None else compile(model)
    planner = _verb(compiled, "plan", options)
    actions: list[str] = planner(respelt(compiled, intent, "intent"), respelt(compiled, belief))
    return actions


def _is_in_scene(model: ModelLike | None, options: Mapping[str, Any]) -> bool:
    if model is None and options.get("scene") is None:
        raise InputError("give a model, or a scene with --scene (scene= in Python) whose places are the intents")
    return options.get("scene") is not None


def _home(model: Model) -> tuple[str, str]:
    """The module of `plansight.api` with the verbs for this kind of model, and what to call the kind."""
    if isinstance(model, HierarchicalModel):
        return "recognition.hierarchies", "an HDDL model"
    return "recognition.goals", "a PDDL model"


def _verb(model: Any, name: str, options: Mapping[str, Any]) -> Callable[..., Any]:
    """A home's function, bound to the model and to the options that are not None. It lists those that it takes."""
    in_scene = _is_in_scene(model, options)
    model = None if model is None else compile(model)
    module, kind = ("scenes.verbs", "a scene") if in_scene else _home(model)
    if (function := getattr(home := import_module(f"plansight.api.{module}"), name, None)) is None:
        raise InputError(f"{name} does not take {kind}")
    parameters = inspect.signature(function).parameters.values()
    known = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    known += home.OPTIONS if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters) else []
    given = {option: respelt(model, value, option) for option, value in options.items() if value is not None}
    if "seed" not in known:  # Nothing is drawn at random, so any seed is honoured.
        given.pop("seed", None)
    require_options(given, known, f"for {kind}, {name}")
    return lambda *arguments: function(model, *arguments, **given)
