import random
from itertools import combinations

import numpy as np
import pytest
from ideal import Ideal
from PIL import Image

import plansight as ps
from plansight.domains.pictures.painter import REGISTERED, Painter, Style
from plansight.domains.pictures.sprites import SPLITS, open_sprites

SIZES = {"blocks": 866, "grid": 891, "grid-3x4": 2016, "hanoi": 1024, "elevator": 972}
LAMPS = """(define (domain lamps) (:predicates (lit ?l) (wired ?a ?b))
  (:action light :parameters (?l) :effect (lit ?l)))"""
TWO = "(define (problem two) (:domain lamps) (:objects left right) (:init (wired left right)) (:goal (lit left)))"


def scenes(model, count=None, **style):
    graph, painter, rng = model.graph(), Painter(model, Style(**style), "train"), random.Random(0)
    return [painter.paint(graph.atoms(state % graph.n_states), rng) for state in range(count or graph.n_states)]


@pytest.mark.parametrize(("name", "states"), SIZES.items())
def test_published_sizes_and_every_object_in_sight(name, states):
    model = ps.compile(name)
    assert model.graph().n_states == states
    everything = Ideal(model).objects
    for scene in scenes(model):
        assert scene.image.size == (48, 48)
        assert sorted(name for name, _ in scene.boxes) == everything
        sprites = [box for name, box in scene.boxes if name != "lift"]
        assert all(x >= 0 and y >= 0 and x + w <= 48 and y + h <= 48 for x, y, w, h in sprites)
        for (x, y, w, h), (u, v, width, height) in combinations(sprites, 2):
            assert x + w <= u or u + width <= x or y + h <= v or v + height <= y


def read_back(name, boxes):
    """The state's atoms, from the boxes and the picture's geometry alone."""
    middles = {thing: (x + w / 2, y + h / 2) for thing, (x, y, w, h) in boxes}
    for thing, (x, y) in middles.items():
        if name == "hanoi":
            yield f"(on {thing} p{int(x // 12) + 1})"
        elif name == "elevator":
            floor = f"f{4 - int(y // 12)}"
            yield (
                f"(lift-at {floor})" if thing == "lift" else f"(boarded {thing})" if x < 30 else f"(at {thing} {floor})"
            )
        elif y < 7.5:
            yield f"(holding {thing})"
        elif name == "grid":
            room = f"r{int((y - 6) // 14) + 1}-{int(x // 16) + 1}"
            yield f"(robot-at {room})" if thing == "robot" else f"(at {thing} {room})"
        else:
            under = [other for other, (u, v) in middles.items() if u // 9.6 == x // 9.6 and v - y == 7]
            yield f"(on {thing} {under[0]})" if under else f"(ontable {thing})"


@pytest.mark.parametrize("name", ["blocks", "grid", "hanoi", "elevator"])
def test_no_two_states_look_alike(name):
    for scene in scenes(ps.compile(name)):
        shown = {atom for atom in scene.atoms if not atom.startswith(("(clear", "(handempty"))}
        assert set(read_back(name, scene.boxes)) == shown


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("blocks", {"blocks": 1}),
        ("blocks", {"blocks": 30}),
        ("grid", {"rows": 1, "columns": 1, "objects": 1}),
        ("grid", {"rows": 7, "columns": 2, "objects": 12}),
        ("hanoi", {"discs": 14, "pegs": 3}),
        ("elevator", {"floors": 9, "passengers": 20}),
    ],
)
def test_any_size_gets_a_picture_that_it_fits_in(name, params):
    assert len(ps.render(ps.compile(name, params=params), seed=0).getcolors(2**16)) > 3


def test_a_picture_that_is_too_small_is_refused():
    with pytest.raises(ps.InputError, match="raise --pixels"):
        ps.render("blocks", pixels=12)


def test_pictures_are_fresh_unless_seeded():
    model = ps.compile("grid")
    assert len({picture.tobytes() for picture in ps.render(model, [3] * 20)}) == 20
    assert (
        ps.render(model, 3, seed=1) == ps.render(model, model.graph().atoms(3), seed=1) != ps.render(model, 3, seed=2)
    )


def test_each_object_is_hidden_independently_and_equally_often():
    model = ps.compile("elevator")
    names = Ideal(model).objects
    hidden = np.array([[name not in dict(s.boxes) for name in names] for s in scenes(model, 3000, occlusion=0.3)])
    assert np.abs(hidden.mean(axis=0) - 0.3).max() < 0.03
    assert np.abs(np.corrcoef(hidden.T) - np.eye(len(names))).max() < 0.07
    assert {tuple(dict(s.boxes)) for s in scenes(model, 50, occlusion=1, occluded=("passenger",))} == {("lift",)}


@pytest.mark.parametrize("name", SIZES)
def test_hidden_objects_leave_no_trace(name):
    assert len({scene.image.tobytes() for scene in scenes(ps.compile(name), 200, occlusion=1)}) == 1


def test_faults_of_the_camera():
    def pixels(**style):
        return np.asarray(
            ps.render("blocks", seed=0, renderer=lambda s: s.fill((0, 0, 0.5, 1), "gray"), **style), float
        )

    assert pixels(noise=0.1)[:, :20].std() == pytest.approx(25.5, rel=0.1)
    assert 18 < pixels(blur=3)[24, 24, 0] < pixels(blur=3)[24, 22, 0] < 128
    assert np.ptp(pixels(lighting=1)[:, :20]) > 10 > np.ptp(pixels()[:, :20])


def test_a_domain_without_a_renderer_gets_a_picture_of_each_true_atom():
    model = ps.compile(LAMPS, TWO)
    for scene in scenes(model):
        assert {f"(lit {name})" for name, _ in scene.boxes} == scene.atoms


def test_a_registered_renderer(monkeypatch):
    monkeypatch.setitem(REGISTERED, "lamps", None)

    def lamps(scene):
        assert scene.facts("wired") == [("left", "right")]
        for (lamp,) in scene.facts("lit"):
            scene.fill((0, 0, 0.5, 1) if lamp == "left" else (0.5, 0, 1, 1), "yellow", lamp)

    ps.register_renderer("Lamps", lamps)
    picture = ps.render(ps.compile(LAMPS, TWO), ["lit(right)"])
    assert picture.getpixel((40, 5)) == (255, 255, 0) != picture.getpixel((5, 5))


def test_a_faulty_renderer_is_named():
    with pytest.raises(ps.InputError, match=r"test_pictures.py:\d+: the renderer failed with ZeroDivisionError"):
        ps.render("grid", renderer=lambda scene: 1 / 0)
    with pytest.raises(ps.InputError, match="did you mean 'holding'"):
        ps.render("grid", renderer=lambda scene: scene.facts("hodling"))


def test_the_splits_share_no_sprite(tmp_path):
    for kind in "cats", "dogs":
        (tmp_path / kind).mkdir()
        for number in range(10):
            Image.new("RGB", (9, 9), (20 * number, len(kind), ord(kind[0]))).save(tmp_path / kind / f"{number}.png")
    for sprites in open_sprites(None), open_sprites(tmp_path):
        sets = [{sprites.sprite(1, s, n, 12).tobytes() for n in range(sprites.count(1, s))} for s in SPLITS]
        assert all(sets)
        assert not any(a & b for a, b in combinations(sets, 2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pixel": 9}, "did you mean 'pixels'"),
        ({"seed": "a"}, "seed must be"),
        ({"sprites": 3}, "or a folder"),
        ({"occluded": 3}, "no object or type '3'"),
        ({"renderer": [1]}, "a function or its name"),
        ({"state": {"(lit left)": 0.0}}, "a state is"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(ps.InputError, match=message):
        ps.render(ps.compile(LAMPS, TWO), **options)


def test_a_renderer_may_return_floats():
    assert ps.render(ps.compile(LAMPS, TWO), renderer=lambda scene: np.ones((9, 9, 3))).getpixel((0, 0)) == (255,) * 3


def test_classes_that_start_again_look_different(tmp_path):
    for name, colour in ("2", "red"), ("10", "blue"):
        (tmp_path / name).mkdir()
        for number in range(3):
            Image.new("RGB", (8, 8), colour).save(tmp_path / name / f"{number}.png")
    colours = [open_sprites(tmp_path).sprite(look, "train", 0, 4).getpixel((1, 1)) for look in range(6)]
    assert colours[0] == (255, 0, 0, 255)
    assert all(np.abs(np.subtract(a, b)).sum() > 50 for a, b in combinations(colours, 2))
