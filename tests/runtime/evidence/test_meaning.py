import numpy as np
import pytest
import simulate

import plansight as ps
from plansight.compiler import bits
from plansight.runtime.evidence.atoms import AtomEvidence


@pytest.fixture(scope="module")
def model():
    return ps.compile("blocks", params={"blocks": 3})


@pytest.fixture(scope="module")
def per_state():
    return np.random.default_rng(0).dirichlet(np.ones(22), 6)


def posteriors(model, evidence, **options):
    return ps.align(model, evidence, stay=0.3, **options).posteriors


def alone(model, frame, **options):
    return ps.align(model, [frame], **options).posteriors[0]


def test_every_form_of_state_evidence_agrees(model, per_state):
    torch = pytest.importorskip("torch")
    expected, graph = posteriors(model, per_state), model.graph()
    order = np.random.default_rng(1).permutation(22)
    forms = [
        (per_state.tolist(), {}),
        (list(per_state), {}),
        (np.asfortranarray(per_state), {}),
        (per_state.astype(">f8"), {}),
        (torch.tensor(per_state, requires_grad=True), {}),
        (list(torch.tensor(per_state)), {}),
        (np.log(per_state) + 50, {"logits": True}),
        (np.log(per_state), {"logits": True, "clip": 0}),
        (per_state[:, order], {"labels": order}),
        (per_state[:, order], {"labels": [graph.atoms(state) for state in order]}),
        (per_state[:, order], {"labels": [" ".join(graph.atoms(state)).upper() for state in order]}),
        ([dict(enumerate(row)) for row in per_state], {}),
    ]
    for evidence, options in forms:
        assert posteriors(model, evidence, **options) == pytest.approx(expected, abs=1e-9)
    assert posteriors(model, torch.tensor(per_state).bfloat16()) == pytest.approx(expected, abs=0.02)


def test_states_that_a_frame_leaves_out_share_the_rest(model):
    assert alone(model, {3: 0.5, 4: 0.3}) == pytest.approx([0.01] * 3 + [0.5, 0.3] + [0.01] * 17)


@pytest.mark.parametrize("seed", range(5))
def test_atoms_are_independent_given_the_state(model, seed):
    rng, table = np.random.default_rng(seed), simulate.truth_table(model.graph())
    said, asked = rng.choice([0, 0.2, 0.7, 1], model.n_atoms), rng.random(model.n_atoms) < 0.6
    clipped = np.clip(said, 1e-4, 1 - 1e-4)
    expected = np.where(table, clipped, 1 - clipped)[:, asked].prod(axis=1)
    frame = {atom: value for atom, value, wanted in zip(model.atoms, said, asked, strict=True) if wanted}
    assert alone(model, frame) == pytest.approx(expected / expected.sum())


def test_every_form_of_atom_evidence_agrees(model):
    values = np.random.default_rng(0).random((6, model.n_atoms))
    expected, names = posteriors(model, values), list(model.atoms)
    spellings = [str.upper, lambda name: name[1:-1], lambda name: name[1:-1].replace(" ", "(", 1).replace(" ", ",")]
    frames = [{spellings[t % 3](n): v for n, v in zip(names, row, strict=True)} for t, row in enumerate(values)]
    assert posteriors(model, [{"time": 3, "on(a,a)": 0.9, **frame} for frame in frames]) == pytest.approx(expected)
    assert posteriors(model, values[:, ::-1], labels=names[::-1]) == pytest.approx(expected)
    assert posteriors(model, np.log(values / (1 - values)), logits=True) == pytest.approx(expected)


def test_a_softmax_over_a_mutex_group_counts_once():
    model = ps.compile("hanoi", params={"discs": 1, "pegs": 3})
    frame = {"on d1 p1": 0.6, "on d1 p2": 0.3, "on d1 p3": 0.1}
    assert alone(model, frame) == pytest.approx([0.6, 0.3, 0.1])


def test_a_list_of_atoms_is_a_whole_state(model):
    state = sorted(model.graph().atoms(9))
    assert alone(model, state)[9] > 0.999
    assert ps.align(model, [state, None, {"handempty": 0.5}], stay=0.9).indices[0] == 9


def test_every_form_of_whole_state_agrees(model):
    state = sorted(model.graph().atoms(9))
    for frame in " ".join(state), iter(state), {tuple(atom[1:-1].split()) for atom in state}, {"state": state}:
        assert alone(model, frame) == pytest.approx(alone(model, state))
    assert [trace.indices.tolist() for trace in ps.align(model, [[" ".join(state)] * 2] * 3)] == [[9, 9]] * 3


def test_numbers_as_keys_pick_labels(model):
    labels = ["holding a", "holding b", "holding c"]
    expected = posteriors(model, [{"holding c": 0.9}, {"holding a": 0.8}])
    assert posteriors(model, [{2: 0.9}, {0: 0.8}], labels=labels) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("evidence", "labels", "message"),
    [
        ([[0.1, 0.2]], {"holding a", "holding b"}, "in the order of the columns"),
        ([[0.1, 0.2]], {0: "holding a", 2: "holding b"}, "none has the number 1"),
        ([[0.1, 0.2]], ["holding a", "holdin b"], "the label of column 1: unknown atom"),
        ([{"clear a": 0.1}], ["holding a"], "name their own columns"),
    ],
)
def test_bad_labels(model, evidence, labels, message):
    with pytest.raises(ps.InputError, match=message):
        ps.align(model, evidence, labels=labels)


def test_no_evidence_is_uniform(model):
    for frame in None, {}, {"on(a,b)": None}, {"on(a,a)": 1}:
        assert alone(model, frame) == pytest.approx(np.full(22, 1 / 22))


def test_derived_atoms_count_and_static_ones_do_not():
    domain = """(define (domain d) (:predicates (lit ?x) (lamp ?x) (bright)) (:derived (bright) (forall (?x) (lit ?x)))
        (:action light :parameters (?x) :precondition (lamp ?x) :effect (lit ?x)))"""
    problem = "(define (problem p) (:domain d) (:objects a b) (:init (lamp a) (lamp b)) (:goal (bright)))"
    assert alone(ps.compile(domain, problem), {"bright": 0.75, "lamp a": 0}) == pytest.approx([1 / 6] * 3 + [1 / 2])


def with_value(value):
    values = np.full((4, 22), 0.04)
    values[2, 7] = value
    return values


@pytest.mark.parametrize("given", [{}, {"stay": 0}, {"method": "greedy", "stay": 0}, {"clip": 0}])
@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        (np.ones((4, 21)), r"shape \(4, 21\).*22 states.*--labels"),
        (np.ones((22, 4)), "transpose"),
        (np.ones(22), r"array\[None\]"),
        (np.ones((1, 1, 1, 22)), "must be"),
        ([], "no frames"),
        (with_value(np.nan), "frame 2, column 7: the value is NaN"),
        (with_value(-3.2), "frame 2, column 7: -3.2 is not a probability.*--logits"),
        (with_value(40), "percentages"),
        (np.array([with_value(0.1)] * 7 + [with_value(np.inf)]), "sequence 7: frame 2"),
        ([{"on(a,b)": 0.5}, {"on(a,b)": float("nan")}], r"frame 1, 'on\(a,b\)': the value is NaN"),
        ([{"on(a,b)": "maybe"}], "not a number"),
        ([{"holdin(a)": 0.5}], "did you mean 'holding'"),
        ([{"on(a,z)": 0.5}], "no object 'z'"),
        ([{"on(a)": 0.5}], "takes 2 arguments"),
        ([{"on(a,b)": 0.5, "(on a b)": 0.6}], "two different values"),
        ([[0.5] * 22, [0.5] * 21], "frame 1 is not like frame 0"),
        ({"on(a,b)": 0.5}, r"\[frame\]"),
        ([0.5] * 22, "put a single frame in a list"),
    ],
)
def test_mistakes_say_how_to_mend_them(model, evidence, message, given):
    with pytest.raises(ps.InputError, match=message):
        ps.align(model, evidence, **given)


@pytest.mark.parametrize("clip", [None, 0])
def test_long_sequences_score_by_patterns_as_short_ones_do_by_bytes(clip):
    graph, rng = ps.compile("grid", params={"rows": 4, "columns": 5}).graph(), np.random.default_rng(0)
    values = rng.choice([0, 0.2, 0.7, np.nan], (70, graph.model.n_atoms), p=[0.02, 0.4, 0.4, 0.18])
    evidence = AtomEvidence(values, graph, np.arange(values.shape[1], dtype=np.int32), [], clip)
    evidence.score(0, scores := np.empty((70, graph.n_states)))
    assert len(evidence._truth._patterns.runs) < len(evidence._truth.table) / 2
    true, chances = bits.unpack(graph.states[::50], values.shape[1]), values.clip(evidence.clip, 1)[:, None]
    with np.errstate(divide="ignore"):
        assert scores[:, ::50] == pytest.approx(np.nansum(np.log(np.where(true, chances, 1 - chances)), axis=2))
