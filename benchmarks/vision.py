"""From pictures to traces, beside the published table: python benchmarks/vision.py [--keep DIR] [PART...] [DOMAIN...].

The parts are rendering, clean, occluded and labels. With --keep, what DIR already holds is used again.
"""

import argparse
import json
import resource
import tempfile
import time
import warnings
from itertools import groupby
from pathlib import Path

import numpy as np
import simulate
from harness import header, row
from ideal import Ideal

import plansight as ps

DOMAINS = ("grid", "grid-3x4", "hanoi", "blocks", "elevator")
# Morgan and Muise, "Learning to Recognize Reachable States from Visual Domains", Canadian AI 2023.
PUBLISHED = {
    "top-1 %": (21.68, 22.16, 80.23, 78.15, 75.53),
    "top-5 %": (85.70, 86.40, 99.92, 99.56, 98.97),
    "greedy %": (76.72, 80.66, 100, 99.90, 82.96),
    "Viterbi %": (95.06, 98.38, 100, 95.06, 99.79),
}
SETTING = {"sprites": "fashion-mnist", "pixels": 48, "traces": 100, "length": 50, "gifs": 0, "jobs": 1}


def dataset(folder, model, **options):
    if not folder.exists():
        ps.dataset(model, folder, **SETTING, **options)
    return folder


def trained(folder, head="atoms"):
    """The model's file, and the CPU seconds of all threads that reading, training and writing took."""
    onnx, note = Path(f"{folder}-{head}.onnx"), Path(f"{folder}-{head}.seconds")
    if not note.exists():
        started = time.process_time()
        ps.train(folder, onnx, head=head)
        note.write_text(f"{time.process_time() - started:.0f}")
    return onnx, note.read_text()


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def top(scores, truth, k):
    """Ties are shared."""
    own = np.take_along_axis(scores, truth[..., None], -1)
    return 100 * np.clip((k - (scores > own).sum(-1)) / (scores == own).sum(-1), 0, 1).mean()


def evaluate(model, folder, onnx, ideal=None):
    records = [json.loads(line) for line in (folder / "test/metadata.jsonl").read_text().splitlines()]
    records = [list(frames) for _, frames in groupby(records, lambda record: record["trace"])]
    truth = np.array([[frame["state"] for frame in frames] for frames in records])

    def right(traces):
        return f"{100 * (np.array([trace.indices for trace in traces]) == truth).mean():.2f}"

    default, whole = timed(lambda: ps.align(model, folder / "test", vision=onnx))
    scores = np.array([trace.scores for trace in default])
    probabilities = np.array([simulate.softmax(each) for each in scores])
    viterbi, seconds = timed(lambda: ps.align(model, probabilities, stay=0, clip=1e-30))
    figures = {f"top-{k} %": f"{top(scores, truth, k):.2f}" for k in (1, 5)}
    figures["greedy %"] = right(ps.align(model, probabilities, stay=0, method="greedy"))
    figures |= {"Viterbi %": right(viterbi), "Viterbi %, default options": right(default)}
    if ideal is None:
        return figures | {"Viterbi, s": f"{seconds:.2f}", "pictures to traces, s": f"{whole:.1f}"}
    seen = np.array([[ideal.probabilities(f["state"], f["objects"]["name"]) for f in frames] for frames in records])
    figures["ideal top-1 %"] = f"{top(seen, truth, 1):.2f}"
    return figures | {"ideal Viterbi %": right(ps.align(model, seen, stay=0))}


def show(title, columns, published=False):
    header(title, "", *columns)
    for key in next(iter(columns.values())):
        theirs = dict(zip(DOMAINS, PUBLISHED[key], strict=True)) if published and key in PUBLISHED else {}
        row(key, *(f"{ours[key]} ({theirs[name]})" if theirs else ours[key] for name, ours in columns.items()))


def clean(root, names):
    columns = {}
    for name in names:
        model = ps.compile(name)
        onnx, seconds = trained(folder := dataset(root / name, model))
        columns[name] = {"states": f"{model.graph().n_states:,}", **evaluate(model, folder, onnx)}
        columns[name]["training, s"] = seconds
    show("Nothing hidden; the published figures are in brackets", columns, published=True)


def occluded(root, names):
    """Each domain's one model is trained at the first rate. The rates are set by the ideal perceiver's top-1."""
    cases = {"Everything hidden at times, top-1 25–30 %": 0.28, "Everything hidden at times, top-1 50 %": 0.505}
    cases["Only the objects hidden, top-1 22 %"] = 0.22
    tables = {title: {} for title in cases}
    for name in names:
        model, rng = ps.compile(name), np.random.default_rng(1)
        ideal, visited = Ideal(model), np.concatenate([simulate.walk(model.graph(), 50, rng) for _ in range(400)])
        for number, (title, top1) in enumerate(list(cases.items())[: 3 if ideal.domain == "grid" else 2]):
            rate = ideal.occlusion_for(top1, visited, ["robot"] if number == 2 else [])
            options = {"occlusion": rate, "occluded": "item" if number == 2 else None, "per_state": 1 if number else 20}
            folder = dataset(root / f"{name}-occluded-{number}", model, **options)
            onnx, seconds = trained(root / f"{name}-occluded-0")
            tables[title][name] = {"occlusion": rate, **evaluate(model, folder, onnx, ideal), "training, s": seconds}
            if name == "blocks":  # A gap in a tower ties the hidden blocks together, which groups of atoms cannot say.
                onnx, seconds = trained(root / f"{name}-occluded-0", "states")
                figures = evaluate(model, folder, onnx, ideal)
                tables[title]["blocks, `--head states`"] = {"occlusion": rate, **figures, "training, s": seconds}
    for title, columns in tables.items():
        if columns:
            show(title, columns)


def labels(root, names):
    """The training split is 800 traces of 50 frames. The rows differ only in whether the other 39,600 are used."""
    header("`grid-3x4` with 400 labelled frames", "", "top-1 %", "aligned %", "training, s")
    model, folder = ps.compile("grid-3x4"), root / "few"
    if not folder.exists():
        ps.dataset(model, folder, **SETTING | {"per_state": 0, "traces": 1000})
    lines, alone = (folder / "train/metadata.jsonl").read_text().splitlines(), root / "few-alone"
    if not alone.exists():
        (alone / "train").mkdir(parents=True)
        for inner in (
            folder / "validation",
            folder / "model.npz",
            folder / "plansight.json",
            *folder.glob("train/trace-*"),
        ):
            (alone / inner.relative_to(folder)).symlink_to(inner)
        (alone / "train/metadata.jsonl").write_text(
            "\n".join(json.dumps(json.loads(line) | {"trace": -1}) for line in lines)
        )
    for title, source in ("with the unlabelled traces", folder), ("the same labels alone", alone):
        with warnings.catch_warnings(action="ignore", category=ps.PlansightWarning):
            seconds = timed(lambda s=source: ps.train(s, s.with_suffix(".onnx"), labelled=400, steps=1200))[1]
        figures = evaluate(model, folder, source.with_suffix(".onnx"))
        row(title, figures["top-1 %"], figures["Viterbi %, default options"], f"{seconds:.0f}")


def rendering(root, names):
    header("Pictures a second on one core", "", "`ps.render`", "`ps.dataset`", "rise in peak memory at 4× the size, MB")
    for name in names:
        model, rates, peaks = ps.compile(name), [], []
        states = list(range(model.graph().n_states)) * 10
        ps.render(model, sprites="fashion-mnist")
        seconds = timed(lambda m=model, s=states: len(ps.render(m, s, sprites="fashion-mnist")))[1]
        for per_state in 10, 40:
            with tempfile.TemporaryDirectory() as scratch:
                done, took = timed(lambda m=model, n=per_state: ps.dataset(m, scratch, per_state=n, **SETTING))
            rates.append(done.pictures / took)
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
        row(name, f"{len(states) / seconds:,.0f}", f"{rates[1]:,.0f}", f"{peaks[1] - peaks[0]:.0f}")


if __name__ == "__main__":
    parts = {"rendering": rendering, "clean": clean, "occluded": occluded, "labels": labels}
    parser = argparse.ArgumentParser()
    parser.add_argument("--keep", type=Path)
    parser.add_argument("words", nargs="*")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for part in [word for word in given.words if word not in DOMAINS] or parts:
            parts[part](given.keep or Path(temporary), [word for word in given.words if word in DOMAINS] or DOMAINS)
