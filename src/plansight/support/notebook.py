"""Small tables for notebooks. However large a value is, only a bounded part of it is read."""

from collections.abc import Iterable, Mapping, Sequence, Set
from heapq import nsmallest
from html import escape
from itertools import islice
from numbers import Integral, Real
from typing import Any, NamedTuple

ROWS, ITEMS, WIDTH = 12, 12, 240  # The most that a table, a list in a cell, and a cell's text show.

# Colours are left to the notebook's theme. The classes keep MathJax from taking a name's `$` for mathematics.
_PANEL = '<div class="plansight tex2jax_ignore mathjax_ignore" style="font-size:13px;line-height:1.35">{}</div>'
_CELL = "text-align:left;vertical-align:top;padding:2px 14px 2px 4px;border:0;overflow-wrap:anywhere"
_BAR = '<span style="display:inline-block;height:9px;width:{:.0f}px;background:#4c8bd4;margin-left:6px"></span>'


class Table(NamedTuple):
    """Of `total` rows, only the first are taken. Without `columns`, a row is a name and a value."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]
    total: int = 0


def facts(values: Mapping[Any, Any]) -> Table:
    return Table((), ((name, value) for name, value in values.items() if value is not None))


def records(listed: Sequence[Mapping[str, Any]]) -> Table:
    columns = list(islice(listed[0], ITEMS)) if listed else []
    return Table(columns, ([record.get(column) for column in columns] for record in listed), len(listed))


def panel(title: str, *tables: Table) -> str:
    return _PANEL.format(f"<b>{escape(text(title))}</b>{''.join(map(_table, tables))}")


def text(value: Any, room: int = WIDTH) -> str:
    """A value in one line of at most about `room` characters."""
    if isinstance(value, str):
        return value if len(value) <= room else value[: max(room - 1, 0)] + "…"
    if isinstance(value, bool) or value is None:
        return {True: "yes", False: "no", None: "–"}[value]
    if isinstance(value, Real):
        return f"{int(value):,}" if isinstance(value, Integral) else f"{float(value):.4g}"
    if getattr(value, "ndim", 0):
        return f"array of shape {' × '.join(map(str, value.shape))}"
    if not isinstance(value, Mapping | Set | Sequence):
        return text(repr(value), room)
    shown: list[str] = []
    for item in nsmallest(ITEMS, value, key=str) if isinstance(value, Set) else _first(value):
        if room < 12 or (shown and isinstance(item, str) and len(item) > room):
            break
        name = f"{text(item, room)}: " if isinstance(value, Mapping) else ""
        inner = value[item] if isinstance(value, Mapping) else item
        nested = isinstance(inner, Mapping | Set | list | tuple)
        shown.append(name + (f"[{text(inner, room // 2)}]" if nested else text(inner, room)))
        room -= len(shown[-1]) + 2
    joint = " " if all(part.startswith("(") for part in shown) else ", "
    return joint.join(shown) + (f" … {len(value):,} in all" if len(value) > len(shown) else "")


def _first(value: Mapping[Any, Any] | Sequence[Any]) -> Iterable[Any]:
    return islice(value, ITEMS) if isinstance(value, Mapping) else value[:ITEMS]


def _table(table: Table) -> str:
    if not (rows := list(islice(table.rows, ROWS))):
        return ""
    heads = "".join(f'<th style="{_CELL};white-space:nowrap">{escape(text(name))}</th>' for name in table.columns)
    lines = [heads] if heads else []
    for row in rows:
        lines.append("".join(map(_cell, row, table.columns or ("name", ""))))
    if table.total > len(rows):
        more = f"… {table.total - len(rows):,} more"
        lines.append(f'<td colspan="{len(rows[0])}" style="{_CELL};opacity:.7">{more}</td>')
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return (
        f'<table style="border-collapse:collapse;margin:4px 0 8px;font-size:inherit;table-layout:auto">{body}</table>'
    )


def _cell(value: Any, column: str) -> str:
    shown = escape(text(value))
    if column in ("probability", "confidence") and isinstance(value, float) and 0 <= value <= 1:
        shown = f"{value:.3f}{_BAR.format(80 * value)}"
    style = ";white-space:nowrap" if len(text(value)) < 20 else ""
    return f'<td style="{_CELL}{style}{";opacity:.7" * (column == "name")}">{shown}</td>'
