"""Selects the words that become attributes."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.sparse_matrix import SparseMatrix


class Vocabulary(NamedTuple):
    #: The selected columns of the counts, in the order of the attributes.
    columns: Ints
    #: For each of them, the number of documents that contain it.
    document_counts: Floats


class VocabularySelector(NamedTuple):
    """Keeps each group's most frequent words, with every tie at the threshold."""

    word_count: int
    min_frequency: int
    #: After every so many documents, words below ``min_frequency`` restart from 0. 0 is never.
    prune_period: int
    #: Whether a word's documents count only in the groups that keep it, as in Weka.
    counts_kept_groups: bool

    def _count_group(self, counts: SparseMatrix, rows: np.ndarray, periods: np.ndarray) -> Floats:
        """Return each word's total frequency and its document count, of shape (2, words)."""
        sums = np.zeros((2, counts.column_count))
        for period_rows in np.split(rows, np.flatnonzero(np.diff(periods)) + 1):
            part = counts.take(period_rows, 0)
            np.add.at(sums[0], part.columns, part.values)
            np.add.at(sums[1], part.columns, 1.0)
            if self.prune_period:
                sums[:, part.columns[sums[0, part.columns] < self.min_frequency]] = 0
        return sums

    def select_words(self, counts: SparseMatrix, rows: np.ndarray, groups: Ints) -> Vocabulary:
        """Select from the documents at ``rows`` of ``counts``, each of which is in one group."""
        periods = np.arange(len(rows)) // (self.prune_period or max(len(rows), 1))
        is_selected = np.zeros(counts.column_count, bool)
        document_counts, selected = np.zeros(counts.column_count), [np.empty(0, np.intp)]
        for group in np.unique(groups):
            is_member = groups == group
            totals, group_counts = self._count_group(counts, rows[is_member], periods[is_member])
            threshold = max(self.min_frequency, 1)
            if len(totals) >= self.word_count:
                threshold = max(threshold, np.sort(totals)[-self.word_count])
            is_kept = totals >= threshold
            selected.append(np.flatnonzero(is_kept & ~is_selected))
            is_selected |= is_kept
            document_counts += group_counts * is_kept if self.counts_kept_groups else group_counts
        if self.prune_period and not self.counts_kept_groups:
            document_counts = self._replace(prune_period=0)._count_group(counts, rows, 0 * periods)[
                1
            ]
        columns = np.concatenate(selected).astype(np.int32)
        return Vocabulary(columns, document_counts[columns])
