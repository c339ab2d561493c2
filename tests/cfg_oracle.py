"""Parsing by brute force: every sentence, every segmentation, and the inside weights by plain iteration."""

import math
from functools import cache
from itertools import combinations, pairwise, product

LABELS = "abc"


def random_grammar(rng):
    """A list of (head, body, probability). It may be ambiguous, cyclic, inconsistent or useless, with empty rules."""
    heads, rules = "SXY"[: rng.integers(1, 4)], []
    for head in heads:
        for probability in rng.dirichlet([2] * rng.integers(1, 4)).tolist():
            size = rng.choice(4, p=[0.12, 0.33, 0.35, 0.2])
            body = (rng.choice(list(heads if rng.random() < 0.4 else LABELS)) for _ in range(size))
            rules.append((head, "".join(body), probability))
    return rules


def text_of(rules, probabilities=True):
    return "\n".join(
        f"{head} -> {' '.join(repr(s) if s.islower() else s for s in body)}" + f" [{p:.17f}]" * probabilities
        for head, body, p in rules
    )


def inside(rules, combine=sum):
    """A function from a string to the start symbol's weight. A last "*" stands for any continuation."""
    heads = {head for head, _, _ in rules}

    @cache
    def weights(text):
        found = dict.fromkeys(heads, 0.0)

        def of(symbol, part):
            if symbol.islower():
                return float(part in (symbol, symbol + "*", "*"))
            return (found if part == text else weights(part))[symbol]

        def run(body, part):
            if not body:
                return float(part in ("", "*"))
            seen = part.removesuffix("*")
            if seen == part:
                return combine(of(body[0], part[:n]) * run(body[1:], part[n:]) for n in range(len(part) + 1))
            # The first symbol ends before the last label seen, or takes it and whatever follows.
            ways = [of(body[0], seen[:n]) * run(body[1:], part[n:]) for n in range(len(seen))]
            return combine([*ways, of(body[0], part) * run(body[1:], "*")])

        for _ in range(3000):
            before = dict(found)
            for symbol in heads:
                found[symbol] = combine(p * run(body, text) for head, body, p in rules if head == symbol)
            if all(math.isclose(found[s], before[s], rel_tol=1e-13) for s in heads):
                break
        return found

    return lambda text: weights(text)["S"]


def spread(sentence, scores, combine=sum):
    """f(sentence, T−1)"""
    ways = [
        math.prod(
            scores[frame][LABELS.index(label)]
            for label, (start, end) in zip(sentence, pairwise((0, *cuts, len(scores))), strict=True)
            for frame in range(start, end)
        )
        for cuts in combinations(range(1, len(scores)), len(sentence) - 1)
    ]
    return combine(ways)


def sentences(longest):
    return ("".join(labels) for size in range(1, longest + 1) for labels in product(LABELS, repeat=size))
