"""Compiling and loading: from whatever users give as a MODEL to a `Model`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from plansight import limits
from plansight.api.unified import is_up
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.domains import builtin
from plansight.errors import InputError, suggest
from plansight.files import PathLike, read_text
from plansight.support.checks import require_count

if TYPE_CHECKING:
    from plansight.grammar.sexpr import Source
    from plansight.grammar.weights import Weights


class UpProblem(Protocol):
    """A `Problem` of unified-planning, which is too slow to import for the sake of a type."""

    @property
    def explicit_initial_values(self) -> Any: ...


ModelLike: TypeAlias = Model | Graph | PathLike | Sequence[PathLike] | UpProblem


def compile(
    domain: ModelLike,
    problem: PathLike | None = None,
    *,
    params: Mapping[str, int] | None = None,
    max_states: int | None = None,
    max_ground: int | None = None,
    weights: "Weights | None" = None,
) -> Model:
    """Ground a PDDL or HDDL domain and problem, or read a grammar (paths or text); ground a unified-planning problem;
    open a compiled file; or make a built-in model.

    `params` changes a built-in model's size. `max_states` limits its graph, and `max_ground` the grounding.
    `weights`, a dict or a file, weighs the methods of an HDDL model.

    >>> compile("blocks", params={"blocks": 3}).graph()
    <Graph of 22 states and 42 transitions>
    """
    for option, limit in (("max_states", max_states), ("max_ground", max_ground)):
        if limit is not None:
            require_count(option, limit)
    if not isinstance(params, Mapping | None):
        raise InputError(f"params must be a dict such as {{'blocks': 7}}, not {params!r}")
    if isinstance(domain, list | tuple) and problem is None:
        if len(domain) not in (1, 2):
            raise InputError(f"a model is DOMAIN PROBLEM, a compiled file or a built-in name, not {len(domain)} things")
        domain, problem = domain[0], domain[1] if len(domain) == 2 else None
    name = domain.lower() if problem is None and isinstance(domain, str) else None
    if name in builtin.BUILTINS and not Path(str(domain)).is_file():
        model = Model.from_pddl(*builtin.sources(name, params or {}), max_ground)
    elif params:
        raise InputError(f"only the built-in models take parameters: {', '.join(builtin.BUILTINS)}")
    elif problem is not None:
        model = Model.from_pddl(_source(domain, "<domain>"), _source(problem, "<problem>"), max_ground)
        model.sources = _files(domain, problem)
    elif isinstance(domain, Model | Graph):
        model = domain if isinstance(domain, Model) else domain.model
    elif is_up(domain):
        from plansight.api.unified.links import compile_reading
        from plansight.grammar.unified.problems import Reading

        model = compile_reading(Reading(domain), max_ground)
    elif (grammar := _grammar(domain)) is not None:
        model, grammar.sources = grammar, _files(domain)
    elif _is_text(domain):
        raise InputError("a PDDL model is a domain and a problem; pass both")
    elif os.path.lexists(path := _path(domain)):
        model = load(path)
    else:
        advice = suggest(str(path), builtin.BUILTINS) or f"; the built-in ones are {', '.join(builtin.BUILTINS)}"
        raise InputError(f"there is no such file or built-in model{advice}", str(path))
    if weights is not None:
        if not isinstance(model, HierarchicalModel):
            raise InputError("weights are for the methods of an HDDL model, and this model has none")
        model = model.weighted(weights)
    if max_states is not None:
        model.max_states = max_states
    return model


def load(path: PathLike) -> Model:
    """Open a file that `Model.save` or `plansight compile -o` wrote."""
    from plansight.compiler import storage

    return storage.load(_path(path))


def _grammar(given: Any) -> Model | None:
    """From a file, text or an NLTK grammar; None if it is something else."""
    from plansight.compiler.sentences.building import compile_grammar
    from plansight.grammar import cfg

    if hasattr(given, "productions"):
        return compile_grammar(cfg.from_nltk(given), "grammar")
    if isinstance(given, str) and not os.path.lexists(given) and cfg.is_grammar(given):
        return compile_grammar(cfg.read_grammar(given, "<grammar>"), "grammar")
    if Path(_path(given)).suffix.lower() in cfg.SUFFIXES:
        return compile_grammar(cfg.read_grammar(read_text(given, limits.MODEL_BYTES), str(given)), Path(given).stem)
    return None


def parts_of(model: Any) -> list[Any]:
    """What a MODEL was given as or read from, such as its two files."""
    if isinstance(model, Model | Graph):
        return list((model if isinstance(model, Model) else model.model).sources)
    return list(model) if isinstance(model, list | tuple) else [model]


def _files(*given: object) -> list[str]:
    paths = [path for path in given if isinstance(path, str | os.PathLike) and os.path.lexists(path)]
    return list(map(os.path.realpath, paths))


def _is_text(given: object) -> bool:
    return isinstance(given, str) and "(" in given and "define" in given.lower() and not os.path.lexists(given)


def _path(given: object) -> PathLike:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a model is given by paths, PDDL text or a built-in name, not by a {type(given).__name__}")
    return given


def _source(given: object, name: str) -> "Source":
    from plansight.grammar.sexpr import Source

    return Source(str(given), name) if _is_text(given) else Source.read(_path(given))
