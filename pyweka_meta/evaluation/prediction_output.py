"""Lists each test row's prediction, in Weka's layouts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyweka_meta.core.options import Flag, Integer, OutputPath, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import find_range_names, resolve_range
from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.formatting.numbers import align_decimal_point
from pyweka_meta.formatting.quoting import quote_token
from pyweka_meta.io.cell_text import make_column_formatter
from pyweka_meta.io.csv.writer import contains_formula, quote_csv_cell
from pyweka_meta.io.formats import get_separator, is_csv


class ClassFields(NamedTuple):
    """The formatted fields of one row with a nominal class."""

    actual: str
    predicted: str
    is_error: bool
    probabilities: list[str]


class PredictionOutput(Scheme):
    kind = "listing"

    attributes = Range(
        "-p", "0", "Attributes to show beside each prediction; 0 for none.", omit_default=True
    )
    distribution = Flag("-distribution", "Show every class's probability.")
    decimals = Integer(
        "-decimals", 3, "Decimals of the predictions.", low=0, high=30, omit_default=True
    )
    file = OutputPath("-file", "Also write the listing to this file.")
    suppress = Flag("-suppress", "Do not print the listing.")

    @property
    def probability_title(self) -> str:
        return "distribution" if self.distribution else "prediction"

    def adapt_to_file(self) -> PredictionOutput:
        """Return the listing to write to ``file``, which is CSV if the name says so."""
        if self.as_weka or not (self.file and is_csv(self.file)):
            return self
        uses_tab = get_separator(self.file) == "\t"
        if isinstance(self, CSV) and (self.use_tab or not uses_tab):
            return self
        return CSV(
            attributes=self.attributes,
            distribution=self.distribution,
            decimals=self.decimals,
            use_tab=uses_tab,
        ).resolve_options()

    def find_other_columns(self, header: Header) -> list[str]:
        """Return the listed names that are not attributes of the model, such as ignored columns."""
        return [name for name in find_range_names(self.attributes) if name not in header.names]

    def find_shown_attributes(self, header: Header) -> list[int]:
        others = self.find_other_columns(header)
        items = [item for item in self.attributes.split(",") if item not in ("0", *others)]
        return sorted(set(resolve_range(",".join(items), header.names)) - {header.class_index})

    def quote_value(self, text: str) -> str:
        return quote_token(text)

    def quote_actual_label(self, label: str) -> str:
        return quote_token(label)

    def quote_unless_plain(self, text: str) -> str:
        """Quote a text that Weka leaves unquoted, if the format needs it."""
        return text

    def format_heading(self, header: Header, names: list[str]) -> str:
        raise NotImplementedError

    def format_class_row(self, number: int, fields: ClassFields, values: Sequence[str]) -> str:
        raise NotImplementedError

    def format_numeric_row(self, number: int, fields: Sequence[str], values: Sequence[str]) -> str:
        raise NotImplementedError

    def iter_lines(
        self, parts: Sequence[Predictions], cells: Mapping[str, list[str]]
    ) -> Iterator[str]:
        """Yield the heading and a line for each row. Row numbers restart in each fold.

        ``cells`` has, by table row, the text of listed columns that the data lacks in whole or part.
        """
        header = parts[0].data.header
        names = [header.names[index] for index in self.find_shown_attributes(header)]
        names = [name for name in cells if name not in names] + names
        yield self.format_heading(header, names) + "\n"
        for part in parts:
            columns = [self._format_column(part.data, name, cells) for name in names]
            values = list(zip(*columns, strict=True)) or [()] * len(part.data)
            if header.classes:
                for index, fields in enumerate(self._iter_class_fields(part)):
                    yield self.format_class_row(index + 1, fields, values[index]) + "\n"
            else:
                for index, numbers in enumerate(self._iter_numeric_fields(part)):
                    yield self.format_numeric_row(index + 1, numbers, values[index]) + "\n"

    def _format_column(
        self, data: Instances, name: str, cells: Mapping[str, list[str]]
    ) -> list[str]:
        if name in cells:
            texts = (cells[name][row] for row in data.rows.tolist())
            return ["?" if text in ("", "?") else self.quote_value(text) for text in texts]
        index = data.header.names.index(name)
        column = data.features[:, data.header.to_feature_indices([index])[0]]
        return make_column_formatter(data.attributes[index], 6, self.quote_value)(column)

    def _iter_class_fields(self, part: Predictions) -> Iterator[ClassFields]:
        numbered = list(enumerate(part.data.header.classes, 1))
        # The last entries stand for the index -1.
        actual_texts = [*(f"{i}:{self.quote_actual_label(label)}" for i, label in numbered), "1:?"]
        predicted_texts = [*(self.quote_unless_plain(f"{i}:{label}") for i, label in numbered), "?"]
        width = len(numbered) if self.distribution else 1
        shown = part.distributions.ravel()
        if not self.distribution:
            shown = part.distributions[np.arange(len(part.data)), part.predicted_classes]
        texts = make_column_formatter(Attribute("probability"), self.decimals)(shown)
        pairs = zip(part.data.class_indices.tolist(), part.predicted_classes.tolist(), strict=True)
        for index, (actual, predicted) in enumerate(pairs):
            probabilities = texts[index * width : (index + 1) * width]
            if predicted < 0:
                probabilities = ["?"] + [""] * (width - 1)
            elif self.distribution:
                probabilities[predicted] = "*" + probabilities[predicted]
            is_error = actual >= 0 and predicted >= 0 and actual != predicted
            yield ClassFields(
                actual_texts[actual], predicted_texts[predicted], is_error, probabilities
            )

    def _iter_numeric_fields(self, part: Predictions) -> Iterator[tuple[str, str, str]]:
        actual, predicted = part.data.y, part.distributions[:, 0].copy()
        if self.as_weka:
            predicted[predicted == 0] = np.nan
        format_column = make_column_formatter(Attribute("value"), self.decimals)
        columns = format_column(actual), format_column(predicted), format_column(predicted - actual)
        return zip(*columns, strict=True)


@register_scheme("weka.classifiers.evaluation.output.prediction.PlainText")
class PlainText(PredictionOutput):
    """Predictions in aligned columns."""

    def format_heading(self, header: Header, names: list[str]) -> str:
        titles = f"error {self.probability_title}" if header.classes else "     error"
        shown = f" ({','.join(names)})" if self.attributes != "0" else ""
        return f"    inst#     actual  predicted {titles}{shown}"

    def _join_fields(self, number: int, fields: Sequence[str], values: Sequence[str]) -> str:
        return " ".join([f"{number:9}", *fields, f"({','.join(values)})" if values else ""])

    def format_class_row(self, number: int, fields: ClassFields, values: Sequence[str]) -> str:
        width = 7 + self.decimals
        cells = [
            fields.actual.rjust(width),
            fields.predicted.rjust(width),
            "  +  " if fields.is_error else "     ",
            ",".join(filter(None, fields.probabilities)),
        ]
        return self._join_fields(number, cells, values)

    def format_numeric_row(self, number: int, fields: Sequence[str], values: Sequence[str]) -> str:
        width = 7 + self.decimals
        cells = [
            text.rjust(width) if text == "?" else align_decimal_point(text, width, self.decimals)
            for text in fields
        ]
        return self._join_fields(number, cells, values)


@register_scheme("weka.classifiers.evaluation.output.prediction.CSV")
class CSV(PredictionOutput):
    """Predictions as separated values."""

    use_tab = Flag("-use-tab", "Separate by tabs.")

    def _join_cells(self, cells: Sequence[str]) -> str:
        return ("\t" if self.use_tab else ",").join(cells)

    def quote_value(self, text: str) -> str:
        return quote_csv_cell(text)

    def quote_actual_label(self, label: str) -> str:
        # The label follows its number, so only a part after a separator could be a formula.
        return quote_csv_cell(label) if contains_formula(f"1:{label}") else quote_token(label)

    def quote_unless_plain(self, text: str) -> str:
        needs_quotes = contains_formula(text) or any(char in text for char in ',\t\n\r"')
        return quote_csv_cell(text) if needs_quotes else text

    def format_heading(self, header: Header, names: list[str]) -> str:
        titles = ["inst#", "actual", "predicted", "error"]
        if header.classes:
            titles.append(self.probability_title)
            if self.distribution:
                titles += [""] * (len(header.classes) - 1)
        return self._join_cells([*titles, *map(self.quote_unless_plain, names)])

    def format_class_row(self, number: int, fields: ClassFields, values: Sequence[str]) -> str:
        mark = "+" if fields.is_error else ""
        cells = [str(number), fields.actual, fields.predicted, mark, *fields.probabilities]
        return self._join_cells([*cells, *values])

    def format_numeric_row(self, number: int, fields: Sequence[str], values: Sequence[str]) -> str:
        return self._join_cells([str(number), *fields, *values])
