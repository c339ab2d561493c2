"""Writing datasets in Hugging Face's imagefolder layout. docs/datasets.md describes the files."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from plansight import limits
from plansight.compiler.model import Model
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.domains.metadata import METADATA
from plansight.domains.parts import make_parts
from plansight.domains.pictures import png
from plansight.domains.pictures.painter import Painter, Style, find_renderer
from plansight.domains.pictures.sprites import SPLITS, find_sprites
from plansight.errors import InputError
from plansight.files import PathLike, draft_folder
from plansight.runtime.behaviour.walks import Filming, Frame, film, film_unlisted, scattered
from plansight.runtime.vision.frames import write_gif
from plansight.support.checks import require_count
from plansight.workers.fingerprints import of_job
from plansight.workers.parcels import Carried
from plansight.workers.spreading import Workers

FORMAT, VERSION = "plansight-dataset", 1
HEADER, MODEL = "plansight.json", "model.npz"
ENTRIES = (*SPLITS, "gifs", HEADER, MODEL)
STILLS_PER_PART = 1000  # Each part has its own seed and folder, so the bytes do not depend on who paints it.
PER_STATE = 20
SAMPLED_PICTURES = 20_000  # For training, where the states are too many to list.


@dataclass(frozen=True)
class Recipe:
    style: Style
    filming: Filming
    per_state: int = PER_STATE
    traces: int = 100
    gifs: int = 10
    seed: int = 0
    states: int | None = None  # How many are sampled for each split; None for all of the graph's.

    def __post_init__(self) -> None:
        for name in "per_state", "traces", "gifs", "seed":
            require_count(name, getattr(self, name), least=0)
        require_count("states", 1 if self.states is None else self.states)
        if not self.per_state and not self.traces:
            raise InputError("with no pictures a state and no traces, there is nothing to write")


class Part(NamedTuple):
    """Still pictures `first` to `end`, or else one trace."""

    split: str
    number: int
    first: int = 0
    end: int = 0
    per_state: int = 0

    def __str__(self) -> str:
        return f"{self.split}/{'states' if self.per_state else 'trace'}-{self.number:04}"


def is_listed(model: Model) -> bool:
    """Whether every state is shown by default."""
    return isinstance(model, HierarchicalModel) or model.graph_if_worth_listing() is not None


def write_dataset(model: Model, out: PathLike, recipe: Recipe, workers: Workers, overwrite: bool) -> dict[str, int]:
    """Returns the number of pictures in each split. Nothing appears in `out` until all is there."""
    with draft_folder(out, ENTRIES, overwrite, HEADER) as draft:
        pixels = Painter(model, recipe.style, "train").stage.pixels
        renderer = find_renderer(model, recipe.style.renderer) or "generic"  # Workers have none registered.
        recipe = replace(recipe, style=replace(recipe.style, pixels=pixels, renderer=renderer))
        if recipe.states is None and not is_listed(model):
            recipe = replace(recipe, states=-(-SAMPLED_PICTURES // max(1, recipe.per_state)))
        n_states = recipe.states or model.graph().n_states
        total = sum(count for _, count in _stills(recipe, n_states).values()) + recipe.traces * recipe.filming.length
        limits.PICTURES.check(total, f"a dataset of {total:,} pictures", "lower --per-state or --traces")
        studio, parts = _Studio(model, recipe, workers.far), list(_parts(recipe, n_states))
        key = of_job(model, studio.sprites, _settings(recipe), recipe.gifs, renderer)
        finish = partial(_finish, model, recipe, parts)
        return make_parts(studio, parts, finish, key=key, out=out, draft=draft, workers=workers, pictures=total)


def _finish(model: Model, recipe: Recipe, parts: list[Part], root: Path, texts: Iterator[str]) -> dict[str, int]:
    counts = dict.fromkeys(SPLITS, 0)
    for (split, *_), lines in zip(parts, texts, strict=True):
        with (root / split / METADATA).open("a" if counts[split] else "w", encoding="utf-8", newline="\n") as file:
            file.write(lines)
        counts[split] += lines.count("\n")
    model.save(root / MODEL)
    header = {"format": FORMAT, "version": VERSION, "domain": model.origin.domain_name, "pictures": counts}
    (root / HEADER).write_text(json.dumps(header | {"settings": _settings(recipe)}, indent=1) + "\n", encoding="utf-8")
    return counts


class _Studio:
    """Paints parts, in this process or in a worker."""

    def __init__(self, model: Model, recipe: Recipe, far: bool) -> None:
        folder = find_sprites(recipe.style.sprites)
        self.model, self.recipe, self.sprites = model, recipe, folder and Carried(folder, far)
        self._painters: dict[str, Painter] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_painters": {}}

    def __call__(self, root: Path, part: Part) -> str:
        if part.split not in self._painters:
            style = replace(self.recipe.style, sprites=self.sprites)
            self._painters[part.split] = Painter(self.model, style, part.split)
        return _paint(self.model, self._painters[part.split], self.recipe, root, part)


def _stills(recipe: Recipe, n_states: int) -> dict[str, tuple[int, int]]:
    """By split: the pictures of a state, and of all. Sampled states need not all be shown in each."""
    few, training = -(-recipe.per_state // 10), n_states * recipe.per_state
    held_out = few, n_states * few if recipe.states is None else -(-training // 10)
    return {
        "train": (recipe.per_state, training),
        "validation": held_out,
        "test": (0, 0) if recipe.traces else held_out,
    }


def _parts(recipe: Recipe, n_states: int) -> Iterator[Part]:
    for split, (per_state, count) in _stills(recipe, n_states).items():
        for number, first in enumerate(range(0, count, STILLS_PER_PART)):
            yield Part(split, number, first, min(first + STILLS_PER_PART, count), per_state)
    # Without stills, the traces are shared out: a tenth each for validation and testing.
    held_out = recipe.traces if recipe.per_state else -(-recipe.traces // 10)
    for number in range(recipe.traces):
        yield Part("test" if number < held_out else "validation" if number < 2 * held_out else "train", number)


def _frames(
    model: Model, recipe: Recipe, part: Part, rng: np.random.Generator
) -> list[tuple[int, frozenset[str], tuple[str, ...]]]:
    """Each picture's state, which is −1 where states are sampled; its atoms; and the actions that led to it."""
    numbers = [picture // part.per_state for picture in range(part.first, part.end)]
    if recipe.states is None:
        atoms_of = lru_cache(64)(model.graph().atoms)
        frames = [Frame(number, ()) for number in numbers] or film(model.graph(), recipe.filming, rng)
        return [(state, atoms_of(state), actions) for state, actions in frames]
    if not numbers:
        return [(-1, model.true_atoms(state), actions) for state, actions in film_unlisted(model, recipe.filming, rng)]
    sampled = dict(zip(sorted(set(numbers)), map(model.true_atoms, scattered(model, rng)), strict=False))
    return [(-1, sampled[number], ()) for number in numbers]


def _paint(model: Model, painter: Painter, recipe: Recipe, root: Path, part: Part) -> str:
    """Write a part's pictures, and return its lines of metadata."""
    is_trace, folder = not part.per_state, root / str(part)
    rng = np.random.default_rng([recipe.seed, SPLITS.index(part.split), is_trace, part.number])
    frames = _frames(model, recipe, part, rng)
    folder.mkdir(parents=True, exist_ok=True)
    random, lines, animation, prefix = Random(int(rng.integers(2**63))), [], [], folder.name
    for step, (state, atoms, actions) in enumerate(frames):
        scene, name = painter.paint(atoms, random), f"{step:04}.png"
        png.write(scene.image, f"{folder}/{name}")
        # "" and −1 stand for "none": a column of nulls would have another type than the other splits' columns.
        record = {
            "file_name": f"{prefix}/{name}",
            "state": state,
            "atoms": sorted(scene.atoms),
            "action": " ".join(actions),
            "trace": part.number if is_trace else -1,
            "step": step if is_trace else -1,
            "objects": {"name": [name for name, _ in scene.boxes], "bbox": [box for _, box in scene.boxes]},
        }
        lines.append(json.dumps(record) + "\n")
        if is_trace and part.number < recipe.gifs:
            animation.append(scene.image)
    if animation:
        (root / "gifs").mkdir(exist_ok=True)
        write_gif(animation, root / "gifs" / f"{prefix}.gif")
    return "".join(lines)


def _settings(recipe: Recipe) -> dict[str, Any]:
    """Only the last parts of paths and functions' names are kept, since a dataset is made to be shared."""
    style = vars(recipe.style) | {"sprites": Path(recipe.style.sprites or "drawn").name}
    style["renderer"] = getattr(style["renderer"], "__name__", "generic" if style["renderer"] == "generic" else "own")
    settings = (
        style | asdict(recipe.filming) | {key: vars(recipe)[key] for key in ("per_state", "states", "traces", "seed")}
    )
    return {key: value.item() if isinstance(value, np.generic) else value for key, value in settings.items()}
