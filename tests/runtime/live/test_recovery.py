"""What the domain forbids is flagged, the trace is picked up again, and the rates adapt."""

import gc
import tracemalloc
from itertools import islice

import numpy as np
import pytest
import simulate

import plansight as ps
from plansight.compiler import bits
from plansight.runtime.behaviour.walks import wander

GRAMMAR = "S -> A [0.6] | B [0.4]\nA -> 'pour' 'stir' 'serve' [1]\nB -> 'cut' 'fry' 'serve' [1]"


@pytest.fixture(scope="module")
def blocks():
    return ps.compile("blocks")


def followed(model, frames, **options):
    tracker = ps.Tracker(model, **options)
    return [tracker.update(frame) for frame in frames]


def starts(estimates):
    return sorted({estimate.anomaly.start for estimate in estimates if estimate.anomaly})


@pytest.mark.parametrize(
    "options", [{}, {"stay": 0.1}, {"lag": 2}, {"goals": ["(on a b) (on b c)", "(on c a) (on a e)"]}]
)
def test_a_jump(blocks, options):
    rng, graph = np.random.default_rng(1), blocks.graph()
    states = np.concatenate([simulate.walk(graph, 20, rng), simulate.walk(graph, 20, rng)])
    estimates = followed(blocks, np.where(simulate.truth_table(graph)[states], 0.9, 0.1), **options)
    assert starts(estimates) == [20] and estimates[19].exact and not estimates[-1].exact
    wrong = {estimate.frame for estimate in estimates if estimate.index != states[estimate.frame]}
    assert wrong <= (set() if "lag" in options else {20, 21})


def test_one_wild_frame_is_flagged_but_not_followed(blocks):
    frames = np.eye(866)[[0, 0, 1, 1, 1, 800, 1, 1, 0, 0]]
    estimates = followed(blocks, frames, lag=1)
    assert starts(estimates) == [5] and estimates[-1].exact and estimates[6].index != 800


def test_without_recovery_it_is_the_plain_filter(blocks):
    frames = np.eye(866)[[0, 1] + [800] * 5]
    last = followed(blocks, frames, stay=0.5, recover=False)[-1]
    assert last.exact and last.log_likelihood == pytest.approx(ps.align(blocks, frames, stay=0.5).log_likelihood)
    with pytest.raises(ps.UnexplainedError, match="frame 2"):
        followed(blocks, frames, stay=0.5, clip=0)


@pytest.mark.parametrize("dwell", [1, 19])
def test_the_rates_adapt_causally(blocks, dwell):
    rng, graph = np.random.default_rng(0), blocks.graph()
    states, stay, _ = simulate.film(simulate.walk(graph, 140, rng), rng, dwell)
    frames = simulate.classifier(graph, states[:140], rng, 3.5)
    estimates = followed(blocks, frames)
    assert estimates[-1].stay == pytest.approx(stay, abs=0.06) and not starts(estimates)
    right = np.mean([estimate.index for estimate in estimates] == states[:140])
    assert right > 0.9 > 0.75 > np.mean(frames.argmax(axis=1) == states[:140])
    assert followed(blocks, frames[:40])[-1].to_dict() == estimates[39].to_dict()


def test_a_jump_among_too_many_states_to_list():
    model, rng = ps.compile("blocks", params={"blocks": 12}), np.random.default_rng(0)
    walks = [islice(wander(model, model.packed_initial_state, rng), 60, 75) for _ in range(2)]
    states = np.array([state for walk in walks for _, state in walk])
    true = bits.unpack(states, model.n_atoms)
    frames = np.where(true ^ (rng.random(true.shape) < 0.01), 0.99, 0.01)
    estimates = followed(model, frames, stay=0.1, lag=2, beam=32, goals=["(on a b)", "(on b a)"])
    assert starts(estimates) == [15] and sum(entry.probability for entry in estimates[-1].intents) == pytest.approx(1)
    assert [estimate.state for estimate in estimates[2:]] == list(map(model.true_atoms, states[:-2]))


def test_on_the_beam_an_unsure_action_counts_at_once_and_can_be_taken_back():
    model, options = ps.compile("blocks", params={"blocks": 12}), {"goals": ["(on a b)", "(on b a)"], "start": "init"}
    still = dict.fromkeys((f"(holding {block})" for block in "abcdefghijkl"), 0.001)

    def intents(*frames):
        last = followed(model, [still, *(still | frame for frame in frames)], stay=0.5, **options)[-1]
        return last.confidence, [each.probability for each in sorted(last.intents, key=lambda each: each.index)]

    unsure = {"(holding a)": 0.985}
    (doubt, at_once), (_, if_sure) = intents(unsure), intents({"(holding a)": 1})
    assert 0.5 < doubt < 0.9 and at_once == if_sure != intents({})[1]
    refuted = {"(holding b)": 1, "(holding a)": 0}
    assert intents({"(holding a)": 0.985, "(holding b)": 0.9}, refuted)[1] == intents({"(holding b)": 1})[1]


@pytest.mark.parametrize("options", [{}, {"goals": ["(on c e) (on e a)", "(on d b)"]}])
@pytest.mark.parametrize("size", [5, 12])
def test_a_log_with_a_gap(size, options):
    log = ["pick-up a", "stack a b", "stack e a", "pick-up c", "stack c e"]
    estimates = followed(ps.compile("blocks", params={"blocks": size}, max_states=1000), log, **options)
    assert starts(estimates) == [2] and {"(on a b)", "(on e a)", "(on c e)"} <= estimates[-1].state
    assert not options or estimates[-1].intent == ["(on c e)", "(on e a)"]


def test_a_hierarchy_with_a_gap_and_then_a_new_plan():
    model = ps.compile("household")
    first, second = ps.sample(model, intent="water-plant", seed=0), ps.sample(model, intent="make-tea", seed=0)
    log = first.actions[:2] + first.actions[3:]
    estimates = followed(model, log + second.actions)
    assert starts(estimates) == [2, len(log)]
    assert (estimates[len(log) - 1].intent, estimates[-1].intent) == (first.intent, second.intent)
    assert estimates[-1].state == ps.align(model, second.actions).states[-1]


def test_a_video_of_two_activities():
    labels = ["cut", "fry", "serve", "pour", "stir"]
    estimates = followed(GRAMMAR, 0.95 * np.eye(5)[np.repeat([0, 1, 2, 3, 4], 6)] + 0.01, labels=labels)
    assert starts(estimates) == [18]
    assert [(estimates[at].intent, estimates[at].next_action) for at in (10, 28)] == [
        (["B"], "serve"),
        (["A"], "serve"),
    ]


def test_memory_does_not_grow(blocks):
    tracker, rng = ps.Tracker(blocks, goals=["(on a b)", "(on b a)"], lag=1, stay=0.5), np.random.default_rng(0)
    sizes = []
    tracemalloc.start()
    for _ in range(2):
        for _ in range(60):
            tracker.update({str(state): 0.4 for state in rng.choice(866, 2, replace=False)})
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 5000
