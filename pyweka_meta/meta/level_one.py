"""Level-one data, which holds the base learners' out-of-fold predictions, and what learns from it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.data.arrays import Bools, Floats, Ints, find_predicted_classes
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import Fold, make_inner_folds
from pyweka_meta.evaluation.folds import map_folds
from pyweka_meta.meta.combination import Combination, TableCombination, predict_votes
from pyweka_meta.metrics.base import Metric
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import map_parallel
lazy from pyweka_meta.estimator.targets import encode_classes
lazy from pyweka_meta.meta.external_predictions import stack_predictions

#: The kinds of scheme that can be a meta-learner.
META_LEARNERS = ("classifier", "combiner")
#: The column of a level-one file that gives each row's number in the training file, from 1.
ROW_NUMBER = "training_row"


def shorten_names(full_names: Sequence[str]) -> tuple[str, ...]:
    """Return the last component of each class name, numbered where it repeats."""
    names = [name.rpartition(".")[2] for name in full_names]
    counts = Counter(names)
    return tuple(
        f"{name}-{names[: index + 1].count(name)}" if counts[name] > 1 else name
        for index, name in enumerate(names)
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LevelOne:
    """Out-of-fold predictions, with the actual classes.

    Attributes
    ----------
    distributions : ndarray of shape (rows, learners, outputs)
        There is one output for each class, or one for a numeric class.
    data : Instances
        The same rows, with their classes, weights and original attributes.
    names, full_names : tuple of str
        The learners' distinct short names, and their class names.
    classes : ndarray or None
        The classes as a Python caller gave them, in the order of the outputs.

    Examples
    --------
    >>> predictions = {"model": [[0.9, 0.1], [0.2, 0.8]], "coin": [[0.5, 0.5], [0.5, 0.5]]}
    >>> level_one = LevelOne.from_predictions(predictions, ["no", "yes"])
    >>> level_one.accuracies().tolist()
    [1.0, 0.5]
    >>> level_one.fit("SelectBest").predict(predictions).tolist()
    ['no', 'yes']
    """

    distributions: Floats
    data: Instances
    names: tuple[str, ...]
    full_names: tuple[str, ...]
    classes: np.ndarray | None = None
    #: The result of ``predict_votes``, if some learner has a decision rule.
    decisions: Floats | None = None
    #: The order in which a meta-learner gets the rows, if they are held in another.
    training_order: Ints | None = None

    @property
    def class_indices(self) -> Ints:
        return self.data.class_indices

    @property
    def row_indices(self) -> Ints:
        """Each row's index in the data that was given to ``fit``."""
        return self.data.rows

    @property
    def votes(self) -> Floats:
        """Scores, shaped like ``distributions``, that are largest for the predicted classes."""
        return self.distributions if self.decisions is None else self.decisions

    def find_correct(self) -> Bools:
        """Return whether each learner predicts each row's class, in shape (rows, learners)."""
        if not self.data.class_count:
            raise InputError("accuracy needs a nominal class, but the class is numeric")
        return np.equal(find_predicted_classes(self.votes), self.class_indices[:, None])

    def accuracies(self) -> Floats:
        """Return each learner's weighted accuracy."""
        weights = self.data.weights
        totals: Floats = (self.find_correct() * weights[:, None]).sum(0)
        return totals / float(weights.sum() or 1)

    def fill_missing_predictions(self) -> Floats:
        """Return numeric ``distributions`` with the mean class in place of NaN."""
        mean = np.average(self.data.y, weights=self.data.weights) if self.data.known_weight else 0
        return np.where(np.isnan(self.distributions), mean, self.distributions)

    def get_scored_outputs(self, metric: Metric) -> Floats:
        """Return what ``metric`` scores, in shape (learners, rows, outputs)."""
        return (self.distributions if metric.uses_probabilities else self.votes).swapaxes(0, 1)

    def compute_scores(self, metric: Metric) -> Floats:
        """Return each learner's score by a bound ``metric``."""
        outputs = self.get_scored_outputs(metric)
        return np.array([metric.compute_score(self.data, output) for output in outputs])

    def find_best_learner(self, metric: Metric) -> int:
        """Return the index of the best learner by a bound ``metric``, the first on a tie."""
        outputs = self.get_scored_outputs(metric)
        return int(np.argmin([metric.compute_loss(self.data, output) for output in outputs]))

    def take(self, indices: np.ndarray) -> LevelOne:
        """Return the rows at ``indices``, or under a mask."""
        return replace(
            self,
            distributions=self.distributions[indices],
            decisions=None if self.decisions is None else self.decisions[indices],
            data=self.data.take(indices),
            training_order=None,
        )

    def to_caller_order(self, classes: np.ndarray | None, class_order: Ints | None) -> LevelOne:
        """Return the rows in the order of the training data, and the outputs in that of ``classes``.

        ``class_order`` holds each class's index in the header. Both are None for a numeric class.
        """
        row_order = self.data.rows.argsort(kind="stable")
        result = replace(self.take(row_order), training_order=row_order.argsort().astype(np.int32))
        if class_order is None:
            return result
        target = self.data.header.class_attribute
        target = replace(target, labels=tuple(target.labels[index] for index in class_order))
        y = class_order.argsort()[result.class_indices].astype(float)
        return replace(
            result,
            distributions=result.distributions.take(class_order, 2),
            decisions=None if result.decisions is None else result.decisions.take(class_order, 2),
            data=result.data.with_target(target, y),
            classes=classes,
        )

    def _to_training_order(self) -> LevelOne:
        return self if self.training_order is None else self.take(self.training_order)

    def make_table(self, attributes: Sequence[Attribute], features: Floats) -> Instances:
        """Return these rows' classes, weights, groups and times with other attributes."""
        target = self.data.header.class_attribute
        header = Header("Meta format", (*attributes, target), len(attributes))
        return self.data.with_features(header, features)

    def make_output_attributes(self) -> list[Attribute]:
        """Return an attribute for each learner and output, named as in Weka's Stacking."""
        suffixes = [f":{label}" for label in self.data.header.classes] or [""]
        return [
            Attribute(f"{name}-{number}{suffix}")
            for number, name in enumerate(self.full_names, 1)
            for suffix in suffixes
        ]

    def to_instances(self) -> Instances:
        """Return the table that Weka's Stacking gives its meta-learner."""
        attributes = self.make_output_attributes()
        return self.make_table(attributes, self.distributions.reshape(-1, len(attributes)))

    def fit(self, combiner: Any) -> FittedCombiner:
        """Train a combiner, or any learner, on this data. No base learner is refitted."""
        level_one = self._to_training_order()
        return FittedCombiner(level_one, as_meta_learner(combiner).train_combination(level_one))

    def cross_predict(self, combiner: Any, folds: int = 10, seed: int = 1) -> Floats:
        """Cross-validate a combiner, or any learner, on this data.

        Returns
        -------
        ndarray of shape (rows, outputs)
            In the order of ``distributions``. If the rows have times, the earliest are NaN.
        """
        meta_learner, level_one = as_meta_learner(combiner), self._to_training_order()
        result = np.full(self.distributions.shape[::2], np.nan)
        row_order = np.arange(len(result)) if self.training_order is None else self.training_order

        def predict_fold(fold: Fold) -> None:
            combination = meta_learner.train_combination(level_one.take(fold.train))
            test = level_one.take(fold.test)
            inputs = test.votes if combination.counts_votes else test.distributions
            result[row_order[fold.test]] = combination.combine(inputs, test.data)

        map_parallel(predict_fold, make_inner_folds(level_one.data, folds, seed))
        return result

    @classmethod
    def from_predictions(
        cls,
        predictions: Mapping[str, Any],
        y: Any,
        sample_weight: Any = None,
        *,
        task: str = "classification",
    ) -> LevelOne:
        """Create level-one data from out-of-fold predictions that were made elsewhere.

        Parameters
        ----------
        predictions : mapping from a learner's name to an array
            Of shape (rows, classes) with the classes in sorted order, or one prediction a row.
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
        task : {"classification", "regression"}
        """
        if task == "classification":
            classes, values = encode_classes(y)
            target = Attribute("class", "nominal", tuple(map(str, classes.tolist())))
        elif task == "regression":
            classes, values, target = None, np.asarray(y, float).ravel(), Attribute("class")
        else:
            raise InputError(f"task must be 'classification' or 'regression', got {task!r}")
        distributions = stack_predictions(predictions, list(predictions), classes)
        if len(distributions) != len(values):
            raise InputError(f"there are {len(distributions)} predictions for {len(values)} rows")
        header = Header("predictions", (target,), 0)
        data = Instances.from_features(header, np.empty((len(values), 0)), values, sample_weight)
        names = tuple(map(str, predictions))
        level_one = cls(
            distributions=distributions, data=data, names=names, full_names=names, classes=classes
        )
        return level_one.take(~np.isnan(values))


def make_level_one(
    learners: Sequence[Learner],
    data: Instances,
    distributions: Floats,
    decisions: Floats | None = None,
) -> LevelOne:
    """Return level-one data that is named after ``learners``."""
    full_names = tuple(learner.full_name for learner in learners)
    return LevelOne(
        distributions=distributions,
        data=data,
        names=shorten_names(full_names),
        full_names=full_names,
        decisions=decisions,
    )


def compute_level_one(
    learners: Sequence[Learner], data: Instances, folds: Sequence[Fold]
) -> LevelOne:
    """Cross-validate ``learners``. The result has the rows of the test parts, in fold order."""

    def predict_fold(train: Instances, test: Instances) -> tuple[Floats, Floats]:
        outputs, votes, has_rule = [], [], False
        for learner in learners:
            model = learner.train_model(train)
            outputs.append(model.predict(test))
            votes.append(predict_votes(model, test, outputs[-1]))
            has_rule |= model.has_decision_rule
        distributions = np.stack(outputs, 1)
        return distributions, np.stack(votes, 1) if has_rule else distributions

    parts = map_folds(predict_fold, data, folds, learners)
    distributions, votes = zip(*parts, strict=True)
    has_decisions = any(part[0] is not part[1] for part in parts)
    return make_level_one(
        learners,
        data.take(np.concatenate([fold.test for fold in folds])),
        np.concatenate(distributions),
        np.concatenate(votes) if has_decisions else None,
    )


class MetaLearner:
    """What can be trained on level-one data."""

    #: If false, it gets level-one data without rows, and the inner folds are skipped.
    needs_folds: ClassVar[bool] = True
    #: Whether its combination holds a meta decision tree.
    grows_meta_tree: ClassVar[bool] = False

    @property
    def name(self) -> str:
        raise NotImplementedError

    def get_targets(self) -> frozenset[str]:
        """Return the kinds of class that it accepts."""
        raise NotImplementedError

    def learn_combination(self, level_one: LevelOne) -> Combination:
        """Fit validated level-one data. ``train_combination`` calls this."""
        raise NotImplementedError

    def make_input_table(self, level_one: LevelOne) -> Instances:
        """Return level-one data as this meta-learner sees it."""
        return level_one.to_instances()

    def check_target(self, data: Instances) -> None:
        """Reject data whose kind of class it does not accept."""
        if data.header.target_kind not in self.get_targets():
            target = data.header.class_attribute
            raise InputError(
                f"the meta-learner {self.name} cannot predict the {target.kind} class {target.name}"
            )

    def train_combination(self, level_one: LevelOne) -> Combination:
        """Validate ``level_one`` and return the combination that is learned from it."""
        self.check_target(level_one.data)
        return self.learn_combination(level_one)


class TableMetaLearner(MetaLearner):
    """Trains an ordinary learner on a column for each base learner and output."""

    def __init__(self, learner: Learner) -> None:
        self.learner = learner

    @property
    def name(self) -> str:
        return self.learner.name

    def get_targets(self) -> frozenset[str]:
        return self.learner.get_capabilities().targets

    def learn_combination(self, level_one: LevelOne) -> Combination:
        return TableCombination(self.learner.train_model(level_one.to_instances()))


def as_meta_learner(value: Any) -> MetaLearner:
    """Convert a combiner, a learner, an external estimator or a spec to a resolved meta-learner."""
    if isinstance(value, TableMetaLearner):
        return value
    scheme = as_scheme(value, META_LEARNERS).resolve_options()
    return scheme if isinstance(scheme, MetaLearner) else TableMetaLearner(scheme)


class FittedCombiner:
    """Combines predictions that were made elsewhere. ``str`` gives the combination's text.

    Attributes
    ----------
    classes_ : ndarray or None
        The order of the probabilities, and None for a numeric class.
    """

    def __init__(self, level_one: LevelOne, combination: Combination) -> None:
        self.names = level_one.names
        self.header = level_one.data.header
        self.combination = combination
        self.classes_ = level_one.classes
        if self.classes_ is None and self.header.classes:
            self.classes_ = np.array(self.header.classes)

    def _combine_predictions(self, predictions: Mapping[str, Any]) -> Floats:
        if self.combination.reads_attributes and self.header.features:
            raise InputError(
                "the combiner also tests the original attributes, which predictions lack; "
                "use the stacking scheme's with_combiner"
            )
        distributions = stack_predictions(predictions, self.names, self.classes_)
        features = np.full((len(distributions), len(self.header.features)), np.nan)
        data = Instances.from_features(self.header, features)
        return self.combination.combine(distributions, data)

    def predict_proba(self, predictions: Mapping[str, Any]) -> Floats:
        """Return class probabilities, given each learner's probabilities or classes by its name."""
        if self.classes_ is None:
            raise InputError("predict_proba needs a nominal class, but the class is numeric")
        return self._combine_predictions(predictions)

    def predict(self, predictions: Mapping[str, Any]) -> np.ndarray:
        """Return the class or value of each row, given each learner's predictions by its name."""
        outputs = self._combine_predictions(predictions)
        if self.classes_ is None:
            return outputs[:, 0]
        return np.asarray(self.classes_[self.combination.predict_classes(outputs).clip(0)])

    def __str__(self) -> str:
        return self.combination.format_text()
