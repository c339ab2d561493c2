"""From states to finished pictures: the renderer, occlusion, and the camera's faults."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from random import Random

import numpy as np
from PIL import Image, ImageFilter

from plansight.compiler.model import Model
from plansight.domains import builtin
from plansight.domains.pictures.generic import generic
from plansight.domains.pictures.renderers import RENDERERS
from plansight.domains.pictures.scene import Facts, Renderer, Scene, Stage, TooSmallError
from plansight.domains.pictures.sprites import open_sprites
from plansight.errors import InputError, LimitError, PlansightError, suggest
from plansight.files import PathLike
from plansight.runtime.vision.frames import as_image
from plansight.support.checks import require_count, require_number
from plansight.support.plugins import import_function

SIZES = (48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048)  # The default is the first that the objects fit in.
MAX_PIXELS = 4096

REGISTERED: dict[str, Renderer] = {}  # By domain name.


@dataclass(frozen=True)
class Style:
    """How pictures look. The faults are off at 0."""

    renderer: Renderer | str | None = None
    sprites: PathLike | None = None
    pixels: int | None = None
    occlusion: float = 0.0  # The probability that each object is hidden in each picture.
    occluded: tuple[str, ...] | None = None  # The objects or types that can be hidden; None for all.
    blur: float = 0.0  # The largest standard deviation, in pixels.
    lighting: float = 0.0  # How far the brightness may change, overall and across the picture, as a fraction.
    noise: float = 0.0  # The standard deviation in each channel, as a fraction of white.

    def __post_init__(self) -> None:
        if self.pixels is not None and require_count("pixels", self.pixels) > MAX_PIXELS:
            raise LimitError(f"pixels is above the limit of {MAX_PIXELS:,}")
        if not isinstance(self.sprites, str | os.PathLike | None):
            raise InputError(f"the sprites are 'drawn', 'fashion-mnist' or a folder, not {self.sprites!r}")
        if not isinstance(self.renderer, str | None) and not callable(self.renderer):
            raise InputError(f"a renderer is a function or its name, not {self.renderer!r}")
        for name, highest in ("occlusion", 1), ("blur", 100), ("lighting", 1), ("noise", 1):
            require_number(name, getattr(self, name), highest)


def find_renderer(model: Model, choice: Renderer | str | None) -> Renderer | None:
    """None stands for the generic one."""
    if choice is None:
        name = model.origin.domain_name
        ours = name in RENDERERS and model.origin.texts[0] == builtin.sources(name, {})[0].text
        return REGISTERED.get(name) or (RENDERERS[name] if ours else None)
    if callable(choice):
        return choice
    if choice in RENDERERS or choice == "generic":
        return RENDERERS.get(choice)
    if ":" not in str(choice):
        raise InputError(f"a renderer is module:name, generic or one of {', '.join(RENDERERS)}, not '{choice}'")
    return import_function(choice)


class Painter:
    """Paints the states of one model with the sprites of one split."""

    def __init__(self, model: Model, style: Style, split: str) -> None:
        if not model.n_atoms and style.renderer is None:
            raise InputError("this model has no atom that changes, as in a grammar, so there are no states to draw")
        self.style, self._draw = style, find_renderer(model, style.renderer) or generic(model)
        problem, sprites = model.lifted, open_sprites(style.sprites)
        changing = {*model.atoms.heads, *model.derived_atoms.heads}
        static = {
            name: [] if name in changing else sorted(map(tuple, problem.facts.get(name, ())))
            for name in model.origin.predicates
        }
        self._occluded = None if style.occluded is None else _named(style.occluded, problem.objects.items())
        for pixels in [style.pixels] if style.pixels else SIZES:
            self.stage = Stage(problem.objects, static, sprites, split, pixels)
            try:
                self.paint(model.initial_state, Random(0))
                return
            except TooSmallError:
                if pixels == (style.pixels or SIZES[-1]):
                    raise

    def paint(self, atoms: frozenset[str], random: Random) -> Scene:
        style, occluded = self.style, self._occluded

        def hides(name: str) -> bool:
            return random.random() < style.occlusion and (occluded is None or name in occluded)

        scene = Scene(self.stage, atoms, _facts(atoms), random, hides)
        try:
            own = self._draw(scene)
        except PlansightError:
            raise
        except Exception as error:
            raise _failure(error) from error
        if isinstance(own, Image.Image | np.ndarray):
            scene.image = as_image(own).resize((scene.pixels, scene.pixels), Image.Resampling.BOX)
        if style.blur:
            scene.image = scene.image.filter(ImageFilter.GaussianBlur(style.blur * random.random()))
        if style.lighting or style.noise:
            scene.image = _exposed(scene.image, style, random)
        return scene


@lru_cache(4096)
def _facts(atoms: frozenset[str]) -> Facts:
    facts: dict[str, list[tuple[str, ...]]] = {}
    for predicate, *arguments in (atom[1:-1].split() for atom in sorted(atoms)):
        facts.setdefault(predicate, []).append(tuple(arguments))
    return facts


def _named(names: Iterable[str], objects: Iterable[tuple[str, Iterable[str]]]) -> set[str]:
    meanings = {"robot": {"robot"}, "lift": {"lift"}}
    for name, types in objects:
        for word in name, *types:
            meanings.setdefault(word, set()).add(name)
    for name in names:
        if name.lower() not in meanings:
            raise InputError(f"there is no object or type '{name}' to occlude{suggest(name, meanings)}")
    return set().union(*(meanings[name.lower()] for name in names))


def _failure(error: Exception) -> InputError:
    from traceback import extract_tb

    frames = extract_tb(error.__traceback__)
    place = frames[min(1, len(frames) - 1)]
    return InputError(f"the renderer failed with {type(error).__name__}: {error}", place.filename, place.lineno)


def _exposed(image: Image.Image, style: Style, random: Random) -> Image.Image:
    values = np.asarray(image, np.float32)
    if style.lighting:
        angle = random.uniform(0, 2 * math.pi)
        ramp = np.linspace(-0.5, 0.5, image.width, dtype=np.float32)
        slope = random.random() * (math.cos(angle) * ramp[:, None, None] + math.sin(angle) * ramp[:, None])
        values *= 1 + style.lighting * (random.uniform(-0.6, 0.6) + 0.55 * slope)
    if style.noise:
        grain = np.random.default_rng(random.getrandbits(64)).standard_normal(values.shape, np.float32)
        values += 255 * style.noise * grain
    return Image.fromarray(np.clip(values + 0.5, 0, 255).astype(np.uint8))
