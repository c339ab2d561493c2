import math
from itertools import combinations_with_replacement, pairwise, product

import numpy as np
import pytest
from scipy.stats import nbinom

import plansight as ps
from plansight.compiler.sentences import automaton
from plansight.runtime.parsing import parser, search

GRAMMAR = "S -> 'a' 'b' [0.3] | 'b' [0.5] | 'b' 'a' 'b' [0.2]"
PRIOR = {"ab": 0.3, "b": 0.5, "bab": 0.2}
BRACKETS = "S -> 'a' S 'b' [0.6] | 'c' [0.4]"


def sharp(text, names, confidence=0.9):
    rest = (1 - confidence) / (len(names) - 1)
    return np.array([[confidence if name == label else rest for name in names] for label in text])


@pytest.mark.parametrize("points", [automaton.MAX_POINTS, 0])
@pytest.mark.parametrize("seed", range(4))
def test_the_background_may_fill_any_gap(seed, points, monkeypatch):
    monkeypatch.setattr(automaton, "MAX_POINTS", points)
    scores, ways = np.random.default_rng(seed).dirichlet([1] * 3, 6), {sentence: [] for sentence in PRIOR}
    for labels in product("ab-", repeat=6):
        sentence = "".join(b for a, b in pairwise("-" + "".join(labels)) if b not in (a, "-"))
        if sentence in PRIOR:
            ways[sentence].append(PRIOR[sentence] * math.prod(scores[range(6), ["ab-".index(x) for x in labels]]))
    for method, combine in ("best-sentence", sum), ("viterbi", max):
        found = ps.parse(GRAMMAR, scores, labels=["a", "b", "-"], background="-", method=method)
        assert found.log_probability == pytest.approx(math.log(max(map(combine, ways.values()))))
        assert [segment.label for segment in found.segments if segment.label != "-"] == found.sentence


@pytest.mark.parametrize("points", [automaton.MAX_POINTS, 0])
@pytest.mark.parametrize("ongoing", [False, True])
def test_durations_are_negative_binomial(ongoing, points, monkeypatch):
    monkeypatch.setattr(automaton, "MAX_POINTS", points)
    scores = np.random.default_rng(0).dirichlet([2] * 2, 14)
    durations = {"a": {"mean": 6, "deviation": 6**0.5}, "b": {"mean": 4, "deviation": 2}}
    lengths = {"a": nbinom(3, 0.5, loc=3), "b": nbinom(2, 0.5, loc=2)}
    prior = {"a": 0.3, "ab": 0.3, "b": 0.7, "ba": 0.2, "bab": 0.2} if ongoing else PRIOR
    totals = dict.fromkeys(prior, 0.0)
    for sentence in prior:
        for cuts in combinations_with_replacement(range(1, 14), len(sentence) - 1):
            weight = prior[sentence]
            for label, (start, end) in zip(sentence, pairwise((0, *cuts, 14)), strict=True):
                chance = (
                    lengths[label].sf(end - start - 1) if ongoing and end == 14 else lengths[label].pmf(end - start)
                )
                weight *= chance * scores[start:end, "ab".index(label)].prod()
            totals[sentence] += weight
    found = ps.parse(GRAMMAR, scores, durations=durations, ongoing=ongoing)
    assert found.log_probability == pytest.approx(math.log(max(totals.values())))


def test_durations_remove_a_flicker():
    scores, loop = sharp("a" * 20 + "b" + "a" * 20 + "b" * 30, "ab", 0.99), "S -> 'a' 'b' S [0.5] | 'a' 'b' [0.5]"
    durations = ps.learn_durations([list("a" * n + "b" * n) for n in (25, 30, 40)])
    for method in parser.METHODS:
        assert len(ps.parse(loop, scores, method=method).sentence) == 4
        assert ps.parse(loop, scores, method=method, durations=durations).frame_labels == list("a" * 41 + "b" * 30)


def test_labels_with_no_column():
    scores, grammar = sharp("--aa-", "a-"), "S -> 'begin' 'a' 'finish'"
    with pytest.raises(ps.InputError, match=r"no column is labelled 'begin'.*--background"):
        ps.parse(grammar, scores, labels=["a", "-"])
    found = ps.parse(grammar, scores, labels=["A", "-"], background="-")
    assert (found.sentence, found.frame_labels) == (["begin", "a", "finish"], list("--AA-"))
    with pytest.raises(ps.InputError, match="did you mean 'pour_milks'"):
        ps.parse("S -> 'pour_milk' 'a'", np.eye(3), labels=["a", "pour_milks", "-"], background="-")


def test_exact_zeros_and_logits():
    scores = np.eye(3)[[0, 0, 2, 1, 1]]
    assert (
        ps.parse(BRACKETS, scores, clip=0).sentence
        == ps.parse(BRACKETS, 50 * scores, logits=True).sentence
        == list("acb")
    )
    with pytest.raises(ps.UnexplainedError, match="clip=0"):
        ps.parse(BRACKETS, scores[:3], clip=0)
    assert ps.parse(BRACKETS, scores[:3]).sentence in (list("acb"), ["c"])


def test_only_whole_sentences_unless_ongoing():
    with pytest.raises(ps.UnexplainedError, match=r"shortest sentence has 2 labels.*--ongoing"):
        ps.parse("S -> 'a' 'b'", [[1, 0]])
    assert ps.parse("S -> 'a' 'b'", [[1, 0]], ongoing=True).sentence == ["a"]


@pytest.mark.parametrize("grammar", [BRACKETS, "S -> 'a' S [0.3] | 'b' S [0.3] | 'c' [0.4]"])
@pytest.mark.parametrize("method", parser.METHODS)
@pytest.mark.filterwarnings("ignore:the search did not get to the last frame")
def test_a_spent_budget_still_gives_a_sentence(grammar, method, monkeypatch):
    monkeypatch.setattr(search, "SLICE", 20_000)
    monkeypatch.setattr(search, "BUDGET", 1)
    monkeypatch.setattr(search, "BUDGET_PER_FRAME", 1)
    scores = np.random.default_rng(0).dirichlet([0.5] * 3, 400)
    found = ps.parse(grammar, scores, method=method)
    assert found.exact == (method == "viterbi" and grammar != BRACKETS)
    depth = found.sentence.count("a")
    assert (
        found.sentence[-1:] == ["c"] if grammar != BRACKETS else found.sentence == list("a" * depth + "c" + "b" * depth)
    )
    prior = math.log(0.4) + (
        depth * math.log(0.6) if grammar == BRACKETS else (len(found.sentence) - 1) * math.log(0.3)
    )
    assert found.log_probability == pytest.approx(found.table(found.sentence).log_parsing[-1] + prior)


def test_long_sequences_do_not_underflow():
    truth = list("a" * 9000 + "b" * 11_000)
    for method in parser.METHODS:
        found = ps.parse(GRAMMAR, sharp(truth, "ab"), method=method)
        assert (found.frame_labels, found.exact) == (truth, True)
        assert found.log_probability == pytest.approx(20_000 * math.log(0.9) + math.log(0.3), abs=0.3)


def test_only_self_embedding_needs_the_chart():
    from plansight.compiler.sentences.rules import Rules

    texts = "S -> S 'a' | T\nT -> 'b' T |", "S -> 'a' S 'b' |", "S -> S S | 'a'", "S -> 'a' T | 'c'\nT -> S 'b'"
    assert [automaton.exact(Rules(ps.compile(t)), True, True) is not None for t in texts] == [True, False, False, False]


def test_real_scores(corpus):
    folder = corpus / "activity/50salads"
    names, data = np.array([line.split()[1] for line in (folder / "classes.txt").open()]), np.load(folder / "tcnn.npz")
    videos = sorted(key.removesuffix("_truth") for key in data if key.endswith("_truth"))
    models = [ps.compile(folder / f"grammars/split{n}.pcfg") for n in (1, 2, 3, 4)]
    options = {"labels": folder / "classes.txt", "background": "background", "method": "viterbi"}
    found = [
        ps.parse(models[np.searchsorted([5, 11, 17], int(v[4:6]))], data[f"{v}_scores"], **options) for v in videos
    ]
    truth = [names[data[f"{v}_truth"]] for v in videos]
    raw = ps.score([names[data[f"{v}_scores"].argmax(axis=1)] for v in videos], truth, background="background")
    parsed = ps.score(found, truth, background="background")
    assert (round(raw.accuracy, 1), round(raw.edit, 1)) == (58.2, 45.8)
    assert round(parsed.accuracy, 1) >= 58.4 and round(parsed.edit, 1) >= 55.6


@pytest.mark.parametrize("method", ["best-sentence", "viterbi"])
def test_where_the_scores_say_nothing_the_durations_place_the_boundary(method):
    durations = {"pour": {"mean": 90, "deviation": 20}, "stir": 45}
    found = ps.parse("S -> 'pour' 'stir'", [{"pour": 0.5, "stir": 0.5}] * 135, durations=durations, method=method)
    assert found.segments[0].end == pytest.approx(90, abs=5)


def test_integers_too_large_for_a_float_are_refused():
    for durations in {"pour": 10**400}, {"pour": {"mean": 3, "deviation": 10**400}}:
        with pytest.raises(ps.InputError, match="duration of 'pour'"):
            ps.parse("S -> 'pour'", [{"pour": 1}], durations=durations)
    with pytest.raises(ps.InputError, match="error rate of 'on'"):
        ps.align("blocks", [{"on(a,b)": 1}], errors={"on": 10**400})
