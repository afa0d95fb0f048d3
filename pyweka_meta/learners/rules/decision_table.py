"""DecisionTable."""

import numpy as np

from pyweka_meta.attribute_selection.subset_search import SubsetSearch
from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Choice, Flag, Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.attribute.discretize import Discretize, SupervisedDiscretize
from pyweka_meta.filters.base import Transform
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.learners.label_codes import get_label_codes
from pyweka_meta.learners.rules.table_scoring import (
    Cells,
    ClassificationScorer,
    RegressionScorer,
    TableScorer,
)
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import require_valid, stored
lazy from pyweka_meta.learners.lazy.ibk import IBk


def _select_features(data: Instances, features: Ints) -> Instances:
    attributes = (*(data.header.features[j] for j in features), data.header.class_attribute)
    header = Header(data.relation, attributes, len(features))
    return data.with_features(header, data.features.take(features, 1))


@stored("DecisionTableModel")
class DecisionTableModel(Model):
    """A lookup table on discretized features.

    Attributes
    ----------
    discretizer : Transform
    features : ndarray of shape (selected,)
        The selected features, in ascending order.
    keys : ndarray of shape (selected, cells)
        Each cell's label codes, in the order that the cells were created.
    predictions : ndarray of shape (cells + 1, classes or 1)
        The last row is for rows that match no cell.
    neighbors : Model or None
        With -I, it predicts the rows that match no cell instead.
    """

    discretizer: Transform
    features: Ints
    keys: Ints
    predictions: Floats
    neighbors: Model | None
    row_count: int
    fold_count: int
    search_text: str
    shows_rules: bool

    def compute_predictions(self, data: Instances) -> Floats:
        selected = _select_features(self.discretizer.apply(data), self.features)
        codes = np.concatenate([self.keys, get_label_codes(selected)], 1)
        # The keys come first, so they keep their numbers and any other cell has a higher one.
        arity = codes.max(1, initial=0)
        cells = Cells.from_row_count(codes.shape[1]).split_by_features(
            codes, arity, range(len(codes))
        )
        cell_count = self.keys.shape[1]
        indices = np.minimum(cells.indices[cell_count:], cell_count)
        predictions: Floats = self.predictions.take(indices, 0)
        if self.neighbors is not None and (is_unmatched := indices == cell_count).any():
            predictions[is_unmatched] = self.neighbors.predict(selected.take(is_unmatched))
        return predictions

    def find_used_features(self) -> Ints:
        return self.features

    def format_text(self) -> str:
        class_index = self.header.class_index or 0
        indices = [j + (j >= class_index) for j in self.features.tolist()] + [class_index]
        folds = "leave one out" if self.fold_count == 1 else f"{self.fold_count} fold"
        return (
            f"Decision Table:\n\nNumber of training instances: {self.row_count}\n"
            f"Number of Rules : {self.keys.shape[1]}\n"
            f"Non matches covered by {'Majority class' if self.neighbors is None else 'IB1'}.\n"
            f"{self.search_text}Evaluation (for feature selection): CV ({folds}) \n"
            f"Feature set: {','.join(str(index + 1) for index in indices)}"
            f"{self._format_rules() if self.shows_rules else ''}"
        )

    def _format_rules(self) -> str:
        no_rows = Instances.from_features(self.header, np.empty((0, len(self.header.features))))
        header = _select_features(self.discretizer.apply(no_rows), self.features).header
        width = 1 + max(len(text) for a in header.attributes for text in (a.name, *a.labels))
        heading = "".join(a.name.ljust(width) for a in header.features) + f"{header.names[-1]}  "
        separator = "=" * (len(heading) + 10)
        texts = [[label.ljust(width) for label in (*a.labels, "?")] for a in header.features]
        lines = [separator, heading, separator]
        for cell in self._sort_cells_by_hash(header.arity):
            key = "".join(texts[j][code] for j, code in enumerate(self.keys[:, cell]))
            prediction = self.predictions[cell]
            if header.classes:
                lines.append(key + header.classes[prediction.argmax()])
            else:
                lines.append(key + format_java_double(prediction[0]))
        return "\n\nRules:\n" + "\n".join([*lines, separator]) + "\n\n"

    def _sort_cells_by_hash(self, arity: Ints) -> list[int]:
        """Return the cells in the order in which Weka's hash table lists them."""
        factors = np.where(self.keys == arity[:, None], 13, 5 * (self.keys + 1))
        has_all_features = len(self.features) == len(self.header.features)
        class_position = (self.header.class_index or 0) if has_all_features else len(self.features)
        factors = np.insert(factors, class_position, 13, 0)
        buckets = np.arange(len(factors)) @ factors % (3 * self.row_count // 2)
        return list(np.argsort(buckets, kind="stable")[::-1])

    def get_measures(self) -> dict[str, float]:
        return {"measureNumRules": self.keys.shape[1]}

    def validate_fields(self) -> None:
        require_valid(
            self.keys.ndim == 2 and len(self.keys) == len(self.features) and self.row_count > 0,
            "keys must have shape (selected features, cells)",
        )
        require_valid(np.all((self.keys >= 0) & (self.keys < 2**30)), "a key is out of range")
        require_valid(
            np.isin(self.features, range(len(self.header.features))).all(),
            "a selected feature index is out of range",
        )
        require_valid(
            self.predictions.shape == (self.keys.shape[1] + 1, len(self.header.classes) or 1),
            "predictions must have shape (cells + 1, classes)",
        )


@register_scheme("weka.classifiers.rules.DecisionTable")
class DecisionTable(BaseEstimator):
    """A lookup table on the attributes that a cross-validated search selects (Kohavi, 1995).

    Examples
    --------
    >>> X = [[color, size] for color in ("red", "green") for size in ("small", "large")] * 3
    >>> model = DecisionTable().fit(X, ["ripe", "ripe", "unripe", "unripe"] * 3)
    >>> model.model_.features.tolist(), model.predict([["red", "large"]]).tolist()
    ([0], ['ripe'])
    """

    capabilities = Capabilities(targets=ANY_TARGET)

    folds = Integer("-X", 1, "Folds for scoring a subset; 1 holds out each row in turn.", low=1)
    measure = Choice(
        "-E",
        None,
        "The merit of a subset; by default acc, or rmse for a numeric class.",
        ("acc", "rmse", "mae", "auc"),
    )
    use_neighbors = Flag("-I", "Predict rows that match no cell by their nearest neighbor.")
    show_rules = Flag("-R", "Print the table.")
    search: Member[SubsetSearch] = Member(
        "-S", "BestFirst", "The search over attribute subsets.", ("subset search",)
    )

    def check_data(self, data: Instances) -> None:
        super().check_data(data)
        target = data.header.class_attribute
        if self.measure in ("acc", "auc") and not target.is_nominal:
            raise InputError(
                f"DecisionTable: -E {self.measure} needs a nominal class, but {target.name} is "
                f"{target.kind}; use -E rmse or -E mae"
            )

    def _make_scorer(self, data: Instances) -> TableScorer:
        labeled = data.drop_unlabeled()
        fold_count = min(self.folds, len(labeled))
        if not data.class_count:
            return RegressionScorer(labeled, fold_count, self.measure or "rmse")
        counted = data if self.as_weka else labeled
        # Weka counts a row without a class as one of the first class.
        labels = np.append(np.arange(data.class_count), np.maximum(counted.class_indices, 0))
        priors = np.bincount(labels, np.append(np.ones(data.class_count), counted.weights))
        return ClassificationScorer(
            labeled, fold_count, self.measure or "acc", priors, self.as_weka
        )

    def build_model(self, data: Instances) -> DecisionTableModel:
        discretize = SupervisedDiscretize("-E") if data.class_count else Discretize()
        discretizer = discretize.resolve_options(self.as_weka).build_transform(
            data.drop_unlabeled()
        )
        scorer = self._make_scorer(discretizer.apply(data))
        result = self.search.find_best_subset(scorer.compute_merit, data.header)
        features = np.array(sorted(result.subset), np.int32)
        cells = scorer.find_cells(result.subset)
        first_positions = np.unique(cells.indices[scorer.order], return_index=True)[1]
        first_rows = scorer.order[np.sort(first_positions)]
        predictions = scorer.predict_cells(cells)[cells.indices[first_rows]]
        neighbors = None
        if self.use_neighbors:
            learner = IBk(as_weka=self.as_weka)
            neighbors = learner.train_model(_select_features(scorer.data, features))
        return DecisionTableModel(
            header=data.header,
            discretizer=discretizer,
            features=features,
            keys=scorer.codes[features].take(first_rows, 1),
            predictions=np.vstack([predictions, scorer.fallback]),
            neighbors=neighbors,
            row_count=len(scorer.data),
            fold_count=self.folds,
            search_text=result.text,
            shows_rules=self.show_rules,
        )
