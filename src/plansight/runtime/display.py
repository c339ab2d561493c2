"""How results show themselves in a notebook. A costly part is shown only if it has been worked out already."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from plansight.support.notebook import ROWS, Table, facts, panel, records, text

WORTH_NAMING = 20_000  # Frames. The actions of a longer trace take too long to name for a glance.


def show_result(result: Any) -> str:
    kinds = [kind.__name__ for kind in type(result).__mro__]
    if (view := next((_VIEWS[kind] for kind in kinds if kind in _VIEWS), None)) is None:
        return panel(kinds[0], facts({key: vars(result).get(key) for key in result.KEYS}))
    return panel(*view(result))


def show_record(title: str, record: Mapping[str, Any]) -> str:
    if "children" in record and "task" in record:
        return panel("Tree", _outline(record))
    plain = {key: value for key, value in record.items() if key != "tree"}
    tree = [_outline(record["tree"])] if isinstance(record.get("tree"), Mapping) else []
    return panel(title, facts(plain)._replace(total=len(plain) * (len(plain) > ROWS)), *tree)


def show_list(listed: list[Any]) -> str:
    title = f"{len(listed):,} in all"
    if listed and all(isinstance(item, Mapping) for item in listed[:ROWS]):
        return panel(title, records(listed))
    return panel(title, Table((), enumerate(listed), len(listed)))


def _trace(trace: Any) -> tuple[Any, ...]:
    known, starts = vars(trace), trace._starts
    spans = list(pairwise([*starts[: ROWS + 1], len(trace)]))[: min(ROWS, len(starts))]
    states = trace._states_at([start for start, _ in spans])
    columns: dict[str, list[Any]] = {"frames": [f"{a:,}" + f"–{b - 1:,}" * (b - a > 1) for a, b in spans]}
    if len(trace) <= WORTH_NAMING or "actions" in known:
        ways = (trace.actions[start - 1] for start, _ in spans[1:])
        columns["reached by"] = ["the start", *("a jump" if way is None else way for way in ways)]
    changes = list(pairwise([states[0], *states]))
    columns["now true"] = [after - before for before, after in changes]
    columns["now false"] = [before - after for before, after in changes]
    if "confidence" in known or "_smoothed" in known:
        columns["confidence"] = [float(trace.confidence[start:end].mean()) for start, end in spans]
    segments = Table(list(columns), zip(*columns.values(), strict=True), len(starts))
    return repr(trace)[1:-1], facts({"first state": states[0]}), segments, records(known.get("anomalies", ()))


def _recognition(found: Any) -> tuple[Any, ...]:
    ready = {name for name, part in found._parts.items() if part is not None and not callable(part)}
    lists = [records(getattr(found, name)) for name in ("next_actions", "beliefs", "help") if name in ready]
    tree = [_outline(found.tree)] if "tree" in ready else []
    return f"Recognition by {_method(found)}", records(found.intents), *lists, *tree


def _parse(parse: Any) -> tuple[Any, ...]:
    summary = facts({"sentence": parse.sentence, "log probability": parse.log_probability})
    return f"Parse by {_method(parse)}", summary, records(parse.segments), records(vars(parse).get("intents", ()))


def _estimate(estimate: Any) -> tuple[Any, ...]:
    anomaly = estimate.anomaly and estimate.anomaly.reason
    summary = facts({"state": estimate.state, "confidence": estimate.confidence, "anomaly": anomaly})
    return f"Estimate of frame {estimate.frame:,} by {_method(estimate)}", summary, records(estimate.intents)


def _tracking(tracking: Any) -> tuple[Any, ...]:
    summary = facts({key: getattr(tracking, key) for key in ("tracks", "map", "floor")})
    return repr(tracking)[1:-1], summary, records(tracking.people)


def _batch(batch: Any) -> tuple[Any, ...]:
    rows = ((name, "failed" if error else "done", str(error or "")) for name, (_, error, _) in batch._named)
    return repr(batch)[1:-1], Table(("input", "outcome", "error"), rows, len(batch._named))


# By the name of the class, so that showing one result imports no other.
_VIEWS = {
    "Trace": _trace,
    "Recognition": _recognition,
    "Parse": _parse,
    "Estimate": _estimate,
    "Tracking": _tracking,
    "Batch": _batch,
}


def _method(result: Any) -> str:
    return f"{result.method}, {'exact' if result.exact else 'approximate'}"


def _outline(tree: Mapping[str, Any]) -> Table:
    def rows(node: Mapping[str, Any], depth: int) -> Iterator[list[Any]]:
        yield ["\u2003" * depth + text(node["task"]), node.get("method") or "", node.get("status")]
        for child in node["children"]:
            yield from rows(child, depth + 1)

    total, stack = 0, [tree]
    while stack:
        total += 1
        stack += stack.pop()["children"]
    return Table(("task", "method", "status"), rows(tree, 0), total)
