"""Measures of association in contingency tables.

A batch of tables has shape (tables, row values + 1, column values + 1). The last row and the last
column count missing values. Sums run in Weka's order, since their last bits decide tied ranks.
"""

from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import TOLERANCE, Floats, sum_sequentially


def _divide_or_zero(numerator: Floats, denominator: Floats, minimum: float = 0) -> Floats:
    result = np.zeros(np.broadcast_shapes(numerator.shape, denominator.shape))
    np.divide(numerator, denominator, out=result, where=np.abs(denominator) > minimum)
    return result


def spread_missing(tables: Floats, by_complete_rows: bool = False) -> Floats:
    """Distribute the missing row and column over the known cells, in proportion to their totals.

    With ``by_complete_rows`` the proportions come from the rows in which both values are known.
    """
    if not (tables[:, -1].any() or tables[:, :, -1].any()):
        return tables
    known = tables[:, :-1, :-1]
    row_totals = (known if by_complete_rows else tables[:, :-1]).sum(2, keepdims=True)
    column_totals = (known if by_complete_rows else tables[:, :, :-1]).sum(1, keepdims=True)
    row_sums, column_sums = row_totals.sum(1, keepdims=True), column_totals.sum(2, keepdims=True)
    complete = known.sum((1, 2), keepdims=True)
    additions = _divide_or_zero(row_totals, row_sums) * tables[:, -1:, :-1]
    additions += _divide_or_zero(column_totals, column_sums) * tables[:, :-1, -1:]
    additions += _divide_or_zero(known, complete) * tables[:, -1:, -1:]
    spread = np.zeros(tables.shape)
    spread[:, :-1, :-1] = known + additions
    spread[:, -1:, -1:] = np.where(complete > 0, 0, tables[:, -1:, -1:])
    return np.where((row_sums > 0) & (column_sums > 0), spread, tables)


def _compute_xlogx(values: Floats) -> Floats:
    terms: Floats = values * np.log(np.where(values > 0, values, 1))
    return terms


def _sum_cells(tables: Floats) -> Floats:
    return sum_sequentially(tables.reshape(len(tables), -1), 1)


class _EntropyTerms(NamedTuple):
    """The entropies of the rows, of the columns, and of the columns given the rows, times -total."""

    rows: Floats
    columns: Floats
    conditional: Floats
    total: Floats


def _compute_entropy_terms(tables: Floats) -> _EntropyTerms:
    row_totals, column_totals = sum_sequentially(tables, 2), sum_sequentially(tables, 1)
    total, row_terms = _sum_cells(column_totals), _sum_cells(_compute_xlogx(row_totals))
    return _EntropyTerms(
        rows=row_terms - _compute_xlogx(total),
        columns=_sum_cells(_compute_xlogx(column_totals)) - _compute_xlogx(total),
        conditional=_sum_cells(_compute_xlogx(tables)) - row_terms,
        total=total,
    )


def compute_information_gains(tables: Floats) -> Floats:
    """Return the mutual information in bits."""
    terms = _compute_entropy_terms(tables)
    # For this measure, Weka subtracts each row's term directly after adding its cells.
    row_terms = _compute_xlogx(sum_sequentially(tables, 2))[..., None]
    conditional = _sum_cells(np.concatenate([_compute_xlogx(tables), -row_terms], 2))
    scale = terms.total * np.log(2)
    return _divide_or_zero(conditional, scale) - _divide_or_zero(terms.columns, scale)


def compute_gain_ratios(tables: Floats) -> Floats:
    """Return the mutual information divided by the entropy of the rows."""
    terms = _compute_entropy_terms(tables)
    return _divide_or_zero(terms.columns - terms.conditional, terms.rows, TOLERANCE)


def compute_symmetrical_uncertainties(tables: Floats) -> Floats:
    """Return the mutual information divided by the mean of the two entropies."""
    terms = _compute_entropy_terms(tables)
    is_defined = np.minimum(np.abs(terms.rows), np.abs(terms.columns)) >= TOLERANCE
    ratios = _divide_or_zero(terms.columns - terms.conditional, terms.columns + terms.rows)
    return np.where(is_defined, 2 * ratios, 0)


def compute_chi_squares(tables: Floats) -> Floats:
    """Return Pearson's statistic, without continuity correction."""
    row_totals = sum_sequentially(tables, 2)[:, :, None]
    products = row_totals * sum_sequentially(tables, 1)[:, None]
    expected = _divide_or_zero(products, row_totals.sum(1, keepdims=True))
    terms = _divide_or_zero((tables - expected) ** 2, expected)
    return _sum_cells(terms)
