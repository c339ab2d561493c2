"""Changes that keep an input's outer form, and so reach the code behind its first checks."""

import copy
import re

import numpy as np

TOKEN = re.compile(r"""[?:]?[\w.-]+|\s+|.""", re.DOTALL)
WORDS = [
    *"""()[]{},;:|"'%-=<>\\#\n\t ?""",
    "()",
    "(and)",
    "(or)",
    "0",
    "-1",
    "1e999",
    "nan",
    "9" * 400,
    "²",
    "İ",
    "\\ud800",
]
VALUES = [None, True, 0, -1, 1, 2, 0.5, 10**400, float("nan"), float("inf"), "", "?", "a b", "\ud800", [], [[]], {}]


def change_text(text, other, rng):
    """Drop, repeat or replace a word, a line or a bracketed part, borrowing from this text or the other."""
    tokens = TOKEN.findall(text) or [""]
    part, lender = _span(tokens, rng), TOKEN.findall(rng.choice([text, text, other])) or [""]
    borrowed = lender[_span(lender, rng, tokens[part.start][:1])]
    tokens[part] = rng.choice([[], [*tokens[part], " ", *borrowed], borrowed, borrowed, [rng.choice(WORDS)]])
    return "".join(tokens)


def _span(tokens, rng, like=None):
    kind = (lambda token: token[:1].isalpha()) if like and like.isalpha() else (lambda token: token[:1] == like)
    places = [at for at, token in enumerate(tokens) if (kind(token) if like else token.strip(" )]}"))]
    start, depth = rng.choice(places or [0]), 0
    for end in range(start, len(tokens)):
        depth += (tokens[end] in "([{") - (tokens[end] in ")]}")
        if depth <= 0 and (tokens[start] != "\n" or tokens[end + 1 : end + 2] == ["\n"]):
            break
    return slice(start, end + 1)


def change_document(document, rng):
    """Drop, repeat or replace one value, however deep, of a JSON document."""
    if not isinstance(document, dict | list) or not document or rng.random() < 0.05:
        return copy.deepcopy(rng.choice(VALUES))
    keys = list(document) if isinstance(document, dict) else range(len(document))
    key, other, how = rng.choice(keys), rng.choice(keys), rng.random()
    if how < 0.1:
        del document[key]
    elif how < 0.25:
        document[key] = copy.deepcopy(document[other])
    elif how < 0.3 and isinstance(document, list):
        document.append(copy.deepcopy(document[key]))
    elif how < 0.8 and isinstance(document[key], str):
        document[key] = change_text(document[key], "", rng)
    else:
        document[key] = change_document(document[key], rng)
    return document


def change_array(array, rng):
    """Mostly one entry, to a value that is nearly right."""
    if not array.size or not array.ndim or rng.random() < 0.1:
        flat = array.ravel()
        shaped = [flat[:-1], flat[:0], np.append(flat, flat[-1:]), flat[::-1], array[None], array.T, flat[:, None]]
        return rng.choice([*shaped, array.astype(rng.choice(["i8", "f4", ">i4", "U1"])), np.zeros(1, array.dtype)])
    array, at = array.copy(), rng.randrange(array.size)
    old, other = array.flat[at].item(), array.flat[rng.randrange(array.size)].item()
    if array.dtype == np.uint64:
        array.flat[at] = rng.choice([other, old ^ 1 << rng.randrange(8), old ^ 1 << rng.randrange(64)])
    elif array.dtype.kind == "f":
        array.flat[at] = rng.choice([0, 1, 1.9, 7, 1e-320, 1e15, 1e308, -1, np.nan, np.inf])
    elif array.dtype.kind in "ib":
        array.flat[at] = rng.choice(
            [other, other, old // 2, old - (old > 0), min(old + 1, 99), 0, 1, -1, -2, 2**31 - 1]
        )
    return array
