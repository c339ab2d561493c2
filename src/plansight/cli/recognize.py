"""plansight recognize"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from plansight.cli import options, output
from plansight.files import protect

if TYPE_CHECKING:
    from plansight.runtime.recognition import Recognition

SHOWN = 10  # Intents and next actions. --json has them all.


@click.command("recognize")
@options.model
@options.observations
@options.observed
@click.option("--method", metavar="NAME", help="How to infer.  [default: chosen by the model's size]")
@click.option("--goals", metavar="FILE", help="PDDL: the candidate goals, a formula or a list of atoms a line.")
@click.option("--prior", metavar="FILE|LIST", help="A number for each goal, such as 0.5,0.3,0.2.  [default: equal]")
@click.option("--agent", metavar="fixed|switching|subgoals", help="PDDL: how the actor holds to a goal.")
@click.option("--beta", type=float, help="PDDL: how rational the actor is.")
@click.option("--weights", metavar="FILE", help="HDDL: the weights of the methods.  [default: equal]")
@click.option("--depth", type=int, help="HDDL: the depth of the tasks that make an intent.  [default: 1]")
@click.option("--seed", type=int, help="For the methods that draw random numbers.")
@options.as_json
def command(obs: str, as_json: bool, **given: Any) -> None:
    """Find what the actor wants, and what comes next."""
    from plansight.api.recognition import recognize

    inputs = [given[name] for name in ("labels", "vision", "goals", "prior", "weights")]
    protect([*given["model"], obs, *inputs], given["report"])
    found = recognize(options.compiled(given), obs, **given)
    if as_json:
        output.say_json({"recognitions": [r.to_dict() for r in found]} if isinstance(found, list) else found.to_dict())
    elif isinstance(found, list):
        for number, recognition in enumerate(found):
            output.say_lines([f"Sequence {number}", *describe(recognition), ""])
    else:
        output.say_lines(describe(found))


def describe(found: "Recognition") -> Iterator[str]:
    yield "probability  intent"
    for entry in found.intents[:SHOWN]:
        yield f"{entry.probability:>11.3f}  {' '.join(entry.intent)}"
    if rest := found.intents[SHOWN:]:
        yield f"{sum(entry.probability for entry in rest):>11.3f}  the other {len(rest):,}"
    if likely := [entry for entry in (found.next_actions or [])[:SHOWN] if entry.probability >= 0.005]:
        yield "\nprobability  next action"
        yield from (f"{entry.probability:>11.3f}  {entry.action}" for entry in likely)
    observed = f", observed: {found.observed}" if found.observed else ""
    yield f"\nmethod: {found.method} ({'exact' if found.exact else 'approximate'}){observed}"
    for anomaly in found.anomalies or ():
        yield f"anomaly in observations {anomaly.start}-{anomaly.end - 1}: {anomaly.reason}"
