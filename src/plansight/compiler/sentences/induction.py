"""A simple grammar from transcripts: for each intent, a Markov chain over the last few labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from plansight.grammar.cfg import Grammar, Rule, Symbol

START = "S"

Transcripts = Sequence[Sequence[str]]


def induce(transcripts: Mapping[str | None, Transcripts], order: int) -> Grammar:
    """It gives every transcript, and whatever can be pieced together from their runs of `order` + 1 labels.

    Under the one intent None, the chain starts at the start symbol.
    """
    taken, rules, total = {START}, [], sum(map(len, transcripts.values()))

    def fresh(words: Sequence[str]) -> str:
        name = base = re.sub(r"\W+", "_", "_".join(words)) or "_"
        while name in taken:
            name = f"{base}_{len(taken) + len(name)}"
        taken.add(name)
        return name

    heads = {intent: START if intent is None else fresh([intent]) for intent in transcripts}
    for intent, given in transcripts.items():
        if intent is not None:
            rules.append(Rule(START, (Symbol(heads[intent]),), len(given) / total))
        counts = _contexts(given, order)
        names = {context: fresh([heads[intent], *context]) if context else heads[intent] for context in counts}
        rules += _chain(counts, names, order)
    return Grammar(START, rules)


def _contexts(transcripts: Transcripts, order: int) -> dict[tuple[str, ...], Counter[str | None]]:
    counts: dict[tuple[str, ...], Counter[str | None]] = defaultdict(Counter)
    for labels in transcripts:
        for at, label in enumerate([*labels, None]):
            counts[tuple(labels[max(0, at - order) : at])][label] += 1
    return counts


def _chain(
    counts: Mapping[tuple[str, ...], Counter[str | None]], names: Mapping[tuple[str, ...], str], order: int
) -> Iterator[Rule]:
    for context, following in counts.items():
        for label, count in following.most_common():
            body = () if label is None else (Symbol(label, True), Symbol(names[(*context, label)[-order:]]))
            yield Rule(names[context], body, count / following.total())
