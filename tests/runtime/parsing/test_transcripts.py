import nltk
import numpy as np
import pytest

import plansight as ps
from plansight.runtime.parsing.transcripts import read_labelled

SEGMENTS = "video,start,end,label\nv1,0,2,boil\nv1,2,3,pour\nv2,0,4,pour\n"


def test_a_worked_score():
    found = ps.score(list("aaaabcc--a"), list("aabbbbcc--"), background="-")
    assert (found.accuracy, found.edit) == (50, 75)
    assert (found.f1_10, found.f1_25, found.f1_50) == pytest.approx((600 / 7, 600 / 7, 200 / 7))


def test_the_edit_score_agrees_with_nltk():
    rng = np.random.default_rng(0)
    for _ in range(50):
        ours, theirs = rng.integers(3, size=(2, 12))
        a, b = ("".join(map(str, labels[np.diff(labels, prepend=-1) != 0])) for labels in (ours, theirs))
        assert ps.score(ours, theirs).edit == pytest.approx(100 * (1 - nltk.edit_distance(a, b) / max(len(a), len(b))))


@pytest.mark.parametrize(
    "text",
    [
        SEGMENTS,
        SEGMENTS.replace("4,pour", "4.0,Pour"),
        "video,frame,label\nv1,0,boil\nv1,1,boil\nv1,2,pour\n" + "".join(f"v2,{n},pour\n" for n in range(4)),
        "\ufeff" + SEGMENTS.replace(",", ";").replace("\n", ";\r\n") + ";;;\r\n",
        "My videos\n\n" + SEGMENTS.replace(",", "\t").replace("video", "Video").replace("label", "LABEL"),
        SEGMENTS.replace(",", ", ").replace("boil", '"boil"'),
    ],
)
def test_a_table_of_segments(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert [found.labels for found in read_labelled(tmp_path / "t.csv")] == [["boil", "boil", "pour"], ["pour"] * 4]


def test_a_gap_between_segments_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text(SEGMENTS.replace("2,3", "3,4"))
    with pytest.raises(ps.InputError, match=r"t\.csv:3: this segment must start at 2"):
        ps.learn_durations(tmp_path / "t.csv")


def test_a_folder_of_frame_labels(tmp_path):
    for name, labels in ("1.txt", "aab"), ("2.txt", "aaaab"):
        (tmp_path / name).write_text("\n".join(labels) + "\n")
    assert {label: found["mean"] for label, found in ps.learn_durations(tmp_path).items()} == {"a": 3, "b": 1}
    assert ps.induce(tmp_path, order=1).to_text() == "S -> 'a' S_a [1.0]\nS_a -> 'b' S_b [1.0]\nS_b -> [1.0]\n"


def test_an_induced_grammar_gives_the_transcripts_their_frequencies(tmp_path):
    (tmp_path / "t.txt").write_text("green tea: boil, pour\ngreen tea: boil steep pour\nwater: pour\nwater: pour\n")
    inside = nltk.InsideChartParser(
        nltk.PCFG.fromstring(ps.induce(tmp_path / "t.txt").to_text().replace("-> [1.0]", "-> 'end' [1.0]"))
    )
    for words, chance, intent in ("boil pour", 0.25, "green_tea"), ("pour", 0.5, "water"):
        (tree,) = inside.parse([*words.split(), "end"])
        assert (tree.prob(), tree[0].label()) == (chance, intent)
