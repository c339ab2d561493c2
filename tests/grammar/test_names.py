import pytest

from plansight.grammar.names import split_name, split_names


@pytest.mark.parametrize("text", ["(on a b)", "on(a,b)", "on a,b", "on a b", " ON ( A ,\tb ) "])
def test_spellings_of_a_name(text):
    assert split_name(text) == ("on", "a", "b")


@pytest.mark.parametrize(
    "text",
    [
        "(on a b) (free)",
        "on(a, b), free",
        "on a b; free",
        "on a b & free",
        "(and (on a b) (free))",
        "{'(on a b)', '(free)'}",
    ],
)
def test_spellings_of_a_list(text):
    assert list(map(split_name, split_names(text))) == [("on", "a", "b"), ("free",)]
