import json

import pytest
from pddl_samples import ADL_DOMAIN, ADL_PROBLEM, PLAN

import plansight as ps
from plansight.files import read_text
from plansight.runtime.evidence.plan_file import parse_plan, write_plan

WORDS = [tuple(action[1:-1].split()) for action in PLAN]


def read_plan(path):
    return parse_plan(read_text(path), path)


def lines(form):
    return "".join(
        form.format(n=n, whole=whole, bare=whole[1:-1], call=f"{words[0]}({', '.join(words[1:])})") + "\n"
        for n, (whole, words) in enumerate(zip(PLAN, WORDS, strict=True))
    )


@pytest.mark.parametrize(
    "text",
    [
        lines("{whole}") + "; cost = 4 (unit cost)\n",
        "\ufeff# a plan\r\n\r\n" + lines("\t{whole}  ; why (\r"),
        lines("{whole} # why"),
        lines("{bare}").upper(),
        lines("{call}"),
        lines("{bare} (1)"),
        lines("{n}: {whole}"),
        lines("{n}. {call}"),
        lines("{n}) {bare}"),
        lines("{n} {whole}"),
        lines("- {whole}"),
        lines("step    {n}: {bare}"),
        lines("{n}.000: {whole}  [1.000]"),
        lines("{n}.0003:   {whole} [D:1.00; C:0.10]"),
        lines('"{bare}"'),
        " ".join(PLAN),
        f"({' '.join(PLAN)})",
        json.dumps(PLAN),
        json.dumps(PLAN, indent=2),
        str([action[1:-1] for action in PLAN]),
        f"[{', '.join(PLAN)}]",
    ],
)
def test_forms_of_one_plan(tmp_path, text):
    (tmp_path / "plan").write_bytes(text.encode())
    assert [step.words for step in read_plan(tmp_path / "plan")] == WORDS


def test_numbers_as_arguments_are_kept(tmp_path):
    (tmp_path / "plan").write_text("(go 1)\ngo(2)\ngo 3 4\n3d-print 5\n")
    assert [" ".join(step.words) for step in read_plan(tmp_path / "plan")] == ["go 1", "go 2", "go 3 4", "3d-print 5"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"(a)\n(b c\n", "plan:2:1: the parentheses do not match"),
        (b"1: (a)\n\n0: (b)\n", "plan:3:1: step 0 comes after step 1"),
        ("(a)".encode("utf-16"), "plan:1:1: this file is not UTF-8"),
    ],
)
def test_refusals(tmp_path, data, words):
    (tmp_path / "plan").write_bytes(data)
    with pytest.raises(ps.InputError, match=words):
        read_plan(tmp_path / "plan")


def test_written_plans_keep_the_users_spelling(tmp_path):
    write_plan(ps.compile(ADL_DOMAIN, ADL_PROBLEM), ["(flip porch)", None, "(surge)"], tmp_path / "plan")
    assert (tmp_path / "plan").read_text().startswith("(Flip Porch)\n; ")
    assert read_plan(tmp_path / "plan") == [(("flip", "porch"), 1), (("surge",), 3)]
