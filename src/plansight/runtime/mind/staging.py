"""A planning model set in a scene: the model in each believed world, and the place of each of its actions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from plansight.compiler.model import Model
from plansight.errors import InputError, suggest, warn
from plansight.files import blaming
from plansight.files.documents import fields, number
from plansight.grammar.names import format_name, split_name
from plansight.runtime.evidence.actions import find_action
from plansight.runtime.mind.wants import Belief, Changes, Step, Wants
from plansight.runtime.mind.worlds import initial_atoms, starting_from, successor
from plansight.runtime.scene.facts import FLOOR, INSIDE, ON, Atom, Variable, as_location, is_location
from plansight.runtime.scene.layout import Layout
from plansight.runtime.scene.spatial import ACTOR
from plansight.support.arrays import Words

WALKS = ("go", "goto", "walk", "move", "moveto", "navigate", "approach", "travel", "drive", "head", "visit")
SECONDS = 2.0  # That an action takes, unless the scene says otherwise.
WORLDS = 256  # Ground models that are kept, each with its plans.


def _subjects(variable: Variable) -> tuple[Atom, ...]:
    """The atoms that it is about, even if it is certain that they do not hold."""
    return *variable.values, split_name(variable.name) if "(" in variable.name else (ON, variable.name, FLOOR)


def _in_name(known: Iterable[str], name: str) -> list[str]:
    """The longest first."""
    return sorted((each for each in known if re.search(f"(^|[-_]){re.escape(each)}($|[-_])", name)), key=len)[::-1]


class Staged(Wants):
    """The model is ground again for each world that the actor may believe in, since static facts may differ too."""

    def __init__(self, layout: Layout, variables: Sequence[Variable], model: Model) -> None:
        super().__init__(layout, variables)
        self.model, self.initial = model, frozenset(initial_atoms(model))
        self.objects = model.lifted.objects if model.origin.predicates else {}
        self.asked = [at for at, v in enumerate(variables) if len(v.values) > 1 and any(map(self._matters, v.values))]
        self.world = lru_cache(WORLDS)(lambda atoms: model if atoms == self.initial else starting_from(model, atoms))
        self._atoms = lru_cache(16 * WORLDS)(self._list_atoms)
        self._after = lru_cache(16 * WORLDS)(self._apply)
        self._notes: dict[Atom, dict[str, Any]] = {}
        with blaming(layout.file):
            for name, body in fields(layout.given.get("actions", {}), "actions").items():
                note = fields(body if isinstance(body, Mapping) else {"at": body}, f"'{name}'", ("at", "seconds"))
                self._notes[split_name(name)] = self._checked(name, note)
            if model.origin.predicates:
                self._check_names()

    def atoms(self, belief: Belief, changes: Changes) -> frozenset[Atom]:
        """The model's state, with the static atoms, as the actor takes it to be."""
        return self._atoms(belief) - {atom for atom, _ in changes} | {atom for atom, held in changes if held}

    def pack(self, world: Model, atoms: Iterable[Atom]) -> Words | None:
        return world.pack(format_name(atom) for atom in atoms if atom[0] in world.atoms.heads)

    def after(self, belief: Belief, changes: Changes, action: Atom) -> Changes | None:
        return self._after(belief, changes, action) if self.model.origin.predicates else changes

    def state(self, world: Belief, changes: Changes) -> frozenset[str]:
        return frozenset(format_name(atom) for atom in self.atoms(world, changes) if atom[0] in self.model.atoms.heads)

    def require_known(self, action: Atom) -> None:
        supplied = action[0] == "walk" and len(action) == 2
        if supplied and (action[1] in self.sites or "walk" not in self.model.actions.heads):
            if self.model.actions.find(action) is None:
                super().require_known(action)
        else:
            find_action(self.model.actions, action)

    def _apply(self, belief: Belief, changes: Changes, action: Atom) -> Changes | None:
        world, now = self.world(self._atoms(belief)), self.atoms(belief, changes)
        if (state := self.pack(world, now)) is None:  # What was done cannot be, in the world that it now believes in.
            world = self.world(now)
            state = world.packed_initial_state
        if (number := world.actions.find(action)) is None or (after := successor(world, state, number)) is None:
            return None
        gained = world.true_atoms(after)
        now = now - set(map(split_name, world.true_atoms(state))) | set(map(split_name, gained))
        return frozenset((atom, atom in now) for atom in now ^ self._atoms(belief))

    def _list_atoms(self, belief: Belief) -> frozenset[Atom]:
        atoms, supports = set(self.initial), self.supports(belief)
        for variable, value in zip(self.variables, belief, strict=True):
            for atom in filter(self._matters, variable.values if variable.name in self.sites else _subjects(variable)):
                atoms -= {a for a in atoms if as_location(a) and a[1] == atom[1]} if is_location(atom) else {atom}
            if self._matters(atom := variable.values[value]):
                atoms |= self._translated(atom, supports) if is_location(atom) else {atom}
        return frozenset(atoms)

    def steps(self, world: Model, state: Any, belief: Belief, since: Changes, actions: Iterable[int]) -> list[Step]:
        """From `state`. An action that names no place is done where the last one was."""
        supports = self.supports(belief)
        before = self._locations(world, state)
        steps = list[Step]()
        for place in filter(None, (as_location(atom) for atom, _ in since)):
            supports[place[1]] = before.get(place[1], (ON, place[1], ACTOR))
        for action in actions:
            state = successor(world, state, action)
            after = self._locations(world, state)
            moves = [
                after.get(thing, (ON, thing, ACTOR))
                for thing in before | after
                if before.get(thing) != after.get(thing)
            ]
            steps.append(self._step(world.name(action), supports, tuple(moves)))
            supports, before = supports | {atom[1]: atom for atom in moves}, after
        if steps and not since and all(step.site < 0 for step in steps):
            names = [step.action for step in steps]
            advice = "name places as the model does, or list where each action is done under the scene's 'actions'"
            raise InputError(f"no action of the plan {' '.join(names):.200} is at a place of the scene; {advice}")
        site = next((step.site for step in steps if step.site >= 0), self._whereabouts(since))
        placed = list[Step]()
        for step in steps:
            site = site if step.site < 0 else step.site
            if not step.walks and (not placed or placed[-1].site != site):
                placed.append(self.walk(site, implied=True))
            placed.append(step._replace(site=site))
        return placed

    def _whereabouts(self, since: Changes) -> int:
        """For a plan that names no place: one that the changes do, or else the first."""
        return max((self.sites.get(word, 0) for atom, held in since if held for word in atom[1:]), default=0)

    def _step(self, name: str, supports: Mapping[str, Atom], moves: tuple[Atom, ...]) -> Step:
        words = split_name(name)
        note = self._notes.get(words, self._notes.get(words[:1], {}))
        parts = re.split("[-_]", words[0])
        places = [word for word in words[1:] if word in self.sites]
        within = [*_in_name(self.sites, words[0]), *_in_name(supports, words[0])]
        is_walk, target = parts[0] in WALKS, words[-1]
        if is_walk and not note and words[1:] and self.locate(target, supports) < 0 and target not in supports:
            raise InputError(f"{name} goes to '{target}', which is no place of the scene{suggest(target, self.sites)}")
        named = [note["at"]] if "at" in note else [*places[::-1], *words[:0:-1], *within]
        site = next((site for word in named if (site := self.locate(word, supports)) >= 0), -1)
        if site < 0 and not note and is_walk and parts[1:] and not words[1:]:
            raise InputError(f"{name} goes to no place of the scene{suggest(parts[-1], self.sites)}")
        walks = site >= 0 and (not note["seconds"] if "seconds" in note else is_walk or words[0] in self.sites)
        carried = any(supports.get(word, ())[2:] == (ACTOR,) for word in words[1:])
        source = places[0] if walks and len(places) > 1 else None
        return Step(name, site, walks, False, 0.0 if walks else note.get("seconds", SECONDS), moves, carried, source)

    def _locations(self, world: Model, state: Any) -> dict[str, Atom]:
        atoms = (as_location(split_name(atom)) for atom in world.true_atoms(state))
        return {atom[1]: atom for atom in atoms if atom}

    def _matters(self, atom: Atom) -> bool:
        if is_location(atom):
            return atom[1] in self.objects and bool(self._predicates())
        arities = self.model.origin.predicates
        return bool(atom) and arities.get(atom[0]) == len(atom) - 1 and {*atom[1:]} <= {*self.objects}

    def _predicates(self) -> list[str]:
        return [name for name, arity in self.model.origin.predicates.items() if arity == 2 and as_location((name,) * 3)]

    def _translated(self, atom: Atom, supports: Mapping[str, Atom]) -> set[Atom]:
        """By the predicate that has the relation, that the problem uses for the object, or for one of its type."""
        relation, thing, support = atom
        while support not in self.objects and support in supports:
            support = supports[support][2]
        if support not in self.objects:
            return set()

        def fitness(name: str) -> tuple[bool, ...]:
            users = [other[1] for other in self.initial if other[0] == name]
            contains = as_location((name,) * 3) == (INSIDE, name, name)
            alike = any(self.objects[user] == self.objects[thing] for user in users)
            return contains == (relation == INSIDE), thing in users, alike, not users

        return {(max(self._predicates(), key=fitness), thing, support)}

    def _check_names(self) -> None:
        """What the model lacks can only bear other things, or be where an action is done."""
        atoms = [atom for v in self.variables for atom in v.values if atom]
        used = {
            *self.sites,
            *(atom[2] for atom in filter(is_location, atoms)),
            *(n.get("at") for n in self._notes.values()),
        }
        unnamed = set(self.objects) - set(self.sites) - set(map(str.lower, self.layout.objects))
        for name in (name for name in self.layout.objects if name.lower() not in {*self.objects, *used}):
            if advice := suggest(name.lower(), unnamed, 0.75):
                raise InputError(f"the scene has the object '{name}', which the model lacks{advice}")
        for atom in (atom for atom in atoms if not is_location(atom) and not self._matters(atom)):
            known = [name for name, arity in self.model.origin.predicates.items() if arity == len(atom) - 1]
            if atom[0] not in known and (advice := suggest(atom[0], known, 0.75)):
                raise InputError(f"the scene has the fact {format_name(atom)}, whose predicate the model lacks{advice}")
        idle = [v.name for v in self.variables if v.name not in used and not any(map(self._matters, _subjects(v)))]
        idle = [name for name in idle if name not in self.objects and split_name(name)[0] not in ("open", "closed")]
        if idle:
            message = f"the model knows nothing of {', '.join(idle):.200}, so no plan depends on that part of the scene"
            warn(message)

    def _checked(self, name: str, note: dict[str, Any]) -> dict[str, Any]:
        heads = [head.lower() for head in self.model.actions.heads]
        if not (words := split_name(name)) or words[0] not in heads:
            raise InputError(f"the scene names the action '{name}', which the model lacks{suggest(name, heads)}")
        if "seconds" in note:
            note["seconds"] = number(note["seconds"], f"the seconds of {format_name(words)}", 0)
        if "at" in note:
            note["at"], known = str(note["at"]).lower(), [*self.sites, *(v.name for v in self.variables)]
            if note["at"] not in known:
                raise InputError(
                    f"'{name}' is done at '{note['at']}', which the scene lacks{suggest(note['at'], known)}"
                )
        return note
