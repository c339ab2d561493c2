"""plansight validate"""

from typing import Any

import click

from plansight.cli import options, output
from plansight.errors import counted


@click.command("validate")
@options.model
@click.option("--plan", required=True, metavar="FILE", help="The plan, an action a line.")
@options.as_json
def command(plan: str, as_json: bool, **given: Any) -> None:
    """Check that a plan reaches the goal."""
    from plansight.api.models import validate

    verdict = validate(options.compiled(given), plan)
    if as_json:
        output.say_json(verdict.to_dict())
    elif verdict.valid:
        output.say(f"valid: {counted(verdict.length, 'action')}, cost {verdict.cost:.15g}")
    else:
        output.say(f"invalid: {verdict.reason}")
    click.get_current_context().exit(0 if verdict.valid else 1)
