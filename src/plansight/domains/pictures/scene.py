"""What a renderer draws with."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise, product
from random import Random
from typing import Any, TypeAlias, TypeVar

from PIL import Image, ImageDraw

from plansight.domains.pictures.sprites import DRAWN, ROBOT, Sprites
from plansight.errors import InputError, suggest

Box: TypeAlias = tuple[float, float, float, float]  # Left, top, right and bottom, as fractions of the picture.
Renderer: TypeAlias = Callable[["Scene"], Image.Image | None]
Facts: TypeAlias = Mapping[str, Sequence[tuple[str, ...]]]
Spot: TypeAlias = tuple[int, int, int, int]  # A first pixel, and how many places there are across and down from it.
Layout: TypeAlias = tuple[float, int, Spot, list[Spot]]  # A sprite's size, its tile's, the whole box and its cells.
_T = TypeVar("_T")

BACKGROUND = (18, 20, 28)
SMALLEST = 3  # Pixels. Below this, sprites could not be told apart.
CACHED_PIXELS, CACHED_LAYOUTS = 2**22, 4096


class TooSmallError(InputError):
    """The objects do not fit in a picture of this size."""


class Stage:
    """What all the pictures of one model, at one size and from one split of the sprites, have in common."""

    def __init__(self, types: Mapping[str, Collection[str]], static: Facts, sprites: Sprites, split: str, pixels: int):
        self.types, self.static, self.sprites, self.split, self.pixels = types, static, sprites, split, pixels
        self.looks = {name: look for look, name in enumerate(types)}
        self.backdrop = Image.new("RGB", (pixels, pixels), BACKGROUND)
        self.remembered: dict[Any, Any] = {}
        self.layouts: dict[Any, Layout] = {}
        self.count = cache(lambda look: (DRAWN if look == ROBOT else sprites).count(look, split))
        self.sprite = lru_cache(min(2**15, 50 * CACHED_PIXELS // pixels**2))(_sprite_maker(sprites, split))


def _sprite_maker(sprites: Sprites, split: str) -> Callable[[int, int, float], tuple[Any, Image.Image]]:
    def make(look: int, number: int, size: float) -> tuple[Any, Image.Image]:
        """What to paste, and through which mask."""
        sprite = (DRAWN if look == ROBOT else sprites).sprite(look, split, number, size)
        return (255, 255, 255) if sprite.mode == "L" else sprite, sprite

    return make


class Scene:
    """One picture of one state. A renderer is a function that takes a scene and draws on it.

    It may instead return a Pillow image of its own. Drawing only `scene.random`'s numbers keeps it repeatable.
    `atoms` is the state, `image` the Pillow image, and `pixels` its side.
    """

    def __init__(self, stage: Stage, atoms: frozenset[str], facts: Facts, random: Random, hides: Callable[[str], bool]):
        self.atoms, self.random, self.pixels = atoms, random, stage.pixels
        self.image = stage.backdrop.copy()
        self.boxes: list[tuple[str, list[int]]] = []  # Of the visible objects: x, y, width and height in pixels.
        self._stage, self._facts, self._hides = stage, facts, hides
        self._hidden: dict[str, bool] = {}

    @property
    def pen(self) -> ImageDraw.ImageDraw:
        """An `ImageDraw`, for any other drawing on `image`, in pixels."""
        return ImageDraw.Draw(self.image)

    def objects(self, type: str | None = None) -> list[str]:
        """The problem's objects, or those of one type."""
        return [name for name, types in self._stage.types.items() if type is None or type.lower() in types]

    def facts(self, predicate: str) -> Sequence[Any]:
        """The arguments of each true atom of a predicate, static ones included."""
        found = self._facts.get(predicate) or self._stage.static.get(predicate)
        if found is None:
            if predicate != predicate.lower():
                return self.facts(predicate.lower())
            raise InputError(
                f"the renderer asks for an unknown predicate '{predicate}'{suggest(predicate, self._stage.static)}"
            )
        return found

    def once(self, prepare: Callable[["Scene"], _T]) -> _T:
        """Call `prepare` only for the first picture. What it returns is kept, and what it draws is behind them all."""
        stage, key = self._stage, getattr(prepare, "__code__", prepare)
        if key not in stage.remembered:
            scene = Scene(stage, frozenset(), {}, Random(0), lambda name: False)
            stage.remembered[key] = prepare(scene)
            stage.backdrop, self.image = scene.image, scene.image.copy()
        kept: _T = stage.remembered[key]
        return kept

    def cast(self, names: Iterable[str]) -> None:
        """Give these objects the first classes of sprites. `robot`, if it is not among them, looks like one."""
        self._stage.looks = {name: look for look, name in enumerate(dict.fromkeys(names))}

    def visible(self, name: str) -> bool:
        """False if occlusion hides this object in this picture."""
        if name not in self._hidden:
            self._hidden[name] = self._hides(name)
        return not self._hidden[name]

    def fill(self, box: Box, colour: Any, name: str | None = None) -> None:
        """Paint a box, at least a pixel thick. With a `name` it is an object, and may be hidden."""
        if name is None or self.visible(name):
            left, top, right, bottom = self._in_pixels(box)
            left, top = min(left, self.pixels - 1), min(top, self.pixels - 1)
            width, height = max(1, right - left), max(1, bottom - top)
            self.image.paste(colour, (left, top, left + width, top + height))
            if name is not None:
                self.boxes.append((name, [left, top, width, height]))

    def fit(self, box: Box, count: int, size: float = 1.0) -> float:
        """The largest size, up to `size`, at which `count` objects can be placed in a box of this shape."""
        width, height = (math.floor((box[2 + axis] - box[axis]) * self.pixels + 1e-9) for axis in (0, 1))
        side = next((n for n in range(min(width, height), 0, -1) if (width // n) * (height // n) >= count), 0)
        return min(size, side / self.pixels)

    def place(self, names: str | Iterable[str], box: Box, size: float | None = None) -> None:
        """Put a fresh sprite of each visible object at a random place in a box. They never overlap."""
        wanted = [names] if isinstance(names, str) else list(names)
        stage, key, uniform = self._stage, (tuple(box), size, len(wanted)), self.random.random
        exact, side, whole, cells = stage.layouts.get(key) or self._lay_out(*key)
        shown = [name for name in wanted if self.visible(name)]
        spots = self.random.sample(cells, len(shown)) if len(shown) > 1 else [whole]
        for name, (left, top, across, down) in zip(shown, spots, strict=False):
            x, y = left + int(across * uniform()), top + int(down * uniform())
            if (look := stage.looks.get(name, ROBOT)) == ROBOT and name != "robot":
                raise InputError(f"the renderer places '{name}', which is no object; name it in scene.cast")
            paint, mask = stage.sprite(look, int(uniform() * stage.count(look)), exact)
            self.image.paste(paint, (x, y, x + side, y + side), mask)
            self.boxes.append((name, [x, y, side, side]))

    def _lay_out(self, box: Any, size: float | None, count: int) -> Layout:
        exact = round(self.pixels * (self.fit(box, count) if size is None else size), 3)
        side, (left, top, right, bottom) = math.ceil(exact), self._in_pixels(box)
        if side < SMALLEST or ((right - left) // side) * ((bottom - top) // side) < count:
            raise TooSmallError(f"the objects do not fit in {self.pixels} pixels; raise --pixels (pixels= in Python)")
        cells = product(_slots(left, right, side), _slots(top, bottom, side)) if count > 1 else ()
        whole = (left, top, right - left - side + 1, bottom - top - side + 1)
        layout = exact, side, whole, [(x, y, across, down) for (x, across), (y, down) in cells]
        if len(self._stage.layouts) < CACHED_LAYOUTS:
            self._stage.layouts[box, size, count] = layout
        return layout

    def _in_pixels(self, box: Box) -> tuple[int, int, int, int]:
        pixels = self.pixels
        return (
            int(box[0] * pixels + 0.5),
            int(box[1] * pixels + 0.5),
            int(box[2] * pixels + 0.5),
            int(box[3] * pixels + 0.5),
        )


def _slots(start: int, end: int, side: int) -> list[tuple[int, int]]:
    """As many stretches as there is room for: the first pixel of each, and in how many places a sprite fits there."""
    count = (end - start) // side
    edges = [start + (end - start) * number // count for number in range(count + 1)]
    return [(first, last - first - side + 1) for first, last in pairwise(edges)]
