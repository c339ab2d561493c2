"""Ground names, kept as rows of numbers and spelt out on demand."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np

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

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        return self._spell(self.rows[index]) if isinstance(index, slice) else format_name(self.words(index))

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), 65_536):
            yield from self[start : start + 65_536]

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
        """The number of the name with this head and these arguments, by binary search."""
        try:
            row = [self._head_numbers[words[0]], *(self._object_numbers[word] for word in words[1:])]
        except LookupError:
            return None
        row += [PADDING] * (self.rows.shape[1] - len(row))
        number = bisect_left(range(len(self)), row, key=lambda number: self.rows[number].tolist())
        return number if number < len(self) and self.rows[number].tolist() == row else None

    def respelt(self, heads: Mapping[str, str], objects: Mapping[str, str]) -> "NameTable":
        """The same names in the same order, for printing only, with these words written otherwise."""
        return NameTable([heads.get(w, w) for w in self.heads], [objects.get(w, w) for w in self.objects], self.rows)

    @cached_property
    def _head_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.heads)}

    @cached_property
    def _object_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.objects)}

    def _spell(self, rows: Ints) -> list[str]:
        spaced = np.array([*(" " + word for word in self.objects), ""], object)  # PADDING picks the last.
        heads = np.array(["(" + word for word in self.heads], object)
        columns = [heads[rows[:, 0]], *(spaced[column] for column in rows.T[1:]), [")"] * len(rows)]
        return list(map("".join, zip(*columns, strict=True)))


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
