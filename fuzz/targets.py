"""What the fuzzer runs, in a scratch folder. A target takes bytes, and may raise nothing but a PlansightError."""

import io
import json
import shutil
import tarfile
import warnings
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
import samples
from mutations import change_array, change_document
from PIL import Image

import plansight as ps
from plansight.runtime.goals.archive import read_archive
from plansight.runtime.vision.frames import read_frames

PICTURES = ("trace.png", "trace.gif", "trace.tiff", "trace.webp")
SMALL = {"pixels": 10_000, "states": 300, "ground": 3000, "frames": 1000, "search": 20_000}


def run(name, data):
    before = ps.set_limits(**SMALL)
    try:
        with warnings.catch_warnings(), suppress(ps.PlansightError):
            warnings.simplefilter("ignore", UserWarning)  # Ours, and Pillow's on damaged metadata.
            warnings.simplefilter("error", RuntimeWarning)
            TARGETS[name](data)
    finally:
        ps.set_limits(**before)


def pddl(data):
    domain, _, problem = data.partition(samples.BETWEEN.encode())
    model = ps.compile(written("domain.pddl", domain), written("problem.pddl", problem))
    use(reopened(model), Random(data), model)


def grammar(data):
    model = ps.compile(written("rules.pcfg", data))
    use(reopened(model), Random(data), model)


def model(data):
    """Each two bytes choose a change. The archive is written anew, so that its checksums are right."""
    sound, arrays = _stored(int.from_bytes(data[:1]) % 10)
    arrays, header = dict(arrays), json.loads(arrays["header"].tobytes())
    for rng in _changes(data):
        if rng.random() < 0.25:
            header = change_document(header, rng)
        else:
            key = rng.choice(sorted(arrays.keys() - {"header"}))
            with np.errstate(all="ignore"), suppress(ValueError, OverflowError):
                arrays[key] = change_array(arrays[key], rng)
    np.savez("model.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    use(ps.load("model.npz"), Random(data), sound, 6)


def file(data):
    """The first line names the reader."""
    name, _, content = data.partition(b"\n")
    if (name := name.decode(errors="replace")) in READERS:
        READERS[name](written(name, content))


def dataset(data):
    from plansight.domains.training.examples import read_split, stored_model

    folder = Path("dataset")
    if not folder.exists():
        shutil.copytree(samples.STORED / "dataset-1", folder)
    header = json.loads((samples.STORED / "dataset-1/plansight.json").read_text())
    rows = list(map(json.loads, (samples.STORED / "dataset-1/train/metadata.jsonl").read_text().splitlines()))
    for rng in _changes(data):
        if rng.random() < 0.2:
            header = change_document(header, rng)
        else:
            at = rng.randrange(len(rows))
            rows[at] = change_document(rows[at], rng)
    (folder / "plansight.json").write_text(json.dumps(header))
    (folder / "train/metadata.jsonl").write_text("\n".join(map(json.dumps, rows)))
    read_split(folder / "train", stored_model(folder))


def vision(data):
    import onnx

    network = onnx.load(samples.STORED / "vision-1.onnx")
    about = json.loads(network.metadata_props[0].value)
    for rng in _changes(data):
        about = change_document(about, rng)
    network.metadata_props[0].value = json.dumps(about)
    recogniser = ps.Recogniser(written("vision.onnx", network.SerializeToString()))
    repr(recogniser)
    ps.align(samples.STORED / "dataset-1/model.npz", samples.STORED / "dataset-1/test/trace-0000", vision=recogniser)


def use(model, rng, sound, count=2):
    """Some of the verbs, on what an actor in the `sound` model might do."""
    plan, atoms = [], list(sound.atoms[:4])
    with suppress(ps.PlansightError):
        graph, state = sound.graph(), 0
        while len(plan) < 6 and graph.successors(state):
            action, state = rng.choice(graph.successors(state))
            plan.append(action)
    plan = plan or sound.actions[:3]
    frames = [{atom: rng.random() for atom in atoms} for _ in range(4)]
    scores = [{action: 0.8} for action in plan]
    goals = {} if isinstance(sound, ps.HierarchicalModel) else {"goals": [atoms[:1], f"(not (and {' '.join(atoms)}))"]}
    verbs = [
        lambda: (repr(model), model.initial_state, model.mutex_groups, [model.actions.index(a) for a in model.actions]),
        lambda: (graph := model.graph(), graph.optimal_cost, graph.index(graph.atoms(0)), graph.to_scipy()),
        lambda: model.graph().export(rng.choice(["graph.dot", "graph.graphml"])),
        lambda: ps.validate(model, plan, plan_out=None if goals else "plan.txt").to_dict(),
        lambda: ps.validate(model, plan[::-1]).to_dict(),
        lambda: ps.align(model, frames, plan_out="plan.txt").to_dict(),
        lambda: ps.align(model, frames, method=rng.choice(["beam", "greedy", "posterior"]), stay=0.5).to_dict(),
        lambda: ps.align(model, plan).to_dict(),
        lambda: ps.recognize(model, plan[:3], **goals).to_dict(),
        lambda: ps.recognize(model, frames, **goals).to_dict(),
        lambda: ps.sample(model, seed=0, length=20, **goals),
        lambda: [ps.Tracker(model, **goals).update(frame).to_dict() for frame in frames[:1]],
    ]
    if isinstance(model, ps.HierarchicalModel):
        verbs.append(lambda: model.export("tasks.dot"))
        verbs.append(lambda: model.graph().network(model.graph().n_states - 1))
        verbs.append(lambda: ps.parse(model, scores, method=rng.choice(["best-sentence", "viterbi"])).to_dict())
        verbs.append(lambda: hasattr(model, "to_text") and model.to_text())
    elif goals:
        verbs.append(lambda: ps.recognize(model, plan[:3], method="relaxed-plans", **goals).to_dict())
    for verb in rng.sample(verbs, count):
        with suppress(ps.PlansightError):
            verb()


def written(name, data):
    Path(name).write_bytes(data)
    return name


@contextmanager
def never_refused():
    try:
        yield
    except ps.PlansightError as error:
        raise AssertionError("what Plansight wrote must open") from error


def reopened(model):
    with suppress(ps.LimitError):
        model.graph()
    with never_refused():
        model.save("model.npz")
        return ps.load("model.npz")


def _changes(data):
    return [Random(data[at : at + 2]) for at in range(1, min(len(data), 7), 2)]


@cache
def _sample(text):
    return ps.compile(*text.split(samples.BETWEEN))


@cache
def _stored(number):
    texts = samples.PDDL, samples.HDDL, samples.ORDERED, samples.GRAMMAR, samples.REGULAR
    sound = ps.compile(*texts[number // 2].split(samples.BETWEEN))
    with suppress(ps.LimitError):
        number % 2 and sound.graph()
    sound.save("sound.npz")
    with np.load("sound.npz") as archive:
        return sound, dict(archive)


def _binary_files():
    np.save(array := io.BytesIO(), np.eye(8)[:2])
    np.savez_compressed(arrays := io.BytesIO(), np.eye(8)[:2])
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("folder/" * 20 + "obs.dat")
        member.size = 5
        archive.addfile(member, io.BytesIO(b"surge"))
    files = {"frames.npy": array.getvalue(), "frames.npz": arrays.getvalue(), "problem.tar": packed.getvalue()[:2560]}
    for name in PICTURES:
        first, second = (Image.new("RGB", (4, 3), colour) for colour in ("red", "blue"))
        first.save(picture := io.BytesIO(), name.partition(".")[2], save_all=True, append_images=[second])
        files[name] = picture.getvalue()
    return files


def seeds(name):
    if name == "file":
        texts = [f"{file}\n{text}".encode() for file, texts in samples.FILES.items() for text in texts]
        return texts + [f"{file}\n".encode() + data for file, data in _binary_files().items()]
    texts = {
        "pddl": [samples.PDDL, samples.HDDL, samples.ORDERED],
        "grammar": [samples.GRAMMAR, samples.REGULAR, samples.AMBIGUOUS],
    }
    return [text.encode() for text in texts.get(name, map(chr, range(10)))]


def _recognize(**options):
    return ps.recognize(_sample(samples.PDDL), ["flip fuse"], **{"goals": ["dark", "shut fuse"]} | options)


READERS = {
    "plan.txt": lambda path: ps.validate(_sample(samples.PDDL), path),
    "plan.ipc": lambda path: ps.validate(_sample(samples.HDDL), path),
    "weights.txt": lambda path: ps.compile(_sample(samples.HDDL), weights=path),
    "goals.txt": lambda path: _recognize(goals=path),
    "prior.txt": lambda path: _recognize(prior=path),
    "labels.txt": lambda path: ps.align(_sample(samples.PDDL), np.eye(2), labels=path, stay=0.5),
    "transcripts.txt": lambda path: ps.induce(path).to_text(),
    "durations.json": lambda path: ps.parse(_sample(samples.GRAMMAR), [{"pour": 0.3}] * 4, durations=path),
    "errors.json": lambda path: ps.align(_sample(samples.PDDL), [{"shut fuse": 0.9}], errors=path),
    "problem.tar": read_archive,
} | dict.fromkeys(
    ["frames.csv", "frames.json", "frames.npy", "frames.npz"],
    lambda path: ps.align(_sample(samples.PDDL), path),
)
READERS |= dict.fromkeys(PICTURES, lambda path: list(islice(read_frames(path), 9)))
TARGETS = {target.__name__: target for target in (pddl, grammar, model, file, dataset, vision)}
TEXTS = ("pddl", "grammar", "file")
