"""From a grammar's rules to the tables of a hierarchy with no state."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from plansight.compiler.model import Origin
from plansight.compiler.names import NameTable
from plansight.compiler.sentences.model import GrammarModel
from plansight.compiler.tables import ALWAYS, Ground, Tables
from plansight.compiler.tasks.hierarchy import HIDDEN, Hierarchy
from plansight.grammar.cfg import Grammar, Symbol
from plansight.grammar.names import split_name
from plansight.support.arrays import Ints, offsets_of


def compile_grammar(grammar: Grammar, name: str) -> GrammarModel:
    terminals = {symbol for rule in grammar.rules for symbol in rule.body if symbol.is_terminal}
    tasks_named = {name: Symbol(name) for name in {rule.head for rule in grammar.rules}}
    heads = _heads([*sorted(terminals), *sorted(tasks_named.values())])
    symbols = sorted(heads, key=lambda symbol: (not symbol.is_terminal, heads[symbol]))
    numbers = {s: n for n, s in enumerate(symbols)}
    words = [heads[s] for s in symbols]
    n_actions = len(terminals)
    rules = sorted(grammar.rules, key=lambda rule: numbers[tasks_named[rule.head]])
    bodies = [[numbers[symbol] for symbol in rule.body] for rule in rules] + [[numbers[Symbol(grammar.start)]]]
    counts: Counter[str] = Counter()
    methods = []
    for head, _, probability in rules:
        counts[head] += 1
        methods.append((f"{heads[tasks_named[head]]}/{counts[head]}", 1.0 if probability is None else probability))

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
