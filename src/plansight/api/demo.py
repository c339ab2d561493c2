"""The whole job on a bundled example: render a noisy trace, look at it, align it, and report."""

from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import numpy as np

from plansight.api.alignment.verbs import align
from plansight.api.models import compile
from plansight.api.pictures.verbs import render
from plansight.api.reports.alignment import write_report
from plansight.files import PathLike, os_errors
from plansight.runtime.behaviour.walks import Filming, film
from plansight.runtime.results import Record
from plansight.runtime.vision.frames import write_gif
from plansight.support.checks import require_count

MODEL, FRAMES = "grid", 42
# examples/train_demo_model.py trains the bundled model on pictures like these.
STYLE: dict[str, Any] = {"pixels": 96, "occlusion": 0.25, "occluded": "item", "blur": 1, "lighting": 0.5, "noise": 0.08}
VISION = files("plansight.domains") / "demo.onnx"


def demo(out: PathLike, seed: int = 0) -> Record:
    model, rng = compile(MODEL), np.random.default_rng(require_count("seed", seed, least=0))
    truth = np.array([frame.state for frame in film(model.graph(), Filming(FRAMES), rng)], np.int32)
    pictures = render(model, truth, seed=seed, **STYLE)
    with as_file(VISION) as vision:
        trace = align(model, pictures, vision=vision)
    report, animation = Path(out, "report.html"), Path(out, "trace.gif")
    with os_errors(out, "write"):
        Path(out).mkdir(parents=True, exist_ok=True)
    write_gif(pictures, animation)
    write_report(trace, report, pictures, truth)
    return Record(
        states=model.graph().n_states,
        frames=len(trace),
        raw_accuracy=float((trace.raw_indices == truth).mean()),
        aligned_accuracy=float((trace.indices == truth).mean()),
        report=str(report),
        gif=str(animation),
    )
