"""A Datalog engine: conjunctive queries over relations, and their semi-naive fixed point.

There is no join plan. Each step of the search takes the pattern with the fewest matching rows under the binding
so far, which the indexes count, and backs out as soon as any pattern has none. A round joins each query once for
each of its patterns, with that one kept to the new rows and those before it to the old. The cost is the number of
partial bindings that are tried, times the patterns of the query.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.limits cimport INT_MAX
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from plansight.compiler.grounder._relation cimport MAX_COLUMNS, NO_ROW, clear, index_on, insert, row_of, slot_of

import numpy as np

cdef enum:
    UNBOUND = -1
    SATISFIED = -1  # In `Cursor.matches`.
    ALL_ROWS = -1  # In `Database.fresh`.
    STEPS_BETWEEN_WATCHES = 1 << 18
    NARROW = 12  # Columns that count as one row.

cdef uint64_t NOT_LOOKED = ~0ULL


@cython.final
cdef class Database:
    """A literal is `(relation, positive, terms)`, and a term an object's number or that of `add_variable`.

    `watch(rows, steps)` is called now and then, and may raise to stop the work. A wide row counts as several, and a
    step is about one look into a hash table.
    """

    def __init__(self, int n_objects, watch):
        cdef int number
        self.n_objects = n_objects
        self.watch = watch
        self.fresh = ALL_ROWS
        for number in range(n_objects):
            self.binding.push_back(number)

    def add_variable(self):
        self.binding.push_back(UNBOUND)
        return self.binding.size() - 1

    def add_relation(self, const int[:, ::1] rows):
        cdef Py_ssize_t row
        cdef int column
        self.relations.resize(self.relations.size() + 1)
        cdef Relation* relation = &self.relations.back()
        relation.arity = rows.shape[1]
        for column in range(relation.arity):
            relation.rows.columns.push_back(column)
        clear(relation)
        for row in range(rows.shape[0]):
            insert(relation, &rows[row, 0] if relation.arity else NULL)
        relation.visible = relation.size
        return self.relations.size() - 1

    def add_query(self, body, heads):
        """When run, the query inserts `heads` for each binding that satisfies `body`.

        A negative literal must be on a relation that never grows, and its variables in positive literals.
        """
        self.queries.resize(self.queries.size() + 1)
        cdef Query* query = &self.queries.back()
        variables = {term for literal in body for term in literal[2] if term >= self.n_objects}
        query.projects = not variables <= {term for literal in heads for term in literal[2]}
        query.cursors.resize((len(variables) + 3) * len(body))
        for literal in body:
            query.body.push_back(self.pattern(literal))
        for literal in heads:
            query.heads.push_back(self.pattern(literal))
        return self.queries.size() - 1

    def only_collect(self, int number, list queries):
        """Promise that a relation is in no body, and is only filled by these, with all their heads' variables."""
        self.relations[number].is_list = len(queries) == 1 and not self.queries[queries[0]].projects

    def table(self, int number):
        """A copy of a relation's rows, in the order in which they were found."""
        cdef Relation* relation = &self.relations[number]
        table = np.empty((relation.size, relation.arity), np.int32)
        cdef int[:, ::1] cells = table
        if table.size:
            memcpy(&cells[0, 0], relation.cells.data(), relation.cells.size() * sizeof(int))
        return table

    def take(self, int number):
        """The `table` of a relation that is needed no more, and whose memory is freed."""
        cdef Relation gone
        table = self.table(number)
        gone.cells.swap(self.relations[number].cells)
        gone.rows.slots.swap(self.relations[number].rows.slots)
        clear(&self.relations[number])
        return table

    def rows_of(self, int number, const int[:, ::1] keys):
        """Where each key stands in a relation's `table`, or -1."""
        cdef Relation* relation = &self.relations[number]
        found = np.empty(keys.shape[0], np.int32)
        cdef int[::1] rows = found
        cdef Py_ssize_t i
        with nogil:
            for i in range(keys.shape[0]):
                rows[i] = slot_of(relation, &relation.rows, &keys[i, 0] if relation.arity else NULL)[0]
        return found

    def saturate(self, vector[int] rules):
        """Run these queries until they find nothing new. No combination of rows is joined twice."""
        cdef bint first = True, grew = True
        cdef size_t number
        cdef int rule, position, row
        cdef Query* query
        cdef Relation* relation
        with nogil:
            while grew:
                grew = False
                for number in range(self.relations.size()):
                    relation = &self.relations[number]
                    relation.settled, relation.visible = relation.visible, relation.size
                    grew = grew or first or relation.settled < relation.visible
                for rule in rules:
                    if first:
                        self.run(rule)
                        continue
                    query = &self.queries[rule]
                    for position in range(<int>query.body.size()):
                        relation = &self.relations[query.body[position].relation]
                        if relation.settled < relation.visible:
                            self.fresh = position
                            if self._start(query):
                                for row in range(relation.settled, relation.visible):
                                    self._try(query, 1, position, row)
                first = False
            self.fresh = ALL_ROWS

    cdef Pattern pattern(self, tuple literal):
        cdef Pattern pattern
        pattern.relation, pattern.positive, pattern.terms = literal
        return pattern

    cdef int find(self, const Pattern* pattern) noexcept nogil:
        """The row that a fully bound pattern names, or NO_ROW."""
        cdef int key[MAX_COLUMNS]
        cdef size_t i
        cdef Relation* relation = &self.relations[pattern.relation]
        for i in range(pattern.terms.size()):
            key[i] = self.binding[pattern.terms[i]]
        return slot_of(relation, &relation.rows, key)[0]

    cdef int run(self, int query) except -1 nogil:
        """Run a query once, keeping the values of the variables that are bound already."""
        cdef Query* started = &self.queries[query]
        cdef size_t i
        for i in range(started.body.size()):
            started.cursors[i].bound = NOT_LOOKED
            started.cursors[i].matches = 0
        self.step(1 + started.body.size() // 8)
        return self._search(started, 1)

    cdef int step(self, size_t work) except -1 nogil:
        self.steps += work
        if self.steps > self.next_watch:
            self.next_watch = self.steps + STEPS_BETWEEN_WATCHES
            with gil:
                PyErr_CheckSignals()
                self.watch(self.rows, self.steps)
        return 0

    cdef int _start(self, Query* query) except -1 nogil:
        """Set the cursors of depth 1 before any variable is bound; 0 if nothing can match."""
        cdef size_t n = query.body.size(), i
        for i in range(n):
            query.cursors[n + i].bound = NOT_LOOKED
            if not self._look(query, i, &query.cursors[n + i]):
                return 0
        return 1

    cdef int _search(self, Query* query, int depth) except -1 nogil:
        """Extend the binding in all ways; 1 if there was one."""
        cdef int n = query.body.size(), chosen = -1, fewest = INT_MAX, found = 0, i, row, limit
        cdef Cursor* cursors = query.cursors.data() + depth * n
        cdef int key[MAX_COLUMNS]
        cdef size_t head, column
        cdef Pattern* pattern
        for i in range(n):
            cursors[i] = cursors[i - n]
            if cursors[i].matches != SATISFIED:
                if not self._look(query, i, &cursors[i]):
                    return 0
                if 0 < cursors[i].matches < fewest:
                    chosen, fewest = i, cursors[i].matches

        if chosen < 0:
            for head in range(query.heads.size()):
                pattern = &query.heads[head]
                for column in range(pattern.terms.size()):
                    key[column] = self.binding[pattern.terms[column]]
                if insert(&self.relations[pattern.relation], key):
                    self.rows += 1 + pattern.terms.size() // (NARROW + 1)
            self.step(query.heads.size())
            return 1

        # Once the heads are settled, one witness for the other variables is enough.
        cdef bint once = query.projects and self._heads_bound(query)
        limit = self.relations[query.body[chosen].relation].settled if chosen < self.fresh else INT_MAX
        row = cursors[chosen].row
        while row != NO_ROW and not (found and once):
            if row < limit:
                found |= self._try(query, depth, chosen, row)
            row = cursors[chosen].index.older[row]
        return found

    cdef int _try(self, Query* query, int depth, int chosen, int row) except -1 nogil:
        """Bind the chosen pattern to a row, search on, and undo."""
        cdef Pattern* pattern = &query.body[chosen]
        cdef Cursor* cursor = &query.cursors[depth * query.body.size() + chosen]
        cdef const int* cells = row_of(&self.relations[pattern.relation], row)
        cdef int matches = cursor.matches, found = 0
        cdef size_t column
        cdef int* value
        self.step(1 + query.body.size() // 8)
        for column in range(pattern.terms.size()):
            value = &self.binding[pattern.terms[column]]
            if value[0] == UNBOUND:
                value[0] = cells[column]
            elif value[0] != cells[column]:
                break
        else:
            cursor.matches = SATISFIED
            found = self._search(query, depth + 1)
            cursor.matches = matches
        for column in range(pattern.terms.size()):
            if not cursor.bound >> column & 1:
                self.binding[pattern.terms[column]] = UNBOUND
        return found

    cdef int _look(self, Query* query, int position, Cursor* cursor) except -1 nogil:
        """Bring a cursor up to date with the binding; 0 if its pattern can no longer hold."""
        cdef Pattern* pattern = &query.body[position]
        cdef Relation* relation = &self.relations[pattern.relation]
        cdef int key[MAX_COLUMNS]
        cdef int column, width = 0, row
        cdef uint64_t bound = 0
        for column in range(relation.arity):
            key[width] = self.binding[pattern.terms[column]]
            if key[width] != UNBOUND:
                bound |= 1ULL << column
                width += 1
        if bound == cursor.bound:
            return 1
        cursor.bound = bound
        self.steps += 1
        if width == relation.arity:
            row = slot_of(relation, &relation.rows, key)[0]
            cursor.matches = SATISFIED
            if not pattern.positive:
                return row == NO_ROW
            return NO_ROW < row < (relation.settled if position < self.fresh else relation.visible)
        if not pattern.positive:
            cursor.matches = 0  # It waits for its variables, and is never chosen.
            return 1
        cursor.index = index_on(relation, bound)
        cursor.row = slot_of(relation, cursor.index, key)[0]
        if cursor.row == NO_ROW:
            return 0
        cursor.matches = cursor.index.matches[cursor.row]
        return 1

    cdef bint _heads_bound(self, const Query* query) noexcept nogil:
        cdef size_t head, column
        for head in range(query.heads.size()):
            for column in range(query.heads[head].terms.size()):
                if self.binding[query.heads[head].terms[column]] == UNBOUND:
                    return False
        return True
