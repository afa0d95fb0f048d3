"""The parts of Weka's attribute selection report."""

import math
from collections.abc import Sequence

import numpy as np

from pyweka_meta.attribute_selection.search import Ranking
from pyweka_meta.data.arrays import Floats, sum_sequentially
from pyweka_meta.data.header import Header
from pyweka_meta.data.sorting import sort_like_weka
from pyweka_meta.formatting.numbers import format_aligned


def _get_index_width(header: Header) -> int:
    return int(math.log(len(header.attributes)) + 1)


def _format_attribute(header: Header, index: int, extra_width: int = 0) -> str:
    return f"{index + 1:{_get_index_width(header) + extra_width}} {header.names[index]}\n"


def _format_selection_line(indices: Sequence[int]) -> str:
    positions = ",".join(str(index + 1) for index in indices)
    return "Selected attributes: " + (f"{positions} : {len(indices)}\n" if indices else "")


def format_heading(header: Header | None, search_text: str, kind: str, evaluator_text: str) -> str:
    """Return the start of the report. ``header`` is None if the evaluator ignores the class."""
    supervision = "unsupervised"
    if header is not None and header.class_index is not None:
        target = f"{header.class_index + 1} {header.class_attribute.name}"
        supervision = f"supervised, Class ({header.target_kind}): {target}"
    return (
        f"\n\n=== Attribute Selection on all input data ===\n\nSearch Method:\n{search_text}\n"
        f"Attribute {kind} ({supervision}):\n{evaluator_text}\n"
    )


def format_subset(header: Header, features: Sequence[int]) -> str:
    indices = header.to_attribute_indices(features)
    names = "".join(f"{' ' * 21}{header.names[index]}\n" for index in indices)
    return _format_selection_line(indices) + names


def _count_digits(merits: Sequence[float]) -> tuple[int, int]:
    """Return the digits before and after the point. The smallest fraction gets three."""
    integer_digits = decimals = 0
    for merit in filter(math.isfinite, merits):
        if fraction := abs(merit) % 1:
            decimals = max(decimals, int(abs(math.log(fraction) / math.log(10)) + 3))
        if merit > -1:
            digits = 2 if merit < 1 else int(math.log(merit) / math.log(10)) + 1
            integer_digits = max(integer_digits, digits)
    return integer_digits, decimals


def format_ranking(header: Header, ranking: Ranking) -> str:
    indices = header.to_attribute_indices(ranking.features[: ranking.selected_count])
    merits = ranking.merits[: ranking.selected_count]
    integer_digits, decimals = _count_digits(merits)
    lines = "".join(
        format_aligned(merit, integer_digits + 1 + decimals, decimals)
        + _format_attribute(header, index, extra_width=1)
        for merit, index in zip(merits, indices, strict=True)
    )
    return f"Ranked attributes:\n{lines}\n{_format_selection_line(indices)}"


def format_fold_counts(header: Header, subsets: Sequence[Sequence[int]]) -> str:
    """Return the table of how many of the folds' ``subsets`` have each feature."""
    counts = np.zeros(len(header.features), int)
    for subset in subsets:
        counts[list(subset)] += 1
    lines = (
        f"{count:12}({format_aligned(count / len(subsets) * 100, 3, 0)} %)  "
        + _format_attribute(header, index)
        for index, count in zip(
            header.to_attribute_indices(range(len(counts))), counts.tolist(), strict=True
        )
    )
    return f"number of folds (%)  attribute\n{''.join(lines)}"


def _compute_moments(values: Floats) -> tuple[Floats, Floats]:
    means = sum_sequentially(values) / len(values)
    return means, np.sqrt(np.mean((values - means) ** 2, 0))


def format_fold_ranks(header: Header, rankings: Sequence[Ranking]) -> str:
    """Return the table of each feature's mean merit and mean rank over the folds' ``rankings``."""
    merits, ranks = np.zeros((2, len(rankings), len(header.attributes)))
    for fold, ranking in enumerate(rankings):
        indices = header.to_attribute_indices(ranking.features)
        merits[fold, indices], ranks[fold, indices] = ranking.merits, range(1, len(indices) + 1)
    mean_merits, merit_deviations = _compute_moments(merits)
    mean_ranks, rank_deviations = _compute_moments(ranks)
    lines = (
        f"{format_aligned(mean_merits[index], 6, 3)} +-"
        f"{format_aligned(merit_deviations[index], 6, 3)}   "
        f"{format_aligned(mean_ranks[index], _get_index_width(header) + 2, 1)} +-"
        f"{format_aligned(rank_deviations[index], 5, 2)}  {_format_attribute(header, index)}"
        for index in sort_like_weka(mean_ranks).tolist()
        if mean_ranks[index]
    )
    return f"average merit      average rank  attribute\n{''.join(lines)}"
