"""Episodes in the office: drawing them, filming them, and writing them as a dataset."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from plansight.compiler.tasks.model import HierarchicalModel
from plansight.domains.office import room
from plansight.domains.office.renderer import Picture, body
from plansight.domains.office.walker import Floor, Walker
from plansight.domains.parts import make_parts
from plansight.files import PathLike, draft_folder
from plansight.grammar.names import split_name
from plansight.runtime.depth.camera import read_camera
from plansight.runtime.mind.inference import Mind
from plansight.runtime.mind.intents import TaskFollowing
from plansight.runtime.mind.staging import SECONDS
from plansight.runtime.mind.worlds import initial_atoms
from plansight.runtime.plans.sampling import Sampler
from plansight.runtime.scene.facts import read_facts
from plansight.runtime.scene.layout import Layout
from plansight.support.arrays import Array, Floats
from plansight.support.checks import require_count
from plansight.workers.fingerprints import of_job
from plansight.workers.spreading import Workers

WIDTH = 320
STALE, FULL = 0.5, 0.3  # That the actor takes the mug to be where it was, and that it is full.
STARTS = (2.2, 0.7), (4.2, 1.2)  # The corners of the floor on which an episode begins.
ENTRIES = ("test", "camera.json", "scene.json", "map.yaml", "map.pgm", "boxes.json")


class Episode(NamedTuple):
    intent: list[str]
    belief: list[str]  # At the start.
    plan: list[str]
    actions: list[str]  # Of each frame.
    track: Floats  # Rows of t, x and y.
    height: float


class Office:
    def __init__(self, model: HierarchicalModel, width: int = WIDTH) -> None:
        self.model, self.scene, self.camera = model, room.scene(), room.camera(width)
        self.width, self.floor = width, Floor(self.scene["map"])
        fixed = [room.FLOOR, *room.WALLS, *(block for block, _ in room.FURNITURE.values())]
        self.empty = Picture(read_camera(self.camera)).with_shapes(fixed)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.width)

    def plan(self, intent: list[str], stale: bool, full: bool) -> tuple[list[str], list[str]]:
        """The actor's belief, and all that it does."""
        layout = Layout(self.scene | {"map": None, "facts": {"(full mug)": full}})
        belief = [f"(on mug {'desk' if stale else 'shelf'})", "(full mug)" if full else "(not (full mug))"]
        wants = TaskFollowing(layout, read_facts(layout, belief, initial_atoms(self.model)), self.model, 1)
        return belief, list(Mind(layout, lambda _: wants, intent).plan(layout.start))

    def draw(self, rng: np.random.Generator) -> Episode:
        intent = sorted(map(self.model.name, next(Sampler(self.model, rng, 1).draws(1))[0]))
        belief, plan = self.plan(intent, rng.random() < STALE, rng.random() < FULL)
        walker, actions, points = Walker(self.floor, rng.uniform(*STARTS), room.FPS, rng), [], []
        for action, following in zip(plan, [*plan[1:], ""], strict=True):
            head, *arguments = split_name(action)
            if head == "go":  # Two walks in a row mean that it saw, on its way, that it was wrong.
                short = rng.uniform(0.1, 0.7) if following.startswith("(go ") else 0
                frames = walker.walk(np.array(room.FURNITURE[arguments[0]][1]), short)
            else:
                frames = walker.stay(room.SECONDS.get(head, SECONDS))
            points += frames
            actions += [action] * len(frames)
        track = np.column_stack([np.arange(len(points)) / room.FPS, points])
        return Episode(intent, belief, plan, actions, track, round(rng.uniform(1.6, 1.9), 3))

    def film(self, episode: Episode, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        """The depth and the colour of each frame."""
        red, green, blue = rng.integers(40, 220, 3).tolist()
        places: dict[str, str | None] = {name: thing[0] for name, thing in room.THINGS.items()}
        points, facing, walked = episode.track[:, 1:], np.pi / 2, 0.0
        for frame, (action, point) in enumerate(zip(episode.actions, points, strict=True)):
            head, *arguments = split_name(action)
            if head == "go" and frame:
                step = point - points[frame - 1]
                facing, walked = float(np.arctan2(step[1], step[0])), walked + float(np.hypot(*step))
            elif head in ("take", "put"):
                places[arguments[0]] = arguments[1] if head == "put" else None
            x, y = point + 0.25 * np.array([np.cos(facing), np.sin(facing)])
            things = [
                room.thing_at(name, place) if place else room.block_at(x, y, 1.0, *room.THINGS[name][2:])
                for name, place in places.items()
            ]
            actor = body(point, facing, walked * (head == "go"), episode.height, (red, green, blue))
            picture = self.empty.with_shapes([*things, *actor])
            yield picture.sensed(rng), picture.colour

    def boxes(self) -> dict[str, Any]:
        """What a faultless detector finds at the start."""
        blocks = {name: block for name, (block, _) in room.FURNITURE.items()}
        blocks |= {name: room.thing_at(name, thing[0]) for name, thing in room.THINGS.items()}
        return {name: {"bbox": np.round(self.empty.box(b) or [], 1).tolist(), "frame": 0} for name, b in blocks.items()}


def write_videos(
    model: Any, out: PathLike, traces: int, pixels: int | None, seed: int, workers: Workers, overwrite: bool
) -> int:
    """Returns the number of frames. docs/motion.md describes the files."""
    require_count("pixels", pixels or WIDTH, 64, 4096)
    office, numbers = Office(model, pixels or WIDTH), range(require_count("traces", traces))
    make = partial(_write_video, office, require_count("seed", seed, 0))
    key = of_job(model, pixels, seed, traces)
    with draft_folder(out, ENTRIES, overwrite, "test/trace-*/truth.csv") as draft:
        return make_parts(make, numbers, partial(_write_room, office), key=key, out=out, draft=draft, workers=workers)


def _write_room(office: Office, root: Path, lengths: Iterator[str]) -> int:
    office.scene["map"].save(root / "map.yaml")
    _write(root / "scene.json", office.scene | {"map": "map.yaml"})
    _write(root / "camera.json", office.camera)
    _write(root / "boxes.json", office.boxes())
    return sum(map(int, lengths))


def _write_video(office: Office, seed: int, root: Path, number: int) -> str:
    """Returns the number of frames."""
    rng = np.random.default_rng([seed, number])
    folder = root / "test" / f"trace-{number:04}"
    episode = office.draw(rng)
    for kind in "depth", "color":
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for frame, (depth, colour) in enumerate(office.film(episode, rng)):
        Image.fromarray(depth).save(folder / "depth" / f"{frame:04}.png", compress_level=1)
        Image.fromarray(colour).save(folder / "color" / f"{frame:04}.jpg", quality=90)
    np.savetxt(folder / "truth.csv", episode.track, "%.4f", ",", header="t,x,y", comments="")
    _write(folder / "truth.json", {key: value for key, value in episode._asdict().items() if key != "track"})
    return str(len(episode.actions))


def _write(path: Path, document: dict[str, Any]) -> None:
    """A key a line."""
    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    path.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
