"""RandomProjection."""

import math
from dataclasses import replace

import numpy as np

from pyweka_meta.core.capabilities import PLAIN_ATTRIBUTES
from pyweka_meta.core.options import Choice, Flag, Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.attribute.impute import ReplaceMissingValues
from pyweka_meta.filters.attribute.projection import Projection, check_projectable
from pyweka_meta.filters.base import Filter, Transform, TransformChain
from pyweka_meta.filters.encoding import make_indicator_encoding, make_target_encoding
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.memory_limit import check_table_size


@register_scheme("weka.filters.unsupervised.attribute.RandomProjection")
class RandomProjection(Filter):
    """Replaces the attributes by random linear combinations of them (Achlioptas, 2001).

    Nothing is centered or scaled, and without ``-M`` a missing value counts as 0.
    """

    capabilities = replace(Filter.capabilities, attribute_kinds=PLAIN_ATTRIBUTES)

    impute = Flag("-M", "First replace missing values by means and modes.")
    column_count = Integer("-N", 10, "Number of output attributes.", low=1)
    percent = Number(
        "-P",
        None,
        "The number of output attributes as a percentage of the input's, instead of -N.",
        low=0,
        high=1e6,
    )
    seed = Seed("-R", 42, "Random seed.")
    distribution = Choice(
        "-D",
        "Sparse1",
        "The coefficients: sqrt(3) times -1, 0 or 1; -1 or 1; or standard normal.",
        ("Sparse1", "Sparse2", "Gaussian"),
    )

    def get_unused_options(self) -> tuple[str, ...]:
        return ("column_count",) if self.percent else ("percent",)

    def build_transform(self, data: Instances) -> Transform:
        check_projectable(data, self.name)
        output_count = self._count_outputs(data)
        steps: list[Transform] = []
        if self.impute:
            imputation, data = ReplaceMissingValues(as_weka=self.as_weka).run(data)
            steps.append(imputation)
        class_index = data.header.class_index
        if class_index is not None and data.header.class_attribute.is_number:
            encoding = make_target_encoding(data.drop_unlabeled(), impute_first=False)
        else:
            encoding = make_indicator_encoding(data, impute=False)
        if class_index is None:
            suffix = "-weka.filters.unsupervised.attribute.NominalToBinary-Rfirst-last"
            matrix = self._draw_matrix(output_count, len(encoding.sources))
        else:
            suffix = "-weka.filters.supervised.attribute.NominalToBinary"
            # Weka also draws a coefficient for the class, and never uses it.
            matrix = self._draw_matrix(output_count, len(encoding.sources) + 1)
            matrix = np.delete(matrix, np.count_nonzero(encoding.sources < class_index), 1)
        names = tuple(f"K{number}" for number in range(1, output_count + 1))
        coefficients = np.ascontiguousarray(matrix.T)
        steps.append(Projection(encoding.with_zero_fill(), coefficients, names, suffix))
        return TransformChain(tuple(steps), "")

    def _count_outputs(self, data: Instances) -> int:
        if not self.percent:
            return self.column_count
        input_count = len(data.attributes) - 1
        if (count := int(input_count * (self.percent / 100))) < 1:
            raise InputError(
                f"{self.name}: -P (percent) must leave at least 1 of {input_count} attributes, "
                f"got {self.percent:g}"
            )
        return count

    def _draw_matrix(self, row_count: int, column_count: int) -> Floats:
        check_table_size(row_count, column_count, "drawing the projection")
        random, count = JavaRandom(self.seed), row_count * column_count
        entries: Floats
        if self.distribution == "Gaussian":
            entries = random.draw_gaussians(count)
        elif self.distribution == "Sparse2":
            entries = np.where(random.draw_doubles(count) < 0.5, -1.0, 1.0)
        else:
            choices = math.sqrt(3) * np.array([-1, 1, 0, 0, 0, 0])
            entries = choices[(6 * random.draw_doubles(count)).astype(int)]
        return entries.reshape(row_count, column_count)
