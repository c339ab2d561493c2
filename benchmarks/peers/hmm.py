"""Decoding on a given matrix: by hmmlearn, by kaldi-decoder, and as one would write it in NumPy and SciPy."""

import json
from pathlib import Path

import numpy as np

STAY = 2 / 3  # The true rate in doors.py's inputs, which Plansight has to fit.


def random_walker(graph):
    """P, from the graph's adjacency alone."""
    matrix = graph.to_scipy()
    matrix.setdiag(0)
    matrix.eliminate_zeros()
    degrees = np.diff(matrix.indptr)
    matrix.data = np.repeat(1 / degrees, degrees)
    return matrix


def hmmlearn_decoder(matrix):
    from hmmlearn.base import BaseHMM

    class Given(BaseHMM):
        def _compute_log_likelihood(self, X):
            return np.log(X)

    hmm = Given(matrix.shape[0])
    hmm.startprob_, hmm.transmat_ = np.full(matrix.shape[0], 1 / matrix.shape[0]), matrix.toarray()
    return lambda probabilities: hmm.decode(probabilities)[1]


def kaldi_decoder(matrix):
    import kaldifst
    from kaldi_decoder import DecodableCtc, FasterDecoder, FasterDecoderOptions

    size, edges = matrix.shape[0], matrix.tocoo()
    fst = kaldifst.StdVectorFst()
    for _ in range(size + 1):
        fst.add_state()
    fst.start = size
    for state in range(size):
        fst.set_final(state, 0.0)
        fst.add_arc(size, kaldifst.StdArc(state + 1, state + 1, 0.0, state))
    for source, target, chance in zip(edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True):
        fst.add_arc(source, kaldifst.StdArc(target + 1, target + 1, -np.log(chance), target))
    decoder = FasterDecoder(fst, FasterDecoderOptions(beam=1e9, max_active=2**31 - 1))

    def decode(probabilities, fst=fst):  # The decoder keeps neither the graph nor the scores alive.
        scores = np.log(probabilities)
        decoder.decode(DecodableCtc(scores))
        return np.array(kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])[2]) - 1

    return decode


def numpy_decoder(matrix):
    """The forward pass alone, which leaves it less to do than the others: it returns only the last state."""
    into = matrix.T.tocsr()
    sources, starts, weights = into.indices.astype(np.intp), into.indptr[:-1], np.log(into.data).astype(np.float32)

    def decode(probabilities):
        scores = np.log(probabilities)
        best = scores[0]
        for frame in scores[1:]:
            best = np.maximum.reduceat(best[sources] + weights, starts) + frame
        return best.argmax(keepdims=True)

    return decode


def timed_matrix():
    import scipy.sparse

    walker = scipy.sparse.load_npz("walker.npz")
    return STAY * scipy.sparse.eye_array(walker.shape[0], format="csr") + (1 - STAY) * walker


def align(likelihoods):
    """The best path and the confidence in it. It fits nothing, names nothing, and looks for no anomaly."""
    out = timed_matrix()
    into, path = out.T.tocsr(), np.empty(len(likelihoods), int)
    sources, weights, rows = into.indices.astype(np.intp), np.log(into.data).astype(np.float32), np.log(likelihoods)
    for t in range(1, len(rows)):
        rows[t] += np.maximum.reduceat(rows[t - 1][sources] + weights, into.indptr[:-1])
    path[-1] = rows[-1].argmax()
    for t in range(len(rows) - 1, 0, -1):
        edges = slice(*into.indptr[path[t] : path[t] + 2])
        path[t - 1] = sources[edges][(rows[t - 1][sources[edges]] + weights[edges]).argmax()]
    past, future = likelihoods.astype(float), np.ones(out.shape[0])
    for t in range(1, len(past)):
        past[t] *= into @ (past[t - 1] / past[t - 1].sum())
    confidence = np.empty(len(path))
    for t in range(len(path) - 1, -1, -1):
        confidence[t] = past[t, path[t]] * future[path[t]] / (past[t] @ future)
        future = out @ (future * likelihoods[t])
        future /= future.sum()
    return json.dumps({"indices": path.tolist(), "confidence": confidence.tolist()})


def of_atoms(values, truth):
    """Each state's likelihood, by one product of matrices."""
    values = np.clip(values, 1e-4, 1 - 1e-4).astype(np.float32)
    scores = np.log(values / (1 - values)) @ truth.T.astype(np.float32)
    return np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -80))


def align_file(name):
    if name.endswith(".npy"):
        return align(np.maximum(np.load(name), 1e-12))
    if name.endswith(".csv"):
        values = np.loadtxt(name, delimiter=",", skiprows=1)
    else:
        values = np.array([list(json.loads(line).values()) for line in Path(name).read_text().splitlines()])
    return align(of_atoms(values, np.load("truth.npz")["truth"]))


def align_pictures():
    import onnxruntime
    from PIL import Image

    session, paths = onnxruntime.InferenceSession("vision.onnx"), sorted(Path("frames").iterdir())
    given, outputs = session.get_inputs()[0], []
    for first in range(0, len(paths), 64):
        batch = np.stack([Image.open(path).convert("RGB") for path in paths[first : first + 64]])
        outputs.append(session.run(None, {given.name: batch})[0])
    labels, atoms = json.loads(session.get_modelmeta().custom_metadata_map["plansight"])["labels"], np.load("truth.npz")
    return align(of_atoms(np.concatenate(outputs), atoms["truth"][:, atoms["names"].searchsorted(labels)]))


def follow():
    """The forward filter, with a line of JSON for each frame."""
    into, truth = timed_matrix().T.tocsr(), np.load("truth.npz")["truth"].astype(np.float32)
    belief, lines = np.ones(len(truth)), []
    for line in Path("seen.jsonl").read_text().splitlines():
        belief = (into @ belief) * of_atoms(np.array([list(json.loads(line).values())]), truth)[0]
        belief /= belief.sum()
        lines.append(json.dumps({"index": int(belief.argmax()), "confidence": belief.max()}))
    return lines
