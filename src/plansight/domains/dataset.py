"""Writing datasets in Hugging Face's imagefolder layout. docs/datasets.md describes the files."""

import io
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from plansight.compiler import storage
from plansight.compiler.model import Model, require_count
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.domains.pictures.painter import Painter, Style, find_renderer
from plansight.domains.pictures.sprites import SPLITS
from plansight.errors import InputError, LimitError
from plansight.files import PathLike, draft_folder
from plansight.progress import Progress
from plansight.runtime.behaviour.walks import Filming, Frame, film, film_unlisted, scattered
from plansight.runtime.vision.frames import write_gif

FORMAT, VERSION = "plansight-dataset", 1
HEADER, MODEL, METADATA = "plansight.json", "model.npz", "metadata.jsonl"
ENTRIES = (*SPLITS, "gifs", HEADER, MODEL)
STILLS_PER_PART = 1000  # Each part has its own seed and folder, so the bytes do not depend on who paints it.
SAMPLED_PICTURES = 20_000  # For training, where the states are too many to list.
MAX_PICTURES = 20_000_000
WORTH_PROCESSES = 30_000  # Pictures. For fewer, starting the workers takes longer than they save.


@dataclass(frozen=True)
class Recipe:
    style: Style
    filming: Filming
    per_state: int = 20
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


def write_dataset(model: Model, out: PathLike, recipe: Recipe, jobs: int | None, overwrite: bool) -> dict[str, int]:
    """Returns the number of pictures in each split. Nothing appears in `out` until all is there."""
    if jobs is not None:
        require_count("jobs", jobs)
    with draft_folder(out, ENTRIES, overwrite) as draft:
        painters = {split: Painter(model, recipe.style, split) for split in SPLITS}
        if recipe.states is None and not (isinstance(model, HierarchicalModel) or model.graph_if_worth_listing()):
            recipe = replace(recipe, states=-(-SAMPLED_PICTURES // max(1, recipe.per_state)))
        n_states = recipe.states or model.graph().n_states
        total = n_states * sum(_stills(recipe).values()) + recipe.traces * recipe.filming.length
        if total > MAX_PICTURES:
            raise LimitError(
                f"{total:,} pictures are past the limit of {MAX_PICTURES:,}; lower --per-state or --traces"
            )
        # Workers know nothing of what was registered here.
        renderer = find_renderer(model, recipe.style.renderer) or "generic"
        settled = replace(recipe, style=replace(recipe.style, pixels=painters["train"].stage.pixels, renderer=renderer))
        model.save(draft / MODEL)
        if (jobs or (2 if total > WORTH_PROCESSES else 1)) == 1:
            painted = (_paint(model, painters[part.split], recipe, draft, part) for part in _parts(recipe, n_states))
        else:
            from joblib import Parallel, delayed

            work = (delayed(_paint_in_worker)(settled, draft, part) for part in _parts(recipe, n_states))
            painted = Parallel(jobs or -1, return_as="generator")(work)
        counts = dict.fromkeys(SPLITS, 0)
        with Progress("Painting", "pictures", total) as progress:
            for split, lines in painted:
                with (draft / split / METADATA).open("a", encoding="utf-8", newline="\n") as file:
                    file.writelines(lines)
                counts[split] += len(lines)
                progress.show(sum(counts.values()))
        (draft / HEADER).write_text(json.dumps(_header(model, settled, counts), indent=1) + "\n", encoding="utf-8")
    return counts


def _stills(recipe: Recipe) -> dict[str, int]:
    few = -(-recipe.per_state // 10)
    return {"train": recipe.per_state, "validation": few, "test": 0 if recipe.traces else few}


def _parts(recipe: Recipe, n_states: int) -> Iterator[Part]:
    for split, per_state in _stills(recipe).items():
        for number, first in enumerate(range(0, n_states * per_state, STILLS_PER_PART)):
            yield Part(split, number, first, min(first + STILLS_PER_PART, n_states * per_state), per_state)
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


def _paint(model: Model, painter: Painter, recipe: Recipe, root: Path, part: Part) -> tuple[str, list[str]]:
    """Write a part's pictures, and return its split and its lines of metadata."""
    is_trace = not part.per_state
    rng = np.random.default_rng([recipe.seed, SPLITS.index(part.split), is_trace, part.number])
    frames, folder = _frames(model, recipe, part, rng), f"{'trace' if is_trace else 'states'}-{part.number:04}"
    (root / part.split / folder).mkdir(parents=True)
    random, lines, animation = Random(int(rng.integers(2**63))), [], []
    for step, (state, atoms, actions) in enumerate(frames):
        scene, name = painter.paint(atoms, random), f"{folder}/{step:04}.png"
        scene.image.save(png := io.BytesIO(), "PNG", compress_level=1)
        with open(f"{root}/{part.split}/{name}", "wb") as file:  # noqa: PTH123  # Making a Path is slow.
            file.write(png.getbuffer())
        # "" and −1 stand for "none": a column of nulls would have another type than the other splits' columns.
        record = {
            "file_name": name,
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
        write_gif(animation, root / "gifs" / f"{folder}.gif")
    return part.split, lines


_worker: dict[Any, Any] = {}


def _paint_in_worker(recipe: Recipe, root: Path, part: Part) -> tuple[str, list[str]]:
    if _worker.get("root") != root:
        _worker.clear()
        _worker.update(root=root, model=storage.load(root / MODEL))
    if part.split not in _worker:
        _worker[part.split] = Painter(_worker["model"], recipe.style, part.split)
    return _paint(_worker["model"], _worker[part.split], recipe, root, part)


def _header(model: Model, recipe: Recipe, counts: dict[str, int]) -> dict[str, Any]:
    """Only the last parts of paths and functions' names are kept, since a dataset is made to be shared."""
    style = vars(recipe.style) | {"sprites": Path(recipe.style.sprites or "drawn").name}
    style["renderer"] = getattr(style["renderer"], "__name__", "generic" if style["renderer"] == "generic" else "own")
    settings = (
        style | asdict(recipe.filming) | {key: vars(recipe)[key] for key in ("per_state", "states", "traces", "seed")}
    )
    return {
        "format": FORMAT,
        "version": VERSION,
        "domain": model.origin.domain_name,
        "pictures": counts,
        "settings": {key: value.item() if isinstance(value, np.generic) else value for key, value in settings.items()},
    }
