"""Matches rows against rule lists, and grows and prunes one RIPPER rule."""

import cython
import numpy as np
from cython.cimports.libc.math import M_LN2, log
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.pyweka_meta.kernels.sorting import (
    count_known,
    get_position,
    get_rank,
    pack_entry,
    sort_like_weka,
)

# The values of learners.rules.rule_list.Operator.
EQUAL = cython.declare(cython.int, 0)
NOT_EQUAL = cython.declare(cython.int, 1)
LESS_EQUAL = cython.declare(cython.int, 2)
GREATER = cython.declare(cython.int, 3)
GREATER_EQUAL = cython.declare(cython.int, 4)

TOLERANCE = cython.declare(cython.double, 1e-6)

# The best condition so far, with the total and the positive weight that it covers.
Candidate = cython.struct(
    gain=cython.double,
    total=cython.double,
    positive=cython.double,
    attribute=cython.int,
    operator=cython.int,
    rank=cython.int,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compare_value(
    value: cython.double, operator: cython.int, operand: cython.double
) -> cython.bint:
    """Return whether ``value operator operand`` holds. NaN satisfies no operator."""
    if operator == EQUAL:
        return value == operand
    if operator == LESS_EQUAL:
        return value <= operand
    if operator == GREATER_EQUAL:
        return value >= operand
    if operator == GREATER:
        return value > operand
    return value < operand or value > operand


@cython.final
@cython.cclass
class RuleMatcher:
    """Rules in which rule r has the conditions ``offsets[r]:offsets[r + 1]``."""

    attributes: cython.const[cython.int][::1]
    operators: cython.const[cython.int][::1]
    operands: cython.const[cython.double][::1]
    offsets: cython.const[cython.int][::1]

    def __init__(
        self,
        attributes: cython.const[cython.int][::1],
        operators: cython.const[cython.int][::1],
        operands: cython.const[cython.double][::1],
        offsets: cython.const[cython.int][::1],
    ) -> None:
        self.attributes, self.operators = attributes, operators
        self.operands, self.offsets = operands, offsets

    def find_first_rules(
        self, values: cython.const[cython.double][:, ::1], rows: cython.const[cython.int][::1]
    ) -> np.ndarray:
        """Return the first rule that covers each row, or the rule count if none does."""
        rule_count: cython.int = self.offsets.shape[0] - 1
        result = np.empty(rows.shape[0], np.int32)
        first_rules: cython.int[::1] = result
        candidates: cython.int[::1] = np.empty(rows.shape[0], np.int32)
        with cython.nogil:
            first_rules[:] = rule_count
            # Filtering condition by condition needs no branch that depends on the data.
            for rule in range(rule_count):
                count: cython.Py_ssize_t = 0
                for i in range(rows.shape[0]):
                    candidates[count] = i
                    count += first_rules[i] == rule_count
                for condition in range(self.offsets[rule], self.offsets[rule + 1]):
                    attribute, operator = self.attributes[condition], self.operators[condition]
                    operand = self.operands[condition]
                    kept: cython.Py_ssize_t = 0
                    for i in range(count):
                        candidate = candidates[i]
                        candidates[kept] = candidate
                        kept += _compare_value(
                            values[rows[candidate], attribute], operator, operand
                        )
                    count = kept
                for i in range(count):
                    first_rules[candidates[i]] = rule
        return result

    def combine_scores(
        self,
        values: cython.const[cython.double][:, ::1],
        rows: cython.const[cython.int][::1],
        scores: cython.const[cython.double][:, ::1],
        missing_fractions: cython.const[cython.double][::1],
    ) -> np.ndarray:
        """Return each row's sum of the rules' scores, weighted by the fraction that they cover.

        A missing value satisfies a condition to the degree ``missing_fractions[condition]``.
        """
        result = np.zeros((rows.shape[0], scores.shape[1]))
        sums: cython.double[:, ::1] = result
        with cython.nogil:
            for i in range(rows.shape[0]):
                remainder: cython.double = 1
                for rule in range(self.offsets.shape[0] - 1):
                    coverage: cython.double = 1
                    for condition in range(self.offsets[rule + 1] - 1, self.offsets[rule] - 1, -1):
                        value = values[rows[i], self.attributes[condition]]
                        if value != value:
                            coverage *= missing_fractions[condition]
                        elif not _compare_value(
                            value, self.operators[condition], self.operands[condition]
                        ):
                            coverage = 0
                            break
                    if coverage > TOLERANCE:
                        for c in range(scores.shape[1]):
                            sums[i, c] += remainder * (coverage * scores[rule, c])
                        remainder *= 1 - coverage
                        if remainder <= TOLERANCE:
                            break
        return result

    def find_best_prefix(
        self,
        values: cython.const[cython.double][:, ::1],
        rows: cython.const[cython.int][::1],
        weights: cython.const[cython.double][:, ::1],
        by_accuracy: cython.bint,
    ) -> int:
        """Return how many leading conditions of the first rule to keep, judged on ``rows``.

        ``weights[row]`` is the row's weight, and that weight again if the row is positive.
        """
        covered: cython.int[::1] = np.array(rows, np.int32)
        count: cython.Py_ssize_t = rows.shape[0]
        all_weight: cython.double = 0
        positive: cython.double = 0
        true_negative: cython.double = 0
        for i in range(count):
            all_weight += weights[rows[i], 0]
            positive += weights[rows[i], 1]
        if all_weight <= TOLERANCE:
            return self.offsets[1]
        best_value = (positive + 1) / (all_weight + 2)
        best_length: cython.int = 0
        with cython.nogil:
            for condition in range(self.offsets[1]):
                attribute, operator = self.attributes[condition], self.operators[condition]
                kept: cython.Py_ssize_t = 0
                total: cython.double = 0
                positive = 0
                for i in range(count):
                    row = covered[i]
                    if _compare_value(values[row, attribute], operator, self.operands[condition]):
                        covered[kept] = row
                        kept += 1
                        total += weights[row, 0]
                        positive += weights[row, 1]
                    else:
                        true_negative += weights[row, 0] - weights[row, 1]
                count = kept
                accuracy = (positive + true_negative) / all_weight
                value = accuracy if by_accuracy else (positive + 1) / (total + 2)
                if value > best_value:
                    best_value, best_length = value, condition + 1
        return best_length


def count_coverage(
    first_rules: cython.const[cython.int][::1],
    rule_count: cython.int,
    rows: cython.const[cython.int][::1],
    weights: cython.const[cython.double][:, ::1],
) -> list:
    """Return each rule's total, positive and negative weight, then those of the uncovered rows."""
    result = np.zeros((rule_count + 1, 3))
    sums: cython.double[:, ::1] = result
    for i in range(rows.shape[0]):
        rule, weight, positive = first_rules[i], weights[rows[i], 0], weights[rows[i], 1]
        sums[rule, 0] += weight
        sums[rule, 1] += positive
        sums[rule, 2] += weight - positive
    return result.tolist()


@cython.final
@cython.cclass
class RuleGrower:
    """Adds the condition of greatest information gain until a rule covers no negative row.

    Parameters
    ----------
    codes : int array of shape (rows, attributes)
        The rank of each value. A missing value has the rank ``rank_counts[attribute]``.
    rank_counts : int array of shape (attributes,)
    is_nominal : uint8 array of shape (attributes,)
    presorted : int64 array of shape (numeric attributes, rows), or None
        The sorted entries of all rows. With None, each numeric attribute sorts the covered rows
        in place, which gives Weka's order of summation.
    min_positive : float
        The least positive weight that a condition must cover.
    """

    codes: cython.const[cython.int][:, ::1]
    rank_counts: cython.const[cython.int][::1]
    is_nominal: cython.const[cython.uchar][::1]
    presorted: cython.longlong[:, ::1]
    has_presorted: cython.bint
    min_positive: cython.double
    weights: cython.const[cython.double][:, ::1]
    # The covered rows, their order when the best candidate was found, and their sorted entries.
    rows: cython.int[::1]
    best_order: cython.int[::1]
    entries: cython.longlong[:, ::1]
    scratch: cython.longlong[::1]
    is_covered: cython.uchar[::1]
    is_used: cython.uchar[::1]
    # The total and the positive weight of each label, from histogram_offsets[attribute] on.
    histogram: cython.double[:, ::1]
    histogram_offsets: cython.int[::1]
    # The weight, positive weight and smoothed precision of the covered rows.
    total: cython.double
    positive: cython.double
    precision: cython.double
    log_precision: cython.double
    best: Candidate

    def __init__(
        self,
        codes: np.ndarray,
        rank_counts: np.ndarray,
        is_nominal: np.ndarray,
        presorted: object,
        min_positive: cython.double,
    ) -> None:
        row_count, attribute_count = codes.shape
        self.codes, self.rank_counts, self.is_nominal = codes, rank_counts, is_nominal
        self.has_presorted, self.min_positive = presorted is not None, min_positive
        self.presorted = np.empty((0, 0), np.int64) if presorted is None else presorted
        self.rows, self.best_order = np.empty((2, row_count + 1), np.int32)
        self.entries = np.empty((self.presorted.shape[0] + 1, row_count + 1), np.int64)
        self.scratch = np.empty(row_count + 1, np.int64)
        self.is_covered = np.empty(row_count + 1, np.uint8)
        self.is_used = np.empty(attribute_count, np.uint8)
        offsets = np.append(0, np.cumsum((rank_counts + 1) * is_nominal)).astype(np.int32)
        self.histogram_offsets = offsets
        self.histogram = np.empty((offsets[attribute_count] + 1, 2))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def evaluate_candidate(self, candidate: Candidate) -> cython.void:
        """Make the candidate the best one if its gain is greater."""
        # ln x <= (x - 1)(x + 5) / (4x + 2) rejects most candidates without a logarithm.
        top, bottom = candidate.positive + 1, (candidate.total + 1) * self.precision
        bound = candidate.positive * (top * (1 + 1e-12) - bottom) * (top + 5 * bottom)
        if bound < self.best.gain * M_LN2 * bottom * (4 * top + 2 * bottom):
            return
        log_precision = log(top / (candidate.total + 1)) / M_LN2
        candidate.gain = candidate.positive * (log_precision - self.log_precision)
        if candidate.gain > self.best.gain:
            self.best = candidate

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_nominal(
        self, start: cython.int, end: cython.int, count: cython.Py_ssize_t
    ) -> cython.void:
        """Evaluate the labels of the nominal attributes ``start:end``."""
        offsets = cython.address(self.histogram_offsets[0])
        histogram = cython.address(self.histogram[0, 0])
        size = 2 * (offsets[end] - offsets[start]) * cython.sizeof(cython.double)
        memset(histogram + 2 * offsets[start], 0, size)
        for i in range(count):
            row = self.rows[i]
            codes = cython.address(self.codes[row, 0])
            weight, positive = self.weights[row, 0], self.weights[row, 1]
            for attribute in range(start, end):
                cell = histogram + 2 * (offsets[attribute] + codes[attribute])
                cell[0] += weight
                cell[1] += positive
        for attribute in range(start, end):
            for label in range(0 if self.is_used[attribute] else self.rank_counts[attribute]):
                cell = histogram + 2 * (offsets[attribute] + label)
                self.evaluate_candidate(Candidate(0, cell[0], cell[1], attribute, EQUAL, label))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_numeric(
        self, attribute: cython.int, entries: cython.p_longlong, count: cython.Py_ssize_t
    ) -> cython.void:
        """Evaluate both inequalities at each distinct value of the sorted ``entries``."""
        weights = cython.address(self.weights[0, 0])
        above: Candidate = Candidate(0, self.total, self.positive, attribute, GREATER_EQUAL, 0)
        below: Candidate = Candidate(0, 0, 0, attribute, LESS_EQUAL, 0)
        row_count, count = count, count_known(entries, count, self.rank_counts[attribute])
        for i in range(count, row_count):
            above.total -= weights[2 * get_position(entries[i])]
            above.positive -= weights[2 * get_position(entries[i]) + 1]
        if not self.has_presorted:
            above.total = above.positive = 0
            for i in range(count):
                above.total += weights[2 * get_position(entries[i])]
                above.positive += weights[2 * get_position(entries[i]) + 1]
        index: cython.Py_ssize_t = 0
        while index < count:
            above.rank = below.rank = get_rank(entries[index])
            self.evaluate_candidate(above)
            while index < count and get_rank(entries[index]) == below.rank:
                row_weights = weights + 2 * get_position(entries[index])
                below.total += row_weights[0]
                below.positive += row_weights[1]
                above.total -= row_weights[0]
                above.positive -= row_weights[1]
                index += 1
            self.evaluate_candidate(below)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sort_rows(self, attribute: cython.int, count: cython.Py_ssize_t) -> cython.p_longlong:
        """Sort ``rows`` in place by one attribute, and return their entries."""
        entries = cython.address(self.entries[0, 0])
        for i in range(count):
            entries[i] = pack_entry(self.codes[self.rows[i], attribute], self.rows[i])
        sort_like_weka(entries, cython.address(self.scratch[0]), count)
        for i in range(count):
            self.rows[i] = get_position(entries[i])
        return entries

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def filter_entries(self, count: cython.Py_ssize_t, list_size: cython.Py_ssize_t) -> cython.void:
        """Reduce the sorted lists of ``list_size`` entries to the ``count`` covered rows."""
        is_covered = cython.address(self.is_covered[0])
        memset(is_covered, 0, self.is_covered.shape[0])
        for i in range(count):
            is_covered[self.rows[i]] = 1
        for j in range(self.presorted.shape[0]):
            target: cython.p_longlong = cython.address(self.entries[j, 0])
            source: cython.p_longlong = cython.address(self.presorted[j, 0])
            if list_size < self.presorted.shape[1]:
                source = target
            for i in range(list_size):
                current: cython.longlong = source[i]
                target[0] = current
                target += is_covered[get_position(current)]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_best_condition(self, count: cython.Py_ssize_t, use_lists: cython.bint) -> cython.void:
        """Set ``best`` and ``best_order``. The gain stays 0 if no condition has a positive one."""
        self.best.gain = 0
        self.precision = (self.positive + 1) / (self.total + 1)
        self.log_precision = log(self.precision) / M_LN2
        list_index: cython.int = 0
        start: cython.int = 0
        while start < self.codes.shape[1]:
            previous_gain = self.best.gain
            end: cython.int = start + 1
            if self.is_nominal[start]:
                while end < self.codes.shape[1] and self.is_nominal[end]:
                    end += 1
                self.scan_nominal(start, end, count)
            elif use_lists:
                self.scan_numeric(start, cython.address(self.entries[list_index, 0]), count)
                list_index += 1
            else:
                self.scan_numeric(start, self.sort_rows(start, count), count)
            if self.best.gain > previous_gain:
                size = count * cython.sizeof(cython.int)
                memcpy(cython.address(self.best_order[0]), cython.address(self.rows[0]), size)
            start = end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def apply_best_condition(self, count: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Keep the rows that ``best`` covers, and return their number."""
        best: Candidate = self.best
        kept: cython.Py_ssize_t = 0
        for i in range(count):
            row = self.best_order[i]
            rank = self.codes[row, best.attribute]
            self.rows[kept] = row
            is_known: cython.bint = rank < self.rank_counts[best.attribute]
            kept += is_known & _compare_value(rank, best.operator, best.rank)
        self.total, self.positive = best.total, best.positive
        self.is_used[best.attribute] = True
        return kept

    def grow_conditions(
        self,
        rows: cython.int[::1],
        weights: cython.const[cython.double][:, ::1],
        used_attributes: list,
    ) -> list:
        """Return the (attribute, operator, rank) of each condition grown on ``rows``.

        ``weights`` is as in ``find_best_prefix``. Nominal ``used_attributes`` are not tested again.
        ``rows`` is left in the order that the search for the first condition produced.
        """
        count: cython.Py_ssize_t = rows.shape[0]
        self.weights, self.total, self.positive = weights, 0, 0
        for i in range(count):
            self.rows[i] = rows[i]
            self.total += weights[rows[i], 0]
            self.positive += weights[rows[i], 1]
        self.is_used[:] = 0
        for attribute in used_attributes:
            self.is_used[attribute] = True
        list_size: cython.Py_ssize_t = self.codes.shape[0]
        # Sorting a few rows is faster than filtering the lists of all rows.
        use_lists: cython.bint = self.has_presorted and 64 * count > list_size
        # Rounding can give a positive gain to a condition that excludes no row, hence a limit.
        result = np.empty((count + self.codes.shape[1], 3), np.int32)
        conditions: cython.int[:, ::1] = result
        length: cython.Py_ssize_t = 0
        if self.total <= TOLERANCE:
            return []
        with cython.nogil:
            while length < conditions.shape[0]:
                if 1 - (self.positive + 1) / (self.total + 1) <= TOLERANCE:
                    break
                if use_lists:
                    self.filter_entries(count, list_size)
                self.find_best_condition(count, use_lists)
                for i in range(0 if length or self.has_presorted else count):
                    rows[i] = self.rows[i]
                if self.best.gain <= 0 or self.min_positive - self.best.positive > TOLERANCE:
                    break
                list_size, count = count, self.apply_best_condition(count)
                conditions[length, 0] = self.best.attribute
                conditions[length, 1] = self.best.operator
                conditions[length, 2] = self.best.rank
                length += 1
        return result[:length].tolist()
