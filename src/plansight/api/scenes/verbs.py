"""The verbs of recognition in a scene, and telling a track from a log."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plansight.api.observations.tables import list_labels
from plansight.api.scenes.minds import make_mind
from plansight.api.scenes.setting import OPTIONS, Setting, fit
from plansight.compiler.model import Model
from plansight.compiler.sentences.model import GrammarModel
from plansight.errors import InputError
from plansight.files import PathLike, blaming, read_utf8, suffixes
from plansight.runtime.evidence import logs
from plansight.runtime.evidence.plan_file import Entry
from plansight.runtime.recognition import Recognition
from plansight.runtime.scene.layout import as_layout
from plansight.runtime.walkers.tracks import Track, read_tracks

if TYPE_CHECKING:
    from plansight.runtime.mind.inference import Walk

__all__ = ["OPTIONS", "fit", "plan", "recognize"]


def recognize(
    model: Model | None,
    observations: Any,
    *,
    scene: Any,
    kind: str | None = None,
    labels: Any = None,
    observed: str | None = None,
    report: PathLike | None = None,
    **options: Any,
) -> Recognition | list[Recognition]:
    if observations is None:
        raise InputError("there are no observations; give a track with --obs (the second argument in Python)")
    if kind not in (None, "track", "actions"):
        raise InputError(f"in a scene the observations are a track or actions, not {kind!r}")
    setting = Setting(model, scene, observed=observed, **options)
    track: Track | list[Track] | None = None
    if kind != "track" and (entries := _log(model, observations, kind == "actions")) is not None:
        with blaming(observations):
            found = setting.of_log(entries)
    elif isinstance(track := read_tracks(observations, list_labels(labels)), Track):
        found = setting.of_track(track)
    elif report is None:
        return [setting.of_track(each) for each in track]
    else:
        raise InputError(f"a report is of one track, but there are {len(track):,}; give them one by one")
    if report is not None:
        from plansight.api.reports.motion import write_report

        name = model.origin.problem_name if model else Path(setting.layout.file or "a scene").stem
        write_report(
            found, setting.layout, track if isinstance(track, Track) else None, report, f"Recognition in {name}"
        )
    return found


def plan(model: Model | None, intent: Any, belief: Any, *, scene: Any, start: Any = None, **options: Any) -> "Walk":
    """`start` is a position or a place; by default the scene's."""
    layout = as_layout(scene)
    if model is not None and model.grounded.hierarchy is None and "goals" not in options:
        options, intent = options | {"goals": None if intent is None else [intent]}, None
    mind = make_mind(model, layout, intent=intent, belief=belief, **options)
    return mind.plan(layout.start if start is None else layout.point(start, "start"))


def _log(model: Model | None, given: Any, surely: bool) -> list[Entry] | None:
    """None if the observations are no log of actions."""
    entries = None
    if isinstance(given, str | os.PathLike):
        if Path(given).suffix.lower() not in suffixes.NUMPY:
            text = read_utf8(given)
            if isinstance(model, GrammarModel) and (sentence := model.read_sentence(text)):
                return [Entry(*step) for step in sentence]
            last = "\n".join(text[-logs.LOOK :].rstrip(" \t\r\n,;").split("\n")[-6:])
            if surely or (
                not re.search(r"\d[\"'}\]]*[,;|\s]+[\"'yY:\s]*[-+−.\d]", last) and re.search("[a-zA-Z]", last)
            ):
                with blaming(given):
                    entries = logs.parse_log(text, str(given))
    elif isinstance(given, list | tuple) and all(map(_is_entry, given)):
        entries = logs.list_log(given)
    if entries and not surely and {"x", "y"} <= set(entries[0].words) and "t" in entries[0].words:
        return None  # The header of a track that has no rows.
    if entries is None and surely:
        raise InputError("these observations are no log of actions")
    return entries


def _is_entry(item: Any) -> bool:
    """A name is a track's file if it has a suffix, and there is such a file."""
    if isinstance(item, str):
        return not (Path(item).suffix and os.path.lexists(item))
    return item is None or isinstance(item, Mapping)
