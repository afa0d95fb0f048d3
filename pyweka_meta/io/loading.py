"""Loads data sets for training, and test files that must match them."""

from typing import Literal

import numpy as np

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.class_column import (
    ClassType,
    check_class_type,
    choose_class_type,
    convert_class_column,
)
from pyweka_meta.data.column_roles import ColumnList, ColumnRoles, resolve_column_roles
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.parsed_table import ParsedTable
from pyweka_meta.data.sparse_matrix import assign_columns, copy_column, split_column
from pyweka_meta.io.arff.reader import parse_arff
from pyweka_meta.io.formats import detect_format, get_stem
from pyweka_meta.io.input_file import PathLike, describe_path, read_utf8
from pyweka_meta.kernels.table_scans import remove_column
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.data.fold_keys import split_fold_keys
lazy from pyweka_meta.data.free_text import convert_free_text
lazy from pyweka_meta.io.c45 import read_c45
lazy from pyweka_meta.io.csv.reader import convert_csv_columns, read_csv_columns
lazy from pyweka_meta.io.libsvm import parse_libsvm
lazy from pyweka_meta.io.matching import Batch, BatchMatcher

type TextType = Literal["string", "nominal"]


def make_instances(table: ParsedTable, class_index: int | None) -> Instances:
    """Return a data set that takes over ``table.values``, so that they are never held twice."""
    features, y = table.values, None
    if isinstance(features, np.ndarray):
        features = np.ascontiguousarray(features)
        if class_index is not None:
            y = features[:, class_index].copy()
            features = remove_column(features, class_index)
    elif class_index is not None:
        features, y = split_column(features, class_index)
    header = Header(table.relation, table.attributes, class_index)
    data = Instances.from_features(header, features, y, table.weights)
    data.sparse = table.sparse
    return data


def _set_class_type(
    table: ParsedTable, index: int, class_type: ClassType, source: str
) -> ParsedTable:
    attributes = list(table.attributes)
    attributes[index], column = convert_class_column(
        attributes[index], copy_column(table.values, index), class_type, source
    )
    values = assign_columns(table.values, {index: column})
    return table._replace(attributes=tuple(attributes), values=values)


def _load_instances(
    path: PathLike,
    class_attribute: int | str | None,
    *,
    infer_class: bool,
    has_header: bool,
    class_type: ClassType | None,
    class_type_hint: ClassType | None = None,
    ignore: ColumnList | None,
    groups: int | str | None = None,
    time: int | str | None = None,
    text_type: TextType,
) -> Instances:
    """With ``infer_class``, there is always a class, and its numbers may become labels."""
    check_class_type(class_type)
    if text_type not in ("string", "nominal"):
        raise InputError(f"text_type must be 'string' or 'nominal', got {text_type!r}")
    source, text = describe_path(path), read_utf8(path)

    def resolve_roles(names: list[str], declared_class: str | None = None) -> ColumnRoles:
        choice = class_attribute
        if choice is None and infer_class:
            choice = names.index(declared_class) if declared_class in names else "last"
        return resolve_column_roles(
            names, source, class_attribute=choice, ignore=ignore, groups=groups, time=time
        )

    file_format = detect_format(path, text)
    if file_format == "csv":
        columns = read_csv_columns(text, source, has_header=has_header)
        roles = resolve_roles([column.name for column in columns])
        columns, declared = [columns[index] for index in roles.kept], {}
        if roles.groups_index is not None and roles.groups_index != roles.time_index:
            # Any text is a valid group, even among numbers.
            name = columns[roles.groups_index].name
            declared[name] = Attribute(name, "nominal")
        table = convert_csv_columns(
            columns,
            declared,
            class_index=roles.class_index,
            class_type=class_type or ("numeric" if class_type_hint == "numeric" else None),
            detect_text=text_type == "string",
        )._replace(relation=get_stem(path))
        del columns
    else:
        if file_format == "c45":
            table = read_c45(path)
        else:
            table = (parse_libsvm if file_format == "libsvm" else parse_arff)(text, source)
        roles = resolve_roles(table.names, table.class_name)
        table = table.select_columns(roles.kept)
    if (index := roles.class_index) is not None:
        attribute, is_untyped = table.attributes[index], file_format in ("csv", "libsvm")
        if class_type is None and infer_class and is_untyped and attribute.kind == "numeric":
            column = copy_column(table.values, index)
            class_type = choose_class_type(attribute.name, column, source, class_type_hint)
        if class_type is not None:
            table = _set_class_type(table, index, class_type, source)
    data = make_instances(table, index)
    if groups is None and time is None:
        return data
    return split_fold_keys(data, roles.groups_index, roles.time_index, source)


def load(
    path: PathLike,
    class_attribute: int | str | None = None,
    *,
    header: bool = True,
    class_type: ClassType | None = None,
    ignore: ColumnList | None = None,
    groups: int | str | None = None,
    time: int | str | None = None,
    class_type_hint: ClassType | None = None,
    text_type: TextType = "nominal",
) -> Instances:
    """Read an ARFF, CSV, libsvm or C4.5 file, gzipped or not.

    Parameters
    ----------
    path : str or path
    class_attribute : int or str, optional
        An index from 0, a name, ``"first"`` or ``"last"``. By default the last column that has
        no other role.
    header : bool
        False if a CSV file has no header row. Its columns are then ``att1``, ``att2`` and so on.
    class_type : {"nominal", "numeric"}, optional
        By default the declared type. In CSV, a small set of whole numbers is nominal, and
        measurements are numeric.
    ignore : str or list, optional
        Columns to leave out: a range such as ``"id,3-5"``, or a list of names and indices from 0.
    groups, time : int or str, optional
        A column whose groups, or whose order, all folds respect. It is not a feature.
    class_type_hint : {"nominal", "numeric"}, optional
        The only type of class that the learner accepts. ``"numeric"`` applies to any undeclared
        numbers, and ``"nominal"`` only where their type is ambiguous.
    text_type : {"nominal", "string"}
        The type of a column of sentences, unless the file declares a string attribute.

    Returns
    -------
    Instances

    Raises
    ------
    InputError
        With the file, the line and the cause.
    """
    data = _load_instances(
        path,
        class_attribute,
        infer_class=True,
        has_header=header,
        class_type=class_type,
        class_type_hint=class_type_hint,
        ignore=ignore,
        groups=groups,
        time=time,
        text_type=text_type,
    )
    return convert_free_text(data) if text_type == "string" else data


def load_untyped(
    path: PathLike,
    class_attribute: str | None = None,
    infer_class: bool = False,
    *,
    header: bool = True,
    class_type: ClassType | None = None,
    ignore: ColumnList | None = None,
) -> Instances:
    """Read a file for a filter or a converter, with no class unless ``class_attribute`` is given.

    Its numbers stay numbers unless ``infer_class`` is True. The keywords are those of ``load``.
    """
    return _load_instances(
        path,
        class_attribute,
        infer_class=infer_class and class_attribute is not None,
        has_header=header,
        class_type=class_type,
        ignore=ignore,
        text_type="string",
    )


def read_like(
    path: PathLike,
    model_header: Header,
    id_columns: ColumnList | None = None,
    *,
    header: bool = True,
    strict: bool = False,
) -> Batch:
    """Read a test file, matched to a training header by the names of attributes and labels.

    Parameters
    ----------
    path : str or path
    model_header : Header
        The file may lack its class, and may have other columns.
    id_columns : str or list, optional
        Columns of the file, features or not, to return as they were written.
    header : bool
        False if a CSV file has no header row.
    strict : bool
        Whether other columns, and labels that ``model_header`` lacks, are errors.

    Returns
    -------
    Batch
    """
    matcher = BatchMatcher(path, model_header, id_columns, has_header=header, strict=strict)
    [batch] = matcher.iter_batches([read_utf8(path)])
    return batch


def load_like(
    path: PathLike, model_header: Header, *, header: bool = True, strict: bool = False
) -> Instances:
    """Return the data set that ``read_like`` reads."""
    return read_like(path, model_header, header=header, strict=strict).data
