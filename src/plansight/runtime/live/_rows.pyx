"""A number for each state, and the two things that a filter does with it: a step, and a product.

The forward recurrence is `row.moved(...).times(evidence)`, and the backward one is the same in the other order. Rows
are probabilities, which is fast, until one of them would be lost to underflow. They are then logarithms as well.
"""

cimport cython
from libc.math cimport INFINITY, log

from plansight._cpu cimport dispatched
from plansight.runtime._vector cimport LANES, exp_of, larger, log_of
from plansight.runtime.alignment._chances cimport find_highest
from plansight.runtime.alignment._hops cimport FACTORS, LOG_SUM, SUM, Layout, layout_of, set_rates, step
from plansight.runtime.behaviour._edges cimport Edges

import numpy as np

cdef double FAINTEST = 1e-220, FLOOR = 1e-280  # Both leave room for a step, whose edges may be faint too.
cdef object empty = np.empty


@cython.final
cdef class Row:
    """Stands for exp(`scale`) · `chances`. Unless it has just been moved, `chances` add up to one, or are all zero.

    It is never changed. Each operation is O(states), and `moved` is O(edges).
    """

    cdef readonly double scale
    cdef readonly bint deep  # Whether `chances` has lost something, which `logs` has.
    cdef Py_ssize_t size, width  # The arrays are padded to whole lanes, with chances of zero.
    cdef object padded
    cdef double[::1] values, logs

    @staticmethod
    def of_logs(const double[::1] logs, double weight=1):
        """The row exp(weight · logs)."""
        cdef Row row = blank(logs.shape[0], True)
        cdef double* into = &row.logs[0]
        cdef Py_ssize_t i
        for i in range(row.size):
            into[i] = weight * logs[i]
        for i in range(row.size, row.width):
            into[i] = -INFINITY
        return row.from_logs()

    @property
    def chances(self):
        return self.padded[:self.size]

    def moved(self, Edges edges, double stay, double skip, bint exact):
        """This row · T, with T as in `Timing`, and without this row's scale.

        A step in logarithms takes five times as long. So unless it must be `exact`, a deep row is raised to FLOOR.
        """
        cdef bint logarithms = self.deep and exact
        cdef Row row = blank(self.size, logarithms)
        cdef Layout layout = layout_of(edges, False)
        cdef const double[::1] weights = edges.weights("d", logarithms, layout.weighing)
        cdef double[::1] scratch = empty(3 * self.width + 1)
        cdef double* before = &self.logs[0] if logarithms else &self.values[0]
        cdef double* after = &row.logs[0] if logarithms else &row.values[0]
        layout.ahead[0], layout.next_row = <const char*>before, <const char*>after
        with nogil:
            if self.deep and not exact:
                before = &scratch[0]
                raise_to_floor(self.width, &self.logs[0], &self.values[0], before)
            move(logarithms, &layout, &weights[0], stay, skip, before, &scratch[self.width], after)
        return row.from_logs() if logarithms else row

    def times(self, Row other):
        """The product for each state."""
        cdef Row row = blank(self.size, False)
        cdef bint lost = self.deep or other.deep
        if not lost:
            with nogil:
                multiply(self.width, &self.values[0], &other.values[0], &row.values[0], &row.scale, &lost)
        if lost:
            row.logs = np.zeros(self.width)
            self.add_logs(&row.logs[0])
            other.add_logs(&row.logs[0])
            row.from_logs()
        row.scale += self.scale + other.scale
        return row

    cdef void add_logs(self, double* total) noexcept:
        add_logs(self.width, &self.logs[0] if self.deep else &self.values[0], self.deep, total)

    cdef Row from_logs(self):
        with nogil:
            share_out(self.width, &self.logs[0], &self.values[0], &self.scale, &self.deep)
        if not self.deep:
            self.logs = None
        return self


cdef Row blank(Py_ssize_t size, bint with_logs):
    cdef Row row = Row.__new__(Row)
    row.size, row.width = size, (size + LANES - 1) // LANES * LANES
    row.values = row.padded = empty(row.width)
    row.logs = empty(row.width) if with_logs else None
    return row


cdef dispatched move(
    bint logarithms, Layout* layout, const double* weights, double stay, double skip,
    const double* before, double* between, double* after,
) noexcept nogil:
    cdef double factors[FACTORS * LANES]
    cdef int k
    for k in range(LANES):
        set_rates(layout, &factors[0], k, stay, skip, logarithms)
    if logarithms:
        step(LOG_SUM, 1, layout, weights, &factors[0], before, between, after)
    else:
        step(SUM, 1, layout, weights, &factors[0], before, between, after)


cdef dispatched raise_to_floor(Py_ssize_t width, const double* logs, const double* values, double* out) noexcept nogil:
    """What is impossible stays so."""
    cdef double floor = FLOOR, raised
    cdef Py_ssize_t i
    for i in range(width):
        raised = larger(values[i], floor)
        out[i] = raised if logs[i] > -INFINITY else 0


cdef inline double normalise(Py_ssize_t width, double* values) noexcept nogil:
    """Returns the logarithm of what they added up to."""
    cdef double sums[LANES]
    cdef double total = 0, factor
    cdef Py_ssize_t i, k
    for k in range(LANES):
        sums[k] = 0
    for i in range(width // LANES):
        for k in range(LANES):
            sums[k] += values[LANES * i + k]
    for k in range(LANES):
        total += sums[k]
    factor = 1 / total if total > 0 else 0
    for i in range(width):
        values[i] *= factor
    return log(total)


cdef dispatched share_out(Py_ssize_t width, double* logs, double* values, double* scale, bint* deep) noexcept nogil:
    """values = exp(logs − scale). If that is `deep`, `logs` are lowered by `scale` too."""
    cdef double peak, deepest = log(FAINTEST), lowered
    cdef long long lost = 0
    cdef Py_ssize_t i
    find_highest(width, logs, &peak)
    for i in range(width):
        lowered = logs[i] - peak
        values[i] = exp_of(lowered)
        lost |= (lowered < deepest) & (lowered > -INFINITY)
    scale[0] = peak = peak + normalise(width, values)
    deep[0] = lost
    for i in range(width if lost else 0):
        logs[i] -= peak


cdef dispatched multiply(
    Py_ssize_t width, const double* a, const double* b, double* product, double* scale, bint* deep
) noexcept nogil:
    cdef double faintest = FAINTEST, value
    cdef long long lost = 0
    cdef Py_ssize_t i
    for i in range(width):
        value = a[i] * b[i]
        lost |= (value < faintest) & (a[i] > 0) & (b[i] > 0)
        product[i] = value
    scale[0], deep[0] = normalise(width, product), lost


cdef dispatched add_logs(Py_ssize_t width, const double* values, bint are_logs, double* total) noexcept nogil:
    cdef Py_ssize_t i
    if are_logs:
        for i in range(width):
            total[i] += values[i]
    else:
        for i in range(width):
            total[i] += log_of(values[i])
