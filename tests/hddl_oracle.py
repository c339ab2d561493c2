"""Small random hierarchies, and what they mean, by brute force on the lifted rules. It uses nothing of Plansight."""

import random
from collections import defaultdict
from itertools import combinations, pairwise, product
from typing import NamedTuple

OBJECTS = ("o1", "o2")


class Method(NamedTuple):
    name: str
    parameters: tuple  # Some may be unused.
    task: tuple  # A name and its terms, as a subtask is.
    guard: tuple  # Of literals: (truth, name, *terms).
    subtasks: tuple
    orderings: tuple
    weight: float


class Grammar(NamedTuple):
    actions: dict  # By name: the parameters, the precondition and the effect.
    tasks: dict  # By name: the parameters.
    methods: list  # The last is the initial network.
    facts: frozenset
    goal: tuple

    @property
    def weights(self):
        return {method.name: method.weight for method in self.methods[:-1]}

    @property
    def texts(self):
        parts = ["(:predicates (p) (q) (r ?x) (fixed ?x))", f"(:constants {' '.join(OBJECTS)})"]
        parts += [f"(:task {name} :parameters {text(parameters)})" for name, parameters in self.tasks.items()]
        for name, (parameters, pre, effect) in self.actions.items():
            parts.append(f"(:action {name} :parameters {text(parameters)} :precondition {formula(pre)}")
            parts.append(f":effect {formula(effect)})")
        for method in self.methods[:-1]:
            parts.append(f"(:method {method.name} :task {text(method.task)} :precondition {formula(method.guard)}")
            parts.append(f"{network(method)})")
        facts = " ".join(map(text, sorted(self.facts)))
        problem = f"(:htn {network(self.methods[-1])}) (:init {facts}) (:goal {formula(self.goal)})"
        return "(define (domain d)\n" + "\n".join(parts) + ")", f"(define (problem p) (:domain d) {problem})"


def text(words):
    return f"({' '.join(words)})"


def formula(literals):
    return text(["and", *(text(atom) if truth else f"(not {text(atom)})" for truth, *atom in literals)])


def network(method):
    """The subtasks are written backwards, so that only the orderings tell their order."""
    subtasks = [f"(s{place} {text(subtask)})" for place, subtask in enumerate(method.subtasks)][::-1]
    orderings = [f"(< s{earlier} s{later})" for earlier, later in method.orderings]
    return f":parameters {text(method.parameters)} :subtasks {text(['and', *subtasks])} :ordering {text(orderings)}"


def random_grammar(seed):
    rng = random.Random(seed)

    def literals(terms, most, names=("p", "q", "r", "fixed")):
        chosen = [rng.choice(names) for _ in range(rng.randint(0, most))]
        return tuple((rng.random() < 0.6, n, *([] if n in "pq" else [rng.choice(terms)])) for n in chosen)

    def call(name, terms):
        return (name, *(rng.choice(terms) for _ in (actions[name][0] if name in actions else tasks[name])))

    def method(name, task, names, weight):
        parameters = (*tasks.get(task, ()), *("?y", "?z")[: rng.choice([0, 0, 1, 1, 2])])
        terms = (*parameters, *parameters, *OBJECTS)
        subtasks = tuple(call(subtask, terms) for subtask in names)
        pairs = list(combinations(range(len(names)), 2))
        orderings = pairwise(range(len(names))) if rng.random() < 0.55 else rng.sample(pairs, len(pairs) // 2)
        guard = literals(terms, rng.choice([0, 1, 2])) if task else ()
        return Method(name, parameters, (task, *tasks.get(task, ())), guard, subtasks, tuple(orderings), weight)

    actions, methods = {}, []
    for name in "abcd":
        parameters = ("?x",) * (name in "cd")
        terms = (*parameters, OBJECTS[0])
        actions[name] = parameters, literals(terms, rng.random() < 0.5), literals(terms, 2, ("p", "q", "r"))
    tasks = {"t0": (), "t1": ("?x",) * rng.randint(0, 1), "t2": ("?x",), "t3": ()}
    for level, task in enumerate(tasks):
        below = [*list(tasks)[level + 1 :] * (3 - level), *actions]
        for number in range(rng.randint(2, 3) if level < 2 else rng.randint(1, 2)):
            names = [rng.choice(below) for _ in range(rng.choice([0, 1, 1, 2, 2, 2, 3] if level else [1, 2]))]
            methods.append(method(f"m{level}{number}", task, names, rng.choice([1, 1, 2, 0.5])))
    if rng.random() < 0.6:  # Recursion, on the left, on the right or beside an action.
        task = rng.choice(["t1", "t2", "t3"])
        methods.append(method("again", task, rng.sample([task, rng.choice("ab")], 2), 0.02))
    methods.append(method("root", "", ["t0", *rng.choice([[], [], ["t3"], ["a"]])], 1))
    atoms = [("p",), ("q",), *product(("r", "fixed"), OBJECTS)]
    facts = frozenset(atom for atom in atoms if rng.random() < 0.5)
    return Grammar(actions, tasks, methods, facts, literals(OBJECTS, rng.random() < 0.2))


def bound(words, binding):
    return tuple(binding.get(word, word) for word in words)


def holds(literals, binding, state):
    return all((bound(atom, binding) in state) == truth for truth, *atom in literals)


def after(grammar, action, state):
    """None if the action does not apply."""
    parameters, pre, effect = grammar.actions[action[0]]
    binding = dict(zip(parameters, action[1:], strict=True))
    changes = [(truth, bound(atom, binding)) for truth, *atom in effect]
    state_after = state - {atom for truth, atom in changes if not truth} | {atom for truth, atom in changes if truth}
    return state_after if holds(pre, binding, state) else None


def ways(grammar, task, state):
    """Each method that applies with each of its bindings, and the probability of the two."""
    found = []
    for method in (method for method in grammar.methods if method.task[0] == task[0]):
        used = {word for words in (*method.guard, *method.subtasks) for word in words}
        free = [name for name in method.parameters if name in used and name not in method.task]
        given = dict(zip(method.task[1:], task[1:], strict=True))
        bindings = [given | dict(zip(free, values, strict=True)) for values in product(OBJECTS, repeat=len(free))]
        if bindings := [binding for binding in bindings if holds(method.guard, binding, state)]:
            found.append((method, bindings))
    total = sum(method.weight for method, _ in found)
    return [(method, b, method.weight / total / len(bindings)) for method, bindings in found for b in bindings]


def decomposed(tasks, path, method, binding):
    """A network maps each task's path in the tree to its name, and to the paths that must be finished before it."""
    if len(path) > 12:
        raise TooMany
    rest = {key: value for key, value in tasks.items() if key != path}
    for place, subtask in enumerate(method.subtasks):
        before = tuple((*path, earlier) for earlier, later in method.orderings if later == place)
        rest[(*path, place)] = bound(subtask, binding), before
    return rest


def ready(tasks, within=()):
    under_way = {key[:length] for key in tasks for length in range(len(key) + 1)}
    return [key for key, (_, before) in tasks.items() if key[: len(within)] == within and under_way.isdisjoint(before)]


class TooMany(Exception):
    pass


def plans(grammar, depth, least=1e-8, budget=30_000):
    """The probability of each (intent, actions), with no dead end; and what was left out for being under `least`."""
    found, left_out = defaultdict(float), 0.0
    stack = [(1.0, grammar.facts, {(): (("",), ())}, (), (), ())]
    while stack:
        if (budget := budget - 1) < 0:
            raise TooMany
        p, state, tasks, focus, intent, actions = stack.pop()
        if p < least:
            left_out += p
        elif not tasks and holds(grammar.goal, {}, state):
            found[tuple(sorted(intent)), actions] += p
        for path in (choices := ready(tasks, focus) if p >= least else []):
            task, share = tasks[path][0], p / len(choices)
            if task[0] in grammar.actions:
                if (state_after := after(grammar, task, state)) is not None:
                    named = (*intent, text(task)) if len(path) <= depth + 1 else intent
                    rest = {key: value for key, value in tasks.items() if key != path}
                    stack.append((share, state_after, rest, (), named, (*actions, text(task))))
                continue
            for method, binding, chance in ways(grammar, task, state):
                counts = path and (len(path) == depth + 1 or (len(path) <= depth and not method.subtasks))
                rest, inside = decomposed(tasks, path, method, binding), path if method.subtasks else ()
                stack.append(
                    (share * chance, state, rest, inside, (*intent, text(task)) if counts else intent, actions)
                )
    total = sum(found.values())
    return {key: p / total for key, p in found.items()}, left_out / (total or 1)


def likelihood(actions, log, n_actions, missed, spurious, misread, whole):
    """Of a log given a plan; and for each number of actions done by the end of the log, its part of that."""
    done = [1.0] + [0.0] * len(actions)
    for entry in log:
        new = [p * spurious / n_actions for p in done]
        for start, end in combinations(range(len(actions) + 1), 2):
            seen = (1 - misread) * (actions[end - 1] == entry) + misread / n_actions
            new[end] += done[start] * (1 - spurious) * missed ** (end - start - 1) * (1 - missed) * seen
        done = new
    return [p * missed ** (len(actions) - count) if whole else p for count, p in enumerate(done)]


def solves(grammar, actions):
    """As HDDL has it: a ready task may be decomposed at any time, not only on the way to its first action."""
    stack, budget = [(grammar.facts, {(): (("",), ())}, 0)], 20_000
    while stack:
        if (budget := budget - 1) < 0:
            raise TooMany
        state, tasks, done = stack.pop()
        if not tasks and done == len(actions) and holds(grammar.goal, {}, state):
            return True
        if sum(task[0] in grammar.actions for task, _ in tasks.values()) > len(actions) - done:
            continue
        for path in ready(tasks):
            task = tasks[path][0]
            if task[0] not in grammar.actions:
                stack += [(state, decomposed(tasks, path, m, b), done) for m, b, _ in ways(grammar, task, state)]
            elif text(task) == actions[done] and (state_after := after(grammar, task, state)) is not None:
                stack.append((state_after, {key: value for key, value in tasks.items() if key != path}, done + 1))
    return False
