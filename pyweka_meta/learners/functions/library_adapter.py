"""What the adapters of libsvm and liblinear share."""

import math

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.options import Text
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.encoding import FeatureEncoding, make_indicator_encoding
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.runtime.errors import InputError


class ClassWeights(Text):
    """Factors of the cost, one for each class in declared order, as in ``"3 1"``."""

    placeholder = '"W1 W2 ..."'

    def __init__(self, flag: str) -> None:
        help_text = "Cost factors of the classes, in declared order; 1 for the rest."
        super().__init__(flag, "", help_text, omit_default=True)

    def validate_value(self, value: object) -> str:
        try:
            weights = [float(item) for item in super().validate_value(value).split()]
        except ValueError:
            weights = [math.nan]
        if not all(0 < weight < math.inf for weight in weights):
            raise self.make_error(value, "positive numbers separated by spaces")
        return " ".join(map(format_java_double, weights))


def parse_class_weights(text: str, data: Instances) -> Floats:
    """Return the value of a ``ClassWeights`` option, padded with ones to shape (classes,)."""
    weights = [float(item) for item in text.split()]
    if len(weights) > data.class_count:
        raise InputError(
            f"-W (class_weights) must have at most {data.class_count} weights, one for each "
            f"label of {data.header.class_attribute.name}, got {len(weights)}"
        )
    return np.array(weights + [1.0] * (data.class_count - len(weights)))


def make_library_encoding(data: Instances, normalize: bool, impute: bool) -> FeatureEncoding:
    """Return the indicator encoding, in which a value that is not imputed becomes 0."""
    encoding = make_indicator_encoding(data, impute=impute)
    return encoding.with_unit_range(data) if normalize else encoding.with_zero_fill()


def check_solver_target(learner: Learner, data: Instances, nominal: str, numeric: str) -> None:
    """Reject a class that ``-S`` cannot predict, naming the values of ``-S`` that can."""
    target = data.header.class_attribute
    if data.header.target_kind not in learner.get_capabilities().targets:
        raise InputError(
            f"{learner.name}: -S must be {nominal if target.is_nominal else numeric} for the "
            f"{target.kind} class {target.name}"
        )
