# Operations on one row of a CSR matrix, given as its values, ascending column indices and length.

cdef inline double dot_row_in_order(
    const double* values, const int* columns, Py_ssize_t count, const double* vector
) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(count):
        total += values[i] * vector[columns[i]]
    return total

cdef inline double dot_row(
    const double* values, const int* columns, Py_ssize_t count, const double* vector
) noexcept nogil:
    # Four partial sums shorten the dependency chain.
    cdef double a = 0, b = 0, c = 0, d = 0
    cdef Py_ssize_t i = 0
    while i + 4 <= count:
        a += values[i] * vector[columns[i]]
        b += values[i + 1] * vector[columns[i + 1]]
        c += values[i + 2] * vector[columns[i + 2]]
        d += values[i + 3] * vector[columns[i + 3]]
        i += 4
    return dot_row_in_order(values + i, columns + i, count - i, vector) + ((a + b) + (c + d))

cdef inline void add_row(
    const double* values, const int* columns, Py_ssize_t count, double factor, double* vector
) noexcept nogil:
    cdef Py_ssize_t i
    if count and columns[count - 1] == count - 1:
        # The columns are consecutive, so the compiler can vectorize the loop.
        for i in range(count):
            vector[i] += factor * values[i]
    else:
        for i in range(count):
            vector[columns[i]] += factor * values[i]
