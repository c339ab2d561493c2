"""plansight demo"""

import click

from plansight.cli import options, output


@click.command("demo")
@click.option("--out", default="plansight-demo", show_default=True, metavar="DIR", help="Where the report goes.")
@options.seed
@options.as_json
def command(out: str, seed: int, as_json: bool) -> None:
    """Render a noisy trace, recognise its states, align them, and write a report."""
    from plansight.api.demo import demo

    done = demo(out, seed)
    if as_json:
        return output.say_json(done.to_dict())
    output.say(f"A robot moves items between rooms: {done.frames} noisy pictures, {done.states:,} possible states.")
    output.say(f"  raw accuracy, each picture alone  {done.raw_accuracy:>6.1%}")
    output.say(f"  aligned accuracy                  {done.aligned_accuracy:>6.1%}")
    output.say(f"Open {done.report} to see the corrections.")
