"""FilteredClassifier."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import UNCLASSIFIED, Bools, Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import make_data_random
from pyweka_meta.filters.base import Filter, Transform
from pyweka_meta.io.arff.writer import format_arff_header
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.wrapper import DelegatingModel, Wrapper, resample_if_unweighted
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.serialization.stored import stored, transient_field
lazy from pyweka_meta.data.unseen_labels import attach_unseen_labels
lazy from pyweka_meta.learners.external.containers import find_unseen_labels


@stored("Filtered")
class FilteredModel(DelegatingModel):
    """Applies ``transform`` to the rows, with their class hidden, before ``model`` predicts."""

    transform: Transform
    #: The scheme that built it, and the same with the seeds that it gave its filter and learner.
    schemes: tuple[Learner, Learner] | None = transient_field(default=None)

    def transform_data(self, data: Instances) -> Instances:
        filtered = self.transform.apply_to_queries(data.with_missing_class(self.header))
        if data.table.source is None or not data.table.has_missing.any():
            return filtered
        outputs = {a.name: a for a in filtered.header.features}
        unchanged = {a.name for a in self.header.features if outputs.get(a.name) == a}
        unseen = {n: column for n, column in find_unseen_labels(data).items() if n in unchanged}
        return attach_unseen_labels(filtered, unseen)

    def _find_rejected_rows(self, data: Instances) -> Bools:
        return self.transform.find_rejected_rows(data.with_missing_class(self.header))

    def compute_predictions(self, data: Instances) -> Floats:
        predictions = super().compute_predictions(data)
        if not self.transform.rejects_rows:
            return predictions
        unclassified = 0 if self.header.classes else np.nan
        return np.where(self._find_rejected_rows(data)[:, None], unclassified, predictions)

    def predict_classes(self, data: Instances, distributions: Floats) -> Ints:
        classes = super().predict_classes(data, distributions)
        if not self.transform.rejects_rows:
            return classes
        return np.where(self._find_rejected_rows(data), UNCLASSIFIED, classes).astype(np.int32)

    def find_used_features(self) -> Ints | None:
        return self.transform.find_used_features(self.header)

    def format_text(self) -> str:
        header = f"Filtered Header\n{format_arff_header(self.model.header)}"
        return f"{self.heading}\n\n{header}\n\nClassifier Model\n{self.model.format_text()}"


class PreparedMember(NamedTuple):
    """A fitted filter, and the seeded learner with the filtered rows that it is to be trained on."""

    transform: Transform
    filter: Filter
    learner: Learner
    data: Instances


def make_filter_option(default: str) -> Member[Filter]:
    """Declare the ``-F`` option with a default filter."""
    return Member("-F", default, "The filter with its options.", ("filter",))


def prepare_step[Step: (Filter, Learner)](
    step: Step, data: Instances, random: JavaRandom
) -> tuple[Step, Instances]:
    """Return ``step`` seeded from ``random``, and ``data`` resampled if it cannot use weights."""
    data = resample_if_unweighted(step, data, random)
    return step.with_next_seed(random, keep_explicit=True), data


@register_scheme("weka.classifiers.meta.FilteredClassifier")
class FilteredClassifier(Wrapper):
    """Runs a learner on filtered data. The filter learns from the training rows alone."""

    converts_features = True

    filter = make_filter_option("supervised.attribute.Discretize")
    class_may_change = Flag(
        "-doNotCheckForModifiedClassAttribute", "Let the filter rename the class or its labels."
    )
    seed = Seed("-S", 1, "Seed for the filter and the learner, if they were not given one.")

    def prepare_member(self, data: Instances) -> PreparedMember:
        """Seed and run the filter, and seed the learner: everything but the learner's fit."""
        random = make_data_random(data, self.seed)
        seeded_filter, sample = prepare_step(self.filter, data, random)
        transform, filtered = seeded_filter.run(sample)
        self._check_class_unchanged(data, filtered)
        learner, filtered = prepare_step(self.classifier, filtered, random)
        return PreparedMember(transform, transform.scheme or seeded_filter, learner, filtered)

    def build_model(self, data: Instances) -> FilteredModel:
        transform, seeded_filter, learner, filtered = self.prepare_member(data)
        model = learner.train_model(filtered)
        heading = (
            f"{self.name} using {learner.format_trained_spec(model)} "
            f"on data filtered through {seeded_filter.spec}"
        )
        result = FilteredModel(data.header, model, heading, transform)
        result.schemes = self, self.with_options(filter=seeded_filter, classifier=learner)
        return result

    def format_trained_spec(self, model: Model) -> str:
        schemes = model.schemes if isinstance(model, FilteredModel) else None
        return schemes[1].spec if schemes and schemes[0].spec == self.spec else self.spec

    def _check_class_unchanged(self, data: Instances, filtered: Instances) -> None:
        is_kept = (
            filtered.header.class_index is not None and filtered.class_count == data.class_count
        )
        if is_kept and not self.class_may_change:
            is_kept = filtered.header.class_attribute == data.header.class_attribute
        if not is_kept:
            raise InputError(
                f"{self.name}: {self.filter.name} removes or changes the class attribute"
            )
