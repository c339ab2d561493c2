"""Whether a model that was read from a file keeps the rules of docs/model-format.md. The kernels check no index.

A check may also raise, where a field is not even of the right kind.
"""

import numpy as np

from plansight.compiler import _integrity
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model, Origin
from plansight.compiler.names import NameTable
from plansight.compiler.sentences.model import GrammarModel
from plansight.compiler.tables import ALWAYS, Tables
from plansight.compiler.tasks.graph import TaskGraph
from plansight.compiler.tasks.hierarchy import HIDDEN, SEQUENCE, UNORDERED
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.grammar.names import split_name
from plansight.grammar.weights import MAX_WEIGHT
from plansight.support.arrays import Array, Ints, owners

MAX_DEPTH = 1000  # Of conditions within conditions, which are tested by recursion. Nesting in a file stops short of it.
MAX_COST = 1e30  # Far above any sum of an effect's costs.


def is_sound(model: Model) -> bool:
    tables = model.tables
    return (
        _is_origin(model.origin)
        and _are_words(model.atoms.objects)
        and all(map(_are_names, (model.atoms, model.derived_atoms, model.actions)))
        and model.origin.predicates.keys() >= {*model.atoms.heads, *model.derived_atoms.heads}
        and all(type(number) is int for number in (tables.n_atoms, tables.n_derived, tables.goal))
        and (tables.n_atoms, tables.n_derived) == (model.n_atoms, len(model.derived_atoms))
        and _are_conditions(tables)
        and _are_operators(tables, model.n_actions)
        and _are_axioms(tables)
        and (not isinstance(model, HierarchicalModel) or (_is_hierarchy(model) and _are_hidden_tasks(model)))
        and (_is_grammar(model) if isinstance(model, GrammarModel) else model.origin.language == "pddl")
        and (model.built_graph is None or _is_graph(model.built_graph))
        and (not isinstance(model.built_graph, TaskGraph) or _are_remainders(model.built_graph))
    )


def _is_origin(origin: Origin) -> bool:
    spelt = [word for words in origin.spellings.values() for word in words.values()]
    return (
        origin.spellings.keys() >= {"objects", "predicates", "actions", *(["methods"] if origin.methods else [])}
        and isinstance(origin.texts, list)
        and len(origin.texts) == 2
        and all(isinstance(text, str) for text in (origin.domain_name, origin.problem_name, *origin.texts, *spelt))
        and all(type(arity) is int and 0 <= arity < 64 for arity in origin.predicates.values())
        and all(isinstance(name, str) and 0 <= weight <= MAX_WEIGHT for name, weight in origin.methods)
    )


def _are_words(words: object) -> bool:
    """Names are found by binary search, in the spelling that `split_name` gives."""
    return isinstance(words, list) and list(split_name(" ".join(words))) == words == sorted(dict.fromkeys(words))


def _are_names(names: NameTable) -> bool:
    return (
        _are_words(names.heads)
        and 1 <= names.rows.shape[1] <= 64
        and _integrity.are_sorted_names(names.rows, len(names.heads), len(names.objects))
    )


def _are_conditions(tables: Tables) -> bool:
    offsets, items, n_rows = tables.condition_offsets, tables.condition_items, len(tables.condition_offsets) - 1
    return (
        _are_offsets(offsets, n_rows, len(items))
        and _are_within(items, -n_rows, 2 * (tables.n_atoms + tables.n_derived))
        and (*offsets[:3], items[0]) == (0, 0, 1, ~ALWAYS)
        and _integrity.are_shallow(offsets, items, np.zeros(n_rows, np.int32), np.zeros(n_rows, np.int64), MAX_DEPTH)
        and 0 <= tables.goal < n_rows
        and _are_within(tables.initial, 0, tables.n_atoms)
        and _rises(tables.initial)
    )


def _are_operators(tables: Tables, n_actions: int) -> bool:
    n_rows, n_effects = len(tables.condition_offsets) - 1, len(tables.effect_conditions)
    return (
        _are_within(tables.operator_actions, 0, n_actions, len(tables.preconditions))
        and _are_within(steps := np.diff(tables.operator_actions, prepend=np.int32(-1)), 0, 2)
        and np.count_nonzero(steps) == n_actions
        and _are_within(tables.preconditions, 0, n_rows)
        and _are_offsets(tables.effect_offsets, len(tables.preconditions), n_effects)
        and _rises(tables.effect_offsets)
        and _are_within(tables.effect_conditions, 0, n_rows)
        and not tables.effect_conditions[tables.effect_offsets[1:] - 1].any()
        and _are_within(tables.effect_costs, 0, MAX_COST, n_effects, np.float64)
        and _are_offsets(tables.change_offsets, n_effects, len(tables.changes))
        and _are_within(tables.changes, 0, 2 * tables.n_atoms)
    )


def _are_axioms(tables: Tables) -> bool:
    ends, recursive, constant = tables.strata.T
    return (
        _are_within(tables.axiom_heads, tables.n_atoms, tables.n_atoms + tables.n_derived)
        and _are_within(tables.axiom_bodies, 0, len(tables.condition_offsets) - 1, len(tables.axiom_heads))
        and _are_offsets(np.append(np.int32(0), ends), len(ends), len(tables.axiom_heads))
        and _are_within(recursive, 0, 2)
        and _are_within(constant, 0, 2)
        and bool((np.diff(constant) <= 0).all())
    )


def _is_hierarchy(model: HierarchicalModel) -> bool:
    tables, n_conditions = model.hierarchy, len(model.tables.condition_offsets) - 1
    n_tasks = len(tables.choice_offsets) - 1
    n_choices = len(tables.choice_methods)
    n_rules = len(tables.guards)
    n_tallies, n_shapes = len(tables.tally_offsets) - 1, len(tables.shape_offsets) - 1
    if not (
        _are_names(model.tasks)
        and "methods" in model.origin.spellings
        and len(model.tables.preconditions) == model.n_actions
        and n_tasks > model.n_tasks
        and _are_offsets(tables.choice_offsets, n_tasks, n_choices)
        and _are_offsets(tables.factor_offsets, n_choices, len(tables.factors))
        and _are_offsets(tables.tally_offsets, n_tallies, len(tables.tally_conditions))
        and _are_offsets(tables.rule_offsets, n_choices, n_rules)
        and _are_offsets(tables.subtask_offsets, n_rules, len(tables.subtasks))
        and _are_offsets(tables.shape_offsets, n_shapes, len(tables.later))
        and tables.shape_offsets[UNORDERED + 1] == 0
        and _are_within(tables.choice_methods, HIDDEN, len(model.origin.methods))
        and _are_within(tables.choice_shapes, 0, n_shapes, n_choices)
        and _are_within(tables.choice_bindings, 1, np.inf, n_choices, np.float64)
        and _are_within(tables.factors, 0, n_tallies)
        and _are_within(tables.tally_conditions, 0, n_conditions)
        and _are_within(tables.guards, 0, n_conditions)
        and _are_within(tables.shares, 1, np.inf, n_rules, np.float64)
        and _are_within(tables.subtasks, 0, model.n_symbols - 1)
        and _are_within(tables.later, 0, 2**30)
        and _are_within(tables.earlier, 0, 2**30, len(tables.later))
    ):
        return False
    shapes = owners(tables.shape_offsets)
    widths = np.zeros(n_shapes, int)
    choices = tables.rule_choices
    np.maximum.at(widths, shapes, tables.later + 1)
    sizes = np.log(np.maximum(np.diff(tables.tally_offsets), 1))[tables.factors]
    most = np.log(tables.choice_bindings) + np.bincount(owners(tables.factor_offsets), sizes, n_choices)
    return bool(
        (widths[tables.choice_shapes[choices]] <= np.diff(tables.subtask_offsets)).all()
        and (tables.earlier < tables.later).all()
        and ((np.diff(tables.later) >= 0) | (np.diff(shapes) > 0)).all()
        and (np.log(np.maximum(np.bincount(choices, tables.shares, n_choices), 1)) <= most + 1e-6).all()
    )


def _are_hidden_tasks(model: HierarchicalModel) -> bool:
    """Only they have hidden choices. Each but the root chooses between some actions, or between some named tasks."""
    tables = model.hierarchy
    choices = tables.choice_offsets[model.n_tasks : -1]
    rules = tables.rule_offsets[choices]
    places = tables.subtask_offsets[rules[0] : rules[-1] + 1]
    symbols = tables.subtasks[places[0] : places[-1]]
    are_actions = symbols < model.n_actions
    return bool(
        ((tables.choice_methods == HIDDEN) == (np.arange(len(tables.choice_methods)) >= choices[0])).all()
        and _rises(rules)
        and (np.diff(places) == 1).all()
        and (symbols < model.n_actions + model.n_tasks).all()
        and (are_actions == np.repeat(are_actions[rules[:-1] - rules[0]], np.diff(rules))).all()
    )


def _is_grammar(model: GrammarModel) -> bool:
    tables, n_rules = model.hierarchy, len(model.origin.methods)
    return (
        model.origin.language in ("pcfg", "cfg")
        and model.ignores_state
        and not (model.n_atoms or model.tables.n_derived or tables.guards.any())
        and all(names.rows.shape == (len(names.heads), 1) for names in (model.actions, model.tasks))
        and model.n_symbols == model.n_actions + model.n_tasks + 1
        and _rises(tables.choice_offsets)
        and np.array_equal(tables.choice_methods, [*range(n_rules), HIDDEN])
        and np.array_equal(tables.rule_offsets, np.arange(n_rules + 2))
        and bool((tables.choice_shapes == SEQUENCE).all() and (tables.choice_bindings == 1).all())
        and len(tables.subtasks_of(n_rules)) == 1
    )


def _is_graph(graph: Graph) -> bool:
    model, (states, offsets, targets, operators, costs) = graph.model, graph.transitions
    initial, in_last_word = model.packed_initial_state, model.n_atoms - 64 * (states.shape[1] - 1)
    return (
        states.dtype == np.uint64
        and np.array_equal(states[0], initial)
        and not int(states[:, -1].max()) >> in_last_word
        and _are_offsets(offsets, len(states), len(targets))
        and _integrity.is_breadth_first(offsets, targets)
        and _are_within(operators, 0, len(model.tables.preconditions), len(targets))
        and (costs is not None) == model.tables.has_conditional_costs
        and (costs is None or _are_within(costs, 0, MAX_COST, len(targets), np.float64))
    )


def _are_remainders(graph: TaskGraph) -> bool:
    networks, offsets, cells, probabilities, endings, finished = graph.remainders
    n_terms, n_symbols = len(offsets) - 1, graph.model.n_symbols
    return (
        _are_offsets(offsets, n_terms, len(cells))
        and _rises(offsets)
        and _are_within(networks, -n_terms, n_symbols, graph.n_states)
        and _are_within(cells, -n_terms, np.inf)
        and bool((~cells < owners(offsets)).all())
        and _are_within(np.delete(cells, offsets[:-1]), -n_terms, n_symbols)
        and _are_within(probabilities, 1e-305, 2, graph.n_transitions, np.float64)
        and _are_within(endings, 0, 2, graph.n_states, np.float64)
        and _are_within(finished, 0, 2, graph.n_states, np.bool_)
        and bool((np.bincount(graph.sources, probabilities, graph.n_states) + endings < 1 + 1e-6).all())
    )


def _are_within(values: Array, low: float, end: float, length: int | None = None, dtype: type = np.int32) -> bool:
    if values.dtype != dtype or values.shape != (values.size if length is None else length,):
        return False
    if values.size and dtype is np.int32 and low == 0:  # As unsigned, a negative number is large: one pass will do.
        return bool(values.view(np.uint32).max() < end)
    return not values.size or bool(low <= values.min() and values.max() < end)


def _are_offsets(offsets: Ints, n_rows: int, n_items: int) -> bool:
    if n_rows < 0 or offsets.dtype != np.int32 or offsets.shape != (n_rows + 1,):
        return False
    return bool(offsets[0] == 0 and offsets[-1] == n_items and (offsets[1:] >= offsets[:-1]).all())


def _rises(values: Ints) -> bool:
    return bool((values[1:] > values[:-1]).all())
