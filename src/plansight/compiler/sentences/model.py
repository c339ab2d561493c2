"""A context-free grammar as a hierarchy with no state: terminals are actions, nonterminals tasks, and rules methods."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.compiler.tasks.model import HierarchicalModel
from plansight.files import PathLike, write_atomically
from plansight.grammar.names import split_name

if TYPE_CHECKING:
    from plansight.grammar.lifted import Problem


class GrammarModel(HierarchicalModel):
    """Results name its symbols as the grammar spells them. The second rule of `A` is the method `a/2`."""

    def __repr__(self) -> str:
        sizes = f"{self.n_actions:,} terminals, {self.n_tasks:,} nonterminals, {len(self.methods):,} rules"
        return f"<Grammar {self.origin.problem_name}: {sizes}>"

    @property
    def terminals(self) -> list[str]:
        """In the order of `actions`."""
        return self._spelt[: self.n_actions]

    @property
    def nonterminals(self) -> list[str]:
        """In the order of `tasks`."""
        return self._spelt[self.n_actions : -1]

    @property
    def has_prior(self) -> bool:
        return self.origin.language == "pcfg" or any(weight != 1 for _, weight in self.origin.methods)

    @cached_property
    def lifted(self) -> "Problem":
        """Only the terminals, as actions that do nothing."""
        from plansight.grammar.lifted import TRUE, Problem, Schema

        name, schemas = self.origin.problem_name, tuple(Schema(head, (), TRUE, ()) for head in self.actions.heads)
        return Problem(name, name, {}, {}, schemas, (), {}, {}, TRUE, False, self.origin.spellings)

    def respell(self, given: Any) -> Any:
        """A terminal such as 'Take Cup' or '(' as its action's one word, and so in lists. All else stays as it is."""
        if isinstance(given, str):
            return self._words.get(given) or self._words.get(split_name(given), given)
        nested = isinstance(given, list | tuple) and any(isinstance(item, str | list) for item in given[:8])
        return [self.respell(item) for item in given] if nested else given

    def read_sentence(self, text: str) -> Sequence[tuple[tuple[str, ...], int]] | None:
        """The action and the line of each terminal, given one a line or all in one. None for any other text."""
        lines = [(line.strip(), number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        if len(lines) == 1 and lines[0][0] not in self._words:
            lines = [(word, lines[0][1]) for word in lines[0][0].split()]
        found = [((self.respell(label),), number) for label, number in lines]
        return found if {words[0] for words, _ in found} <= set(self.actions.heads) else None

    def name(self, symbol: int) -> str:
        return self._spelt[symbol]

    def to_text(self) -> str:
        """In NLTK's format, with the present weights as probabilities."""
        from plansight.grammar.cfg import Grammar, Rule, Symbol, format_grammar

        tables, weights = self.hierarchy, self.choice_weights
        tasks, totals = tables.choice_tasks.tolist(), np.bincount(tables.choice_tasks, weights)
        rules = []
        for rule, task in enumerate(tasks):
            body = tuple(Symbol(self.name(symbol), symbol < self.n_actions) for symbol in tables.subtasks_of(rule))
            share = weights[rule] / totals[task] if totals[task] else 1 / tasks.count(task)
            rules.append(Rule(self.name(self.n_actions + task), body, share if self.has_prior else None))
        return format_grammar(Grammar(rules[-1].body[0].name, rules[:-1]))

    def write_grammar(self, path: PathLike) -> None:
        """Write `to_text()` to a file."""
        with write_atomically(path) as file:
            file.write(self.to_text())

    @cached_property
    def _words(self) -> dict[str | tuple[str, ...], str]:
        pairs = list(zip(self.terminals, self.actions.heads, strict=True))
        return {split_name(name): head for name, head in pairs if len(split_name(name)) > 1} | dict(pairs)

    @cached_property
    def _spelt(self) -> list[str]:
        spellings = self.origin.spellings["actions"]
        return [spellings.get(head, head) for head in (*self.actions.heads, *self.tasks.heads)] + ["grammar"]
