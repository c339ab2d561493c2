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
from plansight.runtime.parsing import search
from plansight.runtime.parsing._bounds import Bounds
from plansight.runtime.parsing._earley import Chart
from plansight.runtime.parsing._frames import Frames
from plansight.runtime.parsing.decoding import Decoder, Path
from plansight.runtime.parsing.pace import Pace, make_pace
from plansight.runtime.parsing.scores import Scores, label_names
from plansight.runtime.parsing.search import Sentence
from plansight.support.arrays import Ints
from plansight.support.caching import remembered
from plansight.support.checks import require_choice, require_count, require_flag, require_weight

METHODS = ("best-sentence", "viterbi")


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
    sentences: Mapping[Sentence, float]  # With their scores, the best first.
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
            return self._search(None)
        key = ("decoder", self.settings.prior, self.settings.ongoing)
        layout = (self.scores.evidence.n_columns, *(np.asarray(part).tobytes() for part in self.pace))
        make = partial(Decoder, best, self.pace, self.scores.evidence.n_columns, self.settings.ongoing)
        try:
            decoder = remembered(self.model.cache, key, make, layout)
        except LimitError:
            return self._search(None)
        if (path := decoder(self.scores.evidence, self.settings.weight)) is None:
            raise self._unexplained()
        if self.summing:
            return self._search(self._tables(self.derivations), path.sentence)
        return Found({path.sentence: path.log_probability}, True, path)

    def segment(self, sentence: Sentence, path: Path | None) -> tuple[Ints, Ints]:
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

    def _search(self, tables: Automaton | None, guess: Sentence = (), scouting: bool = False) -> Found:
        """On exact `tables`, or else with a chart. If `scouting`, any sentence that fits the frames will do."""
        chart, offset, settings, n_frames = None, 0.0, self.settings, self.scores.evidence.n_frames
        if tables is None:
            normalising = settings.prior and self.model.ignores_state
            chart = Chart(self.rules, self.rules.biases(normalising), settings.prior, self.derivations)
            make = partial(automaton.outline, self.rules, settings.ongoing)
            tables = remembered(self.model.cache, ("outline", settings.ongoing), make)
            offset = float(self.rules.log_masses[-1]) if normalising else 0.0
        if 9 * (len(tables.labels) + len(tables.finals)) * n_frames > limits.PARSE_BYTES.value:
            advice = "use --method viterbi, or fewer frames" if chart is None else "use fewer frames"
            raise limits.PARSE_BYTES.error("the search over so many frames", advice)
        bounds = Bounds(self.frames, tables, self.derivations)
        guesses, reached, lost = list[Sentence](), -np.inf, chart is not None
        if chart is None:
            guesses, reached = search.dive(bounds)
        elif self.summing:
            single = Parser(self.model, self.scores, replace(settings, method="viterbi"))
            scouted = single._search(None, scouting=True)
            guess, score = next(iter(scouted.sentences.items()))
            reached, lost = score - offset, scouted.lost
        passes = search.Passes(bounds, chart, self.summing, reached, lost)
        # Where preconditions make dead ends, a wider pass gets past them sooner than backing up does.
        passes.search.reviving = chart is not None and self.model.ignores_state
        for sentence in *guesses, guess:
            passes.follow(sentence)
        passes.run(settings.budget * (search.BUDGET + search.BUDGET_PER_FRAME * n_frames), scouting)
        if not passes.sentences:
            advice = "the search found no whole sentence within its budget; raise --budget, or pass --ongoing"
            raise self._unexplained() if passes.proved else LimitError(advice)
        if passes.lost and not scouting:
            advice = "so the sentence's end only completes it; raise --budget (budget= in Python)"
            warn(f"the search did not get to the last frame, {advice}")
        return Found({sentence: score + offset for sentence, score in passes.ranked()}, passes.proved, lost=passes.lost)

    def _unexplained(self) -> UnexplainedError:
        causes = ["the labels' durations"] * (self.settings.durations is not None)
        causes += ["the scores of zero that clip=0 keeps"] * (self.scores.evidence.floor == 0)
        given = f", given {' and '.join(causes)}" if causes else ""
        return UnexplainedError(
            f"no sentence of the model fits {counted(self.scores.evidence.n_frames, 'frame')}{given}"
        )
