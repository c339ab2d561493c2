"""plansight shard"""

from typing import Any

import click

from plansight.cli import options, output
from plansight.errors import counted


@click.command("shard")
@click.argument("dataset")
@click.option("--out", required=True, metavar="DIR", help="The folder to write.")
@click.option("--overwrite", is_flag=True, help="Replace the shards in that folder.")
@click.option("--size", default=10_000, show_default=True, help="Pictures in a shard.")
@options.seed
@options.as_json
def command(as_json: bool, **given: Any) -> None:
    """Copy a dataset into WebDataset shards."""
    from plansight.api.exports import shard

    done = shard(**given)
    if as_json:
        return output.say_json(done.to_dict())
    splits = f"{len(done.train):,} train, {len(done.validation):,} validation, {len(done.test):,} test"
    output.say(f"{counted(len(done.train + done.validation + done.test), 'shard')} written to {done.out}: {splits}")
