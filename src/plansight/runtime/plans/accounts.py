"""From what the user says of the observations to the accounts of them that are weighed."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.evidence.observations import Table
from plansight.runtime.plans import doubts
from plansight.runtime.plans.frames import Frames
from plansight.runtime.plans.observers import Account, Log, Rates
from plansight.runtime.plans.recogniser import Recogniser
from plansight.runtime.results import Record
from plansight.support.checks import require_probability

RATES = Rates(missed=0.1, spurious=0.02, misread=0.05)
FAULTS = ("noise", *Rates._fields)  # The options that give them.
GAPS = 0.3  # The share of missed actions, where the user says that there are gaps.
FAULTY = 0.1  # The prior probability that a log has any fault.
MAX_RATE = 0.95
VIDEO = 0.25  # Rows of probabilities are frames if more than this share repeat the likeliest action.


class View(NamedTuple):
    accounts: list[Account]
    parameters: Record
    anomalies: Callable[[Recogniser], list[Record]]


class Watcher(NamedTuple):
    """The options about observations. None is for what was not given."""

    observed: str | None
    rates: dict[str, float]
    start: str | None
    timing: Given

    @classmethod
    def given(cls, observed: str | None, options: Mapping[str, Any]) -> "Watcher":
        """`noise` is the share of wrong entries, as for goals: half of them spurious and half misread."""
        rates = {name: options[name] for name in FAULTS if options.get(name) is not None}
        start, timing = options.get("start"), Given(*map(options.get, Given._fields))
        for name, rate in rates.items():
            require_probability(name, rate, MAX_RATE)
        if start not in (None, "any", "init"):
            raise InputError(f"for an HDDL model start must be 'any' or 'init', not {start!r}")
        timing.check()
        given = {name: float(rate) for name, rate in rates.items()}
        if (noise := given.pop("noise", None)) is not None:
            given = {"spurious": noise / 2, "misread": noise / 2} | given
        return cls(observed, given, start, timing)

    def view(self, model: HierarchicalModel, seen: ActionEvidence | Table, reading: Reading) -> View:
        return self._log(seen) if isinstance(seen, ActionEvidence) else self._frames(Frames(model, seen, reading))

    def _log(self, evidence: ActionEvidence) -> View:
        stay, *others = self.timing
        if others != [None, None] or (stay and evidence.names is not None) or self.start == "any":
            raise InputError(
                "start, stay, skip and weight are about frames; for actions there are observed and the rates"
            )
        stay = min(0.98, evidence.repeated_share(VIDEO)) if stay is None else min(stay, 0.999)
        prefix, whole = {"prefix": (1.0, 0.0), "whole": (0.0, 1.0)}.get(self.observed or "", (0.5, 0.5))
        told = self.observed in ("prefix", "whole")
        rates = RATES._replace(missed=GAPS) if self.observed == "gaps" else RATES
        if evidence.strict:
            rates = Rates(rates.missed)
        if told and (evidence.strict or self.rates):
            rates = rates._replace(missed=0.0)
        rates = rates._replace(**self.rates)
        accounts = [Account(log := Log(evidence, rates, stay), 1.0, prefix, whole)]
        if any(rates) and not self.rates and self.observed != "gaps":
            clean = Account(Log(evidence, Rates(), stay), 1.0 if told else 1 - FAULTY, prefix, whole)
            # Probabilities explain anything, however badly, so for them the faults are always weighed.
            accounts = [clean, accounts[0]._replace(prior=FAULTY, fallback=told and evidence.names is not None)]
        parameters = Record(rates._asdict() | ({} if evidence.names is not None else {"stay": stay}))
        return View(accounts, parameters, partial(doubts.in_log, log=log))

    def _frames(self, frames: Frames) -> View:
        if self.rates:
            raise InputError("the rates of faults are about actions; for frames there are stay, skip and weight")
        from_start, whole = self.start == "init", float(self.observed == "whole")
        timing = frames.timing(self.timing, from_start)
        timing = timing._replace(skip=min(timing.skip, MAX_RATE))
        accounts = [Account(frames.camera(timing, from_start), 1.0, 1 - whole, whole)]
        anomalies = partial(doubts.in_frames, frames=frames, timing=timing, from_start=from_start)
        return View(accounts, Record(timing._asdict()), anomalies)
