"""Parse trees, from the events of a derivation."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from plansight.compiler.tasks.model import HierarchicalModel
from plansight.runtime.results import FrozenList, Record
from plansight.support.arrays import Ints
from plansight.support.caching import remembered

MISSED, PREDICTED = -1, -2  # In place of an action's observation.
MAX_DEPTH = 100  # Deeper nodes are listed flat under their ancestor, since JSON readers refuse much deeper nesting.


class Node:
    """A task or an action. `rule` is None until a task is decomposed, and `time` counts the actions before that."""

    __slots__ = ("children", "followers", "frame", "left", "parent", "place", "rule", "symbol", "time", "waiting")

    def __init__(self, symbol: int, parent: "Node | None" = None, place: int = 0) -> None:
        self.symbol, self.parent, self.place = symbol, parent, place
        self.children: Sequence[Node] = ()
        self.followers: list[Node] = []
        self.rule: int | None = None
        self.frame, self.time, self.waiting, self.left = PREDICTED, -1, 0, 1


class Derivation:
    """A tree, and its actions in the order in which they are done."""

    def __init__(self, model: HierarchicalModel, root: Node, actions: list[Node]) -> None:
        self.model, self.root, self.actions = model, root, actions
        self.name = remembered(model.cache, "names", lambda: cache(model.name))
        self._rules = remembered(model.cache, "rules", lambda: cache(partial(_describe_rule, model)))

    @classmethod
    def replay(cls, model: HierarchicalModel, events: Ints) -> "Derivation":
        """An event is a slot among the ready leaves, a rule or `~action`, and for an action its observation."""
        self = cls(model, Node(model.n_symbols - 1), [])
        ready = [self.root]
        for slot, rule, frame in events.tolist():
            node = ready.pop(slot)
            node.time = len(self.actions)
            if rule < 0:
                node.frame = frame
                self.actions.append(node)
            else:
                subtasks, orderings, _ = self._rules(rule)
                node.rule, node.left = rule, len(subtasks)
                node.children = [Node(symbol, node, place) for place, symbol in enumerate(subtasks)]
                for earlier, later in orderings:
                    node.children[earlier].followers.append(node.children[later])
                    node.children[later].waiting += 1
                ready[slot:slot] = [child for child in node.children if not child.waiting]
            if not node.children:
                _finish(node, ready, slot)
        return self

    def method(self, node: Node) -> str | None:
        return None if node.rule is None else self._rules(node.rule)[2]

    def shown(self, node: Node) -> list[Node]:
        """A node's children, each helper of the compiler replaced by the subtask that it chose."""
        return [c.children[0] if c.children and self.model.is_hidden(c.symbol) else c for c in node.children]

    def tree(self) -> Record:
        """As docs/plan-recognition.md describes it."""
        tops = self.shown(self.root)
        self._steps = {action: step for step, action in enumerate(self.actions)}
        now = sum(action.frame != PREDICTED for action in self.actions)
        return self._record(tops[0] if len(tops) == 1 else self.root, now, 0)

    def below(self, node: Node) -> Iterator[Node]:
        """Its descendants, each before its own."""
        stack = self.shown(node)[::-1]
        while stack:
            yield (node := stack.pop())
            stack += self.shown(node)[::-1]

    def _record(self, node: Node, now: int, depth: int) -> Record:
        nodes = self.shown(node)
        if depth == MAX_DEPTH:
            nodes = [leaf for leaf in self.below(node) if not leaf.children]
        children = FrozenList(self._record(child, now, depth + 1) for child in nodes)
        if children:
            statuses = {child["status"] for child in children}
            begun = statuses != {"predicted"} or not depth
            status = "finished" if statuses <= {"finished", "missed"} else "current" if begun else "predicted"
        elif node.symbol < self.model.n_actions:
            status = {MISSED: "missed", PREDICTED: "predicted"}.get(node.frame, "finished")
        else:
            status = "finished" if node.rule is not None and node.time <= now else "predicted"
        spans = [(child["start"], child["end"]) for child in children if child["start"] is not None]
        spans += [(node.frame, node.frame + 1)] * (node.frame >= 0)
        start, end = (min(span[0] for span in spans), max(span[1] for span in spans)) if spans else (None, None)
        name, method = self.name(node.symbol), self.method(node)
        step = self._steps.get(node)
        return Record(task=name, method=method, status=status, start=start, end=end, step=step, children=children)


def _describe_rule(model: HierarchicalModel, rule: int) -> tuple[list[int], list[tuple[int, int]], str | None]:
    return model.hierarchy.subtasks_of(rule), model.hierarchy.orderings_of(rule), model.method_of(rule)


def _finish(node: Node, ready: list[Node], slot: int) -> None:
    """Put what a finished leaf releases among the ready leaves, which are in the order of the tree."""
    node.left = 0
    while not node.left and (parent := node.parent) is not None:
        for follower in node.followers:
            follower.waiting -= 1
            if not follower.waiting:
                ready.insert(slot + _n_ready(parent.children[node.place + 1 : follower.place]), follower)
        node, parent.left = parent, parent.left - 1


def _n_ready(nodes: Sequence[Node]) -> int:
    count, stack = 0, list(nodes)
    while stack:
        if (node := stack.pop()).left and not node.waiting:
            count += not node.children
            stack += node.children
    return count
