"""Compile planning domains to transition tables, and turn noisy perception into states and actions.

Names are imported when first used, so that each command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from plansight.errors import InputError, LimitError, PlansightError, PlansightWarning, UnexplainedError
from plansight.release import __version__ as __version__

if TYPE_CHECKING:
    from plansight.api.alignment.error_rates import fit_errors
    from plansight.api.alignment.loss import sequence_loss
    from plansight.api.alignment.verbs import align
    from plansight.api.batches.result import Batch
    from plansight.api.batches.verbs import batch
    from plansight.api.exports import shard, write_csv
    from plansight.api.live.tracker import Tracker
    from plansight.api.models import compile, load
    from plansight.api.parsing.transcripts import estimate, induce, learn_durations, score
    from plansight.api.parsing.verbs import parse
    from plansight.api.pictures.drawn import Pictures
    from plansight.api.pictures.training import train
    from plansight.api.pictures.verbs import dataset, register_renderer, render
    from plansight.api.recognition.verbs import fit, plan, recognize, sample
    from plansight.api.scenes.tracking import track
    from plansight.api.unified import register_up, to_up, to_up_plan
    from plansight.api.validation import validate
    from plansight.compiler.graph import Graph
    from plansight.compiler.model import Model
    from plansight.compiler.tasks.model import HierarchicalModel
    from plansight.domains.pictures.scene import Scene
    from plansight.limits import set_limits
    from plansight.runtime.alignment.trace import Trace
    from plansight.runtime.live.estimate import Estimate
    from plansight.runtime.motion.dtw import dtw
    from plansight.runtime.motion.maps import Map
    from plansight.runtime.motion.planner import Planner
    from plansight.runtime.parsing.result import Parse
    from plansight.runtime.plans.validation import Verdict
    from plansight.runtime.recognition import Recognition
    from plansight.runtime.scene.layout import Layout
    from plansight.runtime.scene.spatial import SpatialTree
    from plansight.runtime.vision.recogniser import Recogniser

_HOMES = {
    "Batch": "api.batches.result",
    "Estimate": "runtime.live.estimate",
    "Graph": "compiler.graph",
    "HierarchicalModel": "compiler.tasks.model",
    "Layout": "runtime.scene.layout",
    "Map": "runtime.motion.maps",
    "Model": "compiler.model",
    "Parse": "runtime.parsing.result",
    "Pictures": "api.pictures.drawn",
    "Planner": "runtime.motion.planner",
    "Recogniser": "runtime.vision.recogniser",
    "Recognition": "runtime.recognition",
    "Scene": "domains.pictures.scene",
    "SpatialTree": "runtime.scene.spatial",
    "Trace": "runtime.alignment.trace",
    "Tracker": "api.live.tracker",
    "Verdict": "runtime.plans.validation",
    "align": "api.alignment.verbs",
    "batch": "api.batches.verbs",
    "compile": "api.models",
    "dataset": "api.pictures.verbs",
    "dtw": "runtime.motion.dtw",
    "estimate": "api.parsing.transcripts",
    "fit": "api.recognition.verbs",
    "fit_errors": "api.alignment.error_rates",
    "induce": "api.parsing.transcripts",
    "learn_durations": "api.parsing.transcripts",
    "load": "api.models",
    "parse": "api.parsing.verbs",
    "plan": "api.recognition.verbs",
    "recognize": "api.recognition.verbs",
    "register_renderer": "api.pictures.verbs",
    "register_up": "api.unified",
    "render": "api.pictures.verbs",
    "sample": "api.recognition.verbs",
    "score": "api.parsing.transcripts",
    "shard": "api.exports",
    "to_up": "api.unified",
    "to_up_plan": "api.unified",
    "track": "api.scenes.tracking",
    "sequence_loss": "api.alignment.loss",
    "set_limits": "limits",
    "train": "api.pictures.training",
    "validate": "api.validation",
    "write_csv": "api.exports",
}

__all__ = [
    "Batch",
    "Estimate",
    "Graph",
    "HierarchicalModel",
    "InputError",
    "Layout",
    "LimitError",
    "Map",
    "Model",
    "Parse",
    "Pictures",
    "Planner",
    "PlansightError",
    "PlansightWarning",
    "Recogniser",
    "Recognition",
    "Scene",
    "SpatialTree",
    "Trace",
    "Tracker",
    "UnexplainedError",
    "Verdict",
    "align",
    "batch",
    "compile",
    "dataset",
    "dtw",
    "estimate",
    "fit",
    "fit_errors",
    "induce",
    "learn_durations",
    "load",
    "parse",
    "plan",
    "recognize",
    "register_renderer",
    "register_up",
    "render",
    "sample",
    "score",
    "sequence_loss",
    "set_limits",
    "shard",
    "to_up",
    "to_up_plan",
    "track",
    "train",
    "validate",
    "write_csv",
]


if not TYPE_CHECKING:  # A type checker would take it to mean that every name exists.

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'plansight' has no attribute '{name}'")
        globals()[name] = value = getattr(import_module(f"plansight.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__
