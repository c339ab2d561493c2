"""A parse tree as rows beside a time line, for `draw_tree` in tree.html. Tasks that interleave stay readable so."""

from typing import Any

MAX_ROWS = 600
ROW, INDENT, MAX_INDENTS = 21, 18, 16
TEXT, WIDTH = 620, 1150  # Where the time line starts and ends.
LETTER = 7.3


def lay_out(tree: Any) -> dict[str, Any]:
    rows: list[dict[str, Any]] = []
    steps = _add(tree, 0, 0, rows)
    cell = min(26.0, (WIDTH - TEXT) / max(1, len(steps)))
    for row in rows[:MAX_ROWS]:
        row["marks"] = [(TEXT + cell * step, status) for step, status in row.pop("steps")]
    done = sum(status != "predicted" for _, status in steps)
    return {
        "rows": rows[:MAX_ROWS],
        "hidden": max(0, len(rows) - MAX_ROWS),
        "cell": cell,
        "now": TEXT + cell * done if done < len(steps) else None,
        "width": WIDTH,
        "height": ROW * min(len(rows), MAX_ROWS),
    }


def _add(node: Any, depth: int, parent_y: int, rows: list[dict[str, Any]]) -> list[tuple[int, str]]:
    """Returns the step and the status of each action below the node."""
    x, y = 8 + INDENT * min(depth, MAX_INDENTS), ROW * len(rows) + ROW // 2
    room = int((TEXT - x - 20) / LETTER)
    row = {**node, "x": x, "y": y, "room": room, "elbow": (x - INDENT, parent_y) if depth else None}
    rows.append(row)
    steps = [step for child in node["children"] for step in _add(child, depth + 1, y, rows)]
    row["steps"] = sorted(steps) if node["step"] is None else [(node["step"], node["status"])]
    found: list[tuple[int, str]] = row["steps"]
    return found
