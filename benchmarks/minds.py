"""Intents and beliefs: the office from depth frames, the food trucks beside people's ratings, and trees from boxes."""

import json
import re
import sys
from itertools import product

import numpy as np
from harness import corpus, header, row

import plansight as ps
from plansight.domains.office.episodes import Office
from plansight.runtime.mind.timeline import evenly

EPISODES, PARTED, SLACK = 60, 1.0, 1.5
INTENTS = ("drink-water", "make-coffee", "read", "print", "water-plant", "tidy")
WORTHS = [0, 100, 200]  # Cells that a truck is worth walking.
TRUCKS = {"beta": 0.04, "noise": 0.4}  # The noise is large, as these walkers keep to a grid.
TRIED = [{"beta": beta, "noise": noise} for beta in (0.02, 0.04, 0.08) for noise in (0.2, 0.4, 0.8)]


def route(scene, start, plan):
    """The shortest way through a plan's places, a point every 5 cm."""
    stands, corners = scene.stands(start[None]).points, [start]
    for action in plan:
        if action.startswith("(go "):
            corners += list(scene.planner.path(corners[-1], stands[scene.site(action[4:-1])])[1:])
    return evenly(np.array(corners), 0.05)


def parting(scene, episode, plans):
    """The first frame by which the true plan's path has been a metre from that of each plan of each other intent.

    Two paths are compared at equal lengths, give or take SLACK. The frame is the one that is as far along the walk.
    """
    points = episode.track[:, 1:]
    own, latest = route(scene, points[0], episode.plan), 0
    for plan in {tuple(plan) for intent, plan in plans if intent != episode.intent}:
        rival, slack = route(scene, points[0], plan), round(SLACK / 0.05)
        near = rival[(np.arange(len(own))[:, None] + np.arange(-slack, slack + 1)).clip(0, len(rival) - 1)]
        apart = np.linalg.norm(near - own[:, None], axis=2).min(axis=1) > PARTED
        latest = max(latest, apart.argmax() if apart.any() else len(own))
    pairs = ps.dtw(points, own).path
    return pairs[:, 0][pairs[:, 1] >= latest].min(initial=len(points))


def office_scores(episodes, seed=0, width=320):
    """The recogniser gets the track and the map that `track` finds in the depth frames, and the scene's places."""
    model = ps.compile("office")
    office = Office(model, width)
    truth = ps.Layout(office.scene)
    cases = product(INTENTS, (False, True), (False, True))
    plans = [([f"({name})"], office.plan([name], stale, full)[1]) for name, stale, full in cases]
    scores = {key: [] for key in ("intent", "last", "action", "stale", "informed", "error", "height", "tracks")}
    for number in range(episodes):
        rng = np.random.default_rng([seed, number])
        episode = office.draw(rng)
        seen = ps.track([depth for depth, _ in office.film(episode, rng)], office.camera)
        frames = np.arange(seen.people[0].start, seen.people[0].end)
        found = ps.recognize(model, seen.points[0], scene=office.scene | {"map": seen.occupancy})
        best, named = np.zeros((2, len(episode.actions)), bool)  # A frame that was not tracked is wrong.
        best[frames] = [ranked[0].intent == episode.intent for ranked in found.history]
        named[frames] = np.array(found.actions) == np.array(episode.actions)[frames]
        scores["intent"] += list(best[parting(truth, episode, plans) :])
        scores["action"] += list(named)
        scores["last"].append(best[frames[-1]])
        if "(take mug shelf)" in episode.plan:
            believed = next(entry.probability for entry in found.beliefs if entry.belief == episode.belief[0])
            scores["stale" if "desk" in episode.belief[0] else "informed"].append(believed > 0.5)
        scores["error"] += list(np.hypot(*(seen.points[0] - episode.track[frames])[:, 1:].T))
        scores["height"].append(abs(seen.people[0].height - episode.height))
        scores["tracks"].append(len(seen.tracks))
    return scores


def truck_scene(case):
    """Cells are a metre wide. The near spot has truck K, and the actor may think anything of the far one."""
    blocked = np.zeros(case["grid"][::-1], bool)
    (x, y), (width, height) = case["wall_corner"], case["wall_size"]
    blocked[y - 1 : y - 1 + height, x - 1 : x - 1 + width] = True
    places = dict(zip(("near", "far"), case["parking_spots"], strict=True))
    return {
        "map": ps.Map(blocked, 1, (0.5, 0.5)),
        "places": places,
        "objects": {truck: "near" if spot == places["near"] else "far" for truck, spot in case["trucks"].items()},
        "beliefs": {"far": ["L", "M", "nothing"]},
        "desires": dict.fromkeys("KLM", WORTHS),
        "sight": 100,
    }


def truck_cases(folder):
    cases = map(json.loads, (folder / "scenarios.jsonl").read_text().splitlines())
    return [case for case in cases if not case["excluded"]]


def ratings(cases, who):
    return np.array([[case[f"{who}_desire_KLM"], case[f"{who}_belief_LMN"]] for case in cases])


def truck_ratings(cases, options):
    """An array (cases, desires or beliefs, 3)."""
    scenes, rated = {}, []
    for case in cases:
        key = str([case[name] for name in ("wall_corner", "wall_size", "trucks")])
        found = ps.recognize(None, case["path"], scene=scenes.setdefault(key, ps.Layout(truck_scene(case))), **options)
        believed = {entry.belief: entry.probability for entry in found.beliefs}
        beliefs = [believed[name] for name in ("(on l far)", "(on m far)", "(none far)")]
        rated.append([[found.desires[truck] for truck in "klm"], beliefs])
    return np.array(rated)


def correlations(rated, human):
    """Pearson's r, for desires and for beliefs."""
    return [np.corrcoef(rated[:, kind].ravel(), human[:, kind].ravel())[0, 1] for kind in (0, 1)]


def held_out_ratings(cases, tried):
    """The cases of each wall are rated with the options that do best on the other two walls."""
    human = ratings(cases, "human")
    walls, rated = np.array([str(case["wall_corner"] + case["wall_size"]) for case in cases]), np.empty_like(human)
    for own in (walls == wall for wall in set(walls)):
        rated[own] = max(tried, key=lambda each, own=own: sum(correlations(each[~own], human[~own])))[own]
    return rated


def support_hits(folder):
    """For each object whose support the problem states: whether the tree's likeliest one is the same.

    The boxes number equal discs in another way than the problems do, so discs are told apart by colour alone.
    """

    def plain(name):
        return re.sub(r"(?<=disk)\d*", "", name)

    hits = []
    for file in sorted((folder / "annotated_bboxes").iterdir()):
        init = (folder / "problems" / f"{file.stem}.pddl").read_text().partition(":init")[2].partition(":goal")[0]
        stack, links = [ps.SpatialTree.from_boxes(file).root()], []
        while stack:
            node = stack.pop()
            links += [(plain(child.name), plain(node.name)) for child in node.children]
            stack += node.children
        for thing, support in re.findall(r"\((?:on|at|ontable) (\w+) ?(\w*)\)", init):
            hits.append((link := (plain(thing), plain(support) or "floor")) in links)
            if hits[-1]:
                links.remove(link)
    return hits


def main(parts):
    if "office" in parts:
        scores = office_scores(EPISODES, seed=11)
        header(f"The office, {EPISODES} episodes, from depth frames", "measure", "value", "of")
        for label, key in {
            "top-1 intent once the paths have parted, % of frames": "intent",
            "top-1 intent at the end, % of episodes": "last",
            "the right action, % of frames": "action",
            "a false belief about the mug is found, % of episodes that need it": "stale",
            "a true belief about the mug is found, % of episodes that need it": "informed",
        }.items():
            row(label, f"{100 * np.mean(scores[key]):.1f}", len(scores[key]))
        for label, key in {"mean error of position, cm": "error", "mean error of height, cm": "height"}.items():
            row(label, f"{100 * np.mean(scores[key]):.1f}", len(scores[key]))
        row("episodes with one track", scores["tracks"].count(1), EPISODES)
    if "trucks" in parts:
        header("Food trucks, r with people", "model", "desires", "beliefs")
        cases = truck_cases(corpus() / "human-judgements" / "food-trucks")
        tried = [truck_ratings(cases, options) for options in TRIED]
        for name, rate in {
            "the authors": lambda: ratings(cases, "model"),
            f"Plansight, {TRUCKS}": lambda: tried[TRIED.index(TRUCKS)],
            "Plansight, options fitted on the other walls": lambda: held_out_ratings(cases, tried),
            "Plansight, the mean over all nine settings": lambda: np.mean(tried, axis=0),
        }.items():
            row(name, *(f"{r:.3f}" for r in correlations(rate(), ratings(cases, "human"))))
    if "boxes" in parts:
        header("Supports from boxes", "photographs", "right", "of")
        for name in "blocksworld", "cooking", "hanoi":
            hits = support_hits(corpus() / "perception" / "prodg" / name)
            row(name, sum(hits), len(hits))


if __name__ == "__main__":
    main(sys.argv[1:] or ("office", "trucks", "boxes"))
