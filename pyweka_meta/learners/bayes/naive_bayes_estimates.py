"""The estimated distributions of a naive Bayes model, and its predictions."""

import numpy as np
from numpy.typing import NDArray

from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.kernels.naive_bayes import LikelihoodCalculator
from pyweka_meta.runtime.parallel import make_blocks, map_parallel
from pyweka_meta.serialization.stored import require_valid, stored


@stored(
    "NaiveBayesEstimates",
    label_counts="counts",
    precisions="precision",
    weight_sums="weight",
    means="mean",
    stds="spread",
    kernel_starts="first_kernel",
    kernel_centers="centres",
)
class NaiveBayesEstimates(Model):
    """The class prior, and each attribute's distribution in each class."""

    prior: Floats
    #: Shape (labels of all nominal features, classes). Counts start at 1.
    label_counts: Floats
    #: Shape (features,): the step to which values are rounded.
    precisions: Floats
    #: Shape (features, classes). With kernels, ``stds`` is their common bandwidth.
    weight_sums: Floats
    means: Floats
    stds: Floats
    #: Where each (feature, class) starts in the next two arrays. Empty without kernels.
    kernel_starts: NDArray[np.int64]
    #: In multiples of the precision.
    kernel_centers: Floats
    kernel_weights: Floats
    as_weka: bool
    #: Shape (features, classes): the label counts' totals, summed in row order as Weka prints them.
    #: None in a model from a format 1 file.
    label_totals: Floats | None

    @property
    def uses_kernels(self) -> bool:
        return len(self.kernel_starts) > 0

    def compute_predictions(self, data: Instances) -> Floats:
        # Weka's attribute weights are shifted by one after the class.
        attributes = self.header.attributes if self.as_weka else self.header.features
        exponents = np.array([a.weight for a in attributes[: len(self.precisions)]], float)

        def predict_block(block: slice) -> Floats:
            calculator = LikelihoodCalculator(
                prior=self.prior,
                label_offsets=self.header.label_offsets,
                label_counts=self.label_counts,
                exponents=exponents,
                precisions=self.precisions,
                weight_sums=self.weight_sums,
                means=self.means,
                stds=self.stds,
                kernel_starts=self.kernel_starts,
                kernel_centers=self.kernel_centers,
                kernel_weights=self.kernel_weights,
                as_weka=self.as_weka,
            )
            if not data.has_sparse_table:
                return normalize_rows(
                    calculator.compute_scores(data.table.values, data.rows[block])
                )
            by_column = data.take(block).sparse_features.transposed
            arrays = by_column.values, by_column.columns, by_column.row_starts
            return normalize_rows(calculator.compute_sparse_scores(*arrays, by_column.column_count))

        blocks = make_blocks(max(len(data), 1), 2000 if data.has_sparse_table else 25_000)
        return np.concatenate(map_parallel(predict_block, blocks))

    def validate_fields(self) -> None:
        feature_count, class_count = len(self.header.features), len(self.header.classes)
        require_valid(class_count, "the class must have labels")
        expected_shapes = {
            "prior": (class_count,),
            "label_counts": (self.header.arity.sum(), class_count),
            "precisions": (feature_count,),
            "weight_sums": (feature_count, class_count),
            "means": (feature_count, class_count),
            "stds": (feature_count, class_count),
            "kernel_starts": (feature_count * class_count + 1 if self.uses_kernels else 0,),
            "kernel_weights": self.kernel_centers.shape,
        }
        for name, expected in expected_shapes.items():
            shape = getattr(self, name).shape
            require_valid(shape == expected, f"{name} must have shape {expected}, got {shape}")
        require_valid(
            self.label_totals is None or self.label_totals.shape == self.means.shape,
            "label_totals must have the shape of means",
        )
        starts = np.concatenate([[0], self.kernel_starts, [len(self.kernel_centers)]])
        require_valid(
            np.all(starts[1:] >= starts[:-1]), "kernel_starts must ascend within kernel_centers"
        )
