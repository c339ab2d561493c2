"""The result of a batch."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from plansight.errors import exit_status
from plansight.runtime.results import FrozenList, Record, Result, plain
from plansight.workers.outcomes import Outcome

VERBS = {"align": "traces", "recognize": "recognitions", "parse": "parses"}  # And what the JSON calls their results.


class Batch(Result):
    """`results` has a record for each sequence, in the order of the inputs: its `input`, and the keys of the command's
    JSON. With `out`, they are read from there when first asked for. `failures` has the `input`, `error` and exit
    `status` of each input that has none, and `warnings` an `input` and a `warning` each. `done` counts the other
    inputs, and `reused` those of them that an earlier run had done."""

    def __init__(self, verb: str, names: list[str | int], outcomes: list[Outcome], reused: int) -> None:
        self._verb, self._named, self._reused = verb, list(zip(names, outcomes, strict=True)), reused

    def __repr__(self) -> str:
        return f"<Batch of {self.done:,} done, {self.reused:,} of them reused, and {len(self.failures):,} failed>"

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, place: int) -> Record:
        return self.results[place]

    def __iter__(self) -> Iterator[Record]:
        return iter(self.results)

    @property
    def done(self) -> int:
        return len(self._named) - len(self.failures)

    @property
    def reused(self) -> int:
        return self._reused

    @cached_property
    def results(self) -> list[Record]:
        return FrozenList(map(_frozen, self._listed()))

    @cached_property
    def failures(self) -> list[Record]:
        failed = ((name, error) for name, (_, error, _) in self._named if error)
        return FrozenList(Record(input=name, error=str(error), status=exit_status(error)) for name, error in failed)

    @cached_property
    def warnings(self) -> list[Record]:
        return FrozenList(Record(input=name, warning=text) for name, each in self._named for text in each.warnings)

    def to_dict(self) -> dict[str, Any]:
        told = {key: plain(getattr(self, key)) for key in ("failures", "warnings", "done", "reused")}
        return {VERBS[self._verb]: self._listed()} | told

    def _listed(self) -> list[dict[str, Any]]:
        return [
            {"input": name, **sequence}
            for name, (value, _, _) in self._named
            for sequence in (value() if callable(value) else value or ())
        ]


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({key: _frozen(part) for key, part in value.items()})
    if isinstance(value, list):
        return FrozenList(value if not value or isinstance(value[0], str | int | float) else map(_frozen, value))
    return value
