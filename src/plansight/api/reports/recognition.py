"""The report of a recognition: the intents, their posterior over time, and what comes next."""

from typing import Any

import numpy as np

from plansight.api.reports.page import write_page
from plansight.api.reports.trees import lay_out
from plansight.files import PathLike
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import Record
from plansight.support.arrays import Floats

COLOURS = ("#2563c9", "#c2570c", "#18794e", "#9c36b5", "#c0262d", "#0b7f8c", "#8a6d00", "#d6539c")
GREY = "#b4bac7"
MAX_INTENTS, MAX_POINTS, MAX_LABELS, MAX_ROWS = 40, 400, 45, 300
WIDTH = 1040


def write_report(
    found: Recognition, path: PathLike, title: str, template: str = "recognition.html", **more: Any
) -> None:
    """Another `template` extends recognition.html, and fills its block `more` from the values in `more`."""
    posteriors = found.posteriors if found.posteriors is not None else np.empty((0, len(found.intents)))
    entries = list(found.intents)
    if found.tree:  # A hierarchy's result lists only the intents that are left, but others have led before.
        entries, posteriors = _with_past_leaders(entries, posteriors, found.history or [])
    # The intents that ever mattered get the colours, the final leader first.
    peaks = np.vstack([posteriors, [2 * entry.probability for entry in entries]]).max(axis=0)
    shown = sorted(np.argsort(-peaks, kind="stable")[:MAX_INTENTS].tolist())
    colours = dict(zip(sorted(sorted(shown, key=lambda at: -peaks[at])[: len(COLOURS)]), COLOURS, strict=False))
    intents = [{**entries[at], "colour": colours.get(at, GREY)} for at in shown]
    charts = [("The posterior over time", "After each observation, given those up to it.", posteriors)]
    if found.retrospective:
        columns = {tuple(entry.intent): at for at, entry in enumerate(found.intents)}
        rows = [sorted(row, key=lambda entry: columns[tuple(entry.intent)]) for row in found.retrospective]
        smoothed = np.array([[entry.probability for entry in row] for row in rows])
        charts.append(("In retrospect", "The goal at each observation, given the later ones too.", smoothed))
    n_steps = len(posteriors)
    names = list(found.steps or map(str, range(n_steps)))
    steps = np.linspace(0, n_steps - 1, min(n_steps, MAX_POINTS)).round().astype(int)
    xs = (np.arange(n_steps) + 0.5) * WIDTH / max(1, n_steps)
    odd = {step for anomaly in found.anomalies or () for step in range(anomaly.start, anomaly.end)}
    write_page(
        template,
        path,
        title=title,
        found=found,
        intents=intents,
        charts=[
            (name, note, _lines(rows[steps][:, shown], xs[steps], intents)) for name, note, rows in charts if n_steps
        ],
        labels=[(xs[at], names[at]) for at in range(0, n_steps, max(1, -(-n_steps // MAX_LABELS)))],
        slanted=found.steps is not None,
        bars=_bars(found.surprise, names, odd),
        width=WIDTH,
        drawing=found.tree and lay_out(found.tree),
        extras={key: getattr(found, key, None) for key in ("unreachable", "subgoals", "agent", "parameters")},
        **more,
    )


def _with_past_leaders(entries: list[Any], posteriors: Floats, history: list[Any]) -> tuple[list[Any], Floats]:
    known = {tuple(entry.intent) for entry in entries}
    gone = [intent for intent in dict.fromkeys(tuple(step[0].intent) for step in history) if intent not in known]
    chances = [{tuple(entry.intent): entry.probability for entry in step} for step in history]
    rows = [[step.get(intent, 0.0) for intent in gone] for step in chances]
    columns = np.array(rows).reshape(len(history), len(gone))
    return entries + [Record(intent=intent, probability=0.0) for intent in gone], np.hstack([posteriors, columns])


def _lines(rows: Floats, xs: Floats, intents: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The likeliest is drawn last, on top."""
    lines = [
        {**intent, "points": list(zip(xs, column, strict=True))} for intent, column in zip(intents, rows.T, strict=True)
    ]
    return sorted(lines, key=lambda line: line["colour"] == GREY)[::-1]


def _bars(surprise: Any, names: list[str], odd: set[int]) -> list[dict[str, Any]]:
    """In a long sequence a bar stands for several observations, and shows the most surprising."""
    if surprise is None or not len(surprise):
        return []
    values = np.nan_to_num(np.asarray(surprise, float), posinf=1e3).clip(0)
    parts = np.array_split(np.arange(len(values)), min(len(values), MAX_ROWS))
    worst = [int(part[values[part].argmax()]) for part in parts]
    top = max(1.0, values.max())
    return [{"name": names[at], "nats": values[at], "share": values[at] / top, "odd": at in odd} for at in worst]
