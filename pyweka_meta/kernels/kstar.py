"""K*'s transformation probabilities, and the similarity-weighted sums that it predicts with.

For a query value at distance d from a training value, ln P = offset - slope * d, where d is at
most 1 for a nominal attribute. Those two numbers and ln P of a missing training value are the
query value's coefficients.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, fabs, log
from cython.cimports.libc.string import memset

# The bounds of a stop probability. The lower one also bounds a numeric scale.
LOWER_BOUND = cython.declare(cython.double, 0.005)
UPPER_BOUND = cython.declare(cython.double, 0.995)
COUNT_TOLERANCE = cython.declare(cython.double, 0.01)
DISTANCE_TOLERANCE = cython.declare(cython.double, 1e-5)
MAX_SLOPE = cython.declare(cython.double, 1e300)

# The weight of the nearest training rows, and the distance from them to the next nearest.
Nearest = cython.struct(weight=cython.double, margin=cython.double)

# The class entropy of the true class column, and the mean for the shuffled ones.
Entropies = cython.struct(actual=cython.double, shuffled=cython.double)


@cython.final
@cython.cclass
class AttributeBlender:
    """Chooses one attribute's stop probability or scale for each query value.

    Parameters
    ----------
    column, weights : float arrays of shape (rows,)
        The known training values in row order, and their weights.
    distinct, counts : float arrays of shape (values,)
        The distinct values in ascending order, and their weights.
    label_count : int
        The number of labels, or 0 for a numeric attribute.
    blend : float
        The fraction of the rows that the effective number of neighbors aims at.
    """

    column: cython.const[cython.double][::1]
    weights: cython.const[cython.double][::1]
    distinct: cython.const[cython.double][::1]
    counts: cython.const[cython.double][::1]
    label_count: cython.int
    blend: cython.double
    total: cython.double
    # For entropic blending: the weight of each (value index, class cell) pair that occurs.
    is_entropic: cython.bint
    pair_values: cython.const[cython.int][::1]
    pair_cells: cython.const[cython.int][::1]
    pair_weights: cython.const[cython.double][::1]
    class_sums: cython.double[:, ::1]
    query: cython.double
    # Of the last evaluation: P / total for each distinct value, the mean P, and the derivative
    # of the log effective count by the log scale.
    probabilities: cython.double[::1]
    mean_probability: cython.double
    elasticity: cython.double
    # Scales up to min_scale give too many neighbors, and scales from max_scale on too few.
    min_scale: cython.double
    max_scale: cython.double

    def __init__(
        self,
        column: np.ndarray,
        weights: np.ndarray,
        distinct: np.ndarray,
        counts: np.ndarray,
        label_count: cython.int,
        blend: cython.double,
    ) -> None:
        self.column, self.weights, self.distinct, self.counts = column, weights, distinct, counts
        self.label_count, self.blend, self.total = label_count, blend, counts.sum()
        self.probabilities = np.empty(len(distinct))

    def set_class_pairs(
        self,
        value_indices: cython.const[cython.int][::1],
        cells: cython.const[cython.int][::1],
        weights: cython.const[cython.double][::1],
        column_count: cython.int,
        class_count: cython.int,
    ) -> None:
        """Switch to entropic blending. A cell is ``class column * class_count + class``."""
        self.pair_values, self.pair_cells, self.pair_weights = value_indices, cells, weights
        self.is_entropic, self.class_sums = True, np.empty((column_count, class_count))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count_neighbors(self, parameter: cython.double) -> cython.double:
        """Return the effective number of neighbors, and set the results of the evaluation."""
        linear: cython.double = 0
        squared: cython.double = 0
        linear_moment: cython.double = 0
        squared_moment: cython.double = 0
        factor = parameter / self.total
        for i in range(self.distinct.shape[0]):
            distance = fabs(self.query - self.distinct[i])
            if self.label_count:
                probability = (1 - parameter) / self.label_count + (0 if distance else parameter)
                probability /= self.total
            else:
                probability = factor * exp(-2 * distance * parameter)
            self.probabilities[i] = probability
            term, squared_term = self.counts[i] * probability, probability * probability
            squared_term *= self.counts[i]
            linear += term
            squared += squared_term
            linear_moment += term * distance
            squared_moment += squared_term * distance
        self.mean_probability = linear
        self.elasticity = 4 * parameter * (squared_moment / squared - linear_moment / linear)
        return linear * linear / squared if squared else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_stop_probability(self) -> cython.double:
        matching: cython.double = 0
        for i in range(self.distinct.shape[0]):
            if self.distinct[i] == self.query:
                matching = self.counts[i]
        target = matching + (self.total - matching) * self.blend
        if self.count_neighbors(UPPER_BOUND) > target:
            return UPPER_BOUND
        low, high, trial = LOWER_BOUND, UPPER_BOUND, 1 - self.blend
        for _ in range(39):
            excess = self.count_neighbors(trial) - target
            if fabs(excess) <= COUNT_TOLERANCE:
                break
            if excess > 0:
                low = trial
            else:
                high = trial
            trial = (low + high) / 2
        return trial

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_nearest(self) -> Nearest:
        """Scan in row order, on which the result depends when distances are nearly equal."""
        first: cython.double = INFINITY
        second: cython.double = INFINITY
        weight: cython.double = 0
        for i in range(self.column.shape[0]):
            distance = fabs(self.query - self.column[i])
            if distance + DISTANCE_TOLERANCE < second:
                if distance + DISTANCE_TOLERANCE < first:
                    first, second, weight = distance, first, self.weights[i]
                elif fabs(distance - first) < DISTANCE_TOLERANCE or distance == first:
                    weight += self.weights[i]
                else:
                    second = distance
        return Nearest(weight, second - first)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_excess(self, scale: cython.double, target: cython.double) -> cython.double:
        """Return the effective count minus ``target``, or an infinity where its sign is known."""
        if scale <= self.min_scale:
            return INFINITY
        if scale >= self.max_scale:
            return -INFINITY
        return self.count_neighbors(scale) - target

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def narrow_scale_bounds(self, target: cython.double) -> cython.void:
        """Narrow ``min_scale`` and ``max_scale`` by Newton's method on logarithms.

        The effective count falls with the scale, so the bisection need not evaluate trials
        outside these bounds. That saves three quarters of its exponentials.
        """
        self.min_scale, self.max_scale = 0, INFINITY
        spread: cython.double = 0
        for i in range(self.distinct.shape[0]):
            spread += self.counts[i] * fabs(self.query - self.distinct[i])
        scale = 0.5 * self.total * self.total / (spread * target)
        aim = 2 * COUNT_TOLERANCE
        for _ in range(12):
            count = self.count_neighbors(scale)
            excess = count - target
            if excess > COUNT_TOLERANCE:
                self.min_scale = max(self.min_scale, scale)
            elif excess < -COUNT_TOLERANCE and self.mean_probability > 1e-100:
                self.max_scale = min(self.max_scale, scale)
            if fabs(excess - aim) < COUNT_TOLERANCE:
                if aim < 0:
                    return
                aim = -aim
            if not (self.elasticity < 0 and target + aim > 0):
                return
            scale *= exp(max(-2.0, min(2.0, log((target + aim) / count) / self.elasticity)))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bisect_scale(self, target: cython.double, initial: cython.double) -> cython.double:
        """Return the first trial within the tolerance of ``target``, or else the closest."""
        low, high, trial = LOWER_BOUND, 16 * initial, initial
        if self.compute_excess(low, target) < 0:
            return low
        if self.compute_excess(high, target) > 0:
            return high
        closest, least_error = trial, INFINITY
        for _ in range(41):
            excess = self.compute_excess(trial, target)
            if fabs(excess) <= COUNT_TOLERANCE:
                return trial
            if fabs(excess) < least_error:
                closest, least_error = trial, fabs(excess)
            if excess > 0:
                low = trial
            else:
                high = trial
            trial = (low + high) / 2
        if self.min_scale == 0 and self.max_scale == INFINITY:
            return closest
        # The closest trial may be one that was skipped.
        self.min_scale, self.max_scale = 0, INFINITY
        return self.bisect_scale(target, initial)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_entropies(self, parameter: cython.double) -> Entropies:
        self.count_neighbors(parameter)
        column_count, class_count = self.class_sums.shape[0], self.class_sums.shape[1]
        sums = cython.address(self.class_sums[0, 0])
        memset(sums, 0, column_count * class_count * cython.sizeof(cython.double))
        for i in range(self.pair_cells.shape[0]):
            probability = self.probabilities[self.pair_values[i]]
            sums[self.pair_cells[i]] += self.pair_weights[i] * probability
        result: Entropies = Entropies(0, 0)
        for column in range(column_count):
            entropy: cython.double = 0
            for c in range(class_count):
                fraction = self.class_sums[column, c] / self.mean_probability
                if fraction > 0:
                    entropy -= fraction * log(fraction) / 0.693147181
            if column:
                result.shuffled += entropy
            else:
                result.actual = entropy
        result.shuffled /= column_count - 1
        return result

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def maximize_entropy_gain(self, high: cython.double) -> cython.double:
        """Return the parameter up to ``high`` that a hill climb on the entropy gain finds."""
        low = LOWER_BOUND
        is_nominal: cython.bint = self.label_count > 0
        at_low: Entropies = self.compute_entropies(low)
        at_high: Entropies = self.compute_entropies(high)
        floor: cython.double = 0 if is_nominal else 0.1
        point, step = low, (high - low) / 20
        if is_nominal:
            low_gain, step = at_low.shuffled - at_low.actual, 0.05
            if not low_gain > max(0.0, at_high.shuffled - at_high.actual):
                point, step = high, -0.05
        best_point, best_merit, previous_merit = point, floor, floor
        for _ in range(41):
            point += step if is_nominal else step * log(point + 1)
            merit: cython.double = 0
            is_decrease: cython.bint = True
            if low < point < high:
                current: Entropies = self.compute_entropies(point)
                merit = current.shuffled - current.actual
                if not is_nominal:
                    merit = current.shuffled - at_high.shuffled - (current.actual - at_high.actual)
                    merit /= at_low.shuffled - at_high.shuffled
                if merit < floor:
                    merit = floor
                    if (fabs(step) < 0.05 and best_merit == floor) if is_nominal else step < 0:
                        return low
                is_decrease = merit < previous_merit
            else:
                point = low if point <= low else high
            if merit > best_merit:
                best_point, best_merit = point, merit
            if is_decrease:
                if fabs(step) < 0.01:
                    break
                step /= -2 if is_nominal else -4
            previous_merit = merit
        return best_point

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_nominal(self, result: cython.p_double) -> cython.void:
        """Write the offset, the slope, and the logarithms of the mean and the least P."""
        stop = (
            self.maximize_entropy_gain(UPPER_BOUND)
            if self.is_entropic
            else self.find_stop_probability()
        )
        self.count_neighbors(stop)
        different = (1 - stop) / self.label_count
        result[0] = log(different + stop)
        result[1] = min(result[0] - log(different), MAX_SLOPE)
        result[2], result[3] = log(self.mean_probability), 0
        for i in range(self.distinct.shape[0]):
            result[3] = min(result[3], log(self.probabilities[i] * self.total))
        if stop == UPPER_BOUND and not self.is_entropic:
            result[3] = -INFINITY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_numeric(self, nearest: Nearest, result: cython.p_double) -> cython.void:
        """Write the same four numbers as ``fill_nominal``."""
        if self.is_entropic:
            scale = self.maximize_entropy_gain(8 / nearest.margin)
        else:
            target = nearest.weight + (self.total - nearest.weight) * self.blend
            if self.blend == 0:
                target += 1
            self.narrow_scale_bounds(target)
            scale = self.bisect_scale(target, 1 / nearest.margin)
        last = self.distinct[self.distinct.shape[0] - 1]
        farthest = max(fabs(self.query - self.distinct[0]), fabs(self.query - last))
        result[0], result[1] = log(scale), 2 * scale
        result[3] = min(0.0, result[0] - result[1] * farthest)

    def compute_coefficients(
        self, queries: cython.const[cython.double][::1], missing_mode: str, has_missing: cython.bint
    ) -> np.ndarray:
        """Return the coefficients of each query value, with shape (queries, 3).

        ``missing_mode`` is a value of KStar's -M. Without ``has_missing`` the third is not computed.
        """
        result = np.zeros((queries.shape[0], 3))
        coefficients: cython.double[:, ::1] = result
        # The offset, the slope, and ln P of a missing value under the modes a, m, d and n.
        values = cython.declare(cython.double[6], [0, 0, 0, 0, -INFINITY, 0])
        mode_index: cython.int = 2 + "amdn".index(missing_mode)
        with cython.nogil:
            for i in range(queries.shape[0]):
                self.query = queries[i]
                if self.label_count and self.total:
                    self.fill_nominal(values)
                elif self.label_count:
                    values[2], values[3] = -INFINITY, -INFINITY if self.is_entropic else 0
                else:
                    nearest: Nearest = self.find_nearest()
                    if not nearest.margin < INFINITY:
                        coefficients[i, 1] = 2
                        continue
                    self.fill_numeric(nearest, values)
                    if has_missing and mode_index == 2:
                        self.count_neighbors(values[1] / 2)
                        values[2] = log(self.mean_probability)
                coefficients[i, 0], coefficients[i, 1] = values[0], values[1]
                coefficients[i, 2] = values[mode_index]
        return result


def sum_similarities(
    columns: cython.const[cython.double][:, ::1],
    max_distances: cython.const[cython.double][::1],
    weights: cython.const[cython.double][::1],
    labels: cython.const[cython.int][::1],
    targets: cython.const[cython.double][::1],
    queries: cython.const[cython.double][:, ::1],
    coefficients: cython.const[cython.double][:, :, ::1],
    exponents: cython.const[cython.double][:, ::1],
    max_shift: cython.double,
    sums: cython.double[:, ::1],
) -> None:
    """Add each training row's weighted similarity, times its target, to ``sums[query, label]``.

    The last column of ``sums`` gets the total without targets. The product of probabilities is
    raised to ``exponents[query, attribute]`` after each attribute that is known in the query. All
    of a query's log similarities are raised by up to ``max_shift`` to prevent underflow.
    """
    row_count: cython.Py_ssize_t = columns.shape[1]
    buffer: cython.double[::1] = np.empty(row_count + 1)
    logs = cython.address(buffer[0])
    with cython.nogil:
        for q in range(queries.shape[0]):
            memset(logs, 0, row_count * cython.sizeof(cython.double))
            for a in range(columns.shape[0]):
                query = queries[q, a]
                if query != query:
                    continue
                offset, slope = coefficients[q, a, 0], coefficients[q, a, 1]
                missing, exponent = coefficients[q, a, 2], exponents[q, a]
                column, max_distance = cython.address(columns[a, 0]), max_distances[a]
                # A row's term is NaN if its value is missing. Clamping the term, not the
                # distance, leaves no arithmetic in a branch, so the loop is vectorized.
                least = offset - slope * max_distance
                for i in range(row_count):
                    term: cython.double = offset - slope * fabs(query - column[i])
                    term = least if least > term else term
                    logs[i] += term if term == term else missing
                for i in range(0 if exponent == 1 else row_count):
                    logs[i] *= exponent
            largest: cython.double = -INFINITY
            for i in range(row_count):
                largest = logs[i] if logs[i] > largest else largest
            if not -MAX_SLOPE / 10 < largest < INFINITY:
                continue
            shift = min(-largest, max_shift)
            total: cython.double = 0
            for i in range(row_count):
                if logs[i] + shift > -750:
                    similarity = exp(logs[i] + shift) * weights[i] / row_count
                    sums[q, labels[i]] += similarity * targets[i]
                    total += similarity
            sums[q, sums.shape[1] - 1] = total


def shuffle_by_fractions(labels: np.ndarray, fractions: cython.double[::1]) -> np.ndarray:
    """Return ``labels`` after a descending shuffle with one fraction below 1 per exchange."""
    result = np.array(labels, np.int32)
    shuffled: cython.int[::1] = result
    for i in range(fractions.shape[0]):
        last = shuffled.shape[0] - 1 - i
        other = cython.cast(cython.Py_ssize_t, last * fractions[i])
        shuffled[last], shuffled[other] = shuffled[other], shuffled[last]
    return result
