"""plansight validate"""

from typing import Any

import click

from plansight.cli import options, output
from plansight.errors import counted
from plansight.files import protect


@click.command("validate")
@options.model
@click.option("--plan", required=True, metavar="FILE", help="The plan, an action a line.")
@click.option("--plan-out", metavar="FILE", help="HDDL: write a valid plan with its decomposition, as IPC 2020 has it.")
@options.as_json
def command(plan: str, plan_out: str | None, as_json: bool, **given: Any) -> None:
    """Check that a plan reaches the goal, and for HDDL that it carries out the initial tasks."""
    from plansight.api.validation import validate

    protect([*given["model"], plan], plan_out)
    verdict = validate(options.compiled(given), plan, plan_out=plan_out)
    if as_json:
        output.say_json(verdict.to_dict())
    elif verdict.valid:
        output.say(f"valid: {counted(verdict.length, 'action')}, cost {verdict.cost:.15g}")
        output.say_lines(output.tree_lines(tree) if (tree := getattr(verdict, "tree", None)) else ())
    else:
        output.say(f"invalid: {verdict.reason}")
    click.get_current_context().exit(0 if verdict.valid else 1)
