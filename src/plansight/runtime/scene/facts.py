"""The facts of a scene, as variables: how likely each alternative is to be true, and to be believed."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from plansight.errors import InputError, suggest
from plansight.files import blaming
from plansight.files.documents import brief, fields, number
from plansight.grammar.names import format_name, split_name
from plansight.support.arrays import Floats

if TYPE_CHECKING:
    from plansight.runtime.scene.layout import Layout

Atom: TypeAlias = tuple[str, ...]  # Such as (on mug desk), (inside milk fridge) or (full mug); empty for "none".
Chances: TypeAlias = dict[Atom, float]

ON, INSIDE, FLOOR = "on", "inside", "floor"
RELATIONS = {"on": ON, "at": ON, "support": ON, "supports": ON, "in": INSIDE, "inside": INSIDE}
OBJECT_KEYS = (*RELATIONS, "position", "probability", "was", "facts", "type", "class")
RESTING = {"on", "at", "located", "location", "lies", "lying", "stands", "placed", "stored", "kept"}
NOTHING = ("nothing", "nowhere", "none")
STALE = 0.5  # That the actor believes an object to be where it was.
INFORMED = 0.8  # That it knows the truth of a fact that is uncertain to us. Otherwise it guesses as we would.


class Variable(NamedTuple):
    """Where an object is, what is at a place, or whether an atom holds. `joint[w, b]`: w is true and b is believed."""

    name: str
    values: tuple[Atom, ...]
    joint: Floats

    @property
    def truths(self) -> Floats:
        chances: Floats = self.joint.sum(axis=1)
        return chances

    @property
    def beliefs(self) -> Floats:
        chances: Floats = self.joint.sum(axis=0)
        return chances

    def text(self, value: int) -> str:
        if self.values[value]:
            return format_name(self.values[value])
        return f"(not {self.name})" if self.name.startswith("(") else f"(none {self.name})"


def is_location(atom: Atom) -> bool:
    return len(atom) == 3 and atom[0] in (ON, INSIDE)


def as_location(atom: Atom) -> Atom | None:
    """What an atom of a planning model, such as (item-at mug desk), says of where something is."""
    relation = _relation(atom[0]) if len(atom) == 3 else None
    return None if relation is None else (relation, *atom[1:])


@lru_cache(1024)
def _relation(predicate: str) -> str | None:
    words = set(re.split("[-_]", predicate))
    return INSIDE if words & {"in", "inside"} else ON if words & RESTING else None


def read_facts(layout: "Layout", belief: Any = None, initial: Iterable[Atom] = ()) -> list[Variable]:
    """`belief` is certain, and overrides the scene's. The atoms of `initial` hold where the scene is silent."""
    known = dict.fromkeys(initial, 1.0)
    reader = _Reader(layout, known)
    with blaming(layout.file):
        reader.read_scene()
    for name, value in _statements(belief):
        reader.believe(name, value)
    with blaming(layout.file):
        _require_no_cycle([atom for chances in (*reader.truths.values(), *reader.beliefs.values()) for atom in chances])
    return [_variable(name, truth, reader.beliefs.get(name, {})) for name, truth in reader.truths.items()]


class _Reader:
    def __init__(self, layout: "Layout", known: Chances) -> None:
        self.layout, self.known = layout, known
        self.sites = [site.lower() for site in layout.sites]
        self.objects = fields(layout.objects, "objects")
        self.truths: dict[str, Chances] = {}
        self.beliefs: dict[str, Chances] = {}
        self.supports = {FLOOR, *self.sites, *self.objects}
        for atom in filter(None, map(as_location, known)):
            if atom[2] in self.supports and atom[1] not in self.sites:
                self.truths[atom[1]] = {atom: 1.0}

    def read_scene(self) -> None:
        for name, given in self.objects.items():
            body = fields(given, f"the object '{name}'", OBJECT_KEYS)
            present = number(body.get("probability", 1), f"the probability of '{name}'", 0, 1)
            chances: Chances = {(ON, name, FLOOR): 1.0} if name in self.sites else {}
            for key in RELATIONS if not chances else ():
                chances |= self._supports(name, body[key], RELATIONS[key]) if key in body else {}
            chances = chances or self.truths.get(name, {(ON, name, FLOOR): 1.0})
            self.truths[name] = _checked({atom: p * present for atom, p in chances.items()}, name)
            if "was" in body:
                self.beliefs[name] = {atom: p * STALE for atom, p in self._supports(name, body["was"]).items()}
            for fact, chance in fields(body.get("facts", {}), f"the facts of '{name}'").items():
                self._fact((*split_name(fact), name), chance, self.truths)
        for fact, chance in fields(self.layout.given.get("facts", {}), "facts").items():
            self._fact(split_name(fact), chance, self.truths)
        for name, value in _statements(self.layout.given.get("beliefs")):
            self.believe(name, value)

    def believe(self, name: str, value: Any) -> None:
        words = split_name(name)
        if len(words) != 1 or "(" in name:
            self._fact(words, value, self.beliefs)
        elif (name := words[0]) in self.sites and name not in self.objects:
            self._contents(name, value)
        elif name in self.truths:
            self.beliefs[name] = _checked(self._supports(name, value), name)
        else:
            raise InputError(f"the scene has no object or place '{name}'{suggest(name, self.supports)}")

    def _fact(self, atom: Atom, given: Any, table: dict[str, Chances]) -> None:
        if not atom:
            raise InputError("a fact has an empty name; write it as (full mug)")
        word = str(given).lower()
        chance = {"true": 1, "yes": 1, "false": 0, "no": 0}.get(word, given)
        chance = number(chance, f"the probability of {format_name(atom)}", 0, 1)
        if (place := as_location(atom)) and place[2] in self.supports:
            owner = next((name for name, chances in self.beliefs.items() if place in chances), place[1])
            self.truths.setdefault(owner, {})
            earlier = table.get(owner, {}) if chance < 1 else {}
            if not chance and table is self.beliefs:  # It is believed to be anywhere else.
                others = [atom for atom in (*self.truths[owner], *earlier) if atom != place] or [()]
                table[owner] = dict.fromkeys(others, 1 / len(set(others)))
            else:
                table[owner] = _checked(earlier | {place: chance}, owner)
        else:
            self.truths.setdefault(format_name(atom), {atom: self.known.get(atom, 0.0)})
            table[format_name(atom)] = {atom: chance, (): 1 - chance}

    def _supports(self, name: str, given: Any, relation: str | None = None) -> Chances:
        if isinstance(given, str) and given.lower() == "anywhere":
            given = self.layout.places
        chances: Chances = {}
        for text, chance in _alternatives(given, name).items():
            word, _, rest = text.partition(" ")
            how, support = (RELATIONS[word], rest) if word in RELATIONS and rest else (relation, text)
            if support not in self.supports and support not in NOTHING:
                advice = suggest(support, self.supports)
                raise InputError(f"'{name}' is at '{support}', which is no place or object of the scene{advice}")
            same = next((atom for atom in self.truths.get(name, ()) if atom[2:] == (support,)), (ON,))
            chances[() if support in NOTHING else (how or same[0], name, support)] = chance
        return chances

    def _contents(self, place: str, given: Any) -> None:
        """One of some objects is at the place. They then have no variables of their own."""
        alternatives = _alternatives(given, place).items()
        chances: Chances = {() if name in NOTHING else (ON, name, place): chance for name, chance in alternatives}
        truth = self.truths.setdefault(place, {})
        for atom in filter(None, list(chances)):
            for other, chance in self.truths.pop(atom[1], {}).items():
                if other != atom:
                    raise InputError(
                        f"'{atom[1]}' is not on '{place}', so give the beliefs about it under its own name"
                    )
                truth[atom] = chance
        self.beliefs[place], self.truths[place] = _checked(chances, place), _checked(truth, place)


def _statements(given: Any) -> list[tuple[str, Any]]:
    """A mapping as it is; or atoms, some of them under `not`."""
    if given is None or isinstance(given, Mapping):
        return list(fields(given or {}, "the beliefs").items())
    atoms = given
    if isinstance(given, str):
        atoms = re.findall(r"\(not\s*\([^()]*\)\s*\)|\w*\([^()]*\)", given, re.I) or [given]
    if not isinstance(atoms, Iterable) or not all(isinstance(atom, str) for atom in atoms):
        raise InputError(f"a belief is a list of atoms such as '(on mug desk)', or a dict, not {brief(given)}")
    statements: list[tuple[str, Any]] = []
    for words in map(split_name, atoms):
        if words[:1] == ("none",) and len(words) == 2:
            statements.append((words[1], "none"))
        else:
            statements.append((format_name(words[1:]), 0) if words[:1] == ("not",) else (format_name(words), 1))
    return statements


def _alternatives(given: Any, name: str) -> dict[str, float]:
    if isinstance(given, Mapping):
        return {key: number(p, f"a probability of '{name}'", 0, 1) for key, p in fields(given, f"'{name}'").items()}
    listed = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(each, str) for each in listed):
        raise InputError(f"'{name}' takes a name, a list of names or names with probabilities, not {brief(given)}")
    names = dict.fromkeys(each.strip().lower() for each in listed)
    return {each: 1 / len(names) for each in names}


def _checked(chances: Chances, name: str) -> Chances:
    """Rounded probabilities may sum to a little more than 1."""
    if (total := sum(chances.values())) > 1.02:
        raise InputError(f"the probabilities of the alternatives for '{name}' sum to {total:g}, which is more than 1")
    return {atom: chance / max(1, total) for atom, chance in chances.items()}


def _variable(name: str, truth: Chances, belief: Chances) -> Variable:
    truth = truth | {(): round(1 - sum(chance for atom, chance in truth.items() if atom), 9)}
    values = tuple(atom for atom in truth | belief if truth.get(atom) or belief.get(atom))
    true, believed = (np.array([chances.get(atom, 0.0) for atom in values]) for chances in (truth, belief))
    informed = INFORMED * np.eye(len(values)) + (1 - INFORMED) * true
    return Variable(name, values, true[:, None] * (believed + max(0, round(1 - believed.sum(), 9)) * informed))


def _require_no_cycle(atoms: Iterable[Atom]) -> None:
    from graphlib import CycleError, TopologicalSorter

    order = TopologicalSorter[str]()
    for atom in filter(is_location, atoms):
        order.add(atom[1], atom[2])
    try:
        order.prepare()
    except CycleError as error:
        raise InputError(f"these support each other in a circle: {', '.join(error.args[1]):.200}") from None
