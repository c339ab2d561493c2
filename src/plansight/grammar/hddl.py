"""What HDDL adds to PDDL: tasks, methods and the initial task network."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import pairwise

from plansight.errors import suggest
from plansight.grammar.formulas import FormulaReader, Scope, scope_of
from plansight.grammar.lifted import ROOT, Htn, Literal, Method, Schema, Variable, join
from plansight.grammar.sections import Definition
from plansight.grammar.sexpr import Node
from plansight.grammar.vocabulary import MAX_ARITY, Vocabulary, is_name

MAX_ROOT_PARAMETERS = 2000  # The grounder splits most of them off.

_ORDERED = (":ordered-subtasks", ":ordered-tasks")
_SUBTASKS = (":subtasks", ":tasks", *_ORDERED)
_ORDERINGS = (":ordering", ":order", ":orderings")
_NETWORK = (":parameters", *_SUBTASKS, *_ORDERINGS, ":constraints")


def read_htn(domain: Definition, problem: Definition, vocabulary: Vocabulary, schemas: Sequence[Schema]) -> Htn | None:
    """None for classical PDDL. It is the sections that tell, not the files' names or `:requirements`."""
    network = problem.only(":htn")
    if network is None:
        if domain[":task"] or domain[":method"]:
            message = "the domain has tasks, but this problem has no (:htn :subtasks ...) to say which are to be done"
            raise problem.source.error(message, problem.node[1])
        return None
    arities: dict[str, int] = {}
    in_domain = _Reader(domain, vocabulary, arities)
    in_problem = _Reader(problem, vocabulary, arities)
    for node, schema in zip(domain[":action"], schemas, strict=True):
        in_domain.declare(node, schema.parameters)
    tasks = dict(map(in_domain.task, domain[":task"]))
    methods = tuple(in_domain.method(node, tasks) for node in domain[":method"])
    return Htn(tasks, methods, in_problem.root(network))


class _Reader(FormulaReader):
    def __init__(self, definition: Definition, vocabulary: Vocabulary, arities: dict[str, int]) -> None:
        super().__init__(definition.source, vocabulary)
        self.definition, self.arities = definition, arities

    def declare(self, node: Node, parameters: tuple[Variable, ...]) -> None:
        if node[1] in self.arities:
            raise self.source.error(f"there is already an action or a task called '{node[1]}'", node, 1)
        self.arities[node[1]] = len(parameters)

    def task(self, node: Node) -> tuple[str, tuple[Variable, ...]]:
        parameters = self._parameters(node, self._properties(node, (":parameters",), (":precondition", ":effect")))
        self.declare(node, parameters)
        return node[1], parameters

    def method(self, node: Node, tasks: dict[str, tuple[Variable, ...]]) -> Method:
        at = self._properties(node, (":task", ":precondition", *_NETWORK), (":effect",))
        if ":task" not in at:
            raise self.source.error(f"the method '{node[1]}' needs a :task to say what it decomposes", node, 1)
        parameters = self._parameters(node, at)
        task = self._call(self.child(node, at[":task"], "the task"), scope_of(parameters))
        if task.predicate not in tasks:
            message = f"'{task.predicate}' is an action, but a method decomposes a compound task"
            raise self.source.error(message, node[at[":task"]], 0)
        return self._network(node, at, node[1], parameters, task)

    def root(self, node: Node) -> Method:
        at = self.definition.properties(node, 1, _NETWORK)
        return self._network(node, at, ROOT, self._parameters(node, at, MAX_ROOT_PARAMETERS), Literal(ROOT, ()))

    def _properties(self, node: Node, known: tuple[str, ...], if_empty: tuple[str, ...]) -> dict[str, int]:
        if len(node) < 2 or not is_name(node[1]):
            raise self.source.error(f"expected the {node.head[1:]}'s name after {node.head}", node, 1)
        at = self.definition.properties(node, 2, known + if_empty)
        for keyword in if_empty:
            if keyword in at and node[at[keyword]] not in ([], ["and"]):
                raise self.source.error(f"in HDDL a {node.head[1:]} has no {keyword}", node, at[keyword] - 1)
        return at

    def _parameters(self, node: Node, at: dict[str, int], limit: int = MAX_ARITY) -> tuple[Variable, ...]:
        listed = self.child(node, at[":parameters"], "the parameters") if ":parameters" in at else Node()
        return self.vocabulary.variables(self.source, listed, limit=limit)

    def _call(self, node: Node, scope: Scope) -> Literal:
        if node.head not in self.arities:
            said = f"unknown task or action '{node.head}'{suggest(node.head, self.arities)}"
            raise self.source.error(said if node.head else "expected a task, such as (fetch ?x)", node, 0)
        return Literal(node.head, self.terms(node, self.arities[node.head], scope))

    def _network(
        self, node: Node, at: dict[str, int], name: str, parameters: tuple[Variable, ...], task: Literal
    ) -> Method:
        scope = scope_of(parameters)
        guards = [self.condition(node, at[key], scope) for key in (":precondition", ":constraints") if key in at]
        listed = [keyword for keyword in at if keyword in _SUBTASKS]
        if len(listed) > 1:
            raise self.source.error(f"the subtasks are already given by {listed[0]}", node, at[listed[1]] - 1)
        subtasks: list[Literal] = []
        labels: dict[str, int] = {}
        for entry in self._entries(node, at[listed[0]], "a subtask") if listed else ():
            labelled = len(entry) == 2 and entry.head and isinstance(entry[1], Node)
            if labelled and labels.setdefault(entry.head, len(subtasks)) != len(subtasks):
                raise self.source.error(f"two subtasks have the label '{entry.head}'", entry, 0)
            subtasks.append(self._call(entry[1] if labelled else entry, scope))
        pairs = set(pairwise(range(len(subtasks))) if listed and listed[0] in _ORDERED else ())
        written = [at[keyword] for keyword in _ORDERINGS if keyword in at]
        for index in written:
            pairs.update(
                pair for entry in self._entries(node, index, "an ordering") for pair in self._pairs(entry, labels)
            )
        places = topological_places(len(subtasks), pairs)
        if len(places) < len(subtasks):
            raise self.source.error(
                "these orderings form a cycle, so no subtask in it can come first", node, written[0]
            )
        orderings = tuple(sorted((places[before], places[after]) for before, after in pairs))
        return Method(name, parameters, task, join(False, guards), tuple(subtasks[i] for i in places), orderings)

    def _entries(self, parent: Node, index: int, noun: str) -> Iterator[Node]:
        """One entry, or several with or without `and`."""
        node = self.child(parent, index, noun)
        if node.head and node.head != "and":
            yield node
        else:
            for part in range(bool(node.head), len(node)):
                yield from self._entries(node, part, noun)

    def _pairs(self, node: Node, labels: dict[str, int]) -> Iterator[tuple[int, int]]:
        prefix = node.head in ("<", ">")
        signs, operands = (node[:1], range(1, len(node))) if prefix else (node[1::2], range(0, len(node), 2))
        if len(operands) < 2 or signs not in (["<"] * len(signs), [">"] * len(signs)) or node[-1] in signs:
            raise self.source.error("expected an ordering, such as (< t1 t2) or (t1 < t2)", node)
        for index in operands:
            if not isinstance(node[index], str) or node[index] not in labels:
                advice = suggest(str(node[index]), labels) or "; label one as (t1 (fetch ?x))"
                raise self.source.error(f"no subtask has the label '{node[index]}'{advice}", node, index)
        return pairwise(labels[node[index]] for index in operands[:: 1 if signs[0] == "<" else -1])


def topological_places(size: int, pairs: set[tuple[int, int]]) -> dict[int, int]:
    """Each subtask's place in the allowed order that is nearest the written one. Those in a cycle get none."""
    followers: list[list[int]] = [[] for _ in range(size)]
    waiting = [0] * size
    for before, after in pairs:
        followers[before].append(after)
        waiting[after] += 1
    ready = [subtask for subtask in range(size) if not waiting[subtask]]
    places: dict[int, int] = {}
    while ready:
        subtask = heapq.heappop(ready)
        places[subtask] = len(places)
        for follower in followers[subtask]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(ready, follower)
    return places
