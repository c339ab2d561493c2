"""The whole way from depth frames to tracks, and the files that hold the result."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from plansight.runtime.depth.objects import describe, lift
from plansight.runtime.depth.people import Linker, Sighting, sight
from plansight.runtime.depth.recording import Recording
from plansight.runtime.depth.room import Room
from plansight.runtime.motion.planner import length_of
from plansight.runtime.results import FrozenList, Record, Result
from plansight.runtime.scene.boxes import Box
from plansight.runtime.threads import cores, map_ahead, map_on_threads
from plansight.support.arrays import Floats, frozen
from plansight.support.progress import Progress

SAMPLES = 40  # Frames that make the background.
COLUMNS = 220  # About so many pixels of a frame's longer side are looked at.
MAP, SCENE, TRACKS = "map.yaml", "scene.json", "track-*.csv"
FILES = (MAP, "map.pgm", SCENE, TRACKS)


class Tracking(Result):
    """`tracks`, `map` and `scene` are the files written, or without a folder, arrays of t, x and y, a `Map` and a dict.

    `points` and `occupancy` are always the arrays and the `Map`. `people` is beside the tracks, longest first.
    """

    KEYS = ("tracks", "map", "scene", "people", "objects", "floor", "frames")

    def __init__(self, recording: Recording, boxes: Sequence[Box]) -> None:
        step, n = max(1, round(max(recording.shape) / COLUMNS)), len(recording)
        sampled = np.linspace(0, n - 1, min(n, SAMPLES)).astype(int).tolist()
        samples = dict(zip(sampled, map_on_threads(partial(recording.depth, step=step), sampled), strict=True))
        room = Room(recording.camera, recording.camera.rays(recording.shape, step), step, np.array([*samples.values()]))
        linker = Linker(max(1, n - 1) / max(1e-3, float(np.ptp(recording.times))))
        # Most of the time goes in unpacking the files, which other threads can do meanwhile.
        others = map_ahead(partial(recording.depth, step=step), [at for at in range(n) if at not in samples], cores())
        with Progress("Tracking", "frames", n) as progress:
            for frame in range(n):
                seen = sight(room, samples[frame] if frame in samples else next(others), frame)
                linker.add(frame, seen, partial(_colours, recording, frame, seen))
                progress.show(frame)
        found = [(person, person.track(recording.times)) for person in linker.people if person.walks]
        found.sort(key=lambda pair: -length_of(pair[1][:, 1:]))
        points = FrozenList(frozen(rows) for _, rows in found)
        objects = lift(boxes, recording, room)
        occupancy = room.map([rows[:, 1:] for rows in points])
        people = [
            Record(height=round(p.height, 3), start=p.frames[0], end=p.frames[-1] + 1, metres=length_of(rows[:, 1:]))
            for p, rows in found
        ]
        vars(self).update(tracks=points, points=points, map=occupancy, occupancy=occupancy, frames=n, objects=objects)
        vars(self).update(people=FrozenList(people), scene=Record(map=occupancy, **describe(boxes, objects)))
        vars(self)["floor"] = Record(normal=FrozenList(room.normal.tolist()), camera_height=room.elevation)

    def __repr__(self) -> str:
        return f"<Tracking of {len(vars(self)['people'])} people in {vars(self)['frames']:,} frames>"

    def to_dict(self) -> dict[str, object]:
        found = super().to_dict()
        if isinstance(found["map"], str):
            return found
        return found | {"map": None, "scene": found["scene"] | {"map": None}}  # A `Map` has no JSON.

    def write(self, draft: Path, out: Path) -> None:
        """Into `draft`, whose files will move to `out`."""
        known = vars(self)
        names = [TRACKS.replace("*", str(number)) for number in range(len(known["points"]))]
        for name, rows in zip(names, known["points"], strict=True):
            np.savetxt(draft / name, rows, "%.4f", ",", header="t,x,y", comments="")
        known["occupancy"].save(draft / MAP)
        (draft / SCENE).write_text(json.dumps({**known["scene"], "map": MAP}, indent=1) + "\n", encoding="utf-8")
        known.update(tracks=FrozenList(str(out / name) for name in names), map=str(out / MAP), scene=str(out / SCENE))


def _colours(recording: Recording, frame: int, sightings: Sequence[Sighting]) -> list[Floats] | None:
    if (picture := recording.colour(frame)) is None:
        return None
    camera = recording.camera
    # Without a calibration of its own, the colour picture is taken to be the depth picture's view.
    aligned = np.array_equal(camera.colour[:, :3], camera.matrix)
    scale = picture.shape[1] / recording.shape[1] if aligned else 1
    last = np.array(picture.shape[1::-1]) - 1
    pixels = [(scale * camera.colour_pixels(seen.points)).clip(0, last).astype(int) for seen in sightings]
    return [np.median(picture[each[:, 1], each[:, 0]], axis=0) for each in pixels]
