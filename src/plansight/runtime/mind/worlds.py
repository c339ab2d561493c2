"""A planning model in another world than its problem's."""

from collections.abc import Iterable, Mapping
from typing import Any

from plansight.compiler.grounder.grounding import ground
from plansight.compiler.model import Model
from plansight.compiler.stepping import outcomes
from plansight.errors import InputError
from plansight.grammar.names import split_name, split_names
from plansight.runtime.scene.facts import Atom
from plansight.support.arrays import Words


def initial_atoms(model: Model) -> list[Atom]:
    """Static ones too. A grammar has none."""
    facts = model.lifted.facts if model.origin.predicates else {}
    return [(name, *row) for name, rows in facts.items() if name in model.origin.predicates for row in rows]


def starting_from(model: Model, atoms: Iterable[Atom]) -> Model:
    """The model, ground again for an initial state of these atoms, which include the static ones."""
    lifted = model.lifted
    facts = {name: [] if name in model.origin.predicates else list(rows) for name, rows in lifted.facts.items()}
    for atom in sorted(atoms):
        facts.setdefault(atom[0], []).append(atom[1:])
    problem = lifted._replace(facts=facts)
    world = Model.of(model.origin, ground(problem))
    world.lifted, world.max_states = problem, model.max_states
    return world


def believed(model: Model, belief: Any) -> Model:
    """`belief` lists a state's true atoms, or maps some atoms, static ones too, to whether they are held true."""
    listed = split_names(belief) if isinstance(belief, str) else belief
    if not isinstance(listed, Iterable):
        raise InputError(f"a belief is a list of atoms, or maps atoms to True or False, not {belief!r:.60}")
    changes = listed if isinstance(listed, Mapping) else dict.fromkeys(map(str, listed), True)
    atoms = {atom for atom in initial_atoms(model) if changes is listed or atom[0] not in model.atoms.heads}
    for name, held in changes.items():
        model.find_atom(str(name))  # It refuses unknown words.
        if held not in (True, False):
            raise InputError(f"a belief maps atoms to True or False, not {name!r} to {held!r}")
        (atoms.add if held else atoms.discard)(split_name(str(name)))
    return starting_from(model, atoms) if model.origin.predicates else model


def successor(world: Model, state: Words, action: int) -> Words | None:
    return next((outcome.state for outcome in outcomes(world.tables, world.successors, state, action)), None)
