"""The tables of a study, independent of their output format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.evaluation.significance import subtract_scores
from pyweka_meta.experiment.results import StudyResults, average_defined
from pyweka_meta.experiment.schemes import find_scheme_index
from pyweka_meta.experiment.scoring import has_class_unit, is_percentage
from pyweka_meta.runtime.errors import InputError

#: A longer label is abbreviated in headings, unless the user chose it.
_MAX_LABEL_LENGTH = 16


class Cell(NamedTuple):
    """One value of a table."""

    text: str
    standard_deviation: str = ""
    is_best: bool = False
    #: In a column of significance tests: 1 for a win, -1 for a loss, and otherwise 0.
    outcome: int | None = None


class Row(NamedTuple):
    name: str
    cells: list[Cell]


class Table(NamedTuple):
    title: str
    heading: list[str]
    rows: list[Row]
    summary: list[Row]
    notes: list[str]


def format_number(value: float, decimals: int = 2) -> str:
    return f"{value:z.{decimals}f}" if np.isfinite(value) else "?"


def _compute_geometric_mean(values: Floats) -> Floats:
    """Return the geometric mean of each column, without its NaN values."""
    with np.errstate(divide="ignore"):
        return np.exp(average_defined(np.log(values).T))


def _make_score_cells(scores: Floats, decimals: int, bigger_is_better: bool) -> list[Cell]:
    losses = np.where(np.isfinite(scores), -scores if bigger_is_better else scores, np.inf)
    texts = [format_number(score, decimals) for score in scores]
    has_best = len(scores) > 1 and np.isfinite(scores).any()
    return [Cell(text, is_best=bool(has_best and text == texts[losses.argmin()])) for text in texts]


def choose_decimals(results: StudyResults, scores: Floats) -> int:
    """Return the decimals for one row of scores: four significant digits if they have a unit."""
    if is_percentage(results.metric):
        return 2
    magnitudes = np.abs(scores[np.isfinite(scores) & (scores != 0)])
    if not has_class_unit(results.metric) or not len(magnitudes):
        return 3
    return max(0, 3 - int(np.floor(np.log10(magnitudes.min()))))


@dataclass(frozen=True)
class Analysis:
    """The results of the schemes that ran, with the settings of the significance tests."""

    results: StudyResults
    #: The label of the scheme that the others are compared with. None means the last.
    against: str | None
    corrected: bool
    alpha: float

    @classmethod
    def from_results(
        cls,
        results: StudyResults,
        against: str | int | None = None,
        corrected: bool = True,
        alpha: float = 0.05,
    ) -> Self:
        """Create the analysis. If ``against`` ran on no data set, the last scheme replaces it."""
        if not (isinstance(alpha, float) and 0 < alpha < 1):
            raise InputError(f"alpha must be a number between 0 and 1, got {alpha!r}")
        label = results.schemes[find_scheme_index(results.schemes, against)]
        results = results.drop_failed_schemes()
        return cls(results, label if label in results.schemes else None, corrected, alpha)

    @property
    def headings(self) -> list[str]:
        """The schemes' labels, with long ones abbreviated to their number and class name."""
        return [
            scheme.label
            if scheme.is_named or len(scheme.label) <= _MAX_LABEL_LENGTH
            else f"({number}) {re.split(r'[ (]', scheme.label)[0].rpartition('.')[2]}"
            for number, scheme in enumerate(self.results.labeled_schemes, 1)
        ]

    @property
    def score_title(self) -> str:
        metric = self.results.metric
        return f"{metric.title} in %" if is_percentage(metric) else metric.title

    @property
    def average_title(self) -> str:
        return "Geometric mean" if has_class_unit(self.results.metric) else "Average"

    def average_scores(self) -> Floats:
        """Return each scheme's mean score over the data sets on which every scheme ran."""
        scores = self.results.scores()[self.results.complete()]
        if has_class_unit(self.results.metric):
            # The arithmetic mean would be that of the data set with the largest unit.
            return _compute_geometric_mean(scores)
        return average_defined(scores.T)

    def build_tables(self) -> list[Table]:
        """Return the scores, then the comparison and the ranks where there are enough results."""
        tables = [self._build_score_table()]
        if len(self.results.schemes) > 1:
            tables.append(self._build_comparison_table())
        if rank_table := self._build_rank_table():
            tables.append(rank_table)
        return tables

    def _build_score_table(self) -> Table:
        results = self.results

        def make_row(name: str, scores: Floats, deviations: Floats | None = None) -> Row:
            decimals = choose_decimals(results, scores)
            cells = _make_score_cells(scores, decimals, results.metric.bigger_is_better)
            if deviations is not None:
                texts = (format_number(value, decimals).strip("?") for value in deviations)
                cells = [
                    c._replace(standard_deviation=t) for c, t in zip(cells, texts, strict=True)
                ]
            return Row(name, cells)

        rows = list(
            map(
                make_row,
                results.datasets,
                results.scores(),
                results.standard_deviations(),
                strict=True,
            )
        )
        summary = [make_row(self.average_title, self.average_scores())]
        log_losses = average_defined(results.log_losses()[results.complete()].T)
        if np.isfinite(log_losses).any() and results.metric.name != "log-loss":
            summary.append(Row("Log loss", _make_score_cells(log_losses, 3, False)))
        title = f"{self.score_title}, over {results.fold_description}"
        return Table(title, ["Data set", *self.headings], rows, summary, self._list_score_notes())

    def _list_score_notes(self) -> list[str]:
        results = self.results
        notes = [
            f"{heading}: {label}"
            for heading, label in zip(self.headings, results.schemes, strict=True)
            if heading != label
        ]
        positive_labels = [
            f"{info.positive_label} ({name})"
            for name, info in results.dataset_info.items()
            if info.positive_label is not None
        ]
        if positive_labels:
            notes.append(f"Positive class: {', '.join(positive_labels)}.")
        for name, count in zip(results.datasets, results.count_undefined_folds(), strict=True):
            if count:
                total = len(results.dataset_info[name].folds.ids)
                notes.append(
                    f"{name}: {results.metric.title} is undefined in {count} of {total} folds, "
                    "which are left out."
                )
        if not results.complete().all():
            notes.append("Averages and ranks leave out the data sets on which a scheme failed.")
        return notes

    def _build_comparison_table(self) -> Table:
        results = self.results
        base = find_scheme_index(results.schemes, self.against)
        headings = self.headings
        name = headings.pop(base)
        improvements = np.delete(results.improvements(self.against), base, 1)
        all_outcomes = results.outcomes(self.against, self.corrected, self.alpha)
        outcomes = np.delete(all_outcomes, base, 1).astype(int)
        test_name = "corrected resampled" if self.corrected else "paired"
        notes = [
            f"+ and -: {name} is significantly better or worse "
            f"({test_name} t-test, {self.alpha:g})."
        ]
        if results.has_relative_improvements:
            title, decimals = f"Relative improvement of {name}, in %", 2
            ratios = 1 - improvements / 100
            is_usable = np.isfinite(ratios) & (ratios > 0)
            average_title = "Geometric mean"
            averages = 100 * (1 - _compute_geometric_mean(np.where(is_usable, ratios, np.nan)))
            scores = results.scores()
            is_compared = np.delete(~np.isnan(subtract_scores(scores, scores[:, [base]])), base, 1)
            if np.any(is_compared & ~is_usable):
                notes.append("The geometric mean leaves out ratios with an error of zero.")
        else:
            title = f"Improvement of {name} in {self.score_title}, as a difference"
            decimals = choose_decimals(results, improvements)
            average_title, averages = "Average", average_defined(improvements.T)

        def make_row(row_name: str, values: Floats, row_outcomes: Sequence[int]) -> Row:
            pairs = zip(values, row_outcomes, strict=True)
            return Row(row_name, [Cell(format_number(x, decimals), outcome=v) for x, v in pairs])

        tallies = [Cell(f"{np.sum(column > 0)}+/{np.sum(column < 0)}-") for column in outcomes.T]
        rows = list(map(make_row, results.datasets, improvements, outcomes.tolist(), strict=True))
        summary = [
            make_row(average_title, averages, [0] * len(averages)),
            Row("Wins/losses", tallies),
        ]
        return Table(title, ["Data set", *headings], rows, summary, notes)

    def _build_rank_table(self) -> Table | None:
        if (ranking := self.results.ranking(self.alpha)) is None:
            return None
        ranks, headings = ranking.average_ranks, self.headings
        rows = []
        for index in np.argsort(ranks, kind="stable"):
            distance = ranks[index] - ranks.min()
            rank = Cell(format_number(ranks[index]), is_best=distance == 0)
            is_behind = distance > ranking.critical_difference
            rows.append(Row(headings[index], [rank, Cell("yes" if is_behind else "no")]))
        notes = [
            f"Friedman's test: chi-square {ranking.chi_square:.2f} "
            f"on {len(ranks) - 1} degrees of freedom, p = {ranking.p_value:.2g}.",
            f"Nemenyi's test: ranks more than {ranking.critical_difference:.2f} apart "
            f"differ at {self.alpha:g}.",
        ]
        return Table("Average ranks", ["Scheme", "Rank", "Behind the best"], rows, [], notes)
