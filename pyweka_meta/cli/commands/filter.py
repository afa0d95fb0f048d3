"""A filter's command line."""

import sys
from typing import cast

from pyweka_meta.core.options import Choice, Flag, InputPath, Integer, Option, OutputPath, Range
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.class_column import ClassType
from pyweka_meta.data.instances import Instances
from pyweka_meta.io.atomic_write import check_outputs, write_text
from pyweka_meta.io.loading import load_like, load_untyped
from pyweka_meta.io.saving import format_for_path
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.data.free_text import convert_free_text
lazy from pyweka_meta.filters.base import Filter


class DataCommand(Scheme):
    """A command that writes a data set."""

    decimals = Integer(
        "-decimal",
        None,
        "Round numbers to this many decimals. Default: keep every digit; 6 with -as-weka.",
        low=0,
        high=340,
    )

    def get_decimals(self) -> int | None:
        return 6 if self.decimals is None and self.as_weka else self.decimals


class Command(DataCommand):
    input_file = InputPath("-i", "The input: ARFF, CSV or libsvm. Default: standard input.")
    output_file = OutputPath(
        "-o",
        "The output: ARFF, unless it is named .csv, .tsv or .libsvm. Default: standard output.",
    )
    class_choice: Option[str | None] = Option(
        "-c", None, "The class: a position from 1, first, last or a name. Default: none."
    )
    class_type = Choice("-class-type", None, "Forces the class's type.", ("nominal", "numeric"))
    ignore = Range("-ignore", "", "Columns to leave out, by name or position.")
    no_header = Flag("-no-header", "The CSV inputs have no header row.")
    batch = Flag("-b", "Filter a second file with what was learned from the first.")
    second_input = InputPath("-r", "With -b, the second input.")
    second_output = OutputPath("-s", "With -b, the second output.")

    @property
    def name(self) -> str:
        return "the command"

    def check_options(self) -> None:
        if self.batch and not (self.input_file and self.second_input):
            raise InputError("-b needs both -i and -r")
        if not self.batch and (self.second_input or self.second_output):
            raise InputError("-r and -s need -b")
        if self.class_type and self.class_choice is None:
            raise InputError("-class-type needs a class; choose one with -c")
        if not self.input_file and sys.stdin.isatty():
            raise InputError("give an input with -i, or on standard input; -h lists the options")

    def _load_input(self, scheme: Filter) -> Instances:
        return load_untyped(
            self.input_file or "-",
            self.class_choice,
            infer_class=scheme.get_capabilities().requires_class,
            header=not self.no_header,
            class_type=cast(ClassType | None, self.class_type),
            ignore=self.ignore,
        )

    def run(self, scheme: Filter, argv: list[str]) -> int:
        scheme = scheme.resolve_options(self.as_weka)
        check_outputs(
            scheme.get_output_files(),
            [self.input_file, self.second_input, *scheme.get_input_files()],
            data_outputs=[self.output_file, self.second_output],
        )
        first, second = self._load_input(scheme), None
        if scheme.reads_text():
            first = convert_free_text(first)
        if self.second_input:
            second = load_like(self.second_input, first.header, header=not self.no_header)
        transform, filtered = scheme.run(first)
        outputs = [(self.output_file, filtered)]
        if second is not None:
            filtered_second = transform.apply(second).with_relation(filtered.relation)
            outputs.append((self.second_output, filtered_second))
        # Both are checked against their formats before either is written.
        texts = [format_for_path(data, path, self.get_decimals(), True) for path, data in outputs]
        for (path, _), text in zip(outputs, texts, strict=True):
            write_text(path, text, replaces_data=True)
        return 0
