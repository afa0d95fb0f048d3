"""Joins data sets, by rows or by columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyweka_meta.data.alignment import align_column
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sparse_matrix import assign_columns, concatenate_matrices, copy_column
from pyweka_meta.io.loading import load_like
from pyweka_meta.runtime.errors import InputError


def append_files(first: Instances, paths: Sequence[str]) -> Instances:
    """Return the rows of ``first``, then those of the files, which must have its attributes."""
    parts = [first, *(load_like(path, first.header, strict=True) for path in paths)]
    attributes, blocks = list(first.attributes), [part.compact_values for part in parts]
    for j, attribute in enumerate(attributes):
        if attribute.kind in ("string", "relational"):
            texts = dict.fromkeys(text for part in parts for text in part.attributes[j].labels)
            attributes[j] = replace(attribute, labels=tuple(texts))
            for index, part in enumerate(parts):
                column = copy_column(blocks[index], j)
                column = align_column(part.attributes[j], column, attributes[j])[0]
                blocks[index] = assign_columns(blocks[index], {j: column})
    weights = np.concatenate([part.weights for part in parts])
    values = concatenate_matrices(blocks, 0)
    return Instances(attributes, values, weights, None, first.relation, first.sparse)


def merge_columns(left: Instances, right: Instances) -> Instances:
    """Return the columns of both data sets, with the row weights of ``left``."""
    if len(left) != len(right):
        raise InputError(f"cannot merge {len(left)} rows with {len(right)}")
    if shared_names := set(left.header.names) & set(right.header.names):
        raise InputError(f"both files have an attribute {min(shared_names)}")
    values = concatenate_matrices([left.compact_values, right.compact_values], 1)
    relation = f"{left.relation}_{right.relation}"
    return Instances(left.attributes + right.attributes, values, left.weights, None, relation)
