"""Arithmetic: a self-embedding grammar whose terminals are no words."""

import pickle

import numpy as np
import pytest

import plansight as ps
from plansight.runtime.parsing import search

PLAIN = "E -> E '+' T [0.4] | T [0.6]\nT -> '(' E ')' [0.2] | '0' [0.4] | '1' [0.4]"
AMBIGUOUS = "R -> R '+' R [0.3] | '(' R ')' [0.1] | '0' [0.3] | '1' [0.3]"
LABELS, SENTENCE = list("01+()"), list("(0+1)+1")
SHARP = 0.01 + 0.95 * np.eye(5)[[LABELS.index(label) for label in SENTENCE]]


def long_and_noisy():
    truth = np.repeat(list("+".join(["(0+1)+1+(0+(1+0))"] * 30)), 5)
    return np.random.default_rng(0).normal(size=(len(truth), 5)) + 3 * (truth[:, None] == LABELS), truth


@pytest.mark.parametrize(("grammar", "method"), [(PLAIN, "best-sentence"), (AMBIGUOUS, "viterbi")])
def test_the_search_keeps_up_with_a_long_sequence(grammar, method):
    logits, truth = long_and_noisy()
    found = ps.parse(grammar, logits, labels=LABELS, logits=True, method=method)
    assert ps.score(found, truth).accuracy > 97


def test_a_search_that_falls_short_says_so_and_gives_a_whole_sentence(monkeypatch):
    monkeypatch.setattr(search, "BUDGET", 1)
    monkeypatch.setattr(search, "BUDGET_PER_FRAME", 1)
    with pytest.warns(ps.PlansightWarning, match="did not get to the last frame"):
        found = ps.parse(AMBIGUOUS, long_and_noisy()[0], labels=LABELS, logits=True, method="viterbi")
    assert not found.exact
    assert found.sentence.count("(") == found.sentence.count(")")


def test_every_verb_takes_the_grammars_own_spelling(tmp_path):
    model, log, table = ps.compile(PLAIN), tmp_path / "log.txt", tmp_path / "scores.csv"
    log.write_text("\n".join(SENTENCE))
    np.savetxt(table, SHARP, delimiter=",", header=",".join(LABELS), comments="")
    assert [found.sentence for found in ps.parse(model, [log, table])] == [SENTENCE] * 2
    assert ps.parse(model, SENTENCE).log_probability == ps.parse(model, log).log_probability
    for seen in SENTENCE, log, table:
        assert ps.recognize(model, seen).tree.children[0].children[0].children[0].task == "("
    assert ps.validate(model, SENTENCE)
    assert ps.validate(model, log)
    assert not ps.validate(model, SENTENCE[1:])
    assert "no action 'x'" in ps.validate(model, ["0", "x"]).reason


def test_terminals_that_differ_in_case_or_hold_spaces(tmp_path):
    model = ps.compile("S -> 'Take Cup' A\nA -> 'a' 'x' | 'A' 'y'")
    assert ps.recognize(model, ["take cup", "A"], clip=0).next_actions[0].action == "y"
    model.export(tmp_path / "rules.dot")
    assert (tmp_path / "rules.dot").read_text().count('label="(A)"') == 2
    with pytest.raises(ps.InputError, match="no states to draw"):
        ps.render(model)


def test_a_parse_can_come_back_from_a_worker():
    found = ps.parse(PLAIN, SHARP, labels=LABELS)
    whole = found.to_dict()
    copy = pickle.loads(pickle.dumps(found))
    assert copy.to_dict() == whole
    assert copy.table(["("]).prefix == found.table(["("]).prefix
