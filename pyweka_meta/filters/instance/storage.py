"""Filters that choose between ARFF's dense and sparse rows."""

import numpy as np

from pyweka_meta.core.options import Flag
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.attribute.impute import ImputeColumns
from pyweka_meta.filters.base import ColumnwiseTransform, Filter, Transform, TransformChain
from pyweka_meta.serialization.stored import stored


@stored("SetStorage")
class SetStorage(ColumnwiseTransform):
    """Sets whether the rows are written in sparse form. The table in memory stays as it is."""

    sparse: bool

    def apply(self, data: Instances) -> Instances:
        result = data.with_relation(data.relation)
        result.sparse = self.sparse
        return result


@register_scheme("weka.filters.unsupervised.instance.NonSparseToSparse")
class NonSparseToSparse(Filter):
    """Makes the rows sparse."""

    missing_as_zero = Flag("-M", "Replace each missing value by 0 or the first label.")

    def build_transform(self, data: Instances) -> Transform:
        if not self.missing_as_zero:
            return SetStorage(sparse=True)
        has_zero = [a.is_number or (a.is_nominal and bool(a.labels)) for a in data.attributes]
        imputation = ImputeColumns(np.where(has_zero, 0, np.nan))
        return TransformChain((imputation, SetStorage(sparse=True)), "")


@register_scheme("weka.filters.unsupervised.instance.SparseToNonSparse")
class SparseToNonSparse(Filter):
    """Makes the rows dense."""

    def build_transform(self, data: Instances) -> Transform:
        return SetStorage(sparse=False)
