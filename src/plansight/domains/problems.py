"""Problems of any size for the built-in domains, as PDDL text."""

from collections.abc import Iterable, Mapping
from itertools import combinations, pairwise, product
from string import ascii_lowercase

from plansight.errors import InputError


def blocks(blocks: int) -> str:
    """All start on the table, and the goal is one tower."""
    names = list(ascii_lowercase[:blocks]) if blocks <= len(ascii_lowercase) else _numbered("b", blocks)
    initial = ["handempty", *(f"{predicate} {name}" for name in names for predicate in ("ontable", "clear"))]
    goal = [f"on {upper} {lower}" for upper, lower in pairwise(names)] or ["holding a"]
    return _problem("blocks", {"block": names}, initial, goal)


def grid(rows: int, columns: int, objects: int) -> str:
    """Room `r2-3` is in row 2 and column 3. The items start in the last rooms, and the goal is to fetch them."""
    rooms = {(row, column): f"r{row + 1}-{column + 1}" for row, column in product(range(rows), range(columns))}
    names, items = list(rooms.values()), _numbered("o", objects)
    initial = ["handempty", f"robot-at {names[0]}"]
    initial += [f"at {item} {names[(-1 - 2 * number) % len(names)]}" for number, item in enumerate(items)]
    for (row, column), room in rooms.items():
        beside = [(row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column)]
        initial += [f"door {room} {rooms[place]}" for place in beside if place in rooms]
    return _problem("grid", {"room": names, "item": items}, initial, [f"at {item} {names[0]}" for item in items])


def hanoi(discs: int, pegs: int) -> str:
    """`d1` is the smallest disc. The goal is to move them all from the first peg to the last."""
    sizes, places = _numbered("d", discs), _numbered("p", pegs)
    initial = [f"smaller {small} {large}" for small, large in combinations(sizes, 2)]
    initial += [f"on {disc} {places[0]}" for disc in sizes]
    return _problem("hanoi", {"disc": sizes, "peg": places}, initial, [f"on {disc} {places[-1]}" for disc in sizes])


def elevator(floors: int, passengers: int) -> str:
    """`f1` is the ground floor. The passengers' journeys differ as far as the floors allow."""
    if floors < 2:
        raise InputError("an elevator needs at least 2 floors")
    levels, people = _numbered("f", floors), _numbered("p", passengers)
    initial, goal = [f"lift-at {levels[0]}", *(f"above {upper} {lower}" for lower, upper in pairwise(levels))], []
    for number, person in enumerate(people):
        distance = 1 + (floors // 2 - 1 + number // floors) % (floors - 1)
        origin, destination = levels[number % floors], levels[(number + distance) % floors]
        initial += [f"at {person} {origin}", f"origin {person} {origin}", f"destination {person} {destination}"]
        goal.append(f"at {person} {destination}")
    return _problem("elevator", {"floor": levels, "passenger": people}, initial, goal)


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def _problem(domain: str, objects: Mapping[str, list[str]], initial: Iterable[str], goal: Iterable[str]) -> str:
    typed = " ".join(f"{' '.join(names)} - {kind}" for kind, names in objects.items())
    facts, wanted = ("".join(f"\n    ({atom})" for atom in atoms) for atoms in (initial, goal))
    return (
        f"(define (problem {domain})\n  (:domain {domain})\n  (:objects {typed})\n"
        f"  (:init{facts})\n  (:goal (and{wanted})))\n"
    )
