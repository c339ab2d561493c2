"""plansight parse"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from plansight.cli import options, output
from plansight.errors import counted
from plansight.files import protect

if TYPE_CHECKING:
    from plansight.runtime.parsing.result import Parse


@click.command("parse")
@options.model
@options.observations
@click.option("--method", default="best-sentence", metavar="NAME", help="best-sentence (the default) or viterbi.")
@click.option("--ongoing", is_flag=True, help="The activity may be unfinished; predict the next label.")
@click.option("--background", metavar="LABEL", help="A column that may fill the frames between labels.")
@click.option("--durations", metavar="FILE", help="How long labels last, as plansight learn writes it.")
@click.option("--prior/--no-prior", default=None, help="Whether the grammar's probabilities count.  [default: if any]")
@click.option("--weight", default=1.0, help="How much the scores count.  [default: 1]")
@click.option("--weights", metavar="FILE", help="HDDL: the weights of the methods.  [default: equal]")
@click.option("--depth", default=1, help="The depth of the tasks that make an intent.  [default: 1]")
@click.option("--budget", default=1, help="How many times the usual effort the search may take.")
@click.option("--truth", metavar="FILE", help="Score the result against each frame's true label.")
@options.as_json
def command(obs: str, truth: str | None, as_json: bool, **given: Any) -> None:
    """Find the sentence of a grammar behind frame-wise scores."""
    from plansight.api.parsing import parse
    from plansight.api.transcripts import labelled, score

    protect([*given["model"], truth], given["report"])
    if truth is not None:
        labelled(truth)  # So that a bad file does not waste the search.
    found = parse(options.compiled(given), obs, **given)
    scores = {} if truth is None else score(found, truth, background=given["background"])
    if as_json:
        whole = {"parses": [each.to_dict() for each in found]} if isinstance(found, list) else found.to_dict()
        return output.say_json(whole | ({"scores": scores} if scores else {}))
    for number, each in enumerate(found if isinstance(found, list) else [found]):
        output.say_lines([f"Sequence {number}", *describe(each), ""] if isinstance(found, list) else describe(each))
    if scores:
        output.say(", ".join(f"{name.replace('f1_', 'F1@')} {value:.1f}" for name, value in scores.items()))


def describe(found: "Parse") -> Iterator[str]:
    yield f"{'frames':>13}  label"
    for part in found.segments:
        yield f"{f'{part.start}-{part.end - 1}' if part.end - part.start > 1 else part.start:>13}  {part.label}"
    intents = [(" ".join(entry.intent), entry.probability) for entry in found.intents]
    for title, ranked in ("intent", intents), ("next", [(e.action, e.probability) for e in found.next_actions]):
        if likely := [f"{name} ({probability:.2f})" for name, probability in ranked[:5] if probability >= 0.005]:
            yield f"\n{title}: {', '.join(likely)}"
    proof = "exact" if found.exact else "the best found within the budget"
    size = counted(len(found.sentence), "label")
    yield f"\n{size} by {found.method}, {proof}; log-probability {found.log_probability:.2f}"
