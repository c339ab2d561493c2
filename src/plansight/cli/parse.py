"""plansight parse"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from plansight.cli import follow, many, options, output
from plansight.errors import InputError, counted
from plansight.files import protect

if TYPE_CHECKING:
    from plansight.runtime.parsing.result import Parse


@click.command("parse", cls=many.Command)
@options.model
@options.observations
@click.option(
    "--method",
    default="best-sentence",
    metavar="best-sentence|viterbi",
    help="Sum over a sentence's segmentations, or take the best path.  [default: best-sentence]",
)
@click.option("--ongoing", is_flag=True, help="The activity may be unfinished; predict the next label.")
@click.option("--background", metavar="LABEL", help="A column that may fill the frames between labels.")
@click.option("--durations", metavar="FILE", help="How long labels last, as plansight learn writes it.")
@click.option("--prior/--no-prior", default=None, help="Whether the grammar's probabilities count.  [default: if any]")
@click.option("--weight", default=1.0, help="How much the scores count.  [default: 1]")
@click.option("--weights", metavar="FILE", help="HDDL: the weights of the methods.  [default: equal]")
@click.option("--depth", default=1, help="The depth of the tasks that make an intent.  [default: 1]")
@click.option("--budget", default=1, help="How many times the usual effort the search may take.  [default: 1]")
@click.option("--truth", metavar="FILE", help="Score the result against each frame's true label.")
@options.as_json
@many.batched
def command(obs: str | many.Inputs, truth: str | None, as_json: bool, **given: Any) -> None:
    """Find the sentence of a grammar behind frame-wise scores."""
    from plansight.api.parsing.verbs import parse

    protect([*given["model"], truth], given["report"])
    if truth is not None:
        from plansight.api.parsing.transcripts import labelled

        labelled(truth)  # So that a bad file does not waste the search.
    if isinstance(obs, many.Inputs):
        truths = {} if truth is None else _truths(truth, obs.listed)
        done = obs.run("parse", given, keys=["frame_labels"] if truth else [], read=[truth])
        paired = [truths[name] for name in dict.fromkeys(each.input for each in done.results)] if truths else []
        predicted = [each.frame_labels for each in done.results] if truths else []
        scores = _scores(predicted, paired or None, given["background"])
        obs.show(done, describe, as_json, **scores)
    else:
        with follow.as_file(obs) as path:
            found = parse(options.compiled(given), path, **given)
        scores = _scores(found, truth, given["background"])
        if as_json:
            output.say_json_each(found, "parses", **scores)
        else:
            output.say_each(found, describe)
    if scores and not as_json:
        output.say(", ".join(f"{name.replace('f1_', 'F1@')} {value:.1f}" for name, value in scores["scores"].items()))


def _truths(folder: str, inputs: list[str]) -> dict[str, Path]:
    """By name, since the order of a shell's matches is not that of a folder."""
    files = {path.stem: path for path in Path(folder).glob("*")}
    for name in inputs:
        if Path(name).stem not in files:
            raise InputError(f"for many inputs, --truth is a folder with a file named as each; {name} has none", folder)
    return {name: files[Path(name).stem] for name in inputs}


def _scores(found: Any, truth: Any, background: str | None) -> dict[str, Any]:
    if truth is None:
        return {}
    from plansight.api.parsing.transcripts import score

    return {"scores": score(found, truth, background=background)}


def describe(found: "Parse") -> Iterator[str]:
    yield f"{'frames':>13}  label"
    for part in found.segments:
        yield f"{output.span(part.start, part.end):>13}  {part.label}"
    intents = [(" ".join(entry.intent), entry.probability) for entry in found.intents]
    for title, ranked in ("intent", intents), ("next", [(e.action, e.probability) for e in found.next_actions]):
        if likely := [f"{name} ({probability:.2f})" for name, probability in ranked[:5] if probability >= 0.005]:
            yield f"\n{title}: {', '.join(likely)}"
    proof = "exact" if found.exact else "the best found within the budget"
    size = counted(len(found.sentence), "label")
    yield f"\n{size} by {found.method}, {proof}; log-probability {found.log_probability:.2f}"
