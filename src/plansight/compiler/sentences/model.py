"""A context-free grammar as a hierarchy with no state: terminals are actions, nonterminals tasks, and rules methods."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from plansight.compiler.model import Origin
from plansight.compiler.names import NameTable
from plansight.compiler.tables import ALWAYS, Ground, Tables
from plansight.compiler.tasks.hierarchy import HIDDEN, Hierarchy
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.files import PathLike, write_atomically
from plansight.grammar.cfg import Grammar, Rule, Symbol, format_grammar
from plansight.grammar.lifted import TRUE, Problem, Schema
from plansight.grammar.names import split_name
from plansight.support.arrays import Ints, offsets_of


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
    def lifted(self) -> Problem:
        """Only the terminals, as actions that do nothing."""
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


def compile_grammar(grammar: Grammar, name: str) -> GrammarModel:
    terminals = {symbol for rule in grammar.rules for symbol in rule.body if symbol.is_terminal}
    heads = _heads([*sorted(terminals), *sorted({Symbol(rule.head) for rule in grammar.rules})])
    symbols = sorted(heads, key=lambda symbol: (not symbol.is_terminal, heads[symbol]))
    numbers = {s: n for n, s in enumerate(symbols)}
    words = [heads[s] for s in symbols]
    n_actions = len(terminals)
    rules = sorted(grammar.rules, key=lambda rule: numbers[Symbol(rule.head)])
    bodies = [[numbers[symbol] for symbol in rule.body] for rule in rules] + [[numbers[Symbol(grammar.start)]]]
    counts: Counter[str] = Counter()
    methods = []
    for head, _, probability in rules:
        counts[head] += 1
        methods.append((f"{heads[Symbol(head)]}/{counts[head]}", 1.0 if probability is None else probability))

    size, none = len(bodies), _ints(())
    hierarchy = Hierarchy(
        choice_offsets=offsets_of([*counts.values(), 1]),
        choice_methods=_ints([*range(size - 1), HIDDEN]),
        choice_shapes=_ints([0] * size),
        choice_bindings=np.ones(size),
        factor_offsets=_ints([0] * (size + 1)),
        factors=none,
        tally_offsets=_ints([0]),
        tally_conditions=none,
        rule_offsets=_ints(range(size + 1)),
        guards=_ints([ALWAYS] * size),
        shares=np.ones(size),
        subtask_offsets=offsets_of(list(map(len, bodies))),
        subtasks=_ints(symbol for body in bodies for symbol in body),
        shape_offsets=_ints([0, 0, 0]),
        earlier=none,
        later=none,
    )
    spellings = {"objects": {}, "predicates": {}, "methods": {}, "actions": {h: s.name for s, h in heads.items()}}
    language = "cfg" if rules[0].probability is None else "pcfg"
    origin = Origin(name, name, {}, spellings, ("", ""), methods, language)
    atoms, actions, tasks = map(_names, ([], words[:n_actions], words[n_actions:]))
    return GrammarModel(origin, Ground(_stateless(n_actions), atoms, atoms, actions, tasks, hierarchy))


def _heads(symbols: Iterable[Symbol]) -> dict[Symbol, str]:
    """Single words in lower case, as all ground names are. Symbols that would be the same word are numbered."""
    heads: dict[Symbol, str] = {}
    taken: set[str] = set()
    for symbol in sorted(symbols, key=lambda s: (not s.is_terminal, split_name(s.name) != (s.name,))):
        head = word = "_".join(split_name(symbol.name)) or "_"
        while head in taken:
            head = f"{word}~{len(taken) + len(head)}"
        taken.add(heads.setdefault(symbol, head))
    return heads


def _stateless(n_actions: int) -> Tables:
    none, always, each = _ints(()), _ints([ALWAYS] * n_actions), _ints(range(n_actions + 1))
    return Tables(
        n_atoms=0,
        n_derived=0,
        initial=none,
        goal=ALWAYS,
        condition_offsets=_ints([0, 0, 1]),
        condition_items=_ints([~ALWAYS]),
        operator_actions=each[:-1],
        preconditions=always,
        effect_offsets=each,
        effect_conditions=always,
        effect_costs=np.ones(n_actions),
        change_offsets=0 * each,
        changes=none,
        axiom_heads=none,
        axiom_bodies=none,
        strata=none.reshape(0, 3),
    )


def _names(heads: list[str]) -> NameTable:
    return NameTable(heads, [], _ints(range(len(heads)))[:, None])


def _ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int32)
