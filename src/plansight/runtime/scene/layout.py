"""A scene: the map, the places on it, and what lies where. docs/motion.md and docs/mind.md describe the file."""

import math
import os
from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plansight import limits
from plansight.errors import InputError, suggest
from plansight.files import PathLike, blaming
from plansight.files.documents import brief, fields, named, number, position, read_document
from plansight.runtime.motion.maps import Map, read_map
from plansight.runtime.motion.planner import Planner
from plansight.support.arrays import Flags, Floats

if TYPE_CHECKING:
    from plansight.runtime.scene.spatial import SpatialTree

KEYS = (
    *("map", "places", "radius", "reach", "unknown", "start", "name", "description", "comment", "units"),
    *("objects", "facts", "beliefs", "actions", "desires", "sight"),
)
RADIUS, REACH, SIGHT = 0.2, 1.0, 1.5  # In metres.
BERTH = 0.2  # Metres that a walker may keep from obstacles beyond its radius, where there is room.
OFF_THE_MAP = 3.0  # Metres from all free space.


class Stands(NamedTuple):
    """Where a walker in one region of the map stands to be at each site, if it can."""

    region: int
    points: Floats
    reachable: Flags


class Layout:
    """A scene, from a JSON or YAML file or a dict. It keeps its planner's trees, so use one for many tracks.

    `sites` names the places, and then the objects that stand by themselves; `points` has their positions.

    >>> Layout({"places": {"desk": [0, 0]}, "objects": {"mug": {"on": {"desk": 0.7}}}}).tree.on("mug", "desk")
    0.7
    """

    def __init__(self, scene: PathLike | Mapping[str, Any]) -> None:
        self.file = scene if isinstance(scene, str | os.PathLike) else None
        with blaming(self.file):
            self.given = given = fields(scene if self.file is None else read_document(self.file), "a scene", KEYS)
            places = named(given.get("places", {}), "places")
            stated = (given[key] for key in ("facts", "beliefs") if isinstance(given.get(key), Mapping | list))
            limits.PLACES.check(len(places) + len(self.objects) + sum(map(len, stated)), self.file or "the scene")
            objects = {name: fields(body, f"'{name}'") for name, body in self.objects.items()}
            alone = {name: at for name, body in objects.items() if (at := _own_position(body)) is not None}
            if not places and not objects:
                raise InputError('a scene needs places, such as "places": {"kettle": [1.0, 2.5]}')
            if str(given.get("units", "m")).lower() not in ("m", "metres", "meters"):
                raise InputError(f"a scene is in metres, not in {brief(given['units'])}")
            self.places = list(places)
            sites = places | {name: at for name, at in alone.items() if name.lower() not in map(str.lower, places)}
            self.sites = list(sites)
            self.points = np.array([position(at, f"the position of '{name}'") for name, at in sites.items()])
            self.start = self.point(given["start"], "start") if "start" in given else None
            self.reach = number(given.get("reach", REACH), "reach", 0)
            self.sight = number(given.get("sight", SIGHT), "sight", 0, math.inf)
            self.map = self._map(given.get("map"), str(given.get("unknown", "blocked")).lower())
            self.planner = _planner(self.map, number(given.get("radius", RADIUS), "radius", 0, 1000))
        self._stands: dict[int, Stands] = {}
        self.cache: dict[Any, Any] = {}  # For what higher layers derive from it.

    def __repr__(self) -> str:
        return f"<Layout of {', '.join(self.places):.200}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.given | {"map": self.map},)

    @cached_property
    def objects(self) -> dict[str, Any]:
        """Each one's description. A bare name is its support, and a bare pair its position."""
        listed = named(self.given.get("objects", {}), "objects")
        return {
            name: {"on": body} if isinstance(body, str) else body if isinstance(body, Mapping) else {"position": body}
            for name, body in listed.items()
        }

    @cached_property
    def tree(self) -> "SpatialTree":
        """What supports or contains what."""
        from plansight.runtime.scene.facts import read_facts
        from plansight.runtime.scene.spatial import SpatialTree

        return SpatialTree(read_facts(self), self)

    @cached_property
    def roomy_planner(self) -> Planner | None:
        """For a walker who gives obstacles a wide berth."""
        return None if self.map is None else _planner(self.map, self.planner.radius + BERTH)

    def site(self, name: Any) -> int:
        names = [site.lower() for site in self.sites]
        if (wanted := str(name).strip().lower()) not in names:
            raise InputError(f"the scene has no place '{name}'{suggest(wanted, names)}")
        return names.index(wanted)

    def point(self, given: Any, what: str) -> Floats:
        """A position, or the name of a place."""
        return np.array(self.points[self.site(given)]) if isinstance(given, str) else position(given, what)

    def stands(self, points: Floats) -> Stands:
        """For a walker who is seen at these points. Most of them decide its region."""
        some = points[np.linspace(0, len(points) - 1, min(len(points), 25)).astype(int)]
        regions = self.planner.settle(some, limit=OFF_THE_MAP + self.planner.radius)[1]
        if 2 * np.count_nonzero(regions) < len(regions):
            x, y = some[regions.argmin()]
            raise InputError(
                f"the walker, at ({x:g}, {y:g}), is far from all room for a radius of {self.planner.radius:g} m on the "
                "map; check that both are in metres, and in the same frame"
            )
        region = int(np.bincount(regions[regions > 0]).argmax())
        if region not in self._stands:
            settled, found = self.planner.settle(self.points, region, self.reach + self.planner.radius, in_view=True)
            self._stands[region] = Stands(region, settled, found > 0)
        return self._stands[region]

    def _map(self, given: Any, unknown: str) -> Map | None:
        if unknown not in ("blocked", "free"):
            raise InputError(f"unknown cells are either blocked or free, not '{unknown}'")
        if isinstance(given, str | os.PathLike):
            given = read_map(Path(self.file or "").parent / given)
        if not isinstance(given, Map | None):
            raise InputError(f"map must name a ROS .yaml file or a Moving AI .map file, not {brief(given)}")
        if given is None or unknown == "blocked":
            return given
        return Map(given.blocked & ~given.unknown, given.resolution, given.origin)


def _own_position(body: dict[str, Any]) -> Any:
    """Of an object that nothing supports."""
    at = body.get("position", body.get("at"))
    supported = not body.keys().isdisjoint(("on", "in", "inside", "support", "supports"))
    return None if supported or isinstance(at, str) or (isinstance(at, Mapping) and "x" not in at) else at


_planner = lru_cache(8)(Planner)  # Scenes on equal maps share their trees, however often the files are read.


def as_layout(scene: Any) -> Layout:
    return scene if isinstance(scene, Layout) else Layout(scene)
