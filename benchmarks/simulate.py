"""Random walks, and what an imperfect perceiver makes of them. Tests and benchmarks share these."""

import numpy as np


def walk(graph, steps, rng):
    """A path that is uniform over each state's distinct successors other than itself."""
    path = [int(rng.integers(graph.n_states))]
    while len(path) < steps:
        state = path[-1]
        successors = sorted(set(graph.targets[graph.offsets[state] : graph.offsets[state + 1]].tolist()) - {state})
        path.append(successors[rng.integers(len(successors))] if successors else state)
    return np.array(path)


def film(path, rng, dwell=1, dropped=0.0):
    """Each state lasts 1 to `dwell` frames, and a share of them is dropped. Returns the states, stay and skip."""
    kept = path[rng.random(len(path)) >= dropped]
    return np.repeat(kept, rng.integers(1, dwell + 1, len(kept))), 1 - 2 / (dwell + 1), dropped


def gaussian(states, columns, rng, errors="independent", correlation=0.9):
    """Unit noise a frame. `drifting` errors are autoregressive, `restarting` ones start afresh with each state, and
    `shared` ones have a part that lasts as long as the state."""
    noise = rng.standard_normal((len(states), columns), np.float32)
    changes = np.diff(states, prepend=-1) != 0
    if errors == "shared":
        lasting = rng.standard_normal((changes.sum(), columns), np.float32)[changes.cumsum() - 1]
        return correlation**0.5 * lasting + (1 - correlation) ** 0.5 * noise
    for frame in range(1, len(states)):
        if errors == "drifting" or (errors == "restarting" and not changes[frame]):
            noise[frame] = correlation * noise[frame - 1] + (1 - correlation**2) ** 0.5 * noise[frame]
    return noise


def softmax(logits):
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def classifier(graph, states, rng, signal=3.0, sharpness=1.0, errors="independent"):
    """Probabilities per state, from a signal on the true one and noise on all. A `sharpness` of 1 is calibrated."""
    logits = gaussian(states, graph.n_states, rng, errors)
    logits[np.arange(len(states)), states] += signal
    return softmax(logits * np.float32(signal * sharpness))


def truth_table(graph):
    """(states, atoms)"""
    names = list(graph.model.atoms)
    return np.array([[name in true for name in names] for true in map(graph.atoms, range(graph.n_states))])


def detectors(table, states, rng, signal=2.0, sharpness=1.0, errors="independent"):
    """Probabilities per atom, each from a noisy detector of its own."""
    readings = signal * (table[states] - 0.5) + gaussian(states, table.shape[1], rng, errors)
    return 1 / (1 + np.exp(-signal * sharpness * readings))


def bursts(graph, states, rng, share=0.25, length=5, near=False):
    """The states that are seen, when for stretches of about `length` frames a wrong one is."""
    seen, frame = states.copy(), 0
    while frame < len(states):
        frame += rng.geometric(share / (1 - share) / length)
        size = rng.geometric(1 / length)
        if frame < len(states):
            successors = graph.targets[graph.offsets[states[frame]] : graph.offsets[states[frame] + 1]]
            seen[frame : frame + size] = rng.choice(successors) if near else rng.integers(graph.n_states)
        frame += size
    return seen
