"""Resolves which columns are the class, the groups and the time, and which are ignored."""

from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

from pyweka_meta.data.class_column import find_column_index
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.runtime.errors import InputError

#: A range such as ``"id,3-5"``, or a list of names and indices from 0.
type ColumnList = str | int | Sequence[int | str]


class ColumnRoles(NamedTuple):
    #: The indices of the columns that are not ignored, including the three below.
    kept: list[int]
    #: These are indices into ``kept``.
    class_index: int | None
    groups_index: int | None
    time_index: int | None


def resolve_column_list(
    names: Sequence[str], columns: ColumnList | None, source: str, role: str
) -> list[int]:
    """Return the 0-based indices of ``columns``. ``source`` and ``role`` are for messages."""
    if columns is None:
        return []
    if isinstance(columns, str):
        try:
            return resolve_range(columns, names)
        except InputError as error:
            raise InputError(f"{source}: for the {role}, {error}") from None
    items = [columns] if isinstance(columns, int | Integral) else columns
    return [
        names.index(item) if item in names else find_column_index(names, item, source, role)
        for item in items
    ]


def resolve_column_roles(
    names: Sequence[str],
    source: str,
    *,
    class_attribute: int | str | None = "last",
    ignore: ColumnList | None = None,
    groups: int | str | None = None,
    time: int | str | None = None,
) -> ColumnRoles:
    """Return the roles of the columns called ``names``.

    Positions count all columns. A class of ``"first"`` or ``"last"`` is chosen among those
    without another role, and None means no class. A group or time column is never ignored.

    >>> resolve_column_roles(["id", "x", "y", "site"], "file", ignore="id", groups="site")
    ColumnRoles(kept=[1, 2, 3], class_index=1, groups_index=2, time_index=None)
    """
    key_indices = [
        None if column is None else find_column_index(names, column, source, role)
        for column, role in ((groups, "group column"), (time, "time column"))
    ]
    ignored = set(resolve_column_list(names, ignore, source, "ignored column")) - {*key_indices}
    kept = [index for index in range(len(names)) if index not in ignored]
    candidates = [index for index in kept if index not in key_indices]
    if not candidates:
        raise InputError(f"{source}: no column remains after those that are ignored")
    class_index = None
    if class_attribute in ("first", "last"):
        class_index = candidates[0 if class_attribute == "first" else -1]
    elif class_attribute is not None:
        class_index = find_column_index(names, class_attribute, source)
        if class_index not in candidates:
            role = "ignored" if class_index in ignored else "the group or time column"
            raise InputError(f"{source}: {names[class_index]} cannot be both the class and {role}")
    indices = [None if i is None else kept.index(i) for i in (class_index, *key_indices)]
    return ColumnRoles(kept, *indices)
