from collections.abc import Callable, Sequence
from typing import TypeAlias

from plansight.compiler.grounder._joins import Database, Pattern
from plansight.support.arrays import Array, Ints

Selection: TypeAlias = tuple[Sequence[int], Sequence[int], int]
Effect: TypeAlias = tuple[Selection, int, Sequence[Pattern], Sequence[Pattern], float]

class Instances:
    def __init__(
        self, database: Database, atoms: dict[int, Ints], values: dict[int, list[float]], watch: Callable[[int], None]
    ) -> None: ...
    def add_node(
        self, negated: bool, selection: Selection, literals: Sequence[Pattern], children: Sequence[int]
    ) -> int: ...
    def add_schema(self, parameters: Sequence[int], precondition: int, effects: Sequence[Effect]) -> int: ...
    def instantiate(self, schemas: Ints, arguments: Ints, with_effects: bool) -> Ints: ...
    def tables(self) -> dict[str, Array]: ...
