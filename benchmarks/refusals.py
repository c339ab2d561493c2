"""How soon, and within how much memory, the command line refuses input that is past a default limit.

python benchmarks/refusals.py [CASE ...]
"""

import bz2
import io
import os
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path

import numpy as np

CASES = {}
DEEP = 1_000_000


def case(function):
    """It writes its files into the working folder, and returns the command."""
    CASES[function.__name__] = function
    return function


def written(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def variables(count, letter="x"):
    return " ".join(f"?{letter}{number}" for number in range(count))


def pddl(predicates, body, objects=100, init="", more=""):
    names = " ".join(f"o{number}" for number in range(objects))
    domain = written("domain.pddl", f"(define (domain d) (:predicates (done) {predicates}) {body})")
    problem = f"(define (problem p) (:domain d) (:objects {names}) (:init {init}) {more})"
    return ["compile", domain, written("problem.pddl", problem), "--list", "states"]


def aligning(name, content=None, *options):
    return ["align", "blocks", "--obs", name if content is None else written(name, content), *options]


def looking(name, content=None):
    written("look.py", "def look(pictures): return [None] * len(pictures)")
    return aligning(name, content, "--vision", "look:look")


def zipped(name, member, start, size):
    archive = zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open(member, "w", force_zip64=True) as file:
        file.write(start)
        for _ in range(size >> 24):
            file.write(bytes(1 << 24))
    return name


def npy_header(*shape):
    np.lib.format.write_array_header_1_0(out := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape})
    return out.getvalue()


def tarred(name, kind):
    """8 GiB of zeros, as bzip2 streams end to end."""
    header = tarfile.TarInfo(name)
    header.size, header.type = 2**33 - 1, kind
    start, zeros = bz2.compress(header.tobuf(tarfile.GNU_FORMAT)), bz2.compress(bytes(1 << 24))
    return ["recognize", written("problem.tar.bz2", start + zeros * 512)]


@case
def actions():
    return pddl("", f"(:action a :parameters ({variables(8)}) :effect (done))")


@case
def wide_actions():
    names = variables(60)
    return pddl(f"(p {names})", f"(:action a :parameters ({names}) :effect (p {names}))")


@case
def many_effects():
    atoms = " ".join(f"(p{number} {variables(4)})" for number in range(2000))
    return pddl(atoms, f"(:action a :parameters ({variables(4)}) :effect (and {atoms}))")


@case
def deleting_effects():
    deletes = f"(forall ({variables(3)}) (when (done) (and {'(not (p ?x0))' * 2000})))"
    return pddl("(p ?x)", f"(:action a :parameters (?y) :effect (and (done) (p ?y) {deletes}))")


@case
def fruitless_join():
    """Twelve objects that all differ in colour, where there are eleven colours."""
    pairs = " ".join(f"(differ ?x{a} ?x{b})" for a in range(12) for b in range(a))
    facts = " ".join(f"(differ o{a} o{b})" for a in range(66) for b in range(66) if (a - b) % 11)
    return pddl(
        "(differ ?a ?b)",
        f"(:action a :parameters ({variables(12)}) :precondition (and {pairs}) :effect (done))",
        66,
        facts,
    )


@case
def quantifiers():
    formula = "(or (p ?x0 ?x1) (p ?x2 ?x3) (p ?x4 ?x5) (p ?x6 ?x7))"
    for number in range(8):
        formula = f"({'exists' if number % 2 else 'forall'} (?x{number}) {formula})"
    return pddl("(p ?a ?b)", "(:action a :parameters (?a ?b) :effect (p ?a ?b))", more=f"(:goal {formula})")


@case
def wide_quantifier():
    goal = f"(:goal (forall ({variables(60)}) (done)))"
    return pddl("", "(:action a :effect (done))", more=goal)


@case
def disjunctions():
    """In disjunctive normal form, it would have 2⁵⁰⁰⁰ terms."""
    clauses = " ".join(f"(or (p ?x{n % 3}) (exists (?y) (p ?y)))" for n in range(5000))
    reach = "(:action b :parameters (?a) :effect (p ?a))"
    return pddl(
        "(p ?a)", f"{reach} (:action a :parameters ({variables(3)}) :precondition (and {clauses}) :effect (done))"
    )


@case
def methods():
    names = variables(8)
    body = f"""(:task top) (:action a :parameters ({names}) :effect (done))
        (:method m :parameters ({names}) :task (top) :ordered-subtasks (a {names}))"""
    return pddl("", body, more="(:htn :subtasks (top))")


@case
def long_methods():
    body = f"""(:task top :parameters ({variables(3)})) (:task all) (:action a :effect (done))
        (:method m :parameters ({variables(3)}) :task (top {variables(3)}) :ordered-subtasks (and {"(a)" * 3000}))
        (:method n :parameters ({variables(3)}) :task (all) :ordered-subtasks (top {variables(3)}))"""
    return pddl("", body, more="(:htn :subtasks (all))")


@case
def states():
    return ["compile", "blocks", "--param", "blocks=14", "--list", "states"]


@case
def wide_states():
    return pddl("(p ?a ?b)", "(:action a :parameters (?a ?b) :effect (p ?a ?b))", 400)


@case
def task_networks():
    body = "(:task t :parameters (?a)) (:action a :parameters (?a) :effect (p ?a))"
    body += "(:method m :parameters (?a) :task (t ?a) :ordered-subtasks (and (a ?a) (a ?a)))"
    return pddl("(p ?a)", body, more=f"(:htn :subtasks (and {' '.join(f'(t o{n})' for n in range(100))}))")


@case
def grammar_graph():
    rules = "".join(f"S{n} -> S{n + 1} S{n + 1} | S{n + 1} 'b' S{n + 1}\n" for n in range(60)) + "S60 -> 'a'"
    return ["compile", written("doubling.cfg", rules), "--list", "states"]


@case
def interleaving():
    """Whether a plan with one action too many interleaves 15 deliveries is NP-hard to tell."""
    body = """(:task bring :parameters (?p)) (:task go) (:action move) (:action take :parameters (?p))
        (:method far :task (go) :ordered-subtasks (and (go) (move))) (:method near :task (go) :subtasks (move))
        (:method m :parameters (?p) :task (bring ?p) :ordered-subtasks (and (go) (take ?p) (go) (take ?p)))"""
    model = pddl("", body, 15, more=f"(:htn :subtasks (and {' '.join(f'(bring o{n})' for n in range(15))}))")[1:3]
    plan = "".join(f"move\nmove\nmove\ntake o{n // 2}\n" for n in range(30)) + "move"
    return ["validate", *model, "--plan", written("plan.txt", plan)]


@case
def nested_pddl():
    return pddl("", f"(:action a :precondition {'(not ' * DEEP}(done){')' * DEEP})")


@case
def nested_goal():
    goals = written("goals.txt", f"{'(not ' * DEEP}(on a b){')' * DEEP}")
    return ["recognize", "blocks", "--obs", written("log.txt", "(pick-up a)"), "--goals", goals]


@case
def nested_json():
    return aligning("frames.json", "[" * DEEP + "]" * DEEP)


@case
def nested_weights():
    return ["compile", "household", "--weights", written("weights.json", '{"a":' * 900 + "1" + "}" * 900)]


@case
def nested_yaml():
    return ["recognize", "--obs", written("t.csv", "t,x,y\n0,0,0\n1,1,1"), "--scene", written("s.yaml", "[" * DEEP)]


@case
def large_text():
    os.truncate(written("frames.csv", ""), 2**36)
    return aligning("frames.csv")


@case
def endless_text():
    return ["validate", "blocks", "--plan", "/dev/zero"]


@case
def sparse_frames():
    return aligning("frames.jsonl", "".join(f'{{"p{number}": 1}}\n' for number in range(50_000)))


@case
def npz():
    return aligning(zipped("frames.npz", "a.npy", npy_header(2**27, 2), 2**31))


@case
def compiled_model():
    return ["compile", zipped("model.npz", "header.npy", npy_header(2**28), 2**31)]


@case
def tar():
    return tarred("domain.pddl", tarfile.REGTYPE)


@case
def tar_name():
    return tarred("././@LongLink", tarfile.GNUTYPE_LONGNAME)


@case
def png():
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0))
    return looking("frame.png", b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(1 << 24))))


@case
def gif():
    """Its second frame is the large one."""
    frames = [b"," + struct.pack("<4HB", 0, 0, side, side, 0) + b"\x02\x02\x44\x01\x00" for side in (1, 9200)]
    return looking("trace.gif", b"GIF89a" + struct.pack("<2H3B", 1, 1, 0x80, 0, 0) + bytes(6) + b"".join(frames) + b";")


@case
def video():
    import av

    with av.open("trace.avi", "w") as container:
        stream = container.add_stream("png", rate=1, width=12_000, height=12_000, pix_fmt="gray")
        frame = av.VideoFrame.from_ndarray(np.zeros((12_000, 12_000), np.uint8), "gray")
        container.mux([*stream.encode(frame), *stream.encode()])
    return looking("trace.avi")


def refuse(name):
    """The exit status, CPU seconds, peak megabytes and message of one case."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [sys.executable, __file__, "--write", name], cwd=folder, stdout=subprocess.PIPE, text=True
        )
        command = [sys.executable, "-m", "plansight", *done.stdout.splitlines()]
        with Path(folder, "errors").open("w+") as errors:
            child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors, preexec_fn=confine)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            errors.seek(0)
            return child.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, errors.read()


def confine():
    """A limit that fails must not take the machine with it."""
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:  # Apart, since a child starts with its parent's peak of memory.
        print(*CASES[sys.argv[2]](), sep="\n")
        sys.exit()
    for name in sys.argv[1:] or CASES:
        status, seconds, megabytes, message = refuse(name)
        print(f"{name:18} exit {status}  {seconds:5.1f} s  {megabytes:5.0f} MB  {message.strip()[-150:]}", flush=True)
