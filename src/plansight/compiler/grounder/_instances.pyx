"""Lifted formulas and effects, under each reached binding, to the ground tables that `tables.py` describes.

Static and unreachable atoms are evaluated away. A quantifier visits only the bindings that its queries select, so
the cost is that of the output plus those joins.
"""

cimport cython
from libc.string cimport memcpy
from libcpp.vector cimport vector

from plansight.compiler.grounder._joins cimport Database, Pattern
from plansight.compiler.grounder._relation cimport NO_ROW, Relation, clear

import numpy as np

cdef enum:
    UNBOUND = -1
    ALWAYS = 0  # The row of the empty conjunction.
    NEVER = 1  # The row of its negation.

# The bindings of `variables` that any of `queries` writes to the relation `output`.
cdef struct Selection:
    vector[int] variables
    vector[int] queries
    int output

# For each selected binding, all of `literals` and `children` hold; or, if `negated`, not all do.
cdef struct Node:
    bint negated
    Selection selection
    vector[Pattern] literals
    vector[int] children

cdef struct Effect:
    Selection selection
    int condition
    vector[Pattern] changes
    vector[Pattern] functions
    double cost

cdef struct Schema:
    vector[int] parameters
    int precondition
    vector[Effect] effects

ctypedef fused element:
    int
    double


cdef object release(vector[element]& values):
    """Move a vector's contents to an array."""
    cdef vector[element] empty
    array = np.empty(values.size(), np.int32 if element is int else np.float64)
    cdef element[::1] view = array
    if values.size():
        memcpy(&view[0], values.data(), values.size() * sizeof(element))
    values.swap(empty)
    return array


@cython.final
cdef class Instances:
    """A selection is `(variables, queries, output)`. `watch(size)` is called as the tables grow, and may raise."""

    cdef Database database
    cdef object watch
    cdef size_t next_watch
    cdef vector[Node] nodes
    cdef vector[Schema] schemas
    cdef vector[vector[int]] atoms  # By relation and row; empty for a static relation.
    cdef vector[vector[double]] values
    cdef vector[int] items, bindings, certain  # Stacks.
    cdef vector[int] condition_offsets, condition_items
    cdef vector[int] effect_offsets, effect_conditions, change_offsets, changes
    cdef vector[double] effect_costs

    def __init__(self, Database database, dict atoms, dict values, watch):
        """`atoms` numbers the rows of each relation that is not static; `values` prices those of each function."""
        cdef const int[::1] numbers
        cdef Py_ssize_t row
        self.database = database
        self.watch = watch
        self.atoms.resize(max(atoms, default=0) + 1)
        self.values.resize(max(values, default=0) + 1)
        for relation, numbers in atoms.items():
            for row in range(numbers.shape[0]):
                self.atoms[relation].push_back(numbers[row])
        for relation, prices in values.items():
            self.values[relation] = prices
        self.condition_offsets = [0, 0, 1]
        self.condition_items = [~ALWAYS]
        self.effect_offsets = [0]
        self.change_offsets = [0]

    def add_node(self, bint negated, selection, literals, children):
        self.nodes.resize(self.nodes.size() + 1)
        cdef Node* node = &self.nodes.back()
        node.negated, node.children = negated, children
        node.selection.variables, node.selection.queries, node.selection.output = selection
        for literal in literals:
            node.literals.push_back(self.database.pattern(literal))
        return self.nodes.size() - 1

    def add_schema(self, parameters, int precondition, effects):
        """An effect is `(selection, condition, changes, functions, cost)`."""
        cdef Effect* effect
        self.schemas.resize(self.schemas.size() + 1)
        cdef Schema* schema = &self.schemas.back()
        schema.parameters, schema.precondition = parameters, precondition
        schema.effects.resize(len(effects))
        for number, (selection, condition, changes, functions, cost) in enumerate(effects):
            effect = &schema.effects[number]
            effect.selection.variables, effect.selection.queries, effect.selection.output = selection
            effect.condition, effect.cost = condition, cost
            for literal in changes:
                effect.changes.push_back(self.database.pattern(literal))
            for literal in functions:
                effect.functions.push_back(self.database.pattern(literal))
        return self.schemas.size() - 1

    def instantiate(self, const int[::1] schemas, const int[:, :] arguments, bint with_effects):
        """The row of each instance's precondition, NEVER for those that cannot hold. Only the others get effects."""
        conditions = np.empty(schemas.shape[0], np.int32)
        cdef int[::1] rows = conditions
        cdef Py_ssize_t instance
        cdef size_t i
        cdef Schema* schema
        self.atoms.resize(self.database.relations.size())
        with nogil:
            for instance in range(schemas.shape[0]):
                schema = &self.schemas[schemas[instance]]
                for i in range(schema.parameters.size()):
                    self.database.binding[schema.parameters[i]] = arguments[instance, i]
                rows[instance] = self._condition(schema.precondition)
                if with_effects and rows[instance] != NEVER:
                    self._effects(schema)
                for i in range(schema.parameters.size()):
                    self.database.binding[schema.parameters[i]] = UNBOUND
                self._step()
        return conditions

    def tables(self):
        return {
            "condition_offsets": release(self.condition_offsets),
            "condition_items": release(self.condition_items),
            "effect_offsets": release(self.effect_offsets),
            "effect_conditions": release(self.effect_conditions),
            "effect_costs": release(self.effect_costs),
            "change_offsets": release(self.change_offsets),
            "changes": release(self.changes),
        }

    cdef int _step(self) except -1 nogil:
        cdef size_t size = self.condition_items.size() + self.changes.size() + self.items.size() + self.certain.size()
        size += 2 * self.effect_conditions.size()
        if size > self.next_watch:
            self.next_watch = size + (1 << 20)
            with gil:
                self.watch(size)
        return self.database.step(1)

    cdef int _select(self, const Selection* selection) except -1 nogil:
        """Push the selected bindings, and return their number. No variables means the one empty binding."""
        cdef Relation* output
        cdef size_t i
        cdef long long rows = self.database.rows
        if selection.variables.empty():
            return 1
        output = &self.database.relations[selection.output]
        clear(output)
        for i in range(selection.queries.size()):
            self.database.run(selection.queries[i])
        self.database.rows = rows  # These rows are scratch, and count towards no limit.
        for i in range(output.cells.size()):
            self.bindings.push_back(output.cells[i])
        return output.size

    cdef void _bind(self, const Selection* selection, size_t base, int number) noexcept nogil:
        cdef size_t width = selection.variables.size(), i
        for i in range(width):
            self.database.binding[selection.variables[i]] = self.bindings[base + number * width + i]

    cdef int _unselect(self, const Selection* selection, size_t base) except -1 nogil:
        cdef size_t i
        for i in range(selection.variables.size()):
            self.database.binding[selection.variables[i]] = UNBOUND
        self.bindings.resize(base)
        return 0

    cdef int _body(self, const Node* node) except -1 nogil:
        """Push the items of a node under one binding; 0 if one of them is false."""
        cdef size_t i
        cdef int row
        cdef const Pattern* literal
        self.database.steps += node.literals.size() + node.children.size()
        for i in range(node.literals.size()):
            literal = &node.literals[i]
            row = self.database.find(literal)
            if row != NO_ROW and not self.atoms[literal.relation].empty():
                self.items.push_back(2 * self.atoms[literal.relation][row] + (not literal.positive))
            elif (row != NO_ROW) != literal.positive:
                return 0
        for i in range(node.children.size()):
            if not self._conjoin(node.children[i]):
                return 0
        return 1

    cdef int _conjoin(self, int number) except -1 nogil:
        """Push items whose conjunction is this node; 0 if it is false."""
        cdef const Node* node = &self.nodes[number]
        cdef size_t mark = self.items.size(), base = self.bindings.size()
        cdef int holds = 1, binding, item, at
        for binding in range(self._select(&node.selection)):
            self._bind(&node.selection, base, binding)
            if binding:
                self._step()
            holds = self._body(node)
            if not holds:
                break
        self._unselect(&node.selection, base)

        if not node.negated:
            return holds
        if not holds:
            self.items.resize(mark)
            return 1
        if self.items.size() == mark:
            return 0
        item = self.items.back()
        if self.items.size() > mark + 1:
            item = ~self._close(mark)
            self.items.push_back(item)
        elif item >= 0:
            self.items[mark] = item ^ 1
        else:  # Not not: the row's own items stand in.
            self.items.pop_back()
            for at in range(self.condition_offsets[~item], self.condition_offsets[~item + 1]):
                self.items.push_back(self.condition_items[at])
        return 1

    cdef int _close(self, size_t mark) except -1 nogil:
        """Move the items above `mark` to a new row."""
        cdef size_t i
        if self.items.size() == mark:
            return ALWAYS
        for i in range(mark, self.items.size()):
            self.condition_items.push_back(self.items[i])
        self.items.resize(mark)
        self.condition_offsets.push_back(self.condition_items.size())
        return self.condition_offsets.size() - 2

    cdef int _condition(self, int node) except -1 nogil:
        cdef int row = self._close(0) if self._conjoin(node) else NEVER
        self.items.clear()
        return row

    cdef int _effects(self, const Schema* schema) except -1 nogil:
        """Write the conditional effects of one operator, and last one effect with all that is certain."""
        cdef double certain_cost = 0, cost
        cdef size_t number, i
        cdef int binding, condition, row
        cdef const Effect* effect
        cdef const Pattern* literal
        cdef vector[int]* changes
        for number in range(schema.effects.size()):
            effect = &schema.effects[number]
            for binding in range(self._select(&effect.selection)):
                self._bind(&effect.selection, 0, binding)
                self.database.steps += effect.changes.size() + 1
                if binding:
                    self._step()
                condition = self._condition(effect.condition)
                if condition == NEVER:
                    continue
                changes = &self.certain if condition == ALWAYS else &self.changes
                for i in range(effect.changes.size()):
                    literal = &effect.changes[i]
                    row = self.database.find(literal)
                    if row != NO_ROW:  # Deleting an unreachable atom does nothing.
                        changes.push_back(2 * self.atoms[literal.relation][row] + (not literal.positive))
                cost = effect.cost
                for i in range(effect.functions.size()):
                    row = self.database.find(&effect.functions[i])
                    if row != NO_ROW:  # Otherwise the precondition keeps this effect from firing.
                        cost += self.values[effect.functions[i].relation][row]
                if condition == ALWAYS:
                    certain_cost += cost
                elif cost or <int>self.changes.size() > self.change_offsets.back():
                    self._close_effect(condition, cost)
            self._unselect(&effect.selection, 0)
        for row in self.certain:
            self.changes.push_back(row)
        self.certain.clear()
        self._close_effect(ALWAYS, certain_cost)
        self.effect_offsets.push_back(self.effect_conditions.size())
        return 0

    cdef int _close_effect(self, int condition, double cost) except -1 nogil:
        self.effect_conditions.push_back(condition)
        self.effect_costs.push_back(cost)
        self.change_offsets.push_back(self.changes.size())
        return 0
