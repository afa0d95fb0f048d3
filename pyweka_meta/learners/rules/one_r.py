"""OneR."""

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, encode_one_hot
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.formatting.numbers import format_fixed, format_java_double
from pyweka_meta.kernels.cuts import build_one_r_buckets
from pyweka_meta.serialization.stored import stored


@stored("OneRule", has_missing="saw_missing", correct_weight="correct", total_weight="total")
class OneRModel(Model):
    """A class for each label or bucket of the feature ``column``."""

    column: int
    #: For a numeric feature, the lower bound of each bucket but the first.
    cuts: Floats
    #: The class of each label or bucket, and last that of a missing value.
    outcomes: Ints
    has_missing: bool
    correct_weight: float
    total_weight: float

    def compute_predictions(self, data: Instances) -> Floats:
        values = data.table.values[data.rows, self.column]
        if not self.header.arity[self.column]:
            values = np.where(np.isnan(values), -1, np.searchsorted(self.cuts, values, "right"))
        return encode_one_hot(
            self.outcomes[np.fmax(values, -1).astype(int)], len(self.header.classes)
        )

    def find_used_features(self) -> Ints:
        return np.array([self.column], np.int32)

    def format_text(self) -> str:
        attribute = self.header.features[self.column]
        conditions = list(attribute.labels) or [f"< {format_java_double(cut)}" for cut in self.cuts]
        if not attribute.is_nominal:
            conditions.append(
                f">= {format_java_double(self.cuts[-1])}" if len(self.cuts) else "not ?"
            )
        if self.has_missing:
            conditions.append("?")
        rules = zip(conditions, self.outcomes, strict=False)
        lines = "".join(f"\t{condition}\t-> {self.header.classes[c]}\n" for condition, c in rules)
        score = f"{format_fixed(self.correct_weight, 2)}/{format_fixed(self.total_weight, 2)}"
        return f"{attribute.name}:\n{lines}({score} instances correct)\n"


@register_scheme("weka.classifiers.rules.OneR")
class OneR(BaseEstimator):
    """Rules on the one attribute that predicts best (Holte, 1993)."""

    capabilities = Capabilities(
        weights=False, requires_features=True, order_invariant=True, poor_score=True
    )

    min_bucket = Integer("-B", 6, "Minimum count of the majority class in a numeric bucket.", low=0)

    def build_model(self, data: Instances) -> OneRModel:
        data = data.drop_unlabeled()
        models = (self._fit_column(data, column) for column in range(len(data.header.features)))
        return max(models, key=lambda model: model.correct_weight)

    def _fit_column(self, data: Instances, column: int) -> OneRModel:
        codes, distinct, starts = data.table.ranks
        values, class_count = distinct[starts[column] : starts[column + 1]], data.class_count
        cells = codes[column, data.rows].astype(int) * class_count + data.class_indices
        flat_counts = np.bincount(cells, data.weights, (len(values) + 1) * class_count)
        counts: Floats = np.asarray(flat_counts, float).reshape(-1, class_count)
        cuts = np.empty(0)
        if not data.header.arity[column]:
            cuts, buckets = build_one_r_buckets(values, counts[:-1], self.min_bucket)
            counts = np.vstack([buckets, counts[-1]])
        default_class = 0 if self.as_weka else counts.sum(0).argmax()
        return OneRModel(
            header=data.header,
            column=column,
            cuts=cuts,
            outcomes=np.where(counts.any(1), counts.argmax(1), default_class).astype(np.int32),
            has_missing=bool(counts[-1].any()),
            correct_weight=counts.max(1).sum() if counts[:-1].any() else 0,
            total_weight=counts.sum(),
        )
