"""plansight recognize"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from plansight.cli import follow, many, options, output
from plansight.files import protect

if TYPE_CHECKING:
    from plansight.runtime.recognition import Recognition

SHOWN = 10  # Intents and next actions. --json has them all.


@click.command("recognize", cls=many.Command)
@options.optional_model
@options.observations
@options.observed
@click.option(
    "--method",
    metavar="NAME",
    help="PDDL: inverse-planning, relaxed-plans, cost-difference, landmark-uniqueness or landmark-completion. HDDL: "
    "exact, beam or rejection. Scene: enumeration, particles or rejection.  [default: by the model's size]",
)
@click.option("--goals", metavar="FILE", help="PDDL: the candidate goals, a formula or a list of atoms a line.")
@click.option("--prior", metavar="FILE|LIST", help="A number for each goal, such as 0.5,0.3,0.2.  [default: equal]")
@click.option(
    "--agent", metavar="fixed|switching|subgoals", help="PDDL: how the actor holds to a goal.  [default: fixed]"
)
@click.option("--beta", type=float, help="PDDL: how rational the actor is.  [default: 3; in a scene, 0.5]")
@click.option("--gamma", type=float, help="PDDL: the switching agent's chance of a new goal at a step.  [default: 0.1]")
@click.option("--kappa", type=float, help="PDDL: the chance that the agent with subgoals has one.  [default: 0.5]")
@click.option("--subgoals", metavar="FILE", help="PDDL: the candidate subgoals, as for --goals.  [default: each atom]")
@click.option("--lapse", type=float, help="PDDL: the chance of an action at random.  [default: 0]")
@click.option(
    "--foresight", metavar="optimal|relaxed", help="PDDL: how the actor judges the way ahead.  [default: optimal]"
)
@click.option("--noise", type=float, help="The share of wrong entries in a log, or a track's error in heading.")
@options.start
@options.timing
@options.errors
@click.option("--weights", metavar="FILE", help="HDDL: the weights of the methods.  [default: equal]")
@click.option("--depth", type=int, help="HDDL: the depth of the tasks that make an intent.  [default: 1]")
@click.option("--missed", type=float, help="HDDL: the share of actions that a log misses.  [default: 0.1, if any]")
@click.option("--spurious", type=float, help="HDDL: the share of entries that are no action.  [default: 0.02, if any]")
@click.option("--misread", type=float, help="HDDL: the share of actions that are misread.  [default: 0.05, if any]")
@click.option("--beam", type=int, help="PDDL: the states that the beam keeps. HDDL: the moves to try at a step.")
@click.option("--samples", type=int, help="The draws of --method rejection or particles.")
@click.option("--scene", metavar="FILE", help="A map and places, for --obs that is a track or a log of actions there.")
@click.option("--earlier", metavar="FILE", help="Scene: earlier tracks, from which to learn the prior and the noise.")
@click.option("--intent", metavar="NAMES", help="Scene: what the actor is known to want.")
@click.option("--belief", metavar="ATOMS", help="Scene: what the actor is known to believe, such as '(on mug desk)'.")
@click.option("--seed", type=int, help="For the methods that draw random numbers.")
@options.as_json
@many.batched
@follow.streaming
def command(obs: str | many.Inputs | None, as_json: bool, **given: Any) -> None:
    """Find what the actor wants, and what comes next.

    MODEL may also be one or many archives of the goal recognition benchmark, which need no --obs and no --goals.
    With --scene it may be left out, and the intents are the scene's places.
    """
    from plansight.api.recognition.archives import among
    from plansight.api.recognition.verbs import recognize

    if isinstance(obs, many.Inputs):
        return obs.show(obs.run("recognize", given), describe, as_json)
    inputs = [given[name] for name in ("labels", "vision", "goals", "subgoals", "prior", "weights", "scene", "earlier")]
    protect([*given["model"], obs, *inputs], given["report"])
    if files := among(given["model"]):
        given |= {"params": given["params"] or None}
        del given["model"]
        found = recognize(files if len(files) > 1 else files[0], obs, **given)
    else:
        found = recognize(options.compiled(given), obs, **given)
    if as_json:
        return output.say_json_each(found, "recognitions")
    output.say_each(found, describe)


def describe(found: "Recognition") -> Iterator[str]:
    yield "probability  intent"
    for entry in found.intents[:SHOWN]:
        yield f"{entry.probability:>11.3f}  {' '.join(entry.intent)}"
    if rest := found.intents[SHOWN:]:
        yield f"{sum(entry.probability for entry in rest):>11.3f}  the other {len(rest):,}"
    if found.next_actions is not None:
        chances = [(entry.probability, entry.action) for entry in found.next_actions]
        chances.append((1 - sum(chance for chance, _ in chances), "none: the actor is done"))
        if likely := [pair for pair in sorted(chances, key=lambda pair: -round(pair[0], 9)) if pair[0] >= 0.005]:
            yield "\nprobability  next action"
            yield from (f"{chance:>11.3f}  {action}" for chance, action in likely[:SHOWN])
    if subgoals := [entry for entry in (getattr(found, "subgoals", None) or [])[:SHOWN] if entry.probability >= 0.02]:
        yield "\nprobability  subgoal"
        yield from (f"{entry.probability:>11.3f}  {' '.join(entry.subgoal)}" for entry in subgoals)
    if beliefs := [entry for entry in (found.beliefs or [])[:SHOWN] if entry.probability >= 0.05]:
        yield "\nbelieved at first    now   true"
        yield from (f"{e.probability:>17.3f}  {e.now:.3f}  {e.true:.3f}  {e.belief}" for e in beliefs)
    if found.help:
        yield "\nseconds saved  help"
        yield from (f"{entry.saving:>13.1f}  {entry.action}" for entry in found.help[:3])
    if found.tree:
        yield from ["", *output.tree_lines(found.tree)]
    observed = f", observed: {found.observed}" if found.observed else ""
    observed += ", but there were no observations" * (getattr(found, "steps", None) == [])
    yield f"\nmethod: {found.method} ({'exact' if found.exact else 'approximate'}){observed}"
    for intent in getattr(found, "unreachable", None) or ():
        yield f"cannot be reached: {' '.join(intent)}"
    for anomaly in found.anomalies or ():
        yield f"anomaly in observations {anomaly.start}-{anomaly.end - 1}: {anomaly.reason}"
