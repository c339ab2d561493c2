import minds
import numpy as np
import pytest

import plansight as ps

SCENE = {
    "places": {"desk": [0.5, 0.5], "fridge": [2.5, 0.5], "vault": [4.5, 0.5]},
    "map": ps.Map([[0, 0, 0, 1, 0]]),
    "objects": {
        "tray": {"on": {"desk": 0.5, "vault": 0.2}, "inside": {"fridge": 0.3}},
        "mug": {"on": "tray", "probability": 0.8, "facts": {"full": 0.3}},
    },
    "facts": {"(open fridge)": 0.5},
    "start": [1.5, 0.5],
}


def test_queries_equal_counts_over_drawn_worlds():
    tree = ps.Layout(SCENE).tree
    counts = np.zeros(4)
    for world in map(tree.sample, range(1500)):
        held, cold = world.holds("(on mug tray)"), world.holds("(in tray fridge)")
        at_hand = world.holds("(on tray desk)") or (cold and world.holds("(open fridge)"))
        counts += held, held and cold, held and at_hand, world.holds("(full mug)")
        assert world.holds("full(mug)") == world.holds("(full mug)") and not (cold and world.holds("(on tray desk)"))
    asked = [tree.on("mug", "tray"), tree.inside("mug", "fridge"), tree.reachable("mug"), tree.holds("(full mug)")]
    assert asked == pytest.approx([0.8, 0.24, 0.52, 0.3]) and asked == pytest.approx(counts / 1500, abs=0.04)
    assert not tree.sample(0).drawn


def test_a_drawn_world_follows_chains_and_refuses_typos():
    tree = ps.Layout(SCENE | {"start": "Desk"}).tree
    for world in map(tree.sample, range(30)):
        assert world.holds("(at mug desk)") == (world.holds("(on mug tray)") and world.holds("(on tray desk)"))
        assert world.holds("(in mug fridge)") == (world.holds("(on mug tray)") and world.holds("(in tray fridge)"))
    for typo in "(on mugg tray)", "(in mug frige)", "(ful mug)":
        with pytest.raises(ps.InputError, match="did you mean"):
            world.holds(typo)
    assert [tree.reachable("mug"), tree.reachable("mug", "vault")] == pytest.approx([0.52, 0.16])


def test_actions_change_it():
    tree = ps.Layout(SCENE).tree
    stored = tree.after("(take tray)").after("(put-in tray fridge)")
    assert stored.inside("mug", "fridge") == 0.8 and tree.after("(take mug)").on("mug", "tray") == 0
    assert [stored.after(f"({verb} fridge)").reachable("mug") for verb in ("open", "close")] == [0.8, 0]
    with pytest.raises(ps.InputError, match="cannot rest on"):
        tree.moved("tray", "on", "mug")


def test_from_boxes(corpus):
    boxes = [{"label": "Bowl", "box": [0, 50, 100, 100]}, {"label": "egg", "xywh": [30, 55, 20, 25]}]
    assert ps.SpatialTree.from_boxes(boxes).inside("egg", "bowl") > 0.9
    for name in "blocksworld", "cooking", "hanoi":
        assert np.mean(minds.support_hits(corpus / "perception" / "prodg" / name)) > 0.7


@pytest.mark.parametrize(
    "objects, message",
    [
        ({"a": "b", "b": "a"}, "in a circle"),
        ({"a": "dsk"}, "did you mean 'desk'"),
        ({"a": {"on": {"desk": 0.8, "vault": 0.8}}}, "sum to 1.6"),
        ({"a": {"upon": "desk"}}, "no key 'upon'"),
    ],
)
def test_bad_objects(objects, message):
    with pytest.raises(ps.InputError, match=message):
        ps.recognize(None, [[1, 0.5]], scene=SCENE | {"objects": objects})
