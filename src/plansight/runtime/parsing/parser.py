"""Finding the sentence: by Viterbi on a grammar's tables, or by a search over prefixes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from plansight import limits
from plansight.compiler.sentences import automaton
from plansight.compiler.sentences.automaton import Automaton
from plansight.compiler.sentences.rules import ENDLESS, Rules
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import LimitError, UnexplainedError, counted, warn
from plansight.runtime.parsing._earley import Chart
from plansight.runtime.parsing._frames import Frames
from plansight.runtime.parsing._prefixes import Search
from plansight.runtime.parsing.decoding import Decoder, Path
from plansight.runtime.parsing.pace import Pace, make_pace
from plansight.runtime.parsing.scores import Scores, label_names
from plansight.support.arrays import Ints
from plansight.support.caching import remembered
from plansight.support.checks import require_choice, require_count, require_flag, require_weight
from plansight.support.progress import Progress

METHODS = ("best-sentence", "viterbi")
MARGIN = 9.0  # Nats. Sentences this near the best are its alternatives.
BUDGET, BUDGET_PER_FRAME = 15_000_000, 2_000  # In `Search.work`.
OVERTIME = 8  # Budgets that the first pass may take to reach the last frame.
SLICE = 500_000  # Between looks at Ctrl-C. Once the best is proved, alternatives get one more.

REACH = 16.0  # Nats below a prefix's priority that the first pass follows. Each pass doubles it.
TIE = 1e-9


@dataclass(frozen=True)
class Settings:
    method: str = "best-sentence"
    ongoing: bool = False
    prior: bool = True
    weight: float = 1.0
    budget: int = 1
    durations: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS, "for parse")
        require_weight(self.weight)
        require_flag("ongoing", self.ongoing)
        require_count("budget", self.budget)


class Found(NamedTuple):
    sentences: Mapping[tuple[int, ...], float]  # With their scores, the best first.
    exact: bool
    path: Path | None = None
    lost: bool = False  # No pass got to the last frame.


class Parser:
    """Of one sequence."""

    def __init__(self, model: HierarchicalModel, scores: Scores, settings: Settings) -> None:
        self.model, self.scores, self.settings, self.rules = model, scores, settings, Rules.of(model)
        self.summing = settings.method == "best-sentence"
        self.derivations = self.summing and settings.prior
        names = [*label_names(model), *([] if scores.background is None else [scores.background])]
        # A label that the background's column scores also lasts as the background does.
        lasting = names if settings.durations is None else [scores.names[column] for column in scores.columns]
        self.pace: Pace = make_pace(lasting, scores.columns, scores.background is not None, settings.durations)

    def __getstate__(self) -> dict[str, Any]:
        """So that results can be returned from worker processes. The kernel is made again there."""
        return {key: value for key, value in vars(self).items() if key != "frames"}

    def find(self) -> Found:
        n_frames, shortest = self.scores.evidence.n_frames, int(self.rules.shortest[-1])
        if shortest >= ENDLESS:
            raise UnexplainedError("the grammar has no sentence: none of its derivations ends")
        if shortest > n_frames and not self.settings.ongoing:
            sizes = (
                f"the shortest sentence has {counted(shortest, 'label')}, and there are {counted(n_frames, 'frame')}"
            )
            raise UnexplainedError(f"{sizes}; if the activity is still going on, pass --ongoing (ongoing=True)")
        if (best := self._tables(False)) is None:
            return self._search(None, None)
        key = ("decoder", self.settings.prior, self.settings.ongoing)
        layout = (self.scores.evidence.n_columns, *(np.asarray(part).tobytes() for part in self.pace))
        make = partial(Decoder, best, self.pace, self.scores.evidence.n_columns, self.settings.ongoing)
        try:
            decoder = remembered(self.model.cache, key, make, layout)
        except LimitError:
            return self._search(None, None)
        if (path := decoder(self.scores.evidence, self.settings.weight)) is None:
            raise self._unexplained()
        if self.summing:
            return self._search(self._tables(self.derivations), path.sentence)
        return Found({path.sentence: path.log_probability}, True, path)

    def segment(self, sentence: tuple[int, ...], path: Path | None) -> tuple[Ints, Ints]:
        """The labels and the first frames of a sentence's segments, along its best `path` if that is known.

        A length of several stages is likely by how many paths it has, which the best one ignores. So with those,
        each boundary is put at its median over all paths.
        """
        evidence, weight, staged = self.scores.evidence, self.settings.weight, self.pace.stages.max(initial=1) > 1
        if path is None or staged:
            decoder = Decoder(automaton.linear(sentence), self.pace, evidence.n_columns, self.settings.ongoing)
            if staged:
                return decoder.median(evidence, weight)
            path = decoder(evidence, weight)
        assert path is not None
        return path.labels, path.starts

    @cached_property
    def frames(self) -> Frames:
        logs = np.multiply(self.scores.logs().T, self.settings.weight, order="C")
        return Frames(logs, self.pace, self.summing, self.settings.ongoing)

    def _tables(self, derivations: bool) -> Automaton | None:
        options = self.settings.prior, derivations, self.settings.ongoing
        return remembered(self.model.cache, ("automaton", *options), partial(automaton.exact, self.rules, *options))

    def _search(self, tables: Automaton | None, guess: tuple[int, ...] | None, scouting: bool = False) -> Found:
        """Each pass lets more prefixes through for each frame, until none is held back or the budget is spent.

        If `scouting`, it stops at the first pass that comes to a sentence.
        """
        chart, offset, settings, frames = None, 0.0, self.settings, self.frames
        if tables is None:
            normalising = settings.prior and self.model.ignores_state
            chart = Chart(self.rules, self.rules.biases(normalising), settings.prior, self.derivations)
            make = partial(automaton.outline, self.rules, settings.ongoing)
            tables = remembered(self.model.cache, ("outline", settings.ongoing), make)
            offset = float(self.rules.log_masses[-1]) if normalising else 0.0
        if 8 * (2 * len(tables.labels) + len(tables.finals)) * frames.n_frames > limits.PARSE_BYTES.value:
            advice = "use --method viterbi, or fewer frames" if chart is None else "use fewer frames"
            raise limits.PARSE_BYTES.error("the search over so many frames", advice)
        finals = tables.finals
        guesses, reached, lost = [guess or ()], -np.inf, chart is not None
        # The best single path ahead is no bound, but in heavy noise it is a far better guide than the bound is.
        if chart is None:
            frames.bound(tables, finals, self.derivations, False)
            scout = Search(frames, tables, finals, None, self.derivations, 0)
            scout.restart(1, REACH)
            scout.dive()
            guesses, reached = list(dict.fromkeys([*scout.found(), *guesses])), scout.best
        elif self.summing:
            single = Parser(self.model, self.scores, replace(settings, method="viterbi"))
            scouted = single._search(None, None, scouting=True)
            sentence, score = next(iter(scouted.sentences.items()))
            guesses, reached, lost = [sentence], score - offset, scouted.lost
        frames.bound(tables, finals, self.derivations, self.summing)
        search = Search(frames, tables, finals, chart, self.derivations, MARGIN)
        # Where preconditions make dead ends, a wider pass gets past them sooner than backing up does.
        search.best, search.reviving = reached, chart is not None and self.model.ignores_state
        sentences: dict[tuple[int, ...], float] = {}

        def collect() -> None:
            """A pass that leaves boundaries out scores its sentences too low, so the highest score is the truest."""
            sentences.update({s: max(score, sentences.get(s, score)) for s, score in search.found().items()})

        def follow(sentence: tuple[int, ...]) -> None:
            search.restart(1, REACH)
            search.follow(sentence)
            collect()

        for sentence in guesses:
            follow(sentence)
        quota, proved = 1, False
        allowance = settings.budget * (BUDGET + BUDGET_PER_FRAME * frames.n_frames)
        budget, overtime = search.work + allowance, search.work + OVERTIME * allowance
        with Progress("Searching", "steps", budget) as progress:
            while search.work < budget:
                search.restart(quota, REACH * quota**0.5)
                left, owed = np.inf, quota == 1 and not self.summing  # The first pass may run over, to reach the end.
                while left > -np.inf and search.work < (overtime if lost and owed else budget):
                    left = search.advance(SLICE)
                    progress.show(search.work)
                    if not proved and (proved := max(left, search.unexplored) <= search.best + TIE):
                        budget = min(budget, search.work + SLICE)
                    lost = lost and not proved and not search.has_ended
                if chart is not None and not proved:
                    search.follow(None)
                collect()
                if max(left, search.unexplored) < search.best - MARGIN or search.unexplored == left == -np.inf:
                    break
                if scouting and not lost:
                    break
                quota = min(4 * quota, 2**30)
        if not sentences:
            advice = "the search found no whole sentence within its budget; raise --budget, or pass --ongoing"
            raise self._unexplained() if proved else LimitError(advice)
        if not proved and self.summing and (top := max(sentences, key=sentences.__getitem__)) not in guesses:
            follow(top)
        if lost and not scouting:
            advice = "so the sentence's end only completes it; raise --budget (budget= in Python)"
            warn(f"the search did not get to the last frame, {advice}")
        ranked = sorted(sentences.items(), key=lambda pair: (-round(pair[1], 9), len(pair[0]), pair[0]))
        kept = {sentence: score + offset for sentence, score in ranked if score >= search.best - MARGIN}
        return Found(kept, proved, lost=lost)

    def _unexplained(self) -> UnexplainedError:
        causes = ["the labels' durations"] * (self.settings.durations is not None)
        causes += ["the scores of zero that clip=0 keeps"] * (self.scores.evidence.floor == 0)
        given = f", given {' and '.join(causes)}" if causes else ""
        return UnexplainedError(
            f"no sentence of the model fits {counted(self.scores.evidence.n_frames, 'frame')}{given}"
        )
