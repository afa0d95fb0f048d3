"""Counts the conditional tables of a Bayesian network, and scores them.

Searches compare scores exactly and the model text prints every digit, so sums run in Weka's order.
"""

import cython
import numpy as np
from cython.cimports.libc.math import NAN, log
from cython.cimports.libc.string import memset

# The coefficients of Moshier's log-gamma approximation (Cephes), highest power first.
STIRLING = cython.declare(
    cython.double[5],
    [
        8.11614167470508450300e-4,
        -5.95061904284301438324e-4,
        7.93650340457716943945e-4,
        -2.77777777730099687205e-3,
        8.33333333333331927722e-2,
    ],
)
SHORT_STIRLING = cython.declare(cython.double[3], [1 / 1260.0, -1 / 360.0, 1 / 12.0])
NUMERATOR = cython.declare(
    cython.double[6],
    [
        -1378.25152569120859100,
        -38801.6315134637840924,
        -331612.992738871184744,
        -1162370.97492762307383,
        -1721737.00820839662146,
        -853555.664245765465627,
    ],
)
DENOMINATOR = cython.declare(
    cython.double[7],
    [
        1,
        -351.815701436523470549,
        -17064.2106651881159223,
        -220528.590553854454839,
        -1139334.44367982507207,
        -2532523.07177582951285,
        -2018891.41433532773231,
    ],
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _evaluate_polynomial(
    coefficients: cython.p_double, count: cython.int, x: cython.double
) -> cython.double:
    result = coefficients[0]
    for i in range(1, count):
        result = result * x + coefficients[i]
    return result


@cython.ccall
@cython.nogil
@cython.exceptval(check=False)
def compute_log_gamma(x: cython.double) -> cython.double:
    """Return ln Gamma(x), or NaN unless x > 0. The C library's differs in the last bits."""
    if not x > 0:
        return NAN
    if x < 13:
        factor: cython.double = 1
        while x >= 3:
            x -= 1
            factor *= x
        while x < 2:
            factor /= x
            x += 1
        x -= 2
        numerator = x * _evaluate_polynomial(NUMERATOR, 6, x)
        return log(factor) + numerator / _evaluate_polynomial(DENOMINATOR, 7, x)
    result = (x - 0.5) * log(x) - x + 0.91893853320467274178
    if x > 1e8:
        return result
    if x >= 1000:
        return result + _evaluate_polynomial(SHORT_STIRLING, 3, 1 / (x * x)) / x
    return result + _evaluate_polynomial(STIRLING, 5, 1 / (x * x)) / x


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _score_counts(
    counts: cython.p_double,
    configuration_count: cython.Py_ssize_t,
    label_count: cython.Py_ssize_t,
    prior: cython.double,
    row_prior: cython.double,
) -> cython.double:
    """Return the Dirichlet score with ``prior`` per cell, or the log-likelihood if that is 0."""
    score: cython.double = 0
    empty_term, row_term = compute_log_gamma(prior), compute_log_gamma(row_prior)
    for j in range(configuration_count):
        row = counts + j * label_count
        total: cython.double = 0
        for k in range(label_count):
            total += prior + row[k]
        if prior == 0:
            for k in range(label_count):
                if row[k] > 0:
                    score += row[k] * log(row[k] / total)
            continue
        for k in range(label_count):
            score += compute_log_gamma(prior + row[k]) if row[k] else empty_term
        score -= row_term if total == row_prior else compute_log_gamma(total)
        score -= label_count * empty_term
        score += row_term
    return score


def score_extra_parents(
    codes: cython.const[cython.int][:, ::1],
    label_counts: cython.const[cython.int][::1],
    weights: cython.const[cython.double][::1],
    node: cython.int,
    configurations: cython.const[cython.longlong][::1],
    configuration_count: cython.Py_ssize_t,
    candidates: cython.const[cython.int][::1],
    prior: cython.double,
    is_uniform_prior: cython.bint,
) -> np.ndarray:
    """Return the node's unpenalized score with each candidate as one more parent.

    ``configurations`` numbers each row's values of the present parents. The candidate -1 adds no
    parent. With ``is_uniform_prior`` the table's cells share a total prior count of 1 (BDeu).
    """
    result = np.empty(candidates.shape[0])
    scores: cython.double[::1] = result
    label_count: cython.Py_ssize_t = label_counts[node]
    largest: cython.Py_ssize_t = 1
    for i in range(candidates.shape[0]):
        if candidates[i] >= 0:
            largest = max(largest, label_counts[candidates[i]])
    table: cython.double[::1] = np.empty(configuration_count * largest * label_count)
    counts = cython.address(table[0])
    with cython.nogil:
        for i in range(candidates.shape[0]):
            parent = candidates[i]
            radix: cython.Py_ssize_t = label_counts[parent] if parent >= 0 else 1
            size = configuration_count * radix
            memset(counts, 0, size * label_count * cython.sizeof(cython.double))
            for row in range(weights.shape[0]):
                index = configurations[row] * radix + (codes[parent, row] if parent >= 0 else 0)
                counts[index * label_count + codes[node, row]] += weights[row]
            if is_uniform_prior:
                cell_prior, row_prior = 1.0 / (label_count * size), 1.0 / size
            else:
                cell_prior, row_prior = prior, label_count * prior
            scores[i] = _score_counts(counts, size, label_count, cell_prior, row_prior)
    return result


def count_table(
    configurations: cython.const[cython.longlong][::1],
    configuration_count: cython.Py_ssize_t,
    labels: cython.const[cython.int][::1],
    label_count: cython.int,
    weights: cython.const[cython.double][::1],
    prior: cython.double,
) -> np.ndarray:
    """Return each configuration's label weights plus ``prior``, and their total as a last column."""
    result = np.empty((configuration_count, label_count + 1))
    counts: cython.double[:, ::1] = result
    counts[:, :] = prior
    counts[:, label_count] = prior * label_count
    for row in range(weights.shape[0]):
        counts[configurations[row], labels[row]] += weights[row]
        counts[configurations[row], label_count] += weights[row]
    return result


def add_table_scores(
    counts: cython.const[cython.double][:, ::1], prior: cython.double, scores: cython.double[::1]
) -> None:
    """Add a ``count_table`` to the running Bayes, BDeu, MDL, entropy and AIC ``scores``."""
    label_count: cython.Py_ssize_t = counts.shape[1] - 1
    cell_term = label_count * compute_log_gamma(1.0 / (label_count * counts.shape[0]))
    for j in range(counts.shape[0]):
        total = counts[j, label_count]
        dirichlet: cython.double = 0
        likelihood: cython.double = 0
        for k in range(label_count):
            dirichlet += compute_log_gamma(counts[j, k])
            likelihood += counts[j, k] * log(counts[j, k] / total)
        dirichlet -= compute_log_gamma(total)
        bayes = dirichlet
        if prior != 0:
            bayes -= label_count * compute_log_gamma(prior)
            bayes += compute_log_gamma(label_count * prior)
        scores[0] += bayes
        scores[1] += dirichlet - cell_term + compute_log_gamma(1.0 / counts.shape[0])
        for index in range(2, 5):
            scores[index] += likelihood
