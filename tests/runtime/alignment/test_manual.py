"""The manual's pages on alignment and evidence say what the product does."""

import re
from pathlib import Path

import plansight as ps
from plansight.runtime.evidence import records

DOCS = Path(__file__).parents[3] / "docs"


def named(page):
    return set(re.findall(r"`([^`\n]+)`", (DOCS / page).read_text("utf-8")))


def test_the_example_files_hold_the_same_frames(tmp_path):
    model = ps.compile("blocks", params={"blocks": 2})
    expected = ps.align(model, [{"holding(a)": 0.9, "on(a,b)": 0.2}, {"on(a,b)": 0.8}]).to_dict()
    examples = re.findall(r"```(csv|jsonl)\n(.*?)```", (DOCS / "evidence.md").read_text("utf-8"), re.S)
    assert len(examples) == 3
    for suffix, text in examples:
        (path := tmp_path / f"seen.{suffix}").write_text(text)
        assert ps.align(model, path).to_dict() == expected


def test_every_key_and_column_is_described():
    assert set(ps.align("blocks", [None]).to_dict()) <= named("alignment.md")
    assert {*records.INDEX_NAMES, *records.NAME_KEYS, *records.VALUE_KEYS, *records.WRAPPERS} - {""} <= named(
        "evidence.md"
    )
