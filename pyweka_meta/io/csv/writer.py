"""Writes CSV, so that no text becomes a spreadsheet formula."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.formatting.quoting import escape_text, quote_token
from pyweka_meta.io.cell_text import (
    ColumnFormatter,
    format_dense_rows,
    iter_row_blocks,
    make_column_formatter,
)
from pyweka_meta.io.csv.numbers import MISSING_TEXTS
from pyweka_meta.runtime.errors import InputError

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")
_SPLIT_FORMULA = re.compile(r"[,;] *(?=[=@]|[+-][^\d.]|[+-][\d.]+[^\d.,;])")
_NEEDS_DOUBLE_QUOTES = re.compile(r"""[,;|\t\n"'%]""")


def contains_formula(text: str) -> bool:
    """Return whether a spreadsheet would evaluate ``text``, or a part that it splits off."""
    return bool(_FORMULA.match(text) or _SPLIT_FORMULA.search(text))


def escape_formula(text: str) -> str:
    """Return ``text`` with the leading apostrophe that makes a spreadsheet take it as text."""
    return "'" * bool(_FORMULA.match(text.lstrip())) + _SPLIT_FORMULA.sub(r"\g<0>'", text)


def _quote_literal(text: str) -> str:
    # A spreadsheet splits inside single quotes, so what follows a separator is guarded too.
    return "'" + _SPLIT_FORMULA.sub(r"\g<0>\\", escape_text(text)) + "'"


def quote_csv_cell(text: str, separator: str = ",") -> str:
    """Quote as Weka does, and also any text that would be read as a formula or as missing."""
    if contains_formula(text) or separator in text or text in MISSING_TEXTS:
        return _quote_literal(text)
    return quote_token(text)


def quote_rfc_cell(text: str, separator: str) -> str:
    """Quote as ``quote_csv_cell`` does, for readers that know only double quotes."""
    cell = quote_csv_cell(text, separator)
    return '"' + cell.replace('"', '""') + '"' if separator in cell else cell


def quote_standard_cell(text: str, separator: str) -> str:
    """Use double quotes, and Weka's single quotes only where the text would not read back."""
    if contains_formula(text) or text in MISSING_TEXTS or text != text.strip() or "\r" in text:
        return _quote_literal(text)
    if separator in text or _NEEDS_DOUBLE_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text


def check_fits_csv(data: Instances, target: str) -> None:
    """Raise InputError, naming ``target``, if CSV would lose a part of ``data``."""
    if np.any(data.weights != 1) or "relational" in data.header.kinds:
        raise InputError(
            f"{target}: CSV cannot hold row weights or relational attributes; use ARFF"
        )


def iter_csv_text(
    data: Instances,
    decimals: int | None = None,
    separator: str = ",",
    missing: str = "?",
    names: bool = True,
    cell: Callable[[str, str], str] = quote_csv_cell,
) -> Iterator[str]:
    """Yield the text of a data set in blocks.

    Parameters
    ----------
    data : Instances
    decimals : int, optional
        By default every digit is kept.
    separator, missing : str
    names : bool
        Whether to write the header row.
    cell : callable
        Quotes a name or a label, given it and the separator.
    """

    def make_formatter(attribute: Attribute) -> ColumnFormatter:
        # Unquoted, labels that differ only in letter case would be read back as one.
        labels = attribute.labels if attribute.is_nominal else ()
        counts = Counter(label.casefold() for label in labels)

        def quote_label(text: str) -> str:
            return _quote_literal(text) if counts[text.casefold()] > 1 else cell(text, separator)

        return make_column_formatter(attribute, decimals, quote_label, missing)

    formatters = list(map(make_formatter, data.attributes))
    if names:
        yield separator.join(cell(name, separator) for name in data.header.names) + "\n"
    for block in iter_row_blocks(data):
        yield "\n".join(format_dense_rows(block.values, formatters, separator)) + "\n"
