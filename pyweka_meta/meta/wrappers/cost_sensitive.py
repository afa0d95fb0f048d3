"""CostSensitiveClassifier, and the cost options that MetaCost shares."""

import glob
import os
import warnings
from typing import Any

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, InputPath, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import TOLERANCE, Floats, Ints, encode_one_hot, sum_sequentially
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import make_data_random, resample_by_weight
from pyweka_meta.evaluation.weka_report import format_cost_matrix
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.wrapper import (
    DelegatingModel,
    Wrapper,
    make_learner_option,
    resample_if_unweighted,
)
from pyweka_meta.metrics.cost_matrix import CostMatrixOption, load_cost_matrix
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import require_valid, stored


def find_cheapest_classes(distributions: Floats, costs: Floats) -> Ints:
    """Return each row's class of least expected cost, and the first on an exact tie."""
    expected_costs = np.zeros(distributions.shape)
    # A matrix product may round equal costs differently.
    for probabilities, row_costs in zip(distributions.T, costs, strict=True):
        expected_costs += probabilities[:, None] * row_costs
    return np.asarray(expected_costs.argmin(1), np.int32)


@stored("CostSensitive")
class CostSensitiveModel(DelegatingModel):
    """A model that was trained for ``costs``, or whose decisions minimize them."""

    costs: Floats
    minimizes_cost: bool

    def compute_predictions(self, data: Instances) -> Floats:
        distributions = self.model.predict(data)
        if not self.minimizes_cost:
            return distributions
        return encode_one_hot(find_cheapest_classes(distributions, self.costs), len(self.costs))

    @property
    def has_decision_rule(self) -> bool:
        return self.model.has_decision_rule and not self.minimizes_cost

    def format_text(self) -> str:
        return (
            f"{self.heading}\n\nClassifier Model\n{self.model.format_text()}"
            f"\n\nCost Matrix\n{format_cost_matrix(self.costs)}"
        )

    def validate_fields(self) -> None:
        require_valid(self.costs.shape == (len(self.header.classes),) * 2, "bad cost matrix")


class _CostDirectory(InputPath):
    """A directory of cost files, any of which the relation's name may select."""

    placeholder = "DIRECTORY"

    def get_input_files(self, value: Any) -> list[str]:
        return sorted(glob.glob(os.path.join(glob.escape(value), "*.cost"))) if value else []

    def embed_input_files(self, value: Any) -> Any:
        return value


class CostWrapper(Wrapper):
    """A wrapper with a cost matrix, whose rows are actual classes and columns predicted ones."""

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE)

    cost_matrix = CostMatrixOption(
        "-cost-matrix", 'The costs by actual and predicted class, as in "[0 1; 5 0]".', rank=-1
    )
    cost_file = InputPath("-C", "A file that holds the cost matrix.", rank=-1)
    cost_directory = _CostDirectory(
        "-N",
        "Without a matrix, RELATION.cost is read from here. Default: the working directory.",
        rank=-1,
    )
    classifier = make_learner_option("ZeroR")

    def check_options(self) -> None:
        if self.cost_matrix is not None or self.cost_file:
            vars(self)["cost_directory"] = None
        elif not self.cost_directory:
            vars(self)["cost_directory"] = os.getcwd()

    def get_unused_options(self) -> tuple[str, ...]:
        return () if self.cost_matrix is None else ("cost_file",)

    def check_training_file(self, data: Instances) -> None:
        self.resolve_options().load_costs(data, is_required=True)

    def load_costs(self, data: Instances, is_required: bool = False) -> Floats:
        """Return the cost matrix for ``data``, with shape (classes, classes).

        If no option gives costs and the working directory has no cost file for the relation, every
        error costs 1, as for a scikit-learn estimator without class weights. With ``is_required``
        or ``as_weka`` that is an error.
        """
        if not self.cost_directory:
            return load_cost_matrix(self.cost_matrix or self.cost_file, data.class_count)
        path = os.path.join(self.cost_directory, f"{data.relation}.cost")
        if os.path.exists(path):
            return load_cost_matrix(path, data.class_count)
        message = (
            f"{self.name}: neither -cost-matrix nor -C is given, "
            f"and the cost file {path} does not exist"
        )
        if is_required or self.as_weka or self.cost_directory != os.getcwd():
            raise InputError(message)
        warnings.warn(f"{message}; every error costs 1", stacklevel=1)
        return load_cost_matrix(None, data.class_count)

    def format_trained_spec(self, model: Model) -> str:
        learner = self.resolve_options()
        if learner.cost_directory and isinstance(model, CostSensitiveModel):
            return learner.with_options(cost_matrix=model.costs).spec
        return learner.spec


@register_scheme("weka.classifiers.meta.CostSensitiveClassifier")
class CostSensitiveClassifier(CostWrapper):
    """Makes a learner cost-sensitive, by reweighting the classes or by minimizing expected cost."""

    minimize_expected_cost = Flag(
        "-M", "Predict the class of least expected cost, instead of reweighting the rows."
    )
    seed = Seed("-S", 1, "Seed of the sample for a learner that cannot use weights.")

    def build_model(self, data: Instances) -> CostSensitiveModel:
        data, costs = data.drop_unlabeled(), self.load_costs(data)
        if self.minimize_expected_cost:
            method = "minimized expected misclasification cost"
            train = resample_if_unweighted(self.classifier, data, make_data_random(data, self.seed))
        else:
            method = "reweighted training instances"
            train = self._reweight_rows(data, costs)
            if not self.classifier.get_capabilities().weights:
                train = resample_by_weight(train, JavaRandom(self.seed))
        model = self.classifier.train_model(train)
        heading = f"{self.name} using {method}\n\n{self.classifier.format_trained_spec(model)}"
        return CostSensitiveModel(data.header, model, heading, costs, self.minimize_expected_cost)

    def _reweight_rows(self, data: Instances, costs: Floats) -> Instances:
        """Scale each class's weights by the sum of its costs, and keep the total weight."""
        diagonal = np.diag(costs)
        if np.any(np.abs(diagonal) >= TOLERANCE):
            # Only a constant added to a row leaves the best decision unchanged.
            costs = costs - (diagonal if self.as_weka else diagonal[:, None])
        if np.any(costs < -TOLERANCE) or (data.class_count > 1 and not np.any(costs > 0)):
            raise InputError(
                f"{self.name}: without -M, no error may cost less than the correct prediction, "
                "and at least one must cost more"
            )
        class_costs, class_weights = sum_sequentially(costs.clip(0), 1), data.sum_class_weights()
        total_cost = sum_sequentially(class_costs * class_weights)
        if not total_cost > 0:
            return data
        factors = class_costs * sum_sequentially(class_weights) / total_cost
        return data.with_weights(data.weights * factors[data.class_indices])
