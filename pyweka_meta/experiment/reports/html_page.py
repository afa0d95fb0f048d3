"""A study as one HTML page, which has no script and fetches nothing."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

import pyweka_meta
from pyweka_meta.experiment.reports.charts import draw_critical_difference, draw_score_against_time
from pyweka_meta.experiment.reports.formats import OUTCOME_MARKS, list_notes
from pyweka_meta.experiment.reports.tables import Analysis, Cell, Row, Table
from pyweka_meta.experiment.reports.trees import TreeReport
from pyweka_meta.plotting.tree_diagram import render_tree_svg

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Comparison of schemes</title>
<style>
:root { color-scheme: light dark }
body { font: 15px/1.45 system-ui, sans-serif; margin: 2rem }
h2 { margin-top: 2.2rem; font-size: 1.2rem }
.chart svg { max-width: 100%; height: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .6rem; text-align: right }
thead th { vertical-align: bottom }
th:first-child { text-align: left }
tbody th, tfoot th { font-weight: normal }
thead, tbody { border-bottom: 1px solid #8886 }
tbody tr:hover { background: #8882 }
small { opacity: .7; white-space: nowrap }
tr:has(td:nth-child(8)) small { display: block }
td:has(.mark) { white-space: nowrap }
.mark { display: inline-block; width: 1em }
.win { background: #2a74b533 } .loss { background: #d9662033 }
.note { margin: .3rem 0; opacity: .75; overflow-wrap: anywhere }
</style></head><body>
<h1>Comparison of schemes</h1>
"""
_OUTCOME_CLASSES = {1: ' class="win"', -1: ' class="loss"', 0: "", None: ""}


def _format_cell(cell: Cell) -> str:
    content = f"<b>{escape(cell.text)}</b>" if cell.is_best else escape(cell.text)
    if cell.standard_deviation:
        content += f" <small>± {cell.standard_deviation}</small>"
    if cell.outcome is not None:
        content += f'<span class="mark">{OUTCOME_MARKS[cell.outcome]}</span>'
    return f"<td{_OUTCOME_CLASSES[cell.outcome]}>{content}</td>"


def _format_rows(rows: Iterable[Row]) -> str:
    return "".join(
        f'<tr><th scope="row">{escape(row.name)}</th>{"".join(map(_format_cell, row.cells))}</tr>\n'
        for row in rows
    )


def _format_notes(notes: Iterable[str]) -> str:
    return "".join(f'<p class="note">{escape(note)}</p>\n' for note in notes)


def _format_table(table: Table) -> str:
    heading = "".join(f'<th scope="col">{escape(text)}</th>' for text in table.heading)
    return (
        f"<table><thead><tr>{heading}</tr></thead>\n"
        f"<tbody>{_format_rows(table.rows)}</tbody><tfoot>{_format_rows(table.summary)}</tfoot>"
        f"</table>\n{_format_notes(list_notes(table))}"
    )


def _format_section(title: str, content: str) -> str:
    return f"<h2>{escape(title)}</h2>\n{content}"


def _format_charts(analysis: Analysis) -> str:
    charts = []
    if analysis.results.ranking(analysis.alpha):
        note = "Lower ranks are better. A bar joins schemes that Nemenyi's test does not separate."
        charts.append((draw_critical_difference(analysis), note))
    if np.isfinite(analysis.average_scores()).all():
        note = "Means over the data sets. Each scheme's time includes the fits that it shared."
        charts.append((draw_score_against_time(analysis), note))
    return "".join(
        _format_section(
            chart.title, f'<div class="chart">{chart.render_svg()}</div>{_format_notes([note])}'
        )
        for chart, note in charts
    )


def _format_tree(tree: TreeReport) -> str:
    return (
        f"<h3>{escape(tree.leaves.title)}</h3>\n"
        f"<div>{render_tree_svg(tree.nodes)}</div>\n{_format_table(tree.leaves)}"
    )


def format_html(analysis: Analysis, trees: Sequence[TreeReport]) -> str:
    results = analysis.results
    parts = [_HEAD]
    if results.failures:
        parts.append(_format_section("Failures", _format_notes(results.failures)))
    parts += [_format_section(t.title, _format_table(t)) for t in analysis.build_tables()]
    parts.append(_format_charts(analysis))
    if trees:
        note = _format_notes(["Each tree is grown on the whole data set."])
        parts += [_format_section("Meta decision trees", note), *map(_format_tree, trees)]
    as_weka = all(scheme.learner.as_weka for scheme in results.labeled_schemes)
    mode = ", with --as-weka" if as_weka else ""
    parts.append(_format_notes([f"Made by pyweka_meta {pyweka_meta.__version__}{mode}."]))
    return "".join(parts) + "</body></html>\n"
