"""The arguments and options that several commands share."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

from plansight.limits import set_limits

_F = TypeVar("_F", bound=Callable[..., Any])

# As `domains.builtin` has them, which is too slow to import for --help and completion.
BUILT_IN = ("blocks", "elevator", "grid", "grid-3x4", "hanoi", "household", "office")
COMPLETE = "_PLANSIGHT_COMPLETE"  # The variable by which a shell asks for completions.

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
seed = click.option("--seed", default=0, help="The same seed gives the same result.  [default: 0]")
start = click.option(
    "--start", metavar="STATE", help="any, init, or a state's number or atoms.  [default: init for actions, else any]"
)
errors = click.option(
    "--errors", metavar="fit|FILE", help="Allow for each predicate's error rates, fitted or from JSON."
)
observed = click.option(
    "--observed", metavar="prefix|gaps|whole", help="What part of the actions a log has.  [default: weighed]"
)


def _parameters(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, int]:
    try:
        return {key.strip().lower(): int(value) for key, value in (text.split("=") for text in given)}
    except ValueError:
        raise click.BadParameter("write it as NAME=NUMBER, such as blocks=7") from None


def _limits(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> None:
    try:
        values = {key.strip().lower().replace("-", "_"): float(n) for key, n in (text.split("=") for text in given)}
    except ValueError:
        raise click.BadParameter("write it as NAME=NUMBER, such as text_bytes=4e9") from None
    context.call_on_close(partial(set_limits, **set_limits(**values)))


# Every command takes it.
LIMIT = click.Option(
    ["--limit"],
    metavar="NAME=N",
    multiple=True,
    expose_value=False,
    callback=_limits,
    help="Raise a limit, such as text_bytes=4e9. An error names the one that was met.",
)


def _all(*decorators: Callable[[Any], Any]) -> Callable[[_F], _F]:
    def decorate(function: _F) -> _F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


_sizes = _all(
    click.option(
        "--param",
        "params",
        metavar="NAME=N",
        multiple=True,
        callback=_parameters,
        help="A built-in model's size: blocks=7.",
    ),
    click.option("--max-states", type=int, help="The most states to list.  [default: 5,000,000, within 1 GiB]"),
    click.option("--max-ground", type=int, help="The most atoms and actions to ground.  [default: 10,000,000]"),
)
model = _all(click.argument("model", nargs=-1, required=True, metavar="MODEL"), _sizes)
optional_model = _all(click.argument("model", nargs=-1, metavar="[MODEL]"), _sizes)

timing = _all(
    click.option("--stay", type=float, help="The probability of no action between two frames.  [default: fitted]"),
    click.option("--skip", type=float, help="The probability of two actions, if there is one.  [default: fitted]"),
    click.option("--weight", type=float, help="How much the evidence counts.  [default: fitted]"),
)

workers = _all(
    click.option("--jobs", type=int, help="Workers.  [default: one a core, for a long job]"),
    click.option("--scheduler", metavar="ADDRESS", help="Work on a Dask cluster, such as tcp://HOST:8786."),
)

observations = _all(
    click.option(
        "--obs",
        metavar="PATH...",
        multiple=True,
        help="Logs, tracks, .npy, .jsonl or .csv files, or pictures; - is standard input.",
    ),
    click.option("--vision", metavar="FILE", help="For a folder, GIF or video: an ONNX model, or module:function."),
    click.option("--labels", metavar="FILE", help="The columns' names: one a line, or a JSON list."),
    click.option("--kind", metavar="states|atoms|actions", help="What the names are, where they do not tell."),
    click.option("--logits", is_flag=True, help="The numbers are logits or log-probabilities."),
    click.option("--clip", type=float, help="The least that a probability may be; 0 takes them as they are."),
    click.option("--report", metavar="FILE.html", help="Write a page that shows the result."),
)


def compiled(options: dict[str, Any]) -> Any:
    """Take the options of `model` out, and return the model."""
    from plansight.api.models import compile

    given = options.pop("model")
    sizes = {key: options.pop(key) for key in ("params", "max_states", "max_ground")}
    return compile(given, **sizes) if given else None
