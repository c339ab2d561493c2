"""Literals that a task needs of its arguments however it is done, which keep hopeless tasks from being wanted."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from plansight.grammar.lifted import Formula, Literal, Method, Schema, Term, Variable, conjuncts

MAX_ROUNDS = 6  # How many levels a need may rise.
MAX_SIBLINGS = 16  # In longer methods, a subtask is wanted whatever its siblings need.


class Need(NamedTuple):
    predicate: str
    places: tuple[int | str, ...]  # Each a place among the task's arguments, or an object.
    positive: bool


class Needs:
    """A need is static, or else holds when the task starts. So it is reachable before anything that the task does."""

    def __init__(self, schemas: Sequence[Schema], methods: Sequence[Method], changing: Container[str]) -> None:
        self.changing = changing
        self.known = {schema.name: _over(conjuncts(schema.precondition), schema.parameters) for schema in schemas}
        for _ in range(MAX_ROUNDS):
            found: dict[str, set[Need]] = {}
            for method in methods:
                # Only the first subtask has no predecessor, if every other has one.
                first = 0 if len({later for _, later in method.orderings}) == len(method.subtasks) - 1 else None
                own = _over([*conjuncts(method.precondition), *self.of_subtasks(method, first)], method.task.terms)
                found[method.task.predicate] = found.get(method.task.predicate, own) & own
            if found.items() <= self.known.items():
                break
            self.known |= found

    def of_subtasks(self, method: Method, place: int | None) -> Iterator[Literal]:
        """The static needs of the subtasks, and all those of the one at `place`."""
        for other in range(len(method.subtasks)) if len(method.subtasks) <= MAX_SIBLINGS else [place or 0]:
            subtask = method.subtasks[other]
            for predicate, places, positive in sorted(self.known.get(subtask.predicate, ()), key=repr):
                if other == place or predicate not in self.changing:
                    yield Literal(
                        predicate, tuple(subtask.terms[p] if isinstance(p, int) else p for p in places), positive
                    )


def _over(parts: Iterable[Formula], terms: Sequence[Term]) -> set[Need]:
    """Those of the literals whose variables are all among `terms`."""
    return {
        Need(part.predicate, tuple(terms.index(t) if isinstance(t, Variable) else t for t in part.terms), part.positive)
        for part in parts
        if isinstance(part, Literal) and all(term in terms for term in part.terms if isinstance(term, Variable))
    }
