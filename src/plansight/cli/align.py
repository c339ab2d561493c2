"""plansight align"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from plansight.cli import follow, options, output
from plansight.errors import counted
from plansight.files import protect

if TYPE_CHECKING:
    from plansight.runtime.alignment.trace import Trace


@click.command("align")
@options.model
@options.observations
@click.option("--method", metavar="NAME", help="viterbi, posterior, greedy or beam.  [default: by the graph's size]")
@click.option("--beam", type=int, help="How many states the beam keeps.  [default: 48 to 512]")
@options.start
@options.observed
@options.timing
@click.option("-k", "--k", default=5, help="How many states a frame the greedy method looks at.  [default: 5]")
@click.option("--best", type=int, metavar="K", help="Also give the K most probable traces.")
@click.option("--errors", metavar="fit|FILE", help="Allow for each predicate's error rates, fitted or from JSON.")
@click.option("--jobs", type=int, help="Threads, for several sequences.  [default: one a core]")
@click.option("--plan-out", metavar="FILE", help="Write the actions as a plan.")
@options.as_json
@follow.streaming
def command(obs: str, best: int | None, as_json: bool, **given: Any) -> None:
    """Find the states and actions behind noisy observations."""
    from plansight.api.alignment import align

    protect(given["model"], given["plan_out"], given["report"])
    found = align(options.compiled(given), obs, **given)
    several = isinstance(found, list)
    traces = [(trace, [] if best is None else trace.best(best)) for trace in (found if several else [found])]
    if as_json:
        listed = [
            t.to_dict() | ({"best": [other.to_dict() for other in ranked]} if ranked else {}) for t, ranked in traces
        ]
        return output.say_json({"traces": listed} if several else listed[0])
    for number, (trace, ranked) in enumerate(traces):
        output.say_lines([f"Sequence {number}", *describe(trace), ""] if several else describe(trace))
        for rank, other in enumerate(ranked, 1):
            output.say(f"{rank:>4}. {other.log_probability:.2f}  {' '.join(map(str, other.plan))}")


def describe(trace: "Trace") -> Iterator[str]:
    """The first state in full, and then each segment with the actions that led to it."""
    yield f"{'frames':>13}  {'state':>7}  confidence  reached by"
    for segment in trace.segments:
        start, end = segment.start, segment.end
        if start == 0 or (actions := trace.actions[start - 1]) is None:
            how = f"{'a jump to' if start else 'starting in'} {' '.join(sorted(segment.state)) or 'the empty state'}"
        else:
            how = " ".join(actions)
        frames = f"{start}-{end - 1}" if end - start > 1 else start
        index = "" if segment.index is None else segment.index
        yield f"{frames:>13}  {index:>7}  {trace.confidence[start:end].mean():>10.2f}  {how}"
    done = counted(sum(action is not None for action in trace.plan), "action")
    settings = f"stay {trace.stay:.3f}, skip {trace.skip:.3f}, weight {trace.weight:.2f}"
    yield f"\n{counted(len(trace), 'frame')}, {done}; {trace.method} with {settings}"
    if not trace.reachable:
        yield "these states respect the mutex groups, but it is unproven that the initial state leads to them"
    for anomaly in trace.anomalies:
        yield f"anomaly in frames {anomaly.start}-{anomaly.end - 1}: {anomaly.reason}"
