"""A brute-force PDDL interpreter that shares no code with Plansight: products of parameters, and plain sets."""

import re
from itertools import product

import networkx as nx


def read(text):
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(r";.*", "", text).lower()):
        if token == "(":
            stack.append([])
        else:
            item = stack.pop() if token == ")" else token
            stack[-1].append(item)
    return stack[0][0]


def typed(items):
    """`a b - t c` is [(a, [t]), (b, [t]), (c, [object])]."""
    if "-" not in items:
        return [(name, ["object"]) for name in items]
    dash = items.index("-")
    kind = items[dash + 1]
    return [(name, [kind] if isinstance(kind, str) else kind[1:]) for name in items[:dash]] + typed(items[dash + 2 :])


def spell(words):
    return f"({' '.join(words)})"


def heads(formula):
    if isinstance(formula, list) and formula:
        yield str(formula[0])
        for part in formula:
            yield from heads(part)


def changed(effect):
    match effect:
        case ["and", *parts]:
            return set().union(*map(changed, parts))
        case ["forall" | "when", _, body] | ["not", body]:
            return changed(body)
        case [] | ["increase", *_]:
            return set()
    return {effect[0]}


class Oracle:
    """`states` are sets of names in breadth-first order, and `transitions` are (source, action, target, cost)."""

    def __init__(self, domain, problem, max_states=10_000):
        sections = read(domain)[2:] + read(problem)[2:]

        def every(keyword):
            return [section[1:] for section in sections if section[0] == keyword]

        self.kinds = nx.DiGraph()
        for items in every(":types"):
            self.kinds.add_edges_from((parent, name) for name, parents in typed(items) for parent in parents)
        self.objects = [pair for items in every(":constants") + every(":objects") for pair in typed(items)]
        self.actions = [(name, dict(zip(rest[::2], rest[1::2], strict=True))) for name, *rest in every(":action")]
        self.axioms = every(":derived")
        self.metric = bool(every(":metric"))
        self.goal = every(":goal")[0][0]
        facts = every(":init")[0]
        self.values = {tuple(fact[1]): float(fact[2]) for fact in facts if fact[0] == "="}
        atoms = {tuple(fact) for fact in facts if fact[0] != "="}
        fluent = set().union(*(changed(action[":effect"]) for _, action in self.actions))
        self.static = {atom for atom in atoms if atom[0] not in fluent}

        uses = nx.DiGraph()
        uses.add_nodes_from(head[0] for head, _ in self.axioms)
        uses.add_edges_from([(used, head[0]) for head, body in self.axioms for used in heads(body) if used in uses])
        layers = nx.condensation(uses)
        self.layers = [layers.nodes[layer]["members"] for layer in nx.topological_sort(layers)]
        self.explore(frozenset(atoms - self.static), max_states)

    def explore(self, initial, max_states):
        queue, numbers = [initial], {initial: 0}
        self.transitions, self.goal_states, self.derived = [], [], []
        for source, state in enumerate(queue):
            world = self.world(state)
            self.derived.append({spell(atom) for atom in world - state - self.static})
            if self.holds(self.goal, {}, world):
                self.goal_states.append(source)
            for action, successor, cost in sorted(self.moves(state, world), key=lambda move: move[0]):
                if numbers.setdefault(successor, len(queue)) == len(queue):
                    queue.append(successor)
                self.transitions.append((source, action, numbers[successor], cost))
            if len(queue) > max_states:
                raise OverflowError
        self.states = [frozenset(map(spell, state)) for state in queue]
        graph = nx.MultiDiGraph()
        graph.add_node(0)
        graph.add_weighted_edges_from((source, target, cost) for source, _, target, cost in self.transitions)
        distances = nx.single_source_dijkstra_path_length(graph, 0)
        self.optimal_cost = min((distances[state] for state in self.goal_states), default=None)

    def members(self, kinds):
        below = {*kinds, *(k for kind in kinds if kind in self.kinds for k in nx.descendants(self.kinds, kind))}
        return sorted({name for name, own in self.objects if "object" in below or below & set(own)})

    def bindings(self, variables, outer):
        pairs = typed(variables)
        for values in product(*(self.members(kinds) for _, kinds in pairs)):
            yield outer | {name: value for (name, _), value in zip(pairs, values, strict=True)}

    def world(self, state):
        world = self.static | state
        for layer in self.layers:
            size = None
            while size != len(world):
                size = len(world)
                for (name, *variables), body in self.axioms:
                    if name in layer:
                        world |= {
                            (name, *b.values()) for b in self.bindings(variables, {}) if self.holds(body, b, world)
                        }
        return world

    def holds(self, formula, binding, world):
        match formula:
            case ["and" | "or" as junction, *parts]:
                return (all if junction == "and" else any)(self.holds(part, binding, world) for part in parts)
            case ["not", part]:
                return not self.holds(part, binding, world)
            case ["imply", premise, conclusion]:
                return not self.holds(premise, binding, world) or self.holds(conclusion, binding, world)
            case ["forall" | "exists" as quantifier, variables, body]:
                cases = (self.holds(body, inner, world) for inner in self.bindings(variables, binding))
                return all(cases) if quantifier == "forall" else any(cases)
            case ["=", left, right]:
                return binding.get(left, left) == binding.get(right, right)
        return not formula or tuple(binding.get(word, word) for word in formula) in world

    def outcomes(self, effect, binding, world):
        match effect:
            case ["and", *parts]:
                for part in parts:
                    yield from self.outcomes(part, binding, world)
            case ["forall", variables, body]:
                for inner in self.bindings(variables, binding):
                    yield from self.outcomes(body, inner, world)
            case ["when", condition, body]:
                if self.holds(condition, binding, world):
                    yield from self.outcomes(body, binding, world)
            case ["increase", _, str(number)]:
                yield "cost", float(number)
            case ["increase", _, function]:
                yield "cost", self.values.get(tuple(binding.get(word, word) for word in function))
            case ["not", atom]:
                yield "delete", tuple(binding.get(word, word) for word in atom)
            case [_, *_]:
                yield "add", tuple(binding.get(word, word) for word in effect)

    def moves(self, state, world):
        for name, action in self.actions:
            for binding in self.bindings(action.get(":parameters", []), {}):
                if self.holds(action.get(":precondition", []), binding, world):
                    found = list(self.outcomes(action[":effect"], binding, world))
                    adds, deletes, costs = ([x for k, x in found if k == kind] for kind in ("add", "delete", "cost"))
                    if None not in costs:
                        successor = state.difference(deletes).union(adds)
                        yield spell([name, *binding.values()]), successor, sum(costs) if self.metric else 1


def assert_agrees(model, oracle):
    """The same states and transitions in the same order, the same goal and cost, and no false mutex group."""
    graph = model.graph()
    assert [graph.atoms(state) for state in range(graph.n_states)] == oracle.states
    names = [model.actions[action] for action in graph.actions]
    assert list(zip(graph.sources, names, graph.targets, graph.costs, strict=True)) == oracle.transitions
    assert graph.goal_states.tolist() == oracle.goal_states
    assert graph.optimal_cost == oracle.optimal_cost
    for group in model.mutex_groups:
        assert all(len(state.intersection(group)) <= 1 for state in oracle.states), group
