# The steps of an actor who follows a hierarchy, for building tables and for expanding on demand.
#
# The actor picks one of the ready leaves that are in focus, each as likely. An action is done, and the focus is lifted.
# A task is replaced by a rule's subtasks, and the ready ones among those become the focus:
#
#     progression.list_focus(&place, &ready)
#     progression.act(&place, ready[i])                     # For an action: false if it does not apply.
#     options = progression.options(leaf, place.state)[0]   # For a task: its rules, as a range of `listed`.
#     progression.decompose(&place, ready[i], progression.listed[j].rule)
#
# A `Progression` numbers the states and networks that it meets, so each thread needs its own.

cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from plansight.compiler._successors cimport Successors, Workspace
from plansight.compiler.tasks._networks cimport Networks, Ready
from plansight.compiler.tasks._pool cimport Pool

cdef enum:
    PLACE_CELLS = 6

cdef struct Place:
    int state, network
    int first, count  # The slots in focus; all of them if `count` is 0.
    int owner  # `~label`, or whatever a caller puts here while it has no undecided leaf.
    int tag  # The caller's.

cdef struct Option:
    int rule
    double probability, log_probability

cdef struct Range:
    int first, end


@cython.final
cdef class Progression:
    cdef readonly Networks networks
    cdef readonly int n_actions, root
    cdef int n_own, goal
    cdef Successors successors
    cdef Workspace space
    cdef const int[::1] preconditions, choice_offsets, choice_shapes, factor_offsets, factors, rule_choices
    cdef const int[::1] tally_offsets, tally_conditions, rule_offsets, guards, subtask_offsets, subtasks
    cdef const double[::1] choice_weights, choice_bindings, shares
    cdef Pool states, asked, labels
    cdef vector[uint64_t] worlds, successor
    cdef vector[Range] answers  # Beside `asked`, a state and a symbol: a task's options, or an action's outcome.
    cdef vector[Option] listed
    cdef vector[int] instances, members, intent
    cdef bint aimed
    cdef long long effort

    cdef int start(self, Place* place, int depth) except -1
    cdef long long take_effort(self) noexcept nogil
    cdef bint at_goal(self, int state) noexcept nogil
    cdef bint holds(self, int condition, int state) noexcept nogil
    cdef int list_focus(self, const Place* place, vector[Ready]* ready) except -1 nogil
    cdef int after(self, int state, int action) except -2 nogil
    cdef int act(self, Place* place, Ready ready) except -1 nogil
    cdef const Range* options(self, int leaf, int state) except NULL nogil
    cdef int instance(self, int leaf, int rule) except? -2 nogil
    cdef int decompose(self, Place* place, Ready ready, int rule) except -1 nogil
    cdef int relabel(self, int label, int leaf, int rule) except -1 nogil
    cdef int list_members(self, int leaf, int rule, vector[int]* members) except -1 nogil
    cdef bint fits(self, int label, bint wholly) noexcept nogil
    cdef double _bindings(self, int choice, int state) noexcept nogil
    cdef int _member(self, int leaf, int symbol) noexcept nogil
    cdef double _apply(self, int state, int action) noexcept nogil
    cdef int _enter(self, const uint64_t* state) except -1 nogil
    cdef int _ask(self, int state, int symbol) except -1 nogil
