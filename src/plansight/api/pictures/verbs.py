"""Rendering states and datasets."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from random import Random
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from plansight.api.models import ModelLike, compile
from plansight.api.unified import respelt
from plansight.compiler.model import Model
from plansight.domains import builtin
from plansight.domains.pictures.painter import REGISTERED, Painter, Style
from plansight.domains.pictures.scene import Renderer
from plansight.domains.pictures.sprites import SPLITS
from plansight.errors import InputError
from plansight.files import PathLike
from plansight.runtime.results import Record
from plansight.support.checks import require_choice, require_count, require_flag, require_options

_painters: WeakKeyDictionary[Model, tuple[Any, Painter]] = WeakKeyDictionary()  # The last that each model used.


def register_renderer(domain: str, renderer: Renderer) -> None:
    """Use `renderer`, a function that draws on a `Scene`, for every model of the PDDL domain with this name."""
    if not isinstance(domain, str) or not callable(renderer):
        raise InputError(f"register_renderer takes a domain's name and a function, not {domain!r} and {renderer!r}")
    REGISTERED[domain.lower()] = renderer
    _painters.clear()


def render(model: ModelLike, state: Any = None, *, seed: int | None = None, split: str = "test", **style: Any) -> Any:
    """A Pillow image of a state: its number or its atoms, and by default the initial one. Several give a list.

    Each picture is a fresh sample, unless `seed` is given. `split` chooses the sprites. The options of `style` are
    `renderer`, `sprites`, `pixels`, `occlusion`, `occluded`, `blur`, `lighting` and `noise`.

    >>> render("grid", 5, pixels=96, seed=0).size
    (96, 96)
    """
    compiled, key = compile(model), (style_of(style, render, "render"), split)
    require_choice("split", split, SPLITS)
    known, painter = _painters.get(compiled, (None, None))
    if painter is None or known != key:
        _painters[compiled] = key, (painter := Painter(compiled, *key))
    random = Random(None if seed is None else require_count("seed", seed, least=0))
    state = respelt(compiled, getattr(state, "states", state))
    if isinstance(state, Iterable) and not isinstance(state, str | Mapping):
        state = list(state)
        if not all(isinstance(item, str) for item in state):
            return [painter.paint(_atoms(compiled, each), random).image for each in state]
    return painter.paint(_atoms(compiled, state), random).image


def dataset(
    model: ModelLike,
    out: PathLike,
    *,
    per_state: int | None = None,
    states: int | None = None,
    traces: int = 100,
    length: int = 50,
    actor: str = "random",
    start: str = "any",
    repeat: int = 1,
    drop: float = 0.0,
    gifs: int = 10,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Any = None,
    overwrite: bool = False,
    **style: Any,
) -> Record:
    """Write `per_state` training pictures of every state, and `traces` test traces of `length` frames.

    With `states`, that many are sampled. `per_state` is 20, or 1 where the graph is too large to list.
    `actor` is "random" or "goal". A state lasts 1 to `repeat` frames, of which a share `drop` is lost. The first `gifs`
    traces are also written as GIFs. `style` is as for `render`. It returns `out`, and the number of `pictures`
    in all and in `train`, `validation` and `test`.

    For the built-in `office`, the traces are RGB-D videos, `pixels` wide, of an actor who carries out sampled intents.
    `jobs` and `scheduler` are as for `batch`. A run that was interrupted goes on where it stopped.
    """
    from plansight.workers.spreading import Workers

    require_flag("overwrite", overwrite)
    workers = Workers(jobs, scheduler)
    if (model := compile(model)).origin.texts[0] == builtin.sources("office", {})[0].text:
        from plansight.domains.office.episodes import write_videos

        given: dict[str, Any] = {"per_state": per_state, "states": states, "length": length, "actor": actor}
        given |= {"start": start, "repeat": repeat, "drop": drop, "gifs": gifs} | style
        usual = (dataset.__kwdefaults__ or {}) | {"pixels": style.get("pixels")}
        if stray := [name for name, value in given.items() if value and value != usual.get(name)]:
            raise InputError(f"the office's videos take traces, pixels and seed, and have no option '{stray[0]}'")
        frames = write_videos(model, out, traces, style.get("pixels"), seed, workers, overwrite)
        return Record(out=str(out), pictures=frames, train=0, validation=0, test=frames)
    from plansight.domains.dataset import PER_STATE, Recipe, is_listed, write_dataset
    from plansight.runtime.behaviour.walks import Filming

    if per_state is None:  # Where new states never run out, a second picture of one teaches less.
        per_state = PER_STATE if states is not None or is_listed(model) else 1
    recipe = Recipe(
        style_of(style, dataset, "dataset"),
        Filming(length, actor, start, repeat, drop),
        per_state,
        traces,
        gifs,
        seed,
        states,
    )
    counts = write_dataset(model, out, recipe, workers, overwrite)
    return Record(out=str(out), pictures=sum(counts.values()), **counts)


def style_of(options: dict[str, Any], verb: Any, called: str) -> Style:
    require_options(options, [*verb.__kwdefaults__, *(field.name for field in fields(Style))], called)
    if (occluded := options.get("occluded")) is not None:
        names = occluded.replace(",", " ").split() if isinstance(occluded, str) else occluded
        options = options | {"occluded": tuple(map(str, names if isinstance(names, Iterable) else [names]))}
    return Style(**options)


def _atoms(model: Model, state: Any) -> frozenset[str]:
    if state is None:
        return model.initial_state
    if isinstance(state, int | np.integer):
        return model.graph().atoms(int(state))
    if isinstance(state, Mapping) or not isinstance(state, Iterable) or (packed := model.pack(state)) is None:
        raise InputError(f"a state is a number or atoms that can be true, not {state!r}")
    return model.true_atoms(packed)
