"""Many inputs, for align, recognize and parse."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any

import click

from plansight.cli import options, output
from plansight.errors import InputError, counted

if TYPE_CHECKING:
    from plansight.api.batches.result import Batch

SHOWN = 5  # Names of the inputs that fail for one reason. --json has them all.


class Command(click.Command):
    """`--obs` takes all the words after it that are no model, since that is how a shell hands over `--obs *.csv`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words: list[str] = []
        taking = False
        for word in args:
            if word.startswith("-") and word != "-":
                taking = word.partition("=")[0] == "--obs"
            elif taking and words[-1] != "--obs" and not _is_model(word):
                words.append("--obs")
            words.append(word)
        return super().parse_args(ctx, words)


def _is_model(word: str) -> bool:
    if word.lower().endswith(".npz"):
        import zipfile

        try:
            with zipfile.ZipFile(word) as archive:
                return "header.npy" in archive.namelist()
        except Exception:  # Its reader will say what is wrong.
            return False
    named = word.lower() in options.BUILT_IN and not os.path.lexists(word)
    return named or word.lower().endswith((".pddl", ".hddl", ".pcfg", ".cfg", ".grammar", ".bz2", ".gz", ".tar"))


@dataclass
class Inputs:
    """What a command gets as `obs`, in place of one path."""

    paths: list[str]
    list_file: str | None
    out: str | None
    jobs: int | None
    scheduler: str | None
    status: int = 0

    @cached_property
    def listed(self) -> list[str]:
        from plansight.api.batches import inputs, shelf

        paths = self.paths + (inputs.read_list(self.list_file) if self.list_file else [])
        return shelf.without_results(inputs.listed(paths), self.out)

    def run(self, verb: str, given: dict[str, Any], keys: Iterable[str] = (), read: Iterable[Any] = ()) -> "Batch":
        from plansight.api.batches.verbs import run
        from plansight.workers.spreading import Workers

        workers = Workers(self.jobs, self.scheduler)
        read = [*given.get("model", ()), self.list_file, *read]
        model = options.compiled(given) if "model" in given else None
        with output.resumable(None if self.out else "with --out DIR, a run can be resumed"):
            return run(verb, model, self.listed, self.out, workers, keys, given, read)

    def show(self, done: "Batch", describe: Callable[[Any], Iterable[str]], as_json: bool, **more: Any) -> None:
        """Print the results and the failures, and note the highest of their exit statuses."""
        if as_json:
            output.say_json(done.to_dict() | more)
        elif not self.out:
            for result in done.results:
                output.say_lines([result.input, *describe(result), ""])
        for each in done.warnings:
            output.note(f"warning: {each.input}: {each.warning}")
        for line in _reasons(done):
            output.note(f"error: {line}")
        counts = [f"{counted(done.done, 'input')} done"]
        counts += [f"{done.reused:,} of them by an earlier run"] * bool(done.reused)
        counts += [f"{len(done.failures):,} failed"] * bool(done.failures)
        where = f"; the results are in {self.out}" if self.out and done.done else ""
        (output.note if as_json else output.say)(", ".join(counts) + where)
        self.status = max((failure.status for failure in done.failures), default=0)


def _reasons(done: "Batch") -> Iterator[str]:
    """A wrong option fails every input, and is told once."""
    failed: dict[str, list[str]] = {}
    for failure in done.failures:
        failed.setdefault(failure.error.removeprefix(f"{failure.input}: "), []).append(failure.input)
    for reason, names in failed.items():
        others = f" and {len(names) - SHOWN:,} more" if len(names) > SHOWN else ""
        is_named = len(names) == 1 and reason.startswith(names[0])
        yield reason if is_named else f"{', '.join(names[:SHOWN])}{others}: {reason}"


def batched(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of a batch. Its `obs` is then one path, None, or `Inputs`."""

    @click.option("--obs-list", metavar="FILE", help="More inputs: a path or a pattern a line.")
    @click.option("--out", metavar="DIR", help="Keep each input's result here, and do only those that are missing.")
    @options.workers
    @wraps(command)
    def choose(
        obs: tuple[str, ...], obs_list: str | None, out: str | None, scheduler: str | None, **given: Any
    ) -> None:
        from plansight.api.batches import inputs
        from plansight.api.recognition import archives

        context, jobs = click.get_current_context(), given.pop("jobs")
        many = len(obs) > 1 or any(map(inputs.is_pattern, obs)) or (obs_list, out, scheduler) != (None,) * 3
        if context.command.name == "recognize" and not obs and (files := archives.among(given["model"])):
            many, obs = many or len(files) > 1, tuple(map(str, files))
            if not many:
                return command(obs=None, **given)
            given["params"] = given["params"] or None
            del given["model"]
        elif not obs and not obs_list and (many or context.command.name != "recognize"):
            raise click.UsageError("Missing option '--obs'.")
        if not many:
            threads = {"jobs": jobs} if context.command.name == "align" else {}
            return command(obs=obs[0] if obs else None, **given, **threads)
        if "-" in obs or given.get("follow"):
            raise InputError("standard input and --follow are for one input, with no --out or --scheduler")
        command(obs=(several := Inputs(list(obs), obs_list, out, jobs, scheduler)), **given)
        context.exit(several.status)

    return choose
