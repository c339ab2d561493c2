"""The jobs that doors.py times."""

from typing import NamedTuple


class Job(NamedTuple):
    inputs: str  # A function of inputs.py.
    sizes: dict[str, tuple[int, ...]]  # Its arguments, by what the table calls them.
    python: str
    command: str | None
    peer: str = ""
    theirs: str | None = None  # A call of a module in peers/.
    setup: str = ""  # Code that is run once before either, and not timed.


def frames(*counts):
    return {f"{count:,} frames": (count,) for count in counts}


FILES = "'domain.pddl', 'problem.pddl'"
FRAMES, TRACES = "map(json.loads, open('seen.jsonl'))", "json.load(open('traces.json'))"
STATES = {"100 states, 50 frames": (4, 2, 50), "3,584 states, 1,000 frames": (7, 3, 1000)}
LONGER, WIDER = STATES | {"10,000 frames": (7, 3, 10_000)}, STATES | {"35,672 states": (13, 3, 1000)}
PICTURES = {f"{125 * count:,} pictures": (count,) for count in (1, 6, 60)}


def traces(*sizes):
    return {f"{count:,} traces": (count, *sizes) for count in (10, 100, 1000)}


def aligning(inputs, sizes, file, peer=True):
    theirs = ("NumPy and SciPy", f"hmm.align_file('{file}')") if peer else ()
    return Job(inputs, sizes, f"ps.align('model.npz', '{file}')", f"align model.npz --obs {file}", *theirs)


def recognising(inputs, sizes, file, goals=None):
    words = f"recognize model.npz --obs {file}" + (f" --goals {goals}" if goals else "")
    return Job(inputs, sizes, f"ps.recognize('model.npz', '{file}', goals={goals!r})", words)


def parsing(method, *peer):
    call = f"ps.parse('recipes.pcfg', 'seen.npy', labels='labels.txt', method='{method}')"
    words = f"parse recipes.pcfg --obs seen.npy --labels labels.txt --method {method}"
    return Job("activity", frames(300, 3000, 30_000), call, words, *peer)


JOBS = {
    "ground": Job(
        "pddl",
        {"148 actions": (6, 5, 2), "41,160 actions": (40, 50, 10), "405,920 actions": (100, 100, 20)},
        f"ps.compile({FILES}).n_actions",
        "compile domain.pddl problem.pddl --ground-only",
        "pytyr",
        "planners.pytyr(False)",
    ),
    "list": Job(
        "pddl",
        {"100 states": (4, 2), "52,488 states": (8, 4), "472,392 states": (8, 5)},
        f"ps.compile({FILES}).graph().optimal_cost",
        "compile domain.pddl problem.pddl",
        "pytyr",
        "planners.pytyr(True)",
    ),
    "load": Job(
        "compiled",
        {"148 actions": (6, 5, 2), "41,160 actions": (40, 50, 10), "405,920 actions": (100, 100, 20)},
        "list(ps.load('model.npz').actions)",
        "compile model.npz --ground-only --list actions",
    ),
    "validate": Job(
        "plan",
        {"20 steps": (20,), "300 steps": (300,), "3,000 steps": (3000,)},
        f"ps.validate([{FILES}], 'plan.txt')",
        "validate domain.pddl problem.pddl --plan plan.txt",
        "unified-planning",
        "planners.validate()",
    ),
    "ground HDDL": Job(
        "pddl",
        {"4 plots": (4, 2, 1, 1), "20 plots": (20, 20, 3, 5), "45 plots": (45, 40, 3, 5)},
        f"ps.compile({FILES}).n_actions",
        "compile domain.pddl problem.pddl --ground-only",
        "unified-planning, reading only",
        "planners.read()",
    ),
    "align states": aligning("per_state", LONGER, "seen.npy"),
    "the same, given `stay`": aligning("per_state", LONGER, "seen.npy")._replace(
        python="ps.align('model.npz', 'seen.npy', stay=0.667)", command="align model.npz --obs seen.npy --stay 0.667"
    ),
    "align atoms": aligning("per_atom", WIDER, "seen.jsonl"),
    "align CSV": aligning("per_atom", LONGER, "seen.csv"),
    "beam": aligning("unlisted", frames(50, 500, 5000), "seen.jsonl", peer=False),
    "pictures": Job(
        "pictures",
        frames(30, 300, 3000),
        "ps.align('model.npz', 'frames', vision='vision.onnx')",
        "align model.npz --obs frames --vision vision.onnx",
        "Pillow, onnxruntime, SciPy",
        "hmm.align_pictures()",
    ),
    "report": Job(
        "per_atom",
        LONGER,
        "ps.align('model.npz', 'seen.csv', report='report.html')",
        "align model.npz --obs seen.csv --report report.html",
    ),
    "follow": Job(
        "per_atom",
        LONGER,
        f"[e.to_dict() for e in map(ps.Tracker('model.npz').update, {FRAMES})]",
        "align model.npz --obs seen.jsonl --follow",
        "SciPy",
        "hmm.follow()",
    ),
    "goals from a log": recognising(
        "log", {"2 crates": (4, 2, 1), "10 crates": (20, 10, 3), "100 crates": (20, 100, 3)}, "log.txt", "goals.txt"
    ),
    "goals from atoms": recognising("per_atom", LONGER, "seen.csv", "goals.txt"),
    "follow goals": Job(
        "per_atom",
        LONGER,
        f"[e.to_dict() for e in map(ps.Tracker('model.npz', goals='goals.txt').update, {FRAMES})]",
        "recognize model.npz --obs seen.jsonl --goals goals.txt --follow",
    ),
    "plans": recognising("chores", {"1 chore": (4, 2, 1), "2 chores": (8, 4, 2), "20 chores": (8, 20, 20)}, "log.txt"),
    "sample": Job(
        "traces", traces(7, 3), "[t.to_dict() for t in ps.sample('model.npz', {0}, goals='goals.txt', seed=0)]", None
    ),
    "sample HDDL": Job(
        "traces", traces(6, 3, 1, 2), "[t.to_dict() for t in ps.sample('model.npz', {0}, seed=0)]", None
    ),
    "fit": Job("traces", traces(7, 3), f"ps.fit('model.npz', {TRACES}, goals='goals.txt')", None),
    "fit HDDL": Job("traces", traces(6, 3, 1, 2), f"ps.fit('model.npz', {TRACES})", None),
    "fit error rates": Job("per_atom", LONGER, "ps.fit_errors('model.npz', ['seen.csv'])", None),
    "plan": Job(
        "log",
        {"100 states": (4, 2, 1), "52,488 states": (8, 4, 1), "472,392 states": (8, 5, 1)},
        "ps.plan('model.npz', open('goals.txt').readline())",
        None,
    ),
    "learn a grammar": Job(
        "transcripts",
        {f"{count:,} transcripts": (count,) for count in (20, 500, 5000)},
        "ps.induce('said.txt').write_grammar('learnt.pcfg')",
        "learn said.txt -o learnt.pcfg",
    ),
    "parse": parsing("best-sentence"),
    "parse by Viterbi": parsing("viterbi", "NumPy, given the automaton", "automata.parse()"),
    "destinations": Job(
        "walk",
        frames(50, 500, 5000),
        "ps.recognize(None, 'track.csv', scene='scene.json')",
        "recognize --scene scene.json --obs track.csv",
    ),
    "minds": Job(
        "office",
        {f"{rate} frames a second": (rate,) for rate in (3, 30, 300)},
        "ps.recognize('office', 'track.csv', scene='office/scene.json')",
        "recognize office --scene office/scene.json --obs track.csv",
    ),
    "RRT*": Job(
        "hall",
        {"10 × 5 m": (10,), "30 × 15 m": (30,), "100 × 50 m": (100,)},
        "ps.Planner('map.yaml', 0.2).path([0.5, 0.5], [{0} - 0.5, {0} / 2 - 0.5]).tolist()",
        None,
    ),
    "track": Job(
        "depth",
        frames(40, 100, 1000),
        "ps.track('frames', 'office/camera.json', 'room', overwrite=True)",
        "track frames --camera office/camera.json --out room --overwrite",
    ),
    "DTW": Job(
        "tracks",
        frames(30, 300, 3000),
        "len(ps.dtw(a, b).path)",
        None,
        "dtaidistance",
        "warping.path(a, b)",
        "a, b = numpy.load('tracks.npy')",
    ),
    "dataset": Job(
        "nothing",
        {"1 picture a state": (1,), "2 a state": (2,), "20 a state": (20,)},
        "ps.dataset('elevator', out='set', per_state={0}, traces={0}, overwrite=True)",
        "dataset elevator --out set --per-state {0} --traces {0} --overwrite",
    ),
    "shard": Job(
        "towers",
        PICTURES,
        "ps.shard('set', 'shards', overwrite=True)",
        "shard set --out shards --overwrite",
        "WebDataset",
        "learning.shard()",
    ),
    "train": Job("dataset", PICTURES, "ps.train('set', 'vision.onnx')", "train set -o vision.onnx"),
    "sequence loss": Job(
        "per_state",
        {"100 states, 50 frames": (4, 2, 50), "3,584 states, 100 frames": (7, 3, 100), "1,000 frames": (7, 3, 1000)},
        "ps.sequence_loss(model, scores, stay=2 / 3).backward()",
        None,
        "PyTorch",
        "learning.loss(walker, scores).backward()",
        "from peers import learning; model = ps.load('model.npz'); walker, scores = learning.tensors()",
    ),
    "ground for unified-planning": Job(
        "pddl",
        {"148 actions": (6, 5, 2), "1,284 actions": (16, 12, 3), "12,580 actions": (40, 30, 5)},
        "len(Compiler(name='plansight').compile(problem).problem.actions)",
        None,
        "its own grounder",
        "planners.ground(problem)",
        "from peers import planners; from unified_planning.shortcuts import Compiler; ps.register_up(); "
        "problem = planners.read()",
    ),
}
