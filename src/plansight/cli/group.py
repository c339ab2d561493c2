"""`plansight` itself: its commands, and what an error does to each."""

import warnings
from importlib import import_module
from typing import Any

import click

from plansight import __version__
from plansight.cli import options, output
from plansight.errors import PlansightError, exit_status

COMMANDS = (
    "demo",
    "compile",
    "validate",
    "align",
    "recognize",
    "parse",
    "learn",
    "track",
    "dataset",
    "shard",
    "train",
    "completion",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"plansight.cli.{cmd_name}").command
        if options.LIMIT not in command.params:
            command.params.append(options.LIMIT)
        if ctx.resilient_parsing:  # The shell is asking.
            import_module("plansight.cli.completion").prepare(command)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Exit status: 1 for an invalid plan or unexplainable observations, 2 for bad input, 3 for a limit."""
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: output.note(f"warning: {message}")
                return super().invoke(ctx)
        except PlansightError as error:
            output.note(f"error: {error}")
            ctx.exit(exit_status(error))
        except MemoryError:
            output.note("error: there is not enough memory for this job")
            ctx.exit(3)
        except KeyboardInterrupt as stop:
            output.note("; ".join(["\ninterrupted", *stop.args]))
            ctx.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="plansight")
def plansight() -> None:
    """Compile planning domains, and turn noisy perception into states and actions.

    MODEL is DOMAIN PROBLEM in PDDL or HDDL, a .pcfg grammar, a compiled file, or a built-in name: blocks, elevator,
    grid, grid-3x4, hanoi, household, office.

    The exit status is 0 when done, 1 for an invalid plan or observations that nothing explains, 2 for bad input and 3
    for a limit.
    """
