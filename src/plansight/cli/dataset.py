"""plansight dataset"""

from typing import Any

import click

from plansight.cli import options, output


@click.command("dataset")
@options.model
@click.option("--out", required=True, metavar="DIR", help="The folder to write.")
@click.option("--overwrite", is_flag=True, help="Replace the dataset in that folder.")
@click.option("--per-state", type=int, help="Training pictures of each state.  [default: 20; 1 if too many to list]")
@click.option("--states", type=int, help="Sample so many states.  [default: all, if they can be listed]")
@click.option("--traces", default=100, show_default=True, help="Test traces.")
@click.option("--length", default=50, show_default=True, help="Frames in a trace.")
@click.option(
    "--actor",
    default="random",
    metavar="random|goal",
    help="Walk at random, or follow cheapest plans.  [default: random]",
)
@click.option("--start", default="any", metavar="any|init", help="Where traces start.  [default: any]")
@click.option("--repeat", default=1, help="Each state lasts from 1 to this many frames.")
@click.option("--drop", default=0.0, help="The share of frames that is lost.")
@click.option("--gifs", default=10, show_default=True, help="How many traces to write as GIFs too.")
@click.option(
    "--renderer", metavar="module:name", help="A function that draws a state, also as file.py:name; or generic."
)
@click.option("--sprites", metavar="drawn|fashion-mnist|DIR", help="What objects look like.  [default: drawn]")
@click.option("--pixels", type=int, help="A picture's side.  [default: 48, or as many as the objects need]")
@click.option("--occlusion", default=0.0, help="The probability that each object is hidden in each picture.")
@click.option("--occluded", metavar="NAMES", help="The objects or types that can be hidden.  [default: all]")
@click.option("--blur", default=0.0, help="The largest standard deviation of a blur, in pixels.")
@click.option("--lighting", default=0.0, help="How much the light varies, from 0 to 1.")
@click.option("--noise", default=0.0, help="Pixel noise, from 0 to 1.")
@options.workers
@options.seed
@options.as_json
def command(as_json: bool, **given: Any) -> None:
    """Render pictures of a model's states, and traces through them."""
    from plansight.api.pictures.verbs import dataset

    with output.resumable():
        done = dataset(options.compiled(given), **given)
    if as_json:
        return output.say_json(done.to_dict())
    splits = f"{done.train:,} train, {done.validation:,} validation, {done.test:,} test"
    output.say(f"{done.pictures:,} pictures written to {done.out}: {splits}")
