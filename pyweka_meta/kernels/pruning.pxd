cdef double estimate_errors(double weight, double errors, double confidence, double z) noexcept nogil
