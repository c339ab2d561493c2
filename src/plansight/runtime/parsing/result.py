"""The result of parsing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from plansight.errors import InputError, suggest
from plansight.grammar.names import split_name
from plansight.runtime.parsing.decoding import BACKGROUND
from plansight.runtime.parsing.parser import Found, Parser
from plansight.runtime.parsing.scores import label_names
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import FrozenList, Record, Result

MAX_ALTERNATIVES = 10


class Parse(Result):
    """A sentence of labels, and how it spreads over the frames. All else is computed when it is first read."""

    KEYS = (
        *("method", "exact", "ongoing", "sentence", "log_probability", "segments"),
        *("alternatives", "intents", "next_actions", "tree"),
    )

    def __init__(self, parser: Parser, found: Found, explain: Callable[[Sequence[int]], Recognition]) -> None:
        """`explain` gives the intents, the tree and the next labels of one sentence."""
        self._parser, self._explain, self._exact = parser, explain, found.exact
        self._sentences = dict(islice(found.sentences.items(), MAX_ALTERNATIVES))
        self._best, self._names = next(iter(self._sentences)), label_names(parser.model)
        self._labels, self._starts = parser.segment(self._best, found.path)
        parser.scores.evidence.seal(self._probe)

    def __getstate__(self) -> dict[str, Any]:
        """Pickling a recognition would work out all its parts, of which few are needed here."""
        return {key: value for key, value in vars(self).items() if key != "_explained"}

    def __repr__(self) -> str:
        shown = " ".join(self.sentence[:12] + ["..."] * (len(self.sentence) > 12))
        return f"<Parse of {len(self._probe):,} frames by {self.method}: {shown}>"

    @property
    def method(self) -> str:
        return self._parser.settings.method

    @property
    def exact(self) -> bool:
        """Whether the sentence is proved to be the best."""
        return self._exact

    @property
    def ongoing(self) -> bool:
        return bool(self._parser.settings.ongoing)

    @cached_property
    def sentence(self) -> list[str]:
        """If the activity is `ongoing`, the part of one that has been seen."""
        return self._spelt(self._best)

    @property
    def log_probability(self) -> float:
        """Of the frames and the sentence together: over all segmentations, or for `viterbi` along the one path."""
        return self._sentences[self._best]

    @cached_property
    def segments(self) -> list[Record]:
        """`label`, `start`, and `end`, which is excluded. They cover every frame, so the background has them too."""
        starts, background = [*self._starts.tolist(), len(self._probe)], self._parser.scores.background
        return FrozenList(
            Record(label=background if label == BACKGROUND else self._names[label], start=start, end=end)
            for label, start, end in zip(self._labels.tolist(), starts, starts[1:], strict=False)
        )

    @cached_property
    def frame_labels(self) -> list[str]:
        """For each frame, the label of the column that scored it."""
        scores, lengths = self._parser.scores, [segment.end - segment.start for segment in self.segments]
        return FrozenList(scores.names[c] for c in np.repeat(scores.columns[self._labels], lengths).tolist())

    @cached_property
    def alternatives(self) -> list[Record]:
        """The likeliest sentences that the search met: `sentence`, `log_probability`, and `probability` among them."""
        shares = np.exp(np.array(list(self._sentences.values())) - self.log_probability)
        return FrozenList(
            Record(sentence=self._spelt(sentence), log_probability=score, probability=float(share))
            for (sentence, score), share in zip(self._sentences.items(), shares / shares.sum(), strict=True)
        )

    @cached_property
    def intents(self) -> list[Record]:
        """`intent` and `probability`, best first, over the alternatives and each one's parse trees."""
        return FrozenList(Record(intent=FrozenList(key), probability=p) for key, p in self._mixed("intents", tuple))

    @cached_property
    def next_actions(self) -> list[Record]:
        """`action` and `probability`, best first; none unless `ongoing`. The rest is the chance that none follows."""
        mixed = self._mixed("next_actions", str) if self.ongoing else ()
        return FrozenList(Record(action=name, probability=chance) for name, chance in mixed)

    @cached_property
    def tree(self) -> Record:
        """The sentence's most probable parse tree. What has been seen has the `start` and `end` of its frames."""
        spans = [part for part, label in zip(self.segments, self._labels, strict=True) if label != BACKGROUND]
        return _timed(self._explained[0].tree, spans)

    def table(self, prefix: Iterable[str]) -> Record:
        """By the frames alone: the `parsing` probability f(prefix, t) for each frame t, and the `prefix` probability
        that their sentence begins so. `log_parsing` and `log_prefix` do not underflow."""
        numbers = {key: n for n, name in enumerate(self._names) for key in (split_name(name), name)}
        labels = []
        for name in prefix.split() if isinstance(prefix, str) else map(str, prefix):
            if (number := numbers.get(name, numbers.get(split_name(name)))) is None:
                raise InputError(f"the model has no label '{name}'{suggest(name, self._names)}")
            labels.append(number)
        self._parser.scores.evidence.check_seal(self._probe)
        row, total = self._parser.frames.parsing(labels)
        return Record(parsing=np.exp(row), prefix=float(np.exp(total)), log_parsing=row, log_prefix=total)

    @property
    def _probe(self) -> Any:
        return np.arange(self._parser.scores.evidence.n_frames, dtype=np.int32)

    @cached_property
    def _explained(self) -> list[Recognition]:
        return [self._explain(sentence) for sentence in self._sentences]

    def _mixed(self, part: str, hashable: Callable[[Any], Any]) -> list[tuple[Any, float]]:
        totals: dict[Any, float] = defaultdict(float)
        for alternative, explained in zip(self.alternatives, self._explained, strict=True):
            for key, chance in (entry.values() for entry in getattr(explained, part) or ()):
                totals[hashable(key)] += alternative.probability * chance
        return sorted(((key, p) for key, p in totals.items() if p > 0), key=lambda pair: (-round(pair[1], 12), pair[0]))

    def _spelt(self, sentence: Sequence[int]) -> list[str]:
        return FrozenList(self._names[label] for label in sentence)


def _timed(node: Record, spans: Sequence[Record]) -> Record:
    """From steps of the sentence to frames."""
    seen = {} if node.start is None else {"start": spans[node.start].start, "end": spans[node.end - 1].end}
    return Record(node | seen | {"children": FrozenList(_timed(child, spans) for child in node.children)})
