"""A picture of any domain's objects and relations."""

import math
from typing import NamedTuple

from PIL import ImageFont

from plansight.compiler.model import Model
from plansight.domains.pictures.scene import Box, Renderer, Scene
from plansight.domains.pictures.sprites import colour
from plansight.domains.variables import disjoint_groups

CAPTION = 10  # The least height, in pixels, of a strip that is written on.


class _Card(NamedTuple):
    predicate: str
    shade: tuple[int, ...]
    arguments: tuple[str, ...]
    place: int


def generic(model: Model) -> Renderer:
    """Each true atom is a card: a strip in its predicate's colour, over its arguments' sprites in order.

    Atoms that exclude each other share a place, and any other has its own. So no card ever covers another.
    """
    groups, cards = disjoint_groups(model), {}
    for place, group in enumerate(groups):
        for atom in group.tolist():
            predicate, *arguments = model.atoms.words(atom)
            cards[model.atoms[atom]] = _Card(
                predicate, colour(model.atoms.heads.index(predicate)), tuple(arguments), place
            )
    cast = list(dict.fromkeys(name for card in cards.values() for name in card.arguments))
    slots = max([1, *(len(card.arguments) for card in cards.values())])
    columns = max(1, round(math.sqrt(len(groups) * 1.4 / slots)))
    width, height = 1 / columns, 1 / math.ceil(max(1, len(groups)) / columns)

    def prepare(scene: Scene) -> tuple[float, ImageFont.ImageFont | ImageFont.FreeTypeFont | None]:
        scene.cast(cast)
        pixel = 1 / scene.pixels
        size = scene.fit((0, 0, (width - pixel) / slots, 0.72 * height - pixel), 1)
        scene.place([], (0, 0, 1, 1), size)  # Refuses a picture that is too small, whatever the first state is.
        longest = max((len(card.predicate) for card in cards.values()), default=1)
        letters = min(0.22 * height, 1.6 * width / longest) * scene.pixels
        return size, ImageFont.load_default(letters) if letters >= 0.8 * CAPTION else None

    def draw(scene: Scene) -> None:
        size, font = scene.once(prepare)
        pixel = 1 / scene.pixels
        for card in (cards[atom] for atom in sorted(scene.atoms)):
            x, y = card.place % columns * width, card.place // columns * height
            strip: Box = (x, y, x + width - pixel, y + 0.28 * height)
            scene.fill((x, y, strip[2], y + height - pixel), (40, 44, 58))
            scene.fill(strip, card.shade)
            if font:
                middle = ((x + width / 2) * scene.pixels, (y + 0.14 * height) * scene.pixels)
                scene.pen.text(middle, card.predicate, "black", font, "mm")
            slot = (width - pixel) / slots
            for number, name in enumerate(card.arguments):
                scene.place(name, (x + number * slot, strip[3], x + (number + 1) * slot, y + height - pixel), size)

    return draw
