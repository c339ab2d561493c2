"""Choosing the beam for an alignment, and setting it up."""

from collections.abc import Iterable, Sequence

from plansight.api.observations.gathering import Seen
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.compiler.search import WORTH_LISTING
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError, warn
from plansight.runtime.alignment import doubts, on_demand
from plansight.runtime.alignment.beam_trace import BeamTrace
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.alignment.trace import Trace
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.meaning import Interpreter, is_state_number
from plansight.runtime.evidence.observations import Table
from plansight.support.arrays import Words
from plansight.support.checks import require_count

COMPLETE = 5000  # With no more states than this, the beam keeps them all by default.


def needs_beam(model: Model, seen: Sequence[Seen], interpret: Interpreter, start: object) -> bool:
    """A graph that is built already, or that `max_states` asks for, is used whatever its size."""
    if model.built_graph is not None or isinstance(model, HierarchicalModel) or is_state_number(start):
        return False
    if not all(isinstance(part, Table) and interpret.kind_of(part) == "atoms" for part in seen):
        return False
    return model.graph_if_worth_listing() is None


def align(
    model: Model, seen: Sequence[Seen], interpret: Interpreter, start: object, given: Given, width: int | None
) -> list[Trace]:
    if isinstance(model, HierarchicalModel):
        raise InputError("the beam is for PDDL models; on a hierarchy use viterbi, or recognize, which needs no graph")
    width = None if width is None else require_count("beam", width)
    graph = model.built_graph or model.graph_within(max(COMPLETE, min(width or 0, WORTH_LISTING)))
    complete = graph is not None and graph.n_states <= (COMPLETE if width is None else width)
    first, traces = first_state(model, start), list[Trace]()
    for part in seen:
        if not isinstance(part, Table) or not isinstance(evidence := interpret.unlisted(part), AtomEvidence):
            raise InputError("the beam takes evidence per atom; for states or actions use viterbi, the default")
        seeds = _seeds(model, graph if complete else None, evidence, first, width)
        timing, route = on_demand.decode(model, evidence, seeds, given, width, complete)
        proven = complete or (first is not None and (first == model.packed_initial_state).all())
        traces.append(BeamTrace(model, graph, evidence, timing, route, bool(proven)))
        if given.stay is None and traces[-1].mismatch:
            warn(doubts.MISMATCH)
    return traces


def first_state(model: Model, start: object) -> Words | None:
    """None for any."""
    if start is None or (isinstance(start, str) and start.lower() in ("any", "init")):
        return model.packed_initial_state if str(start).lower() == "init" else None
    if is_state_number(start):
        return model.pack(model.graph().atoms(int(str(start))))
    if not isinstance(start, Iterable) or (state := model.pack(start)) is None:
        raise InputError("start must be 'any', 'init', or a state's atoms, all of which can be true")
    return state


def _seeds(model: Model, graph: Graph | None, evidence: AtomEvidence, first: Words | None, width: int | None) -> Words:
    if first is not None:
        return first[None]
    return on_demand.first_states(model, evidence, width) if graph is None else graph.states
