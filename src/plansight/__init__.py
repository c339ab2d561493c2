"""Compile planning domains to transition tables, and turn noisy perception into states and actions.

Names are imported when first used, so that each command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from plansight.errors import InputError, LimitError, PlansightError, PlansightWarning, UnexplainedError
from plansight.release import __version__ as __version__

if TYPE_CHECKING:
    from plansight.api.alignment import align
    from plansight.api.batch import batch
    from plansight.api.batch_result import Batch
    from plansight.api.drawn import Pictures
    from plansight.api.error_rates import fit_errors
    from plansight.api.exports import shard, write_csv
    from plansight.api.loss import sequence_loss
    from plansight.api.models import compile, load
    from plansight.api.parsing import parse
    from plansight.api.pictures import dataset, register_renderer, render
    from plansight.api.recognition import fit, plan, recognize, sample
    from plansight.api.tracker import Tracker
    from plansight.api.tracking import track
    from plansight.api.training import train
    from plansight.api.transcripts import estimate, induce, learn_durations, score
    from plansight.api.unified import register_up, to_up, to_up_plan
    from plansight.api.validation import validate
    from plansight.compiler.graph import Graph
    from plansight.compiler.model import Model
    from plansight.compiler.tasks.model import HierarchicalModel
    from plansight.domains.pictures.scene import Scene
    from plansight.limits import set_limits
    from plansight.runtime.alignment.trace import Trace
    from plansight.runtime.live.estimate import Estimate
    from plansight.runtime.mind.spatial import SpatialTree
    from plansight.runtime.motion.dtw import dtw
    from plansight.runtime.motion.layout import Layout
    from plansight.runtime.motion.maps import Map
    from plansight.runtime.motion.planner import Planner
    from plansight.runtime.parsing.result import Parse
    from plansight.runtime.plans.validation import Verdict
    from plansight.runtime.recognition import Recognition
    from plansight.runtime.vision.recogniser import Recogniser

_HOMES = {
    "Batch": "api.batch_result",
    "Estimate": "runtime.live.estimate",
    "Graph": "compiler.graph",
    "HierarchicalModel": "compiler.tasks.model",
    "Layout": "runtime.motion.layout",
    "Map": "runtime.motion.maps",
    "Model": "compiler.model",
    "Parse": "runtime.parsing.result",
    "Pictures": "api.drawn",
    "Planner": "runtime.motion.planner",
    "Recogniser": "runtime.vision.recogniser",
    "Recognition": "runtime.recognition",
    "Scene": "domains.pictures.scene",
    "SpatialTree": "runtime.mind.spatial",
    "Trace": "runtime.alignment.trace",
    "Tracker": "api.tracker",
    "Verdict": "runtime.plans.validation",
    "align": "api.alignment",
    "batch": "api.batch",
    "compile": "api.models",
    "dataset": "api.pictures",
    "dtw": "runtime.motion.dtw",
    "estimate": "api.transcripts",
    "fit": "api.recognition",
    "fit_errors": "api.error_rates",
    "induce": "api.transcripts",
    "learn_durations": "api.transcripts",
    "load": "api.models",
    "parse": "api.parsing",
    "plan": "api.recognition",
    "recognize": "api.recognition",
    "register_renderer": "api.pictures",
    "register_up": "api.unified",
    "render": "api.pictures",
    "sample": "api.recognition",
    "score": "api.transcripts",
    "shard": "api.exports",
    "to_up": "api.unified",
    "to_up_plan": "api.unified",
    "track": "api.tracking",
    "sequence_loss": "api.loss",
    "set_limits": "limits",
    "train": "api.training",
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
