"""Evidence per action: a log, or a classifier's probability for each action at each step."""

from collections.abc import Sequence

import numpy as np

from plansight.compiler.names import PADDING, NameTable
from plansight.errors import InputError, counted, suggest
from plansight.grammar.names import as_text, format_name, split_name
from plansight.runtime.evidence.checks import check_values
from plansight.runtime.evidence.observations import Table
from plansight.runtime.evidence.plan_file import Entry
from plansight.runtime.evidence.states import FLOOR
from plansight.runtime.numeric import softmax
from plansight.support.arrays import Floats, Ints

OBSERVED = ("prefix", "gaps", "whole")


class ActionEvidence:
    """Step t gives `values[t, i]` to the action `actions[t, i]`, and `rest[t]` to each action that it does not list.

    An action is its place in `model.actions`, or −1 for one that can never be taken. `names` has a log's entries, and
    is None for probabilities. `strict` says that the user allows for no mistakes (`clip=0`).
    """

    kind = "actions"

    def __init__(
        self, n_actions: int, actions: Ints, values: Floats, rest: Floats, names: list[str] | None, strict: bool
    ) -> None:
        self.n_actions, self.n_frames = n_actions, len(values)
        self.actions, self.values, self.rest = np.broadcast_to(actions, values.shape), values, rest
        self.names, self.strict = names, strict

    def row(self, step: int, noise: float = 0.0) -> Floats:
        """The likelihood of each action, if a share `noise` of the steps is misread as any action at random."""
        row: Floats = np.full(self.n_actions + 1, self.rest[step])
        row[self.actions[step]] = self.values[step]
        return (1 - noise) * row[:-1] + noise / max(1, self.n_actions)

    def likeliest(self) -> tuple[Ints, Floats]:
        """Each step's likeliest action, and its share of the step's probability; −1 where none stands out."""
        steps, best = np.arange(self.n_frames), self.values.argmax(axis=1)
        values = self.values[steps, best]
        total = self.values.sum(axis=1) + self.rest * max(0, self.n_actions - self.values.shape[1])
        return np.where(values > self.rest, self.actions[steps, best], -1), values / np.maximum(total, 1e-300)

    def repeated_share(self, least: float) -> float:
        """Of rows that show the action before again, as a video's frames do; 0 unless that is over `least`."""
        if self.names is not None:
            return 0.0
        best, _ = self.likeliest()
        share = float(np.count_nonzero((best[1:] == best[:-1]) & (best[1:] >= 0)) / max(1, self.n_frames))
        return share if share > least else 0.0

    def repeats(self, step: int) -> float:
        """The likelihood that a row of probabilities shows the action of the row before again, as a video does."""
        if self.names is not None or step == 0:
            return 0.0
        before = self.row(step - 1)
        return float(before @ self.row(step) / max(before.sum(), 1e-300))


def require_observed(observed: str | None) -> None:
    if observed not in (None, *OBSERVED):
        raise InputError(f"observed must be one of {', '.join(OBSERVED)}, not {observed!r}")


def from_log(
    actions: NameTable, entries: Sequence[Entry], clip: float | None = None, lenient: bool = False
) -> ActionEvidence:
    """Words that the model does not have are an error, or if `lenient`, a wrong entry."""
    numbers = {(): -1} | {words: actions.find(words) for words in {entry.words for entry in entries} if words}
    for step, (words, line) in enumerate(entries):
        if numbers[words] is None:
            if not lenient and (fault := _fault(actions, words)):
                raise InputError(fault if line else f"entry {step}: {fault}", line=line)
            numbers[words] = -1
    listed = np.array([numbers[entry.words] for entry in entries], np.int32).reshape(-1, 1)
    blank = np.array([not entry.words for entry in entries], float)
    names = [format_name(entry.words) for entry in entries]
    return ActionEvidence(len(actions), listed, np.ones(listed.shape), blank, names, clip == 0)


def from_table(actions: NameTable, table: Table, logits: bool = False, clip: float | None = None) -> ActionEvidence:
    """The actions that a row leaves out share what probability it has left."""
    check_values(table.values, logits, table.names, table.partial, table.lines)
    values = table.values.astype(np.float64)
    if table.names is None and values.shape[1] != len(actions):
        wanted = f"a column for each of the model's {counted(len(actions), 'action')}"
        raise InputError(f"the observations have shape {values.shape}, but need {wanted}; or name the columns")
    named = [] if table.names is None else [find_action(actions, name) for name in table.names]
    columns = np.array(named or range(values.shape[1]), np.int32)
    missing = np.isnan(values)
    silent = np.all(missing, axis=1)
    if logits:
        values = np.where(silent.reshape(-1, 1), 0, np.where(missing, -np.inf, values))
        if not np.isfinite(highest := values.max(axis=1)).all():
            raise table.error(": the largest logit is infinite; give finite logits", int(np.isinf(highest).argmax()))
        values = softmax(values)
    distinct, into = np.unique(columns, return_inverse=True)  # An action may come under several spellings.
    merged, given = np.zeros((2, len(distinct), len(values)))
    np.add.at(merged, into, np.where(missing, 0, values).T)
    np.add.at(given, into, ~missing.T)
    unlisted = len(actions) - np.count_nonzero(given[distinct >= 0], axis=0)
    rest = np.where(silent, 1, np.maximum(0, 1 - merged.sum(axis=0)) / np.maximum(1, unlisted))
    floor = FLOOR if clip is None else clip
    values = np.maximum(np.where(given.T > 0, merged.T, rest[:, None]), floor)
    return ActionEvidence(len(actions), distinct, values, np.maximum(rest, floor), None, clip == 0)


def words_of(name: object) -> tuple[str, ...]:
    return split_name(as_text(name))


def find_action(actions: NameTable, name: object) -> int:
    words = words_of(name)
    number = actions.find(words)
    if number is None and (fault := _fault(actions, words or ("",))):
        raise InputError(fault)
    return -1 if number is None else number


def _fault(actions: NameTable, words: tuple[str, ...]) -> str | None:
    """Why these words name no action; None if they do name one, which can never be taken."""
    unknown, heads = f"unknown action '{format_name(words)}'", actions.heads
    if words[0] not in heads:
        advice = suggest(words[0], heads, 0.6) or f"; the domain has the actions {', '.join(heads[:20])}"
        return f"{unknown}: there is no action '{words[0]}'{advice}"
    arities = np.count_nonzero(actions.rows[actions.rows[:, 0] == heads.index(words[0]), 1:] != PADDING, axis=1)
    if len(arities) and len(words) - 1 not in arities:
        return f"{unknown}: '{words[0]}' takes {counted(int(arities[0]), 'argument')}"
    for word in words[1:]:
        if word not in actions.objects:
            return f"{unknown}: there is no object '{word}'{suggest(word, actions.objects)}"
    return None
