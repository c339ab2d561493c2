"""Ground names, kept as rows of numbers and spelt out on demand."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, overload

import numpy as np

from plansight.compiler._names import Lexicon
from plansight.grammar.names import format_name, split_name
from plansight.support.arrays import Array, Ints, frozen

PADDING = -1


class NameTable(Sequence[str]):
    """A sorted, read-only list of names such as `(on a b)`. `in` and `index` take any spelling.

    A row is the number of the head, those of the arguments, and PADDING.
    """

    def __init__(self, heads: Sequence[str], objects: Sequence[str], rows: Ints) -> None:
        self.heads = heads
        self.objects = objects
        self.rows = frozen(rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return NameTable, (self.heads, self.objects, self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        return self._lexicon.spell(self.rows[index]) if isinstance(index, slice) else format_name(self.words(index))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self[start : start + 4096] for start in range(0, len(self), 4096))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find(split_name(name)) is not None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NameTable | list | tuple) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(self[:]) if len(self) <= 100 else f"{repr(self[:20])[:-1]}, ... {len(self):,} in all]"

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        number = self.find(split_name(value)) if isinstance(value, str) else None
        if number is None or number not in range(len(self))[start:stop]:
            raise ValueError(f"{value!r} is not in the list")
        return number

    def words(self, index: int) -> tuple[str, ...]:
        head, *arguments = self.rows[index].tolist()
        return (self.heads[head], *(self.objects[argument] for argument in arguments if argument != PADDING))

    def find(self, words: Sequence[str]) -> int | None:
        """The number of the name with this head and these arguments."""
        return self._lexicon.find(words)

    def respelt(self, heads: Mapping[str, str], objects: Mapping[str, str]) -> "NameTable":
        """The same names in the same order, for printing only, with these words written otherwise."""
        return NameTable([heads.get(w, w) for w in self.heads], [objects.get(w, w) for w in self.objects], self.rows)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.heads, self.objects, self.rows)


def stack_rows(heads: Iterable[int], tables: Sequence[Ints]) -> Ints:
    """One table of names, from a table of arguments for each head."""
    width = max((table.shape[1] for table in tables), default=0)
    rows = np.full((sum(map(len, tables)), 1 + width), PADDING, np.int32)
    start = 0
    for head, table in zip(heads, tables, strict=True):
        rows[start : start + len(table), 0] = head
        rows[start : start + len(table), 1 : 1 + table.shape[1]] = table
        start += len(table)
    return rows


def number_names(
    heads: Sequence[str], objects: Sequence[str], tables: Sequence[Ints], first: int
) -> tuple[NameTable, dict[str, Ints]]:
    """The names in order, and for each head the numbers of its table's rows, counting from `first`."""
    rows = stack_rows(range(len(heads)), tables)
    order = sort_names(rows)
    numbers = np.empty(len(rows), np.int32)
    numbers[order] = np.arange(first, first + len(rows))
    by_head = np.split(numbers, np.cumsum([len(table) for table in tables]))
    return NameTable(heads, objects, rows[order]), dict(zip(heads, by_head, strict=False))


def sort_names(rows: Ints) -> Array:
    """The stable order of the rows. NumPy sorts 16-bit keys by radix."""
    keys = rows.T[::-1]
    return np.lexsort(keys.astype(np.int16, order="C") if rows.max(initial=0) < 2**15 else keys)
