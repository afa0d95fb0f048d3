"""Weka's loaders and savers, and weka.core.Instances."""

import os
import sys
import warnings
from collections.abc import Iterable
from typing import ClassVar

from pyweka_meta.cli.commands.filter import DataCommand
from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.core.options import (
    Flag,
    InputPath,
    Integer,
    NoEffectFlag,
    OutputPath,
    Range,
    Text,
    Texts,
)
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.attribute import Attribute, Kind
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.parsed_table import ParsedTable
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.formatting.dates import DEFAULT_PATTERN
from pyweka_meta.io.arff.reader import parse_arff
from pyweka_meta.io.arff.writer import iter_arff_text
from pyweka_meta.io.atomic_write import check_outputs, write_text
from pyweka_meta.io.formats import get_data_suffix, get_separator, get_stem
from pyweka_meta.io.input_file import describe_path, read_utf8
from pyweka_meta.io.loading import load_untyped, make_instances
from pyweka_meta.io.saving import format_for_path
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.data.sampling import shuffle_indices
lazy from pyweka_meta.io.c45 import get_c45_paths, read_c45
lazy from pyweka_meta.io.csv.reader import convert_csv_columns, read_csv_columns
lazy from pyweka_meta.io.csv.writer import check_fits_csv, iter_csv_text
lazy from pyweka_meta.io.joining import append_files, merge_columns
lazy from pyweka_meta.io.libsvm import check_fits_libsvm, iter_libsvm_text, parse_libsvm
lazy from pyweka_meta.io.summary import format_summary
lazy from pyweka_meta.io.text_directory import list_documents, read_text_directory
lazy from pyweka_meta.kernels.java_random import JavaRandom


def _unescape_separator(text: str) -> str:
    return text.replace("\\t", "\t")


class Loader(DataCommand):
    """A command that reads the file named by its first argument, and prints it as ARFF."""

    kind = "command"
    #: Whether Weka's loader prints a blank line after ``@data``.
    has_blank_line: ClassVar[bool] = True

    output_file = OutputPath("-o", "The output. Default: ARFF on standard output.")

    def read_table(self, path: str) -> ParsedTable:
        raise NotImplementedError

    def list_inputs(self, path: str) -> Iterable[str]:
        return [path]

    def take_path(self, arguments: Arguments) -> str:
        """Return the input's path, and reject any other argument."""
        tokens = arguments.scheme_tokens
        path = tokens.pop(0) if tokens and (tokens[0] == "-" or tokens[0][:1] != "-") else None
        arguments.reject_remaining(self.name)
        if path is None:
            raise InputError(f"{self.name} needs a file, as in: {self.name} FILE")
        return path

    def run(self, arguments: Arguments) -> int:
        path = self.take_path(arguments)
        check_outputs([], self.list_inputs(path), data_outputs=[self.output_file])
        data = make_instances(self.read_table(path), None)
        text = format_for_path(data, self.output_file, self.get_decimals(), self.has_blank_line)
        write_text(self.output_file, text, replaces_data=True)
        return 0


@register_scheme("weka.core.converters.ArffLoader")
class ArffLoader(Loader):
    """Prints an ARFF file in canonical form: ArffLoader FILE."""

    def read_table(self, path: str) -> ParsedTable:
        return parse_arff(read_utf8(path), describe_path(path))


@register_scheme("weka.core.converters.LibSVMLoader")
class LibSVMLoader(Loader):
    """Prints a libsvm file as sparse ARFF: LibSVMLoader FILE."""

    has_blank_line = False

    def read_table(self, path: str) -> ParsedTable:
        return parse_libsvm(read_utf8(path), describe_path(path))


@register_scheme("weka.core.converters.C45Loader")
class C45Loader(Loader):
    """Prints STEM.names and STEM.data as ARFF: C45Loader STEM."""

    def read_table(self, path: str) -> ParsedTable:
        return read_c45(path)

    def list_inputs(self, path: str) -> Iterable[str]:
        return get_c45_paths(path)


@register_scheme("weka.core.converters.TextDirectoryLoader")
class TextDirectoryLoader(Loader):
    """Prints text files as ARFF, with each subdirectory as a class: TextDirectoryLoader -dir DIR."""

    directory = Text("-dir", "", "The directory.")
    file_names = Flag("-F", "Add an attribute with each file's path.")
    encoding = Text("-charset", "utf-8", "The encoding of the files.")
    debug = NoEffectFlag("-D")

    def take_path(self, arguments: Arguments) -> str:
        arguments.reject_remaining(self.name)
        if not self.directory:
            raise InputError(f"{self.name} needs a directory, as in: {self.name} -dir DIRECTORY")
        return self.directory

    def read_table(self, path: str) -> ParsedTable:
        return read_text_directory(path, self.encoding, self.file_names)

    def list_inputs(self, path: str) -> Iterable[str]:
        return [str(file) for files in list_documents(path).values() for file in files]


@register_scheme("weka.core.converters.CSVLoader")
class CSVLoader(Loader):
    """Prints a CSV file as ARFF: CSVLoader FILE [options]."""

    no_header = Flag("-H", "The file has no header row.")
    nominal = Range("-N", "", "Columns to make nominal.")
    string = Range("-S", "", "Columns to make strings.")
    date = Range("-D", "", "Columns to make dates.")
    numeric = Range("-R", "", "Columns to make numeric.")
    labels = Texts("-L", "COLUMNS:LABELS makes columns nominal, starting with those labels.")
    date_format = Text("-format", DEFAULT_PATTERN, "The pattern of the -D columns.")
    missing = Text("-M", "?", "One more text that means a missing value.")
    separator = Text("-F", "", "The separator. Default: detected from the file.")
    quotes = Text("-E", "\",'", "Accepted if it lists only these two; both are always understood.")
    buffer = Integer("-B", 100, "Accepted; every row is inspected.")

    def check_options(self) -> None:
        if set(self.quotes) - set("\",'"):
            raise InputError(f"-E can name only \" and ', got {self.quotes}")

    def _make_declared_attributes(self, names: list[str]) -> dict[str, Attribute]:
        declared: dict[str, Attribute] = {}
        ranges: dict[Kind, str] = {
            "numeric": self.numeric,
            "date": self.date,
            "string": self.string,
            "nominal": self.nominal,
        }
        for kind, columns in ranges.items():
            pattern = self.date_format if kind == "date" else ""
            for index in resolve_range(columns, names):
                declared[names[index]] = Attribute(names[index], kind, date_format=pattern)
        for declaration in self.labels:
            columns, _, labels = declaration.partition(":")
            chosen = columns.split(",")
            if not set(chosen) <= set(names):
                chosen = [names[index] for index in resolve_range(columns, names)]
            for name in chosen:
                declared[name] = Attribute(name, "nominal", tuple(dict.fromkeys(labels.split(","))))
        return declared

    def read_table(self, path: str) -> ParsedTable:
        columns = read_csv_columns(
            read_utf8(path),
            describe_path(path),
            separator=_unescape_separator(self.separator) or None,
            has_header=not self.no_header,
            missing=self.missing,
        )
        declared = self._make_declared_attributes([column.name for column in columns])
        table = convert_csv_columns(columns, declared, detect_text=not self.as_weka)
        return table._replace(relation=get_stem(path))


class Saver(DataCommand):
    """A command that writes its input in one format."""

    kind = "command"

    input_file = InputPath("-i", "The input: ARFF, CSV or libsvm. Default: standard input.")
    output_file = OutputPath("-o", "The output. Default: standard output.")

    def format_data(self, path: str) -> Iterable[str]:
        """Return the text of the input at ``path``."""
        raise NotImplementedError

    def get_output_path(self) -> str | None:
        return self.output_file

    def replace_suffix(self, *suffixes: str) -> str | None:
        """Return the output's name, with the first of ``suffixes`` unless it has one of them."""
        path = self.output_file
        if path is None or path == "-" or path.lower().endswith(suffixes) or path[:5] == "/dev/":
            return path
        corrected = os.path.splitext(path.removesuffix(".gz"))[0] + suffixes[0]
        if os.path.exists(corrected) and not self.as_weka:
            raise InputError(f"{self.name}: -o {path} would replace {corrected}; give that name")
        warnings.warn(f"{self.name} writes {corrected}, not {path}", stacklevel=2)
        return corrected

    def run(self, arguments: Arguments) -> int:
        arguments.reject_remaining(self.name)
        if not self.input_file and sys.stdin.isatty():
            raise InputError(f"{self.name} needs an input: -i FILE")
        output_path = self.get_output_path()
        check_outputs([], [self.input_file], data_outputs=[output_path])
        write_text(output_path, self.format_data(self.input_file or "-"), replaces_data=True)
        return 0


@register_scheme("weka.core.converters.ArffSaver")
class ArffSaver(Saver):
    """Writes a data set as ARFF."""

    compress = Flag("-compress", "Gzip the output, as a name ending in .arff.gz does.")

    def check_options(self) -> None:
        if self.compress and self.output_file in (None, "-"):
            raise InputError("-compress needs an output file: -o FILE")

    def get_output_path(self) -> str | None:
        return self.replace_suffix(*((".arff.gz",) if self.compress else (".arff", ".arff.gz")))

    def format_data(self, path: str) -> Iterable[str]:
        return iter_arff_text(load_untyped(path), self.get_decimals(), self.output_file is None)


@register_scheme("weka.core.converters.LibSVMSaver")
class LibSVMSaver(Saver):
    """Writes a data set in libsvm's format, with each label as its index from 0."""

    class_choice = Text("-c", "last", "The class: a position from 1, first, last or a name.")

    def get_output_path(self) -> str | None:
        return self.replace_suffix(".libsvm", ".libsvm.gz")

    def format_data(self, path: str) -> Iterable[str]:
        data = load_untyped(path, self.class_choice)
        check_fits_libsvm(data, describe_path(path))
        return iter_libsvm_text(data)


@register_scheme("weka.core.converters.CSVSaver")
class CSVSaver(Saver):
    """Writes a data set as CSV."""

    separator = Text("-F", "", "The separator; \\t for a tab. Default: a comma, or a tab in .tsv.")
    missing = Text("-M", "?", "The text of a missing value.")
    no_header = Flag("-N", "Write no header row.")

    def get_output_path(self) -> str | None:
        if self.output_file and get_data_suffix(self.output_file) in ("arff", "libsvm"):
            return self.replace_suffix(".csv")
        return self.output_file

    def format_data(self, path: str) -> Iterable[str]:
        data = load_untyped(path)
        check_fits_csv(data, describe_path(path))
        separator = _unescape_separator(self.separator) or get_separator(self.output_file or "")
        return iter_csv_text(
            data, self.get_decimals(), separator, self.missing, names=not self.no_header
        )


@register_scheme("weka.core.Instances")
class InstancesCommand(DataCommand):
    """Summarizes FILE; or: append FILE FILE, merge FILE FILE, headers FILE FILE, randomize SEED FILE."""

    kind = "command"

    def run(self, arguments: Arguments) -> int:
        data: Instances
        match arguments.get_remaining():
            case ["append", first, *others] if others:
                data = append_files(load_untyped(first), others)
            case ["merge", first, second]:
                data = merge_columns(load_untyped(first), load_untyped(second))
            case ["randomize", seed, path] if seed.removeprefix("-").isdecimal():
                data = load_untyped(path)
                data = data.take(shuffle_indices(data, JavaRandom(int(seed))))
            case ["headers", first, second]:
                if load_untyped(first).attributes != load_untyped(second).attributes:
                    raise InputError(f"the headers of {first} and {second} differ")
                print("Headers match")
                return 0
            case [path]:
                print(format_summary(load_untyped(path)))
                return 0
            case _:
                raise InputError(f"weka.core.Instances: {self.__doc__}")
        write_text(None, iter_arff_text(data, self.get_decimals()))
        return 0
