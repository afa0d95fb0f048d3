cimport cython

@cython.final
cdef class JavaRandom:
    cdef unsigned long long state
    cdef bint has_spare_gaussian
    cdef double spare_gaussian
    cdef long long next_bits(self, int bits) noexcept nogil
    cpdef int next_int(self, int bound) noexcept nogil
    cdef double next_double(self) noexcept nogil
