"""plansight completion, and what the shell is offered. An option's metavar says it: FILE, DIR, or choices, as a|b."""

import glob
import re

import click
from click.shell_completion import CompletionItem, get_completion_class

from plansight import limits
from plansight.cli import options

PATHS = {"FILE": "file", "PATH": "file", "MODEL": "file", "DIR": "dir"}
# What no metavar has room for. The checks are the library's, so that Python and the command line share them.
WORDS = {
    "limit": [f"{name}={limit.default}" for name, limit in limits.ALL.items()],
    "method": [  # Of recognize.
        *("inverse-planning", "relaxed-plans", "cost-difference", "landmark-uniqueness", "landmark-completion"),
        *("chart", "exact", "beam", "rejection", "destinations", "enumeration", "particles"),
    ],
    "model": options.BUILT_IN,
    "renderer": ["generic", "blocks", "elevator", "grid", "hanoi"],
    "start": ["any", "init"],
}


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print a script that completes commands, options and paths.

    \b
    bash, in ~/.bashrc:   eval "$(plansight completion bash)"
    zsh, after compinit:  eval "$(plansight completion zsh)"
    fish, once:           plansight completion fish > ~/.config/fish/completions/plansight.fish
    """
    if writer := get_completion_class(shell):
        click.echo(writer(click.get_current_context().find_root().command, {}, "plansight", options.COMPLETE).source())


def prepare(command: click.Command) -> None:
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = _Offering()


class _Offering(click.types.StringParamType):
    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        shown = param.metavar or ("FILE" if isinstance(param, click.Argument) else "")
        kinds = {PATHS[word] for word in re.findall("[A-Z]+", shown) if word in PATHS}
        known = [word for word in shown.split("|") if word.islower() and "|" in shown and ":" not in word]
        known = known or list(_sizes() if param.name == "params" else WORDS.get(param.name or "", ()))
        words = [word for word in known if word.startswith(incomplete)]
        if not words:
            return [CompletionItem(incomplete, kind) for kind in kinds]
        if kinds:  # Bash cannot mix its own paths with words.
            words += sorted(glob.glob(glob.escape(incomplete) + "*"))  # noqa: PTH207
        return list(map(CompletionItem, dict.fromkeys(words)))


def _sizes() -> list[str]:
    from plansight.domains.builtin import BUILTINS

    return [f"{name}={size}" for model in BUILTINS.values() for name, size in model.parameters.items()]
