"""plansight align"""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from plansight.cli import follow, many, options, output
from plansight.errors import counted
from plansight.files import protect

if TYPE_CHECKING:
    from plansight.runtime.alignment.trace import Trace


@click.command("align", cls=many.Command)
@options.model
@options.observations
@click.option(
    "--method", metavar="viterbi|posterior|greedy|beam", help="How to decode.  [default: by the graph's size]"
)
@click.option("--beam", type=int, help="How many states the beam keeps.  [default: 48 to 512]")
@options.start
@options.observed
@options.timing
@click.option("-k", "--k", default=5, help="How many states a frame the greedy method looks at.  [default: 5]")
@click.option("--best", type=int, metavar="K", help="Also give the K most probable traces.")
@options.errors
@click.option("--plan-out", metavar="FILE", help="Write the actions as a plan.")
@click.option("--csv-out", metavar="FILE", help="Write the states and actions as CSV, which macq loads.")
@options.as_json
@many.batched
@follow.streaming
def command(obs: str | many.Inputs, best: int | None, as_json: bool, **given: Any) -> None:
    """Find the states and actions behind noisy observations."""
    from plansight.api.alignment.verbs import align

    if isinstance(obs, many.Inputs):
        done = obs.run("align", given | {"best": best})
        return obs.show(done, lambda trace: describe(trace, trace.get("best", ())), as_json)
    protect(given["model"], given["plan_out"], given["csv_out"], given["report"])
    found = align(options.compiled(given), obs, **given)
    traces = found if isinstance(found, list) else [found]
    if as_json:
        ranked = [{} if best is None else {"best": [other.to_dict() for other in t.best(best)]} for t in traces]
        listed = [trace.to_dict() | more for trace, more in zip(traces, ranked, strict=True)]
        return output.say_json({"traces": listed} if traces is found else listed[0])
    output.say_each(found, lambda trace: describe(trace, [] if best is None else trace.best(best)))


def describe(trace: "Trace", ranked: Iterable["Trace"]) -> Iterator[str]:
    """The first state in full, and then each segment with the actions that led to it."""
    yield f"{'frames':>13}  {'state':>7}  confidence  reached by"
    for segment in trace.segments:
        start, end = segment.start, segment.end
        if start == 0 or (actions := trace.actions[start - 1]) is None:
            how = f"{'a jump to' if start else 'starting in'} {' '.join(sorted(segment.state)) or 'the empty state'}"
        else:
            how = " ".join(actions)
        frames = output.span(start, end)
        index = "" if segment.index is None else segment.index
        yield f"{frames:>13}  {index:>7}  {math.fsum(trace.confidence[start:end]) / (end - start):>10.2f}  {how}"
    done = counted(sum(len(gap or ()) for gap in trace.actions), "action")
    settings = f"stay {trace.stay:.3f}, skip {trace.skip:.3f}, weight {trace.weight:.2f}"
    yield f"\n{counted(len(trace.confidence), 'frame')}, {done}; {trace.method} with {settings}"
    if not trace.reachable:
        yield "these states respect the mutex groups, but it is unproven that the initial state leads to them"
    for anomaly in trace.anomalies:
        yield f"anomaly in frames {anomaly.start}-{anomaly.end - 1}: {anomaly.reason}"
    for rank, other in enumerate(ranked, 1):
        plan = (action for gap in other.actions for action in gap or ())
        yield f"{rank:>4}. {other.log_probability:.2f}  {' '.join(plan)}"
