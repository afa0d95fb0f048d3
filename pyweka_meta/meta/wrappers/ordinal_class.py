"""OrdinalClassClassifier."""

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.wrappers.multi_class import BinaryDecomposition, make_binary_data
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import stored


@stored("OrdinalClass")
class OrdinalClassModel(Model):
    """Member i gives the probability that the class index is above i."""

    members: tuple[Model, ...]

    def compute_predictions(self, data: Instances) -> Floats:
        exceedances = [member.predict(data)[:, 1] for member in self.members]
        cumulative = np.column_stack([np.ones(len(data)), *exceedances, np.zeros(len(data))])
        return normalize_rows(np.maximum(cumulative[:, :-1] - cumulative[:, 1:], 0))

    def format_text(self) -> str:
        return "OrdinalClassClassifier\n\n" + "".join(
            f"Classifier {number}\n{member.format_text()}\n"
            for number, member in enumerate(self.members, 1)
        )


@register_scheme("weka.classifiers.meta.OrdinalClassClassifier")
class OrdinalClassClassifier(BinaryDecomposition):
    """Uses the declared order of the classes, with one model for each cut (Frank and Hall, 2001)."""

    def build_model(self, data: Instances) -> OrdinalClassModel:
        data, indices = data.drop_unlabeled(), np.arange(data.class_count)

        def train_member(cut: int) -> Model:
            is_binary = data.class_count == 2
            return self.classifier.train_model(
                data if is_binary else make_binary_data(data, indices >= cut)
            )

        members = map_parallel(train_member, range(1, data.class_count))
        return OrdinalClassModel(data.header, tuple(members))
