import nltk
import pytest

import plansight as ps
from plansight.grammar import cfg

CLEAN = "S -> 'take cup' A [0.25] | \"it's\" [0.75]\nA -> 'a' A [0.5] | [0.5]\n"


def read(text):
    return cfg.read_grammar(text, "g.pcfg")


def test_the_corpus_reads_as_nltk_reads_it(corpus):
    paths = sorted(corpus.glob("activity/**/*.pcfg"))
    assert len(paths) == 48
    for path in paths:
        assert read(path.read_text()) == cfg.from_nltk(nltk.PCFG.fromstring(path.read_text()))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        "Making tea\n" + CLEAN,
        "# caf\ufffd\n" + CLEAN.replace("]\n", "]  # 'a note\n"),
        CLEAN.replace(" | ", "\n\t| "),
        CLEAN.replace(" | ", " | \\\n "),
        CLEAN.replace(" -> ", "\xa0->\xa0"),
        CLEAN.replace(" -> ", "->").replace(" [", "["),
        CLEAN.replace("->", "→").replace("0.", "0,"),
        CLEAN.replace("'a'", "\u2018a\u2019").replace("| [", "| ε ["),
        CLEAN.replace("| [0.5]", "| '' [5e-1]"),
        CLEAN.replace("A [0.5] | ", "A [0.5]\nA -> "),
    ],
)
def test_a_grammar_as_people_write_it(text):
    assert cfg.is_grammar(text)
    assert read(text) == read(CLEAN) == cfg.from_nltk(nltk.PCFG.fromstring(CLEAN))


def test_the_start_directive_and_rounding():
    grammar = read("A -> 'a' [0.33] | 'b' [0.33] | 'c' [0.33]\n% start S\nS -> A [1]")
    assert grammar.start == "S"
    assert ps.parse(cfg.format_grammar(grammar), [[1, 0, 0]], clip=0).log_probability == pytest.approx(-1.0986123)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> 'a' Tae\nTea -> 'b'", "g.pcfg:1: 'Tae' has no rule.*did you mean 'Tea'"),
        ("S -> 'a' [0.5] | 'b' [0.4]", "g.pcfg:1: the probabilities of 'S' sum to 0.9"),
        ("S -> A [1.0]\nA -> 'a'", "g.pcfg:2: an alternative of 'A' has no probability"),
        ("S -> 'a'\nS -> 'b", "g.pcfg:2:6: this quote is not closed"),
        ("S -> 'a' [half]", "g.pcfg:1:10: a probability is a number"),
        ("S -> 'a'\n  | 'b' + 'c'", r"g.pcfg:2:9: '\+' cannot stand here"),
        ("S -> 'a'\nS 'b'", "g.pcfg:2:3: a rule is a nonterminal, an arrow"),
        ("S → A ?\nA → 'a'", r"g.pcfg:1:7: '\?' cannot stand here"),
        ("%start T\nS -> 'a'", "g.pcfg:1: the start symbol 'T' has no rule"),
        ("# nothing", "there are no rules"),
    ],
)
def test_errors_name_the_cause_and_the_place(text, message):
    with pytest.raises(ps.InputError, match=message):
        read(text)


def test_symbols_that_differ_only_in_case_stay_apart(tmp_path):
    text = "S -> 'A' a '(' [0.5] | 'a' A [0.5]\nA -> 'a' [1.0]\na -> ')' [1.0]\n"
    ps.compile(text).save(tmp_path / "g.npz")
    model = ps.load(tmp_path / "g.npz")
    assert sorted(read(model.to_text()).rules) == sorted(read(text).rules)
    assert ps.parse(model, [{"A": 0.9}, {")": 0.9}, {"(": 0.9}]).sentence == ["A", ")", "("]
    assert ps.compile(nltk.PCFG.fromstring(text)).to_text() == model.to_text()
