"""MLJ48: the learner of meta decision trees, whose leaves name the learner to trust."""

import warnings
from dataclasses import replace

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, ANY_TARGET, Capabilities
from pyweka_meta.core.model import Model, TreeDiagramNode
from pyweka_meta.core.options import Flag, Number, Range
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.alignment import align_column
from pyweka_meta.data.arrays import (
    TOLERANCE,
    Bools,
    Floats,
    Ints,
    encode_one_hot,
    find_predicted_classes,
)
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.kernels.nodes import find_majority_classes
from pyweka_meta.learners.trees.c45 import C45
from pyweka_meta.learners.trees.c45_model import C45Model
from pyweka_meta.meta.combination import Combination
from pyweka_meta.meta.combiners.meta_tree import (
    LossTreeModel,
    MetaTree,
    calibrate_outputs,
    compute_meta_features,
    make_meta_attributes,
    score_subsets,
)
from pyweka_meta.meta.level_one import ROW_NUMBER, LevelOne, MetaLearner
from pyweka_meta.metrics.base import Metric, MetricOption, bind_metric
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import stored
lazy from pyweka_meta.meta.combiners.calibration import fit_calibrators
lazy from pyweka_meta.meta.combiners.loss_tree import LossTreeGrower, is_significantly_better
lazy from pyweka_meta.meta.decision_rule import (
    add_decision_rule,
    compute_expected_gains,
    fit_gains,
    scores_predicted_classes,
)

_NO_PREDICTIONS = "MLJ48 finds no attributes that hold predicted classes"
#: The options of C4.5 that a tree on losses has no use for.
_ERROR_TREE_OPTIONS = (
    C45.confidence,
    C45.reduced_error,
    C45.no_raising,
    C45.no_collapse,
    C45.no_mdl,
    C45.keep_midpoints,
)


def _read_predicted_classes(data: Instances, columns: Ints, target: Attribute) -> Ints:
    """Return the class indices in ``columns``, with -1 for a missing or unknown label."""
    if not len(columns):
        # Each class stands in as a learner that always predicts it.
        return np.tile(np.arange(len(target.labels), dtype=np.int32), (len(data), 1))
    values, features = data.features, data.header.features
    aligned = [align_column(features[column], values[:, column], target)[0] for column in columns]
    return np.asarray(np.fmax(np.column_stack(aligned), -1), np.int32)


@stored(
    "TableTree", selector="chooser", tested_columns="ordinary", prediction_columns="predictions"
)
class TableTree(Model):
    """MLJ48 as a classifier: it predicts the class in the attribute that the leaf names."""

    selector: C45Model
    tested_columns: Ints
    prediction_columns: Ints

    def compute_predictions(self, data: Instances) -> Floats:
        tested = data.features[:, self.tested_columns]
        selection = self.selector.predict(Instances.from_features(self.selector.header, tested))
        target = self.header.class_attribute
        classes = _read_predicted_classes(data, self.prediction_columns, target)
        votes = encode_one_hot(classes, len(target.labels))
        return np.asarray(np.einsum("ij,ijk->ik", selection, votes))

    def format_text(self) -> str:
        return self.selector.format_text()

    def build_diagram(self) -> list[TreeDiagramNode]:
        return self.selector.build_diagram()


@register_scheme("pyweka_meta.MLJ48")
class MLJ48(C45, MetaLearner):
    """A meta decision tree (Todorovski and Dzeroski, 2000), whose leaves name a learner.

    By default it is J48, except that a row counts towards every learner that predicted it
    correctly. With a metric, or a numeric class, it grows on each learner's loss in each row. It is
    StackingMDT's meta-learner, and also runs alone on a table of predicted classes.
    """

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE)
    grows_meta_tree = True

    predictions = Range(
        "-predictions",
        "",
        "Run alone: the attributes that hold predicted classes. "
        "Default: all that have the class's labels.",
        omit_default=True,
    )
    base_attributes = Flag(
        "-base-attributes", "As a meta-learner: also test the original attributes."
    )
    metric = MetricOption("Grow the tree on this metric's losses, instead of on the errors.")
    min_z = Number(
        "-Z",
        2.0,
        "On losses: the number of standard errors that a split must gain.",
        low=0,
        omit_default=True,
    )

    def get_targets(self) -> frozenset[str]:
        return ANY_TARGET

    def precompute_shared(self, data: Instances) -> None:
        """Do nothing, because each fit makes a new table."""

    def _grow_error_tree(
        self, table: Instances, correct: Bools, names: tuple[str, ...]
    ) -> C45Model:
        if self.min_z != MLJ48.min_z.default:
            raise InputError("MLJ48: -Z (min_z) requires -metric or a numeric class")
        tree = self.build_tree(table, np.ascontiguousarray(correct))
        sources = tree.get_fallback_nodes(tree.weight < TOLERANCE)
        best = find_majority_classes(tree.counts, TOLERANCE)[sources]
        return C45Model(
            header=table.header,
            tree=tree,
            scores=encode_one_hot(best, len(names)),
            title=self.title,
            outcomes=names,
            binary=self.binary_splits,
        )

    def _grow_loss_tree(
        self, table: Instances, outputs: Floats, metric: Metric, names: tuple[str, ...]
    ) -> LossTreeModel:
        """Grow a tree on the losses of ``outputs``, whose shape is (rows, learners, outputs)."""
        for option in _ERROR_TREE_OPTIONS:
            if getattr(self, option.name) != option.default:
                raise InputError(
                    f"MLJ48: {option.flag} ({option.name}) does not apply with -metric or a "
                    "numeric class; set -Z (min_z) to control the tree's size"
                )
        surrogate, by_learner = metric.get_surrogate(table), outputs.swapaxes(0, 1)
        losses = np.column_stack([surrogate.compute_row_losses(table, o) for o in by_learner])
        min_z = 0 if self.unpruned else self.min_z
        grower = LossTreeGrower(table, losses, self.min_weight, min_z)
        learner_losses = [metric.compute_loss(table, output) for output in by_learner]
        best = int(np.lexsort((table.weights @ losses, learner_losses))[0])
        tree, learners = grower.grow_tree(best)
        scores = encode_one_hot(learners, len(names))
        if surrogate is not metric and len(tree) > 1:
            # The surrogate's tree stays only if it beats the best learner by the metric itself.
            combined = np.einsum("ij,ijk->ik", tree.sum_leaf_scores(table, scores)[0], outputs)
            if not is_significantly_better(metric, table, combined, by_learner[best], min_z):
                tree, scores = grower.grow_tree(best, max_depth=0)[0], scores[:1]
        leaves = np.flatnonzero(tree.branches == 0)
        leaf_weights = (
            table.weights * tree.sum_leaf_scores(table, np.eye(len(tree), 1, -leaf))[0][:, 0]
            for leaf in leaves
        )
        leaf_scores = np.full(scores.shape, np.nan)
        leaf_scores[leaves] = score_subsets(surrogate, table, outputs, leaf_weights)
        return LossTreeModel(
            header=table.header,
            tree=tree,
            scores=scores,
            title=f"{self.title} for {metric.name}",
            outcomes=names,
            binary=True,
            metric=surrogate.spec,
            score_title=surrogate.title,
            leaf_scores=leaf_scores,
        )

    def _make_tested_table(self, level_one: LevelOne) -> Instances:
        """Return the attributes that nodes may test."""
        data = level_one.data
        is_numeric = not data.class_count
        attributes = make_meta_attributes(level_one.names, is_numeric)
        features = compute_meta_features(level_one.distributions, is_numeric)
        if self.base_attributes:
            for attribute in data.header.features:
                if not (attribute.is_number or attribute.is_nominal):
                    raise InputError(
                        f"-base-attributes cannot test the {attribute.kind} attribute "
                        f"{attribute.name}; leave it out with -ignore"
                    )
            attributes += data.header.features
            features = np.hstack([features, data.features])
        return level_one.make_table(attributes, features)

    def learn_combination(self, level_one: LevelOne) -> Combination:
        data, names = level_one.data, level_one.names
        if self.metric is None and data.class_count:
            table = self._make_tested_table(level_one)
            selector = self._grow_error_tree(table, level_one.find_correct(), names)
            return MetaTree(selector, self.base_attributes)
        metric = bind_metric(self.metric, data)
        calibrators = fit_calibrators(level_one.distributions, data) if data.class_count else ()
        outputs = calibrate_outputs(calibrators, level_one.distributions)
        calibrated = replace(level_one, distributions=outputs)
        table = self._make_tested_table(calibrated)
        gains = None
        if scores_predicted_classes(metric, data):
            best = calibrated.find_best_learner(bind_metric("log-loss", data))
            gains = fit_gains(metric, data, outputs[:, best])
            outputs = compute_expected_gains(outputs, gains)
        selector = self._grow_loss_tree(table, outputs, metric, names)
        tree = MetaTree(selector, self.base_attributes, calibrators)
        return tree if gains is None else add_decision_rule(tree, gains, metric, data)

    def make_input_table(self, level_one: LevelOne) -> Instances:
        """Return the attributes that nodes may test, then each learner's predicted class."""
        table, classes = self._make_tested_table(level_one), level_one.data.header.classes
        if not classes:
            return table
        predicted = find_predicted_classes(level_one.votes)
        attributes = [Attribute(name, "nominal", classes) for name in level_one.names]
        features = np.hstack([table.features, np.where(predicted < 0, np.nan, predicted)])
        return level_one.make_table([*table.header.features, *attributes], features)

    def _find_prediction_columns(self, header: Header) -> list[int]:
        names = [attribute.name for attribute in header.features]
        if self.predictions:
            listed = set(resolve_range(self.predictions, header.names)) - {header.class_index}
            return [names.index(header.names[index]) for index in sorted(listed)]
        if columns := [index for index, name in enumerate(names) if f"{name}:Entropy" in names]:
            return columns
        # In a CSV file, a learner's column has only the labels that it predicted.
        return [
            index
            for index, attribute in enumerate(header.features)
            if attribute.is_nominal and set(attribute.labels) <= set(header.classes)
        ]

    def check_training_file(self, data: Instances) -> None:
        if data.class_count and not self._find_prediction_columns(data.header):
            raise InputError(f"{_NO_PREDICTIONS}; name them with -predictions, or run StackingMDT")

    def build_model(self, data: Instances) -> TableTree:
        features, target = data.header.features, data.header.class_attribute
        metric = None if self.metric is None else self.metric.bind_to_data(data)
        if metric is not None and metric.uses_probabilities:
            raise InputError(
                f"MLJ48 alone reads predicted classes, but the metric {metric.name} needs "
                "probabilities; run StackingMDT, or use LevelOne.from_predictions"
            )
        prediction_columns = np.array(self._find_prediction_columns(data.header), np.int32)
        if not len(prediction_columns):
            warnings.warn(f"{_NO_PREDICTIONS}; its leaves name classes instead", stacklevel=1)
        is_testable = [(a.is_number or a.is_nominal) and a.name != ROW_NUMBER for a in features]
        columns = np.setdiff1d(np.flatnonzero(is_testable), prediction_columns).astype(np.int32)
        header = Header(data.relation, (*(features[i] for i in columns), target), len(columns))
        table = data.with_features(header, data.features[:, columns])
        classes = _read_predicted_classes(data, prediction_columns, target)
        names = tuple(features[index].name for index in prediction_columns) or target.labels
        if metric is None:
            selector = self._grow_error_tree(table, classes == data.class_indices[:, None], names)
        else:
            votes = encode_one_hot(classes[~np.isnan(data.y)], data.class_count)
            selector = self._grow_loss_tree(table.drop_unlabeled(), votes, metric, names)
        return TableTree(data.header, selector, columns, prediction_columns)
