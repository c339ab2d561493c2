"""The built-in domains' renderers. An object's size never depends on the state, so no state can fail to fit."""

from collections import Counter, defaultdict
from typing import NamedTuple

from plansight.domains.pictures.scene import Box, Scene
from plansight.errors import InputError

WALL, WOOD, LIFT, PLATE = (92, 100, 122), (150, 104, 58), (46, 72, 128), (226, 170, 62)
OBJECT_IN_ROOM = 0.3  # As published: 15 pixels in a room of 50.


def blocks(scene: Scene) -> None:
    """Towers stand at random places on the table. The arm, at the top, holds a block over the middle."""
    count, step, size, hand = scene.once(_table)
    above = {below: block for block, below in scene.facts("on")}
    bottoms = scene.facts("ontable")
    for (block,), column in zip(bottoms, scene.random.sample(range(count), len(bottoms)), strict=True):
        floor, standing = 1 - 1 / scene.pixels, block
        while standing:
            scene.place(standing, (column / count, floor - step, (column + 1) / count, floor), size)
            floor, standing = floor - step, above.get(standing, "")
    for (block,) in scene.facts("holding"):
        scene.place(block, hand, size)


def _table(scene: Scene) -> tuple[int, float, float, Box]:
    count, pixel = len(scene.objects()), 1 / scene.pixels
    step = (scene.pixels - 3) // (count + 1) * pixel
    hand = (0.5 - step / 2 - pixel, pixel, 0.5 + step / 2 + pixel, pixel + step)
    scene.fill((0, 1 - pixel, 1, 1), WOOD)
    scene.fill((0, 0, 1, pixel), WALL)
    for x in hand[0] - pixel, hand[2]:
        scene.fill((x, 0, x + pixel, 0.7 * step), WALL)
    return count, step, scene.fit((0, 0, 1 / count, step), 1), hand


class _Floor(NamedTuple):
    rooms: dict[str, Box]
    corner: Box
    size: float


def grid(scene: Scene) -> None:
    """Rooms with doors. The held item is shown in the top right corner."""
    rooms, corner, size = scene.once(_rooms)
    contents = defaultdict(list, {room: ["robot"] for (room,) in scene.facts("robot-at")})
    for item, room in scene.facts("at"):
        contents[room].append(item)
    for room, names in contents.items():
        scene.place(names, rooms[room], size)
    for (item,) in scene.facts("holding"):
        scene.place(item, corner, size)


def _rooms(scene: Scene) -> _Floor:
    try:
        places = {room: tuple(map(int, room[1:].split("-"))) for room in scene.objects("room")}
        rows, columns = map(max, zip(*places.values(), strict=True))
    except ValueError:
        raise InputError(
            "the grid renderer needs rooms named by row and column, as r2-3; try --renderer generic"
        ) from None
    scene.cast(items := scene.objects("item"))
    pixel = 1 / scene.pixels
    top = round(scene.pixels * 3 / (7 * rows + 3) + 0.3) * pixel
    width, height, rooms = 1 / columns, (1 - top) / rows, {}
    doors = {(places[a], places[b]) for a, b in scene.facts("door")}
    for room, (row, column) in places.items():
        x, y = (column - 1) * width, top + (row - 1) * height
        rooms[room] = (x + pixel, y + pixel, x + width, y + height)
        for start, end in [(0, 0.35), (0.65, 1)] if ((row, column), (row - 1, column)) in doors else [(0, 1)]:
            scene.fill((x + start * width, y, x + end * width, y + pixel), WALL)
        for start, end in [(0, 0.35), (0.65, 1)] if ((row, column), (row, column - 1)) in doors else [(0, 1)]:
            scene.fill((x, y + start * height, x + pixel, y + end * height), WALL)
    corner = (1 - 1.3 * top, 0, 1, top)
    scene.fill(corner, LIFT)
    size = scene.fit((0, 0, width - pixel, height - pixel), len(items) + 1, OBJECT_IN_ROOM * min(width, height))
    return _Floor(rooms, corner, scene.fit(corner, 1, size))


def hanoi(scene: Scene) -> None:
    """Each disc is a plate of its own width, with its sprite on it. Those over a hidden disc come down."""
    discs, pegs, step, size = scene.once(_pegs)
    where, pixel = dict(scene.facts("on")), 1 / scene.pixels
    floors = dict.fromkeys(pegs, 1 - pixel)
    for disc, half in discs.items():
        if scene.visible(disc):
            x, floor = pegs[where[disc]], floors[where[disc]]
            scene.fill((x - half, floor - step / 6, x + half, floor), PLATE)
            scene.place(disc, (x - size / 2 - pixel, floor - step, x + size / 2 + pixel, floor - step / 6), size)
            floors[where[disc]] -= step


def _pegs(scene: Scene) -> tuple[dict[str, float], dict[str, float], float, float]:
    """Half of each disc's width, from the largest down; each peg's middle; a disc's height; and its sprite's size."""
    larger = Counter(small for small, _ in scene.facts("smaller"))
    order = sorted(scene.objects("disc"), key=lambda disc: larger[disc])
    names = scene.objects("peg")
    pixel = 1 / scene.pixels
    scene.cast(reversed(order))
    width, step = 1 / len(names), min(0.25, (scene.pixels - 2) // len(order) * pixel)
    pegs = {peg: (number + 0.5) * width for number, peg in enumerate(names)}
    scene.fill((0, 1 - pixel, 1, 1), WOOD)
    for x in pegs.values():
        scene.fill((x - pixel, 0.05, x + pixel, 1 - pixel), (44, 48, 62))
    discs = {disc: width * (0.46 - 0.3 * rank / len(order)) for rank, disc in enumerate(order)}
    return discs, pegs, step, scene.fit((0, 0, width - 2 * pixel, step * 5 / 6), 1)


SHAFT = 0.625


def elevator(scene: Scene) -> None:
    """The shaft is on the left, and the floors' halls on the right."""
    floors, size = scene.once(_building)
    for (floor,) in scene.facts("lift-at"):
        car = (0, floors[floor][0], SHAFT, floors[floor][1])
        scene.fill(car, LIFT, "lift")
        scene.place([person for (person,) in scene.facts("boarded")], car, size)
    waiting = defaultdict(list)
    for person, floor in scene.facts("at"):
        waiting[floor].append(person)
    for floor, people in waiting.items():
        scene.place(people, (SHAFT + 1 / scene.pixels, floors[floor][0], 1, floors[floor][1]), size)


def _building(scene: Scene) -> tuple[dict[str, tuple[float, float]], float]:
    """Each floor's ceiling and ground, and the passengers' size."""
    scene.cast(people := scene.objects("passenger"))
    names, pixel = scene.objects("floor"), 1 / scene.pixels
    lower = dict(scene.facts("above"))

    def level(floor: str) -> int:
        seen = [floor]
        while seen[-1] in lower and len(seen) <= len(names):
            seen.append(lower[seen[-1]])
        return len(seen)

    height = 1 / len(names)
    floors = {name: (1 - (n + 1) * height, 1 - n * height - pixel) for n, name in enumerate(sorted(names, key=level))}
    scene.fill((SHAFT, 0, SHAFT + pixel, 1), WALL)
    for _, ground in floors.values():
        scene.fill((SHAFT, ground, 1, ground + pixel), WOOD)
    visitors = Counter(floor for kind in ("origin", "destination") for _, floor in scene.facts(kind))
    size = scene.fit((0, 0, SHAFT, height - pixel), len(people))
    return floors, scene.fit((SHAFT + pixel, 0, 1, height - pixel), max(visitors.values(), default=1), size)


RENDERERS = {"blocks": blocks, "elevator": elevator, "grid": grid, "hanoi": hanoi}
