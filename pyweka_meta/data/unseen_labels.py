"""Keeps the labels that training lacked, which built-in learners see as missing values."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.source import attach_source
from pyweka_meta.data.sparse_matrix import assign_columns, copy_column

#: By feature name, an attribute and each row's index into its labels, or NaN if it is not unseen.
type UnseenLabels = Mapping[str, tuple[Attribute, Floats]]


def attach_unseen_labels(data: Instances, unseen: UnseenLabels) -> Instances:
    """Return ``data`` with a source from which external estimators read the ``unseen`` labels."""
    if not unseen:
        return data
    attributes, columns = list(data.header.features), {}
    for index, attribute in enumerate(data.header.features):
        if attribute.name not in unseen:
            continue
        given, codes = unseen[attribute.name]
        is_unseen = ~np.isnan(codes)
        distinct, inverse = np.unique(codes[is_unseen].astype(int), return_inverse=True)
        added_labels = (given.labels[code] for code in distinct.tolist())
        attributes[index] = replace(attribute, labels=(*attribute.labels, *added_labels))
        columns[index] = copy_column(data.table.matrix, index)[data.rows]
        columns[index][is_unseen] = len(attribute.labels) + inverse
    copied = data.compact_features.take(np.arange(len(attributes)), 1)
    source = Instances(attributes, assign_columns(copied, columns), class_index=None)
    return attach_source(data.with_features(data.header, data.compact_features), source)
