"""NaiveBayes and NaiveBayesUpdateable."""

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sorting import find_numeric_columns, sort_columns
from pyweka_meta.data.sparse_matrix import Offsets
from pyweka_meta.data.table import SparseTable
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.base import Transform
from pyweka_meta.kernels.naive_bayes import (
    accumulate_statistics,
    collect_kernels,
    compute_precision,
    compute_precisions_from_ranks,
    gather_columns,
)
from pyweka_meta.learners.bayes.naive_bayes_estimates import (
    NaiveBayesEstimates,
)
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import make_blocks, map_parallel
from pyweka_meta.serialization.stored import stored
lazy from pyweka_meta.filters.attribute.discretize import SupervisedDiscretize
lazy from pyweka_meta.learners.bayes.naive_bayes_text import format_by_class, format_table
lazy from pyweka_meta.learners.bayes.sparse_statistics import (
    accumulate_sparse_statistics,
    collect_sparse_kernels,
    compute_sparse_precisions,
)

#: The precision of an attribute with fewer than two distinct values.
_DEFAULT_PRECISION = 0.01


@stored("Bayes")
class NaiveBayesModel(NaiveBayesEstimates):
    """The estimates, with the layout of their text."""

    old_layout: bool

    def format_text(self) -> str:
        return format_by_class(self) if self.old_layout else format_table(self)


@stored("DiscreteBayes", model="bayes")
class DiscretizedNaiveBayesModel(Model):
    """A transform that discretizes the numeric attributes, and the model of its output."""

    transform: Transform
    model: Model

    def compute_predictions(self, data: Instances) -> Floats:
        return self.model.predict(self.transform.apply(data.with_missing_class(self.header)))

    def format_text(self) -> str:
        return self.model.format_text()


def _compute_precisions(data: Instances) -> Floats:
    """Return each feature's mean difference between consecutive distinct values."""
    table = data.table
    if isinstance(table, SparseTable):
        return compute_sparse_precisions(table, data.rows, _DEFAULT_PRECISION)
    if len(data) < 5000 or len(data) < table.row_count:
        # The folds of a table share its ranks.
        ranks = table.ranks
        return compute_precisions_from_ranks(
            ranks.codes, ranks.distinct, ranks.starts, data.rows, table.arity
        )
    precisions, columns = np.full(len(table.arity), _DEFAULT_PRECISION), find_numeric_columns(data)

    def compute_block(block: slice) -> None:
        values = gather_columns(table.values, data.rows, columns[block])
        values.sort()
        precisions[columns[block]] = list(map(compute_precision, values))

    map_parallel(compute_block, make_blocks(len(columns), 8))
    return precisions


def _collect_kernels(data: Instances, precisions: Floats) -> tuple[Offsets, Floats, Floats]:
    if isinstance(data.table, SparseTable) and np.all(data.weights == np.floor(data.weights)):
        return collect_sparse_kernels(data, data.table, precisions)
    columns = find_numeric_columns(data)
    # The low half of a sorted entry is the row's position.
    positions = sort_columns(data, columns).astype(np.int32)
    arrays = data.table.values, data.rows, data.class_indices, data.weights
    return collect_kernels(*arrays, data.class_count, columns, positions, precisions)


@register_scheme("weka.classifiers.bayes.NaiveBayes")
class NaiveBayes(BaseEstimator):
    """Bayes' rule with conditionally independent attributes (John and Langley, 1995)."""

    capabilities = Capabilities(sparse=True, order_invariant=True)

    kernel_density = Flag("-K", "Model numeric attributes by kernel densities, not as normal.")
    discretize = Flag("-D", "Apply supervised discretization to numeric attributes.")
    old_layout = Flag("-O", "Print the model class by class, not as a table.")

    def check_options(self) -> None:
        if self.kernel_density and self.discretize:
            raise InputError(
                f"{self.name}: -K (kernel_density) cannot be combined with -D (discretize)"
            )

    def build_model(self, data: Instances) -> Model:
        data = data.drop_unlabeled()
        if not self.discretize:
            return self._estimate_distributions(data, _compute_precisions(data))
        transform, binned = SupervisedDiscretize().run(data)
        model = self._estimate_distributions(binned, _compute_precisions(binned))
        return DiscretizedNaiveBayesModel(data.header, transform, model)

    def _estimate_distributions(self, data: Instances, precisions: Floats) -> NaiveBayesModel:
        if self.kernel_density:
            precisions = np.maximum(precisions, 1e-6)
        arrays = data.rows, data.class_indices, data.weights, data.class_count
        if data.has_sparse_table:
            label_counts, moments = accumulate_sparse_statistics(data, precisions)
        else:
            label_counts, moments = accumulate_statistics(
                data.table.values, *arrays, data.header.label_offsets, precisions
            )
        weight_sums, sums, square_sums = moments.T.copy()
        label_totals = weight_sums * (data.header.arity[:, None] > 0)
        weight_sums -= label_totals
        divisors = np.where(weight_sums > 0, weight_sums, 1)
        means = sums / divisors
        if self.kernel_density:
            starts, centers, kernel_weights = _collect_kernels(data, precisions)
            padded = np.append(centers, 0)
            spans = (padded[starts[1:] - 1] - padded[starts[:-1]]).reshape(weight_sums.shape)
            stds = np.where(weight_sums > 0, spans * precisions[:, None] / np.sqrt(divisors), 0)
        else:
            starts, centers, kernel_weights = np.empty(0, np.int64), np.empty(0), np.empty(0)
            stds = np.sqrt(np.abs(square_sums - means * sums) / divisors)
        return NaiveBayesModel(
            header=data.header,
            prior=(data.sum_class_weights() + 1) / (data.known_weight + data.class_count),
            label_counts=label_counts,
            precisions=precisions,
            weight_sums=weight_sums,
            means=means,
            stds=np.maximum(stds, precisions[:, None] / 6),
            kernel_starts=starts,
            kernel_centers=centers,
            kernel_weights=kernel_weights,
            as_weka=self.as_weka,
            label_totals=label_totals,
            old_layout=self.old_layout,
        )


@register_scheme("weka.classifiers.bayes.NaiveBayesUpdateable")
class NaiveBayesUpdateable(NaiveBayes):
    """NaiveBayes without -D. With -as-weka, a command's full model has the precision 0.01."""

    def check_options(self) -> None:
        if self.discretize:
            raise InputError(f"{self.name} does not support -D (discretize); use NaiveBayes -D")

    def train_incrementally(self, data: Instances) -> Model:
        learner = self.resolve_options()
        learner.check_data(data)
        precisions = np.full(len(data.header.features), _DEFAULT_PRECISION)
        return learner._estimate_distributions(data.drop_unlabeled(), precisions)
