"""Where objects' pictures come from. Each class has many sprites, shared out among the splits with none in common."""

import colorsys
import math
import random
from abc import ABC, abstractmethod
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from plansight.domains.pictures import fashion
from plansight.errors import InputError
from plansight.files import PathLike
from plansight.runtime.vision.frames import image_files, open_image, subfolders

SPLITS = ("train", "validation", "test")
ROBOT = -1  # The class that is drawn whatever the sprites are.
Colour = tuple[int, int, int]


def colour(number: int) -> Colour:
    """Each is far from those before it, by steps of the golden angle in hue."""
    red, green, blue = colorsys.hsv_to_rgb((0.03 + number * 0.381966) % 1, (0.8, 0.5, 1.0)[number // 8 % 3], 1.0)
    return round(255 * red), round(255 * green), round(255 * blue)


class Sprites(ABC):
    @abstractmethod
    def count(self, look: int, split: str) -> int: ...

    @abstractmethod
    def sprite(self, look: int, split: str, number: int, size: float) -> Image.Image:
        """`size` pixels wide, in a tile of whole pixels. It is RGBA, or L for the opacity of white."""


class Drawn(Sprites):
    """A class is a shape and a colour. Its sprites differ in turn, proportions and shade."""

    def count(self, look: int, split: str) -> int:
        return 400 if split == "train" else 100

    def sprite(self, look: int, split: str, number: int, size: float) -> Image.Image:
        rng, side = random.Random(f"{look} {split} {number}"), max(24, 3 * math.ceil(size))
        image = Image.new("RGBA", (side, side))
        if look == ROBOT:
            _draw_robot(ImageDraw.Draw(image), side, rng)
            return _tile(image, size)
        corners, dent = _SHAPES[look % len(_SHAPES)]
        turn = rng.uniform(-0.3, 0.3) + math.pi / corners * (corners == 4)
        stretch = rng.uniform(0.85, 1)
        outline = []
        for corner in range(corners):
            angle = turn + 2 * math.pi * corner / corners
            radius = side * (0.62 if corners < 5 else 0.52)
            radius *= dent if corner % 2 else 1
            outline.append((side / 2 + stretch * radius * math.sin(angle), side / 2 - radius * math.cos(angle)))
        shade = tuple(round(channel * rng.uniform(0.82, 1)) for channel in colour(look))
        ImageDraw.Draw(image).polygon(outline, (*shade, 255))
        return _tile(image, size)


# Corners, and every second's radius.
_SHAPES = ((24, 1.0), (4, 1.0), (3, 1.0), (10, 0.55), (6, 1.0), (8, 0.5), (5, 1.0))


def _draw_robot(pen: ImageDraw.ImageDraw, side: int, rng: random.Random) -> None:
    def box(*corners: float) -> list[float]:
        return [side * corner for corner in corners]

    metal = (rng.randint(40, 90), rng.randint(200, 235), 255, 255)
    left = rng.uniform(0, 0.1)
    eyes = rng.uniform(0.4, 0.5)
    pen.rectangle(box(0.45, 0, 0.55, 0.25), metal)
    pen.rounded_rectangle(box(left, 0.2, 1 - left, 1), side * 0.15, metal)
    for x in 0.24, 0.58:
        pen.ellipse(box(x, eyes, x + 0.18, eyes + 0.18), (10, 20, 40, 255))
    pen.rectangle(box(0.3, 0.78, 0.7, 0.84), (10, 20, 40, 255))


class Fashion(Sprites):
    """Grey, as they come. Only past the tenth object, where the classes start again, are they tinted."""

    def __init__(self, folder: Path) -> None:
        self.classes = fashion.load(folder)
        self._strip = lru_cache(32)(self._shrink)

    def count(self, look: int, split: str) -> int:
        return len(self.classes[split][look % 10])

    def sprite(self, look: int, split: str, number: int, size: float) -> Image.Image:
        side = math.ceil(size)
        if side > fashion.SIDE // 2:
            return _tinted(_tile(Image.fromarray(self.classes[split][look % 10][number]), size), look // 10)
        tile = self._strip(look % 10, split, size)[number * side**2 : (number + 1) * side**2]
        return _tinted(Image.frombytes("L", (side, side), tile), look // 10)

    def _shrink(self, look: int, split: str, size: float) -> bytes:
        """A whole class's small tiles at once, which is several times faster than one by one."""
        images, side = self.classes[split][look], math.ceil(size)
        spare = round(fashion.SIDE * side / size) - fashion.SIDE
        padded = np.pad(images, [(0, 0), *[(spare - spare // 2, spare // 2)] * 2])
        strip = Image.fromarray(padded.reshape(-1, fashion.SIDE + spare))
        return strip.resize((side, side * len(images)), Image.Resampling.BOX).tobytes()


class Folder(Sprites):
    """A folder of images for each class. Of each class, the last fifth is for testing and a tenth for validation."""

    def __init__(self, folder: Path) -> None:
        self.classes: list[dict[str, list[Path]]] = []
        for inner in subfolders(folder):
            files = image_files(inner)
            if len(files) < len(SPLITS):
                raise InputError("a class needs at least 3 images, so that the splits can have their own", str(inner))
            test, validation = max(1, len(files) // 5), max(1, len(files) // 10)
            parts = files[: -test - validation], files[-test - validation : -test], files[-test:]
            self.classes.append(dict(zip(SPLITS, parts, strict=True)))
        if not self.classes:
            raise InputError(
                "this folder holds neither Fashion-MNIST nor a folder of images for each class", str(folder)
            )

    def count(self, look: int, split: str) -> int:
        return len(self.classes[look % len(self.classes)][split])

    def sprite(self, look: int, split: str, number: int, size: float) -> Image.Image:
        image = open_image(self.classes[look % len(self.classes)][split][number], "RGBA")
        return _tinted(_tile(image, size), look // len(self.classes))


def find_sprites(name: PathLike | None) -> Path | None:
    """The folder behind None or `drawn`, which have none; `fashion-mnist`; or a folder."""
    if name is None or str(name).lower() == "drawn":
        return None
    if Path(name).is_dir():
        return Path(name)
    if str(name).lower().replace("_", "-") in ("fashion-mnist", "fashionmnist"):
        return fashion.find()
    raise InputError("there is no such folder; the sprites are 'drawn', 'fashion-mnist' or a folder", str(name))


def open_sprites(name: PathLike | None) -> Sprites:
    if (folder := find_sprites(name)) is None:
        return DRAWN
    return _fashion(folder.resolve()) if fashion.is_in(folder) else Folder(folder)


DRAWN = Drawn()
_fashion = lru_cache(2)(Fashion)


def _tile(image: Image.Image, size: float) -> Image.Image:
    """Padding the image before it is shrunk keeps the fraction of `size`."""
    side = math.ceil(size)
    width, height = (round(length * side / size) for length in image.size)
    left, top = (image.width - width) // 2, (image.height - height) // 2
    return image.crop((left, top, left + width, top + height)).resize((side, side), Image.Resampling.BOX)


def _tinted(tile: Image.Image, times: int) -> Image.Image:
    if not times:
        return tile
    tint = Image.new("RGBA", tile.size, colour(times - 1))
    if tile.mode == "RGBA":  # Multiplying would leave a red sprite red, and turn a blue one black.
        tint, tile = Image.blend(tile, tint, 0.5), tile.getchannel("A")
    tint.putalpha(tile)
    return tint
