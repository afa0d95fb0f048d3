"""Formats the tables of a study as plain text, Markdown, LaTeX and CSV."""

import csv
import io
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence

from pyweka_meta.experiment.reports.tables import (
    Cell,
    Row,
    Table,
    choose_decimals,
    format_number,
)
from pyweka_meta.experiment.results import StudyResults
from pyweka_meta.experiment.scoring import is_percentage
from pyweka_meta.io.csv.writer import escape_formula

DEVIATION_NOTE = "The value after ± is the standard deviation over the folds."
OUTCOME_MARKS = {1: "+", -1: "-", 0: ""}
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
    | {'"': r"\texttt{\char34}"}
)
_LATEX_MARKS = {1: r"\rlap{$^{+}$}", -1: r"\rlap{$^{-}$}", 0: "", None: ""}
#: The characters of a small font that fit the text width of the article class.
_LATEX_LINE_LENGTH = 72
_LATEX_HEADING_LENGTH = 16


def _remove_control_characters(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)


def _has_deviations(table: Table) -> bool:
    return any(cell.standard_deviation for row in table.rows for cell in row.cells)


def list_notes(table: Table) -> list[str]:
    """Return the notes of a table whose cells show their standard deviations."""
    return [DEVIATION_NOTE, *table.notes] if _has_deviations(table) else table.notes


def _format_text_cell(cell: Cell) -> str:
    return cell.text if cell.outcome is None else f"{cell.text} {OUTCOME_MARKS[cell.outcome]:1}"


def _format_text_table(table: Table) -> str:
    rows = [[row.name, *map(_format_text_cell, row.cells)] for row in table.rows + table.summary]
    grid = [list(map(_remove_control_characters, row)) for row in (table.heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    heading, *lines = (
        "  ".join(
            [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)]
        ).rstrip()
        for row in grid
    )
    rule = "-" * (sum(widths) + 2 * len(widths) - 2)
    body, summary = lines[: len(table.rows)], lines[len(table.rows) :]
    notes = map(_remove_control_characters, table.notes)
    return "\n".join(
        [f"=== {table.title} ===", "", heading, rule, *body, rule, *summary, *notes, ""]
    )


def format_text(tables: Sequence[Table]) -> str:
    """Return aligned columns. Standard deviations get a last table, which keeps lines short."""
    deviation_tables = []
    for table in filter(_has_deviations, tables):
        rows = [
            Row(row.name, [Cell(cell.standard_deviation or "?") for cell in row.cells])
            for row in table.rows
        ]
        title = "Standard deviation over the folds"
        deviation_tables.append(Table(title, table.heading, rows, summary=[], notes=[]))
    return "\n".join(map(_format_text_table, [*tables, *deviation_tables]))


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$!])", r"\\\1", _remove_control_characters(text).strip())


def _format_markdown_cell(cell: Cell) -> str:
    text = f"**{cell.text}**" if cell.is_best else cell.text
    if cell.standard_deviation:
        text += f" ± {cell.standard_deviation}"
    return f"{text} {OUTCOME_MARKS[cell.outcome or 0]}".rstrip()


def _format_markdown_table(table: Table) -> str:
    grid = [
        list(map(_escape_markdown, table.heading)),
        ["---", *["--:"] * (len(table.heading) - 1)],
        *(
            [_escape_markdown(row.name), *map(_format_markdown_cell, row.cells)]
            for row in table.rows + table.summary
        ),
    ]
    lines = (f"| {' | '.join(row)} |" for row in grid)
    notes = (
        re.sub(r"^([-+#])", r"\\\1", _escape_markdown(note)) + "\n" for note in list_notes(table)
    )
    return "\n".join([f"### {_escape_markdown(table.title)}", "", *lines, "", *notes])


def format_markdown(tables: Sequence[Table]) -> str:
    return "\n".join(map(_format_markdown_table, tables))


def escape_latex(text: str) -> str:
    return _remove_control_characters(text).strip().translate(_LATEX_ESCAPES)


def _format_latex_cell(cell: Cell) -> str:
    text = cell.text.replace("-", "$-$")
    if cell.is_best:
        text = rf"\textbf{{{text}}}"
    if cell.standard_deviation:
        text += rf" $\pm$ {cell.standard_deviation}"
    return text + _LATEX_MARKS[cell.outcome]


def _wrap_heading(heading: str) -> list[str]:
    return textwrap.wrap(heading, _LATEX_HEADING_LENGTH, break_long_words=False)


def _format_latex_heading(heading: str) -> str:
    lines = list(map(escape_latex, _wrap_heading(heading)))
    return r"\shortstack[r]{" + r"\\".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def _split_columns(table: Table) -> Iterator[slice]:
    """Yield consecutive ranges of cells that fit one line beside the row names."""
    rows = table.rows + table.summary
    name_length = max(len(name) for name in (table.heading[0], *(row.name for row in rows)))
    start, line_length = 0, name_length
    for index, heading in enumerate(table.heading[1:]):
        cells = (row.cells[index] for row in rows)
        lengths = (len(f"{c.text} ± {c.standard_deviation}".rstrip(" ±")) for c in cells)
        column_length = max(*map(len, _wrap_heading(heading)), *lengths, 0) + 2
        if index > start and line_length + column_length > _LATEX_LINE_LENGTH:
            yield slice(start, index)
            start, line_length = index, name_length
        line_length += column_length
    yield slice(start, None)


def _format_latex_float(table: Table, columns: slice) -> str:
    def format_rows(rows: list[Row]) -> list[str]:
        grid = ([escape_latex(r.name), *map(_format_latex_cell, r.cells[columns])] for r in rows)
        return [r"\midrule", *(" & ".join(row) + r" \\" for row in grid)] if rows else []

    heading = [table.heading[0], *table.heading[1:][columns]]
    caption = escape_latex(table.title) + (" (continued)" if columns.start else "")
    notes = [] if columns.stop else list_notes(table)
    lines = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{caption}}}\smallskip",
        rf"\begin{{tabular}}{{l{'r' * (len(heading) - 1)}}}",
        r"\toprule",
        " & ".join(map(_format_latex_heading, heading)) + r" \\",
        *format_rows(table.rows),
        *format_rows(table.summary),
        r"\bottomrule",
        r"\end{tabular}",
        *(rf"\par\smallskip\footnotesize {escape_latex(note)}" for note in notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def format_latex(tables: Sequence[Table]) -> str:
    """Return table floats. A table that is too wide for a page continues in another float."""
    floats = (
        _format_latex_float(table, columns) for table in tables for columns in _split_columns(table)
    )
    return "\n".join([r"% Requires \usepackage{booktabs}", *floats])


def format_score_csv(results: StudyResults, separator: str) -> str:
    """Return one row of scores for each data set, with a column even for a scheme that failed."""
    output = io.StringIO()
    writer = csv.writer(output, delimiter=separator, lineterminator="\n")
    writer.writerow(["dataset", *map(escape_formula, results.schemes)])
    for name, scores in zip(results.datasets, results.scores(), strict=True):
        decimals = 2 if is_percentage(results.metric) else choose_decimals(results, scores) + 3
        writer.writerow([escape_formula(name), *(format_number(x, decimals) for x in scores)])
    return output.getvalue()


TABLE_FORMATS: dict[str, Callable[[Sequence[Table]], str]] = {
    "text": format_text,
    "markdown": format_markdown,
    "latex": format_latex,
}
