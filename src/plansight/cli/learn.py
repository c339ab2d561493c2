"""plansight learn"""

import json
from pathlib import Path
from typing import Any

import click

from plansight.cli import options, output
from plansight.errors import InputError
from plansight.files import protect, write_atomically


@click.command("learn")
@click.argument("transcripts")
@click.option("-o", "--output", "file", metavar="FILE.pcfg", help="Write a grammar.")
@click.option("--grammar", metavar="FILE", help="Keep this grammar's rules, and estimate only their probabilities.")
@click.option("--order", default=2, help="Without --grammar: how many labels the next depends on.  [default: 2]")
@click.option("--durations", metavar="FILE.json", help="Write how long each label lasts.")
@options.as_json
def command(
    transcripts: str, file: str | None, grammar: str | None, order: int, durations: str | None, as_json: bool
) -> None:
    """Learn a grammar and durations from true labels.

    TRANSCRIPTS has a transcript a line, a frame's label a line, or a table of segments; or is a folder of such files.
    """
    from plansight.api.parsing.transcripts import estimate, induce, learn_durations

    if not file and (grammar or not durations):
        raise InputError("say where to write: -o FILE.pcfg for a grammar, --durations FILE.json for durations")
    protect([transcripts, *Path(transcripts).glob("*"), grammar], file, durations)
    lengths = learn_durations(transcripts) if durations else {}
    written: dict[str, Any] = {"grammar": file, "rules": None, "durations": durations}
    if file:
        model = estimate(grammar, transcripts) if grammar else induce(transcripts, order=order)
        model.write_grammar(file)
        written["rules"] = len(model.methods)
    if durations:
        with write_atomically(durations) as out:
            out.write(json.dumps(lengths, indent=1) + "\n")
    if as_json:
        return output.say_json(written)
    output.say_lines([f"{written['rules']:,} rules written to {file}"] if file else [])
    output.say_lines([f"the durations of {len(lengths):,} labels written to {durations}"] if durations else [])
