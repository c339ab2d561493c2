cimport cython
from libcpp.vector cimport vector

from plansight.compiler.tasks._networks cimport Networks, Ready
from plansight.compiler.tasks._pool cimport Pool
from plansight.compiler.tasks._progression cimport Place, Progression
from plansight.runtime.plans._buckets cimport Buckets
from plansight.runtime.plans._guide cimport Guide

cdef enum:
    NOTHING = -1  # For a step's `previous`, `child` or `slot`.
    MISSED = -1  # In place of a frame.
    PREDICTED = -2

# The last part of a derivation. It follows `previous`, and is a call's whole derivation `child`, or one event.
cdef struct Step:
    int previous, child
    int slot, rule  # A rule, or `~action`.
    int frame

# A place's owner is a call, or `~label` for the root. Its weight is that of the paths since the owner began.
cdef struct Item:
    Place place
    double weight, best  # `best` is the logarithm of the best path's.
    int step  # In `steps`: the end of that path.
    int link  # The next in a call's list, or for an item that waits, its number in `waiters`.

cdef struct Progress:
    double pending, hope
    int bucket

# All of these are logarithms. The last two multiply the weight up to here by what follows the call.
cdef struct Context:
    double forward, promise, outside

cdef struct Call:
    Context context
    int waiters, finished  # Linked lists: in `waiters`, whose networks are what follows the call, and in `items`.
    int depth
    int stamp
    double after

# Where actions may be missed, most moves are hopeless. This is what tells so before their networks are built.
cdef struct Sight:
    bint looking
    double onward, idle  # The hope once a leaf is done: by what follows it, and by what lies beside it.
    double least, least_seen  # The amounts that the agenda, with their hope, and the beam would refuse.

cdef struct Flow:
    Step step
    int target, state
    double amount


@cython.final
cdef class Chart:
    cdef readonly Progression progression
    cdef readonly bint pruned, recording
    cdef readonly long long work
    cdef readonly double lost
    cdef Networks networks
    cdef Guide guide
    cdef bint sharing, proving
    cdef vector[vector[Item]] frames
    cdef vector[double] scales  # By frame: the logarithm of what its weights have been divided by.
    cdef vector[Step] steps
    cdef vector[Flow] flows
    cdef vector[Call] calls
    cdef vector[Item] waiters

    # One pass.
    cdef const double* scan
    cdef double silence, rest, left, floor
    cdef double least  # Of `scan`, or near it.
    cdef bint blind, tagging, ending
    cdef bint dropped  # Whether anything fell below the floor.
    cdef int frame, first_call, next_state
    cdef long long budget, room  # The turns that are left, and the most arrivals to keep.
    cdef Pool item_places, arrival_places, call_places
    cdef vector[Item] items, arrivals
    cdef vector[Progress] progress
    cdef vector[Ready] ready
    cdef Buckets agenda, beam

    cdef Context context(self, int owner) noexcept nogil
    cdef double outlook(self, const Item* item) except? 1e300 nogil
    cdef double _hope(self, int term, int owner, int depth) except -1 nogil
    cdef double _level(self, const Place* place, double amount, double best) except? 1e300 nogil
    cdef int _pass(self, int frame, double stay, long long budget) except -1 nogil
    cdef int _push(self, const Place* place, double amount, double best, Step step, double hope) except -1 nogil
    cdef int _arrive(self, const Place* place, double amount, double best, Step step) except -1 nogil
    cdef int _credit(self, Item* item, double amount, double best, Step step) except -1 nogil
    cdef int _count(self, int network) except -1 nogil
    cdef int _pop(self, int number) except -1 nogil
    cdef int _call(self, int number, double share, bint new) except -1 nogil
    cdef int _resume(self, Item waiter, Item finished, double amount) except -1 nogil
    cdef int _expand(self, Item item, double share) except -1 nogil
    cdef int _act(self, const Item* item, Ready ready, double share, const Sight* sight) except -1 nogil
    cdef int _decompose(self, const Item* item, Ready ready, double share, const Sight* sight) except -1 nogil
    cdef int _sum_outsides(self) except -1 nogil
    cdef int _rescale(self) except -1 nogil
