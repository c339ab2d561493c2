"""The spatial parse tree: what supports or contains what, with probabilities."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.errors import InputError, suggest
from plansight.grammar.names import split_name
from plansight.runtime.results import FrozenList, Record
from plansight.runtime.scene.facts import FLOOR, INSIDE, ON, RELATIONS, Atom, Variable, as_location, is_location
from plansight.support.arrays import Floats
from plansight.support.checks import require_count

if TYPE_CHECKING:
    from plansight.runtime.scene.layout import Layout

ACTOR = "actor"  # The support of what is being carried.
TAKING = ("take", "pick", "pickup", "grab", "grasp", "get", "fetch", "unstack", "lift")
PUTTING = ("put", "putdown", "place", "drop", "stack", "set", "store", "leave")
MAX_DEPTH = 100


class SpatialTree:
    """Each object has one support, which may be uncertain. A tree never changes: `moved` and `after` give another.

    `on`, `inside`, `at`, `holds` and `reachable` give probabilities.

    >>> from plansight import Layout
    >>> objects = {"box": {"on": "desk"}, "key": {"inside": {"box": 0.6}, "on": {"desk": 0.4}}}
    >>> tree = Layout({"places": {"desk": [0, 0], "shelf": [3, 0]}, "objects": objects}).tree
    >>> tree.inside("key", "box"), tree.at("key", "desk"), tree.after("(put box shelf)").at("key", "shelf")
    (0.6, 1.0, 0.6)
    """

    def __init__(self, variables: Sequence[Variable], layout: "Layout | None" = None) -> None:
        self.variables, self.layout = variables, layout
        self.sites = [site.lower() for site in layout.sites] if layout else []
        self._chances: dict[Atom, float] = {
            atom: chance
            for v in variables
            for atom, chance in zip(v.values, v.truths.round(12).tolist(), strict=True)
            if atom
        }
        self._supports: dict[str, list[Atom]] = {v.name: [] for v in variables if not v.name.startswith("(")}
        for atom in filter(is_location, self._chances):
            self._supports.setdefault(atom[1], []).append(atom)

    def __repr__(self) -> str:
        return f"<SpatialTree of {', '.join(self._supports):.200}>"

    @classmethod
    def from_boxes(cls, boxes: Any) -> "SpatialTree":
        """From a detector's boxes in one upright picture: a JSON file, a dict or a list."""
        from plansight.runtime.scene.boxes import read_boxes
        from plansight.runtime.scene.supports import infer_supports

        return cls([_certain(name, chances) for name, chances in infer_supports(read_boxes(boxes)).items()])

    def holds(self, atom: str) -> float:
        """The probability of an atom, such as (full mug) or (on mug desk)."""
        words = split_name(atom)
        if len(words) == 3 and words[0] in ("on", "in", "inside", "at"):
            return {"on": self.on, "at": self.at}.get(words[0], self.inside)(*words[1:])
        if place := as_location(words):
            with suppress(InputError):
                return (self.on if place[0] == ON else self.inside)(*words[1:])
        if not any(split_name(v.name) == words for v in self.variables):
            raise InputError(f"the scene has no fact '{atom}'{suggest(atom, [v.name for v in self.variables])}")
        return self._chance(words)

    def on(self, thing: str, support: str) -> float:
        """That it rests directly on the support."""
        return self._chance((ON, self._known(thing), self._known(support)))

    def inside(self, thing: str, container: str) -> float:
        """That it is in the container, or on or in something that is."""
        link = INSIDE, self._known(container)
        return sum((p for atom, p in self._below(thing) if atom[::2] == link), 0.0)

    def at(self, thing: str, place: str) -> float:
        """That the place or object bears it, through any others."""
        place = self._known(place)
        return sum((p for atom, p in self._below(thing) if atom[2] == place), 0.0)

    def reachable(self, thing: str, start: Any = None) -> float:
        """That a walker can get to it, and that nothing around it is closed. `start` is a position or a place."""
        origin = None
        if self.layout:
            origin = self.layout.start if start is None else self.layout.point(start, "start")
        if self.layout and self.layout.map is not None:
            if origin is None:
                raise InputError("say where the walker is, with start= or with the scene's 'start'")
            ways = dict(zip(self.sites, self.layout.stands(origin[None]).reachable.tolist(), strict=True))
        else:
            ways = dict.fromkeys(self.sites, True)
        ends = {FLOOR: True, ACTOR: True} | ways
        if (name := self._known(thing)) in ends:
            return float(ends[name])
        return sum((p for atom, p in self._below(name, opening=True) if ends.get(atom[2])), 0.0)

    def moved(self, thing: str, relation: str, support: str) -> "SpatialTree":
        """With the thing, and all that it bears, `on` or `inside` another support."""
        name, support = self._known(thing), self._known(support)
        if relation not in RELATIONS:
            raise InputError(f"a thing is 'on' or 'inside' its support, not '{relation}'")
        if name == support or self.at(support, name):
            raise InputError(f"'{name}' cannot rest on '{support}', which it may itself bear")
        return self.with_moves([(RELATIONS[relation], name, support)])

    def with_moves(self, moves: Sequence[Atom]) -> "SpatialTree":
        """A move to what the tree lacks is to the actor, as in (at mug hand)."""
        known = {*self._supports, *self.sites, FLOOR}
        last = {a[1]: a if a[2] in known else (ON, a[1], ACTOR) for a in moves if a[1] in self._supports}
        others = [
            v._replace(values=tuple(() if is_location(atom) and atom[1] in last else atom for atom in v.values))
            for v in self.variables
            if v.name not in last
        ]
        return SpatialTree([*others, *(_certain(name, {atom: 1.0}) for name, atom in last.items())], self.layout)

    def after(self, action: str) -> "SpatialTree":
        """After (take mug), (put mug desk), (put-in mug box), (open box) or (close box), or their usual synonyms."""
        head, *arguments = split_name(action) or ("",)
        verb, *particles = head.replace("_", "-").split("-")
        things = [word for word in arguments if word in self._supports or word in self.sites]
        if verb in TAKING and things:
            return self.moved(things[0], ON, ACTOR)
        if verb in PUTTING and things:
            relation = INSIDE if {"in", "inside", "into"} & set(particles) or verb == "store" else ON
            return self.moved(things[0], relation, things[-1] if len(things) > 1 else FLOOR)
        if verb in ("open", "close") and things:
            kept = [v for v in self.variables if v.name not in (f"(open {things[0]})", f"(closed {things[0]})")]
            door = {("open", things[0]): float(verb == "open"), (): float(verb != "open")}
            return SpatialTree([*kept, _certain(f"(open {things[0]})", door)], self.layout)
        raise InputError(f"the tree does not know what {action} does to the scene's objects; say it with `moved`")

    def given(self, truths: Mapping[str, Floats]) -> "SpatialTree":
        """With other probabilities for some variables' values."""
        variables = [v._replace(joint=np.diag(truths[v.name])) if v.name in truths else v for v in self.variables]
        return SpatialTree(variables, self.layout)

    def sample(self, seed: int | None = None) -> "World":
        """One hypothesis, in which each fact is drawn when it is first asked for, and then remembered."""
        seed = None if seed is None else require_count("seed", seed, least=0)
        return World(self.variables, self.layout, np.random.default_rng(seed))

    def prior_beliefs(self) -> list[Record]:
        return list_beliefs([(v, v.beliefs, v.beliefs, v.truths) for v in self.variables])

    def to_dict(self) -> dict[str, Any]:
        """`root()`, as JSON has it."""
        return self.root().to_dict()

    def root(self) -> Record:
        """Nodes of `name`, `relation`, `probability`, `facts` and `children`, each under its likeliest support."""
        children: dict[str, list[Atom]] = {FLOOR: [(ON, site, FLOOR) for site in self.sites]}
        for name, atoms in self._supports.items():
            if name not in self.sites and atoms and self._chances[best := max(atoms, key=self._chances.__getitem__)]:
                children.setdefault(best[2], []).append(best)
        children[FLOOR] += [(ON, ACTOR, FLOOR)] * (ACTOR in children)
        facts: dict[str, dict[str, float]] = {}
        for v in self.variables:
            if v.name.startswith("("):
                owner = next((w for w in split_name(v.name)[1:] if w in self._supports or w in self.sites), FLOOR)
                facts.setdefault(owner, {})[v.name] = self._chances.get(split_name(v.name), 0.0)

        def node(name: str, relation: str | None, chance: float, depth: int) -> Record:
            atoms = children.get(name, []) if depth < MAX_DEPTH else []
            below = FrozenList(node(atom[1], atom[0], self._chances.get(atom, 1.0), depth + 1) for atom in atoms)
            own = Record(facts.get(name, {}))
            return Record(name=name, relation=relation, probability=chance, facts=own, children=below)

        return node(FLOOR, None, 1.0, 0)

    def _chance(self, atom: Atom) -> float:
        return self._chances.get(atom, 0.0)

    def _known(self, name: str) -> str:
        name = str(name).strip().lower()
        if name not in self._supports and name not in (*self.sites, FLOOR, ACTOR):
            raise InputError(
                f"the scene has no object or place '{name}'{suggest(name, [*self._supports, *self.sites])}"
            )
        return name

    def _below(self, thing: str, opening: bool = False) -> Iterator[tuple[Atom, float]]:
        """Each link that may be in the chain of its supports, with the probability that it is."""
        level = {self._known(thing): 1.0}
        while level:
            lower: dict[str, float] = {}
            for name, reached in level.items():
                for atom in self._supports.get(name, ()) if name not in self.sites else ():
                    unshut = self._open(atom[2]) if opening and atom[0] == INSIDE else 1
                    if chance := reached * self._chance(atom) * unshut:
                        yield atom, chance
                        lower[atom[2]] = lower.get(atom[2], 0.0) + chance
            level = lower

    def _open(self, container: str) -> float:
        if any(v.name == f"(open {container})" for v in self.variables):
            return self._chance(("open", container))
        return 1 - self._chance(("closed", container))


class World:
    """One way that the scene may be. `drawn` has the value of each variable that has been asked about."""

    def __init__(self, variables: Sequence[Variable], layout: "Layout | None", rng: np.random.Generator) -> None:
        self._tree = _Drawing(variables, layout, rng)
        self.drawn = self._tree.drawn

    def holds(self, atom: str) -> bool:
        """It takes the atoms that the tree's `holds` does."""
        return bool(self._tree.holds(atom))

    def reachable(self, thing: str, start: Any = None) -> bool:
        return bool(self._tree.reachable(thing, start))


class _Drawing(SpatialTree):
    """Its queries find each link certain or absent, as it was drawn."""

    def __init__(self, variables: Sequence[Variable], layout: "Layout | None", rng: np.random.Generator) -> None:
        super().__init__(variables, layout)
        self._rng, self._owners = rng, {atom: v for v in variables for atom in v.values}
        self.drawn: dict[str, Atom] = {}

    def _chance(self, atom: Atom) -> float:
        if (v := self._owners.get(atom)) is None:
            return 0.0
        if v.name not in self.drawn:
            self.drawn[v.name] = v.values[self._rng.choice(len(v.values), p=v.truths / v.truths.sum())]
        return float(self.drawn[v.name] == atom)


def list_beliefs(rows: Sequence[tuple[Variable, Floats, Floats, Floats]]) -> list[Record]:
    """From the chances of each value: that it was believed at first, that it is believed now, and that it is true."""
    records = [
        Record(belief=v.text(at), probability=first[at], now=now[at], true=true[at])
        for v, *chances in rows
        for first, now, true in [np.round(chances, 12).tolist()]
        for at in range(len(v.values))
        if len(v.values) > 1
    ]
    return FrozenList(sorted(records, key=lambda record: -round(record["probability"], 9)))


def _certain(name: str, chances: Mapping[Atom, float]) -> Variable:
    """A variable whose truth the actor knows."""
    return Variable(name, tuple(chances), np.diag(list(chances.values())))
