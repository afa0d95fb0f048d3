# The normal distribution function, by Moshier's rational approximations (Cephes).
#
# The C library's erfc differs in the last bit. On symmetric data that bit decides between two
# equally likely classes, and so changes the confusion matrix.

from libc.math cimport M_SQRT1_2, exp, fabs

cdef inline double evaluate_polynomial(double* coefficients, int count, double x) noexcept nogil:
    # The highest power comes first.
    cdef double total = coefficients[0]
    cdef int i
    for i in range(1, count):
        total = total * x + coefficients[i]
    return total

cdef inline double compute_small_erf(double y) noexcept nogil:
    cdef double[5] numerator = [
        9.604973739870516, 90.02601972038427, 2232.005345946843, 7003.325141128051,
        55592.30130103949]
    cdef double[6] denominator = [
        1.0, 33.56171416475031, 521.3579497801527, 4594.323829709801, 22629.000061389095,
        49267.39426086359]
    return y * evaluate_polynomial(numerator, 5, y * y) / evaluate_polynomial(denominator, 6, y * y)

cdef inline double compute_medium_erfc(double y) noexcept nogil:
    cdef double[9] numerator = [
        2.461969814735305e-10, 0.5641895648310689, 7.463210564422699, 48.63719709856814,
        196.5208329560771, 526.4451949954773, 934.5285271719576, 1027.5518868951572,
        557.5353353693994]
    cdef double[9] denominator = [
        1.0, 13.228195115474499, 86.70721408859897, 354.9377788878199, 975.7085017432055,
        1823.9091668790973, 2246.3376081871097, 1656.6630919416134, 557.5353408177277]
    return exp(-y * y) * evaluate_polynomial(numerator, 9, y) / evaluate_polynomial(denominator, 9, y)

cdef inline double compute_large_erfc(double y) noexcept nogil:
    cdef double[6] numerator = [
        0.5641895835477551, 1.275366707599781, 5.019050422511805, 6.160210979930536,
        7.4097426995044895, 2.9788666537210022]
    cdef double[7] denominator = [
        1.0, 2.2605286322011726, 9.396035249380015, 12.048953980809666, 17.08144507475659,
        9.608968090632859, 3.369076451000815]
    return exp(-y * y) * evaluate_polynomial(numerator, 6, y) / evaluate_polynomial(denominator, 7, y)

cdef inline double compute_normal_cdf(double z) noexcept nogil:
    cdef double y = z * M_SQRT1_2, magnitude = fabs(y), erfc = 0
    if magnitude < M_SQRT1_2:
        return 0.5 + 0.5 * compute_small_erf(y)
    if magnitude < 1:
        erfc = 1 - compute_small_erf(magnitude)
    elif magnitude < 8:
        erfc = compute_medium_erfc(magnitude)
    elif y * y <= 709.782712893384:
        erfc = compute_large_erfc(magnitude)
    return 1 - 0.5 * erfc if y > 0 else 0.5 * erfc
