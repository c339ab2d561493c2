"""The plan format of the 2020 competition, which lists the actions and then the decomposition."""

import re
from typing import NamedTuple

from plansight.errors import InputError
from plansight.files import PathLike, require_utf8
from plansight.grammar.names import split_name
from plansight.runtime.evidence.plan_file import Entry
from plansight.runtime.plans.trees import Derivation

_MARK = re.compile(r"^[^\S\n]*+(==>|root(?>[^\S\n]++\d++)*+)[^\S\n]*+$", re.IGNORECASE | re.MULTILINE)


class Line(NamedTuple):
    """An action, or a task with its method and its subtasks' ids."""

    words: tuple[str, ...]
    line: int
    method: str | None = None
    children: tuple[str, ...] = ()


class Written(NamedTuple):
    actions: dict[str, Line]  # By id, in order.
    tasks: dict[str, Line]
    root: Line | None  # None if there is no decomposition.

    @property
    def steps(self) -> list[Entry]:
        return [Entry(action.words, action.line) for action in self.actions.values()]


def parse_ipc(text: str, path: PathLike) -> Written | None:
    """None if the text is not in this format. A planner's log may stand around the plan."""
    if not (mark := _MARK.search(text)) or (mark[1].lower() == "root" and "->" not in text):
        return None
    first = text.count("\n", 0, mark.start(1)) + 1 if mark[1] == "==>" else 0
    plan = Written({}, {}, None)
    for number, written in enumerate(require_utf8(re.sub(";.*", "", text), str(path)).split("\n")[first:], first + 1):
        line = written.replace("[", " ").replace("]", " ").lower().strip()
        if line.startswith("<=="):
            break
        task, arrow, method = line.partition("->")
        words, way = split_name(task), split_name(method)
        place = (str(path), number, 1, "  " + written.strip()[:160])
        if words[:1] == ("root",) and not arrow:
            if plan.root is not None:
                raise InputError("there is already a root line", *place)
            plan = plan._replace(root=Line((), number, None, words[1:]))
        elif line and (len(words) < 2 or not words[0].rstrip(":").isdecimal() or (arrow and not way)):
            raise InputError("expected 'ID ACTION', 'root ID ...' or 'ID TASK -> METHOD ID ...'", *place)
        elif line:
            if (key := words[0].rstrip(":")) in plan.actions or key in plan.tasks:
                raise InputError(f"the id {key} is used twice", *place)
            (plan.tasks if arrow else plan.actions)[key] = Line(words[1:], number, way[0] if arrow else None, way[1:])
    if plan.tasks and plan.root is None:
        raise InputError("the decomposition has no root line, such as 'root 5 6'", str(path))
    return plan


def format_ipc(derivation: Derivation) -> str:
    """In the user's spelling."""
    model, spellings = derivation.model, derivation.model.origin.spellings
    tasks = [node for node in derivation.below(derivation.root) if node.symbol >= model.n_actions]
    ids = {node: str(number) for number, node in enumerate([*derivation.actions, *tasks])}
    lines = []
    for node, number in ids.items():
        head, *arguments = model.words(node.symbol)
        words = [number, spellings["actions"].get(head, head), *(spellings["objects"].get(a, a) for a in arguments)]
        if (method := derivation.method(node)) is not None:
            words += ["->", spellings["methods"].get(method, method), *map(ids.__getitem__, derivation.shown(node))]
        lines.append(" ".join(words))
    lines.insert(len(derivation.actions), " ".join(["root", *map(ids.__getitem__, derivation.shown(derivation.root))]))
    return "\n".join(["==>", *lines, "<==", ""])
