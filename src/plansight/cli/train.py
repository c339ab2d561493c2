"""plansight train"""

from typing import Any

import click

from plansight.cli import options, output


@click.command("train")
@click.argument("dataset")
@click.option("-o", "--output", required=True, metavar="FILE.onnx", help="Where to write the vision model.")
@click.option(
    "--head", default="atoms", metavar="atoms|states", help="What the network gives probabilities of.  [default: atoms]"
)
@click.option("--labelled", type=int, metavar="N", help="Use only N pictures' labels, and learn from the traces too.")
@click.option(
    "--model", metavar="MODEL", multiple=True, help="For a dataset of your own: its MODEL. Give it twice for two files."
)
@click.option("--steps", type=int, help="Batches of 64 pictures.  [default: 8 passes, from 300 to 2,200]")
@click.option("--scale", default=1.0, help="The network's width, relative to the default.")
@click.option("--device", help="A PyTorch device.  [default: cuda if there is one, else cpu]")
@options.seed
@options.as_json
def command(as_json: bool, model: tuple[str, ...], **given: Any) -> None:
    """Train a state recogniser on a dataset."""
    from plansight.api.pictures.training import train

    done = train(model=model or None, **given)
    if as_json:
        return output.say_json(done.to_dict())
    output.say(f"{done.steps:,} steps on {done.pictures:,} pictures took {done.seconds:.0f} s on {done.device}")
    output.say(f"validation: {done.accuracy:.1%} of states right, calibration error {done.calibration_error:.3f}")
    output.say(f"written to {done.output}")
