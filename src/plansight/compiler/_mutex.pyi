from collections.abc import Sequence

from plansight.compiler.names import NameTable
from plansight.compiler.tables import Tables

class Prover:
    def __init__(self, tables: Tables, atoms: NameTable) -> None: ...
    def attempt(
        self, candidate: Sequence[tuple[int, tuple[int, ...]]], most_broken: int
    ) -> tuple[list[list[int]], list[tuple[list[int], list[list[int]]]]]: ...
