"""The tables of Weka's paired testers, as plain text or CSV."""

from dataclasses import dataclass

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.experiment.weka.tester import PairedComparison
from pyweka_meta.formatting.numbers import format_fixed
from pyweka_meta.formatting.quoting import quote_token
from pyweka_meta.io.csv.writer import escape_formula, quote_csv_cell

_OUTCOME_MARKS = {0: " ", 1: "v", -1: "*"}


def _format_column(values: Floats, decimals: int) -> list[str]:
    texts = [
        "" if np.isnan(value) else f"{float(format_fixed(value, decimals)):.{decimals}f}"
        for value in values
    ]
    width = max(map(len, texts))
    return [text.rjust(width) for text in texts]


@dataclass(frozen=True, kw_only=True)
class TesterReport:
    """Formats a ``PairedComparison`` in Weka's layouts."""

    comparison: PairedComparison
    as_csv: bool
    show_deviations: bool
    mean_decimals: int
    deviation_decimals: int

    def format_key(self) -> str:
        names = self.comparison.schemes
        return "".join(f"({number}) {name}\n" for number, name in enumerate(names, 1))

    def format_table(self, base: int) -> str:
        """Return every scheme's means, marked against those of the scheme with index ``base``."""
        return self._format_csv_table(base) if self.as_csv else self._format_text_table(base)

    def _list_other_schemes(self, base: int) -> list[int]:
        return [scheme for scheme in range(len(self.comparison.schemes)) if scheme != base]

    def _format_tally(self, base: int, other: int) -> str:
        has_both = self.comparison.counts[:, [base, other]].all(1)
        outcomes = self.comparison.outcomes[has_both, base, other]
        return "/".join(str(np.sum(outcomes == outcome)) for outcome in (1, 0, -1))

    def _format_marks(self, base: int, other: int) -> list[str]:
        return [_OUTCOME_MARKS[outcome] for outcome in self.comparison.outcomes[:, base, other]]

    def _format_cells(self, scheme: int) -> list[str]:
        means = _format_column(self.comparison.means[:, scheme], self.mean_decimals)
        if not self.show_deviations:
            return means
        deviations = _format_column(
            self.comparison.standard_deviations[:, scheme], self.deviation_decimals
        )
        return [f"{mean}({deviation})" for mean, deviation in zip(means, deviations, strict=True)]

    def _format_text_table(self, base: int) -> str:
        datasets, schemes = self.comparison.datasets, self.comparison.schemes
        counts = [f"({count:.0f})" for count in self.comparison.counts[:, base]]
        count_width = max(4, *map(len, counts))
        rows = [
            f"{name:25.25} {count:>{count_width}}   {cell} |"
            for name, count, cell in zip(datasets, counts, self._format_cells(base), strict=True)
        ]
        width = len(rows[0]) - 28
        heading = f"{'Dataset':25} {f'({base + 1}) {schemes[base]}':{width}.{width}} |"
        footer = f"{'(v/ /*)':>{width + 26}} |"
        for other in self._list_other_schemes(base):
            cells, marks = self._format_cells(other), self._format_marks(base, other)
            rows = [
                f"{r}   {cell} {mark}" for r, cell, mark in zip(rows, cells, marks, strict=True)
            ]
            width = len(cells[0]) + 4
            heading += f" {f'({other + 1}) {schemes[other]}':{width}.{width}}"
            footer += f" {f'({self._format_tally(base, other)})':>{width}}"
        rule = "-" * len(heading)
        return "\n".join([heading, rule, *rows, rule, footer, "", "", f"Key:\n{self.format_key()}"])

    def _format_csv_table(self, base: int) -> str:
        padding = [""] if self.show_deviations else []
        heading, footer = ["Dataset", f"[{base + 1}]", *padding], ["[v/ /*]", "", *padding]
        rows = [[name] for name in self.comparison.datasets]
        for scheme in [base, *self._list_other_schemes(base)]:
            cells, marks = self._format_cells(scheme), self._format_marks(base, scheme)
            for row, cell, mark in zip(rows, cells, marks, strict=True):
                row.extend(part.strip() for part in cell.rstrip(")").split("("))
                if scheme != base:
                    row.append(mark)
            if scheme != base:
                heading += [f"[{scheme + 1}]", *padding, ""]
                footer += ["", *padding, f"[{self._format_tally(base, scheme)}]"]
        lines = (",".join(map(quote_csv_cell, row)) + "\n" for row in (heading, *rows, footer))
        names = self.comparison.schemes
        key = (f"[{number}],{quote_token(name)}\n" for number, name in enumerate(names, 1))
        return "".join([*lines, "\n\nKey,\n", *key])

    def format_ranking(self) -> str:
        """Return the schemes by how often their mean is significantly larger, less how often smaller."""
        outcomes, names = self.comparison.outcomes, self.comparison.schemes
        wins, losses = np.sum(outcomes < 0, (0, 2)), np.sum(outcomes > 0, (0, 2))
        rows = [([">-<", ">", "<"], "Resultset")]
        for scheme in np.argsort(wins - losses, kind="stable")[::-1]:
            counts = wins[scheme] - losses[scheme], wins[scheme], losses[scheme]
            rows.append((list(map(str, counts)), names[scheme]))
        if self.as_csv:
            return "".join(f"{','.join(cells)},{escape_formula(name)}\n" for cells, name in rows)
        width = max(3, len(str(max(wins.max(), losses.max()))) + 1)
        return "".join(
            f"{' '.join(cell.rjust(width) for cell in cells)} {name}\n" for cells, name in rows
        )

    def format_summary(self) -> str:
        """Return, for each pair of schemes, on how many data sets one has the larger mean."""
        means, names = self.comparison.means, self.comparison.schemes
        larger_counts = np.sum(means[:, None, :] > means[:, :, None], 0)
        significant_counts = np.sum(self.comparison.outcomes > 0, 0)
        width = 3 + 2 * len(str(max(means.shape)))
        letters = [chr(ord("a") + scheme % 26) for scheme in range(len(names))]
        legend = "(No. of datasets where [col] >> [row])"

        def format_line(cells: list[str], text_suffix: str, csv_suffix: str) -> str:
            if self.as_csv:
                return f"{','.join(cells)},{csv_suffix}\n"
            return "".join(f" {cell:>{width}}" for cell in cells) + text_suffix + "\n"

        text = format_line(letters, f"  {legend}", f"'{legend}'")
        for row, (letter, name) in enumerate(zip(letters, names, strict=True)):
            cells = list(
                map("{} ({})".format, larger_counts[row], significant_counts[row], strict=True)
            )
            cells[row] = "-"
            csv_suffix = escape_formula(f"{letter} = {name}")
            text += format_line(cells, f" | {letter} = ({row + 1}) {name}", csv_suffix)
        return text
