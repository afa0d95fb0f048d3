"""AttributeSelectedClassifier."""

from time import perf_counter

import numpy as np

from pyweka_meta.attribute_selection.selection import SelectingScheme, run_selection
from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import resample_by_weight
from pyweka_meta.filters.attribute.remove import Remove, format_run_list
from pyweka_meta.filters.attribute.select import prepend_evaluator_transform
from pyweka_meta.io.arff.writer import format_arff_header
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.wrapper import Wrapper
from pyweka_meta.meta.wrappers.filtered import FilteredModel
from pyweka_meta.serialization.stored import stored, transient_field


@stored("AttributeSelected")
class AttributeSelectedModel(FilteredModel):
    """A model of the selected attributes. ``heading`` is the report of the selection."""

    selection_seconds: float = transient_field(default=np.nan)
    total_seconds: float = transient_field(default=np.nan)

    def format_text(self) -> str:
        return (
            f"AttributeSelectedClassifier:\n\n{self.heading}\n\n"
            f"Header of reduced data:\n{format_arff_header(self.model.header)}\n\n"
            f"Classifier Model\n{self.model.format_text()}"
        )

    def get_measures(self) -> dict[str, float]:
        return {
            "measureNumAttributesSelected": len(self.model.header.features),
            "measureSelectionTime": 1000 * self.selection_seconds,
            "measureTime": 1000 * self.total_seconds,
        } | self.model.get_measures()


def _resample_rows(data: Instances) -> Instances:
    random = JavaRandom(1)
    # Weka discards ten numbers first.
    random.draw_doubles(10)
    return resample_by_weight(data, random)


@register_scheme("weka.classifiers.meta.AttributeSelectedClassifier")
class AttributeSelectedClassifier(SelectingScheme, Wrapper):
    """Trains a learner on the attributes that are selected on its training rows alone."""

    converts_features = True

    def derive_capabilities(self) -> Capabilities:
        return super().derive_capabilities().restrict_to([self.evaluator.get_capabilities()])

    def build_model(self, data: Instances) -> AttributeSelectedModel:
        start = perf_counter()
        sample = data if data.has_equal_weights else _resample_rows(data)
        # Weka selects on the sample, in which copies of a row are in different inner folds.
        selection = run_selection(self.evaluator, self.search, sample if self.as_weka else data)
        data = data if self.classifier.get_capabilities().weights else sample
        remove = Remove(invert=True, attributes=format_run_list(selection.columns))
        candidates = data if selection.transform is None else selection.transform.apply(data)
        keep_selected, reduced = remove.run(candidates)
        transform = prepend_evaluator_transform(selection, keep_selected)
        selected = perf_counter()
        member = self.classifier.train_model(reduced)
        model = AttributeSelectedModel(data.header, member, selection.report, transform)
        model.selection_seconds, model.total_seconds = selected - start, perf_counter() - start
        return model

    def format_trained_spec(self, model: Model) -> str:
        search = self.resolve_options().search.with_start_list(model.header)
        return self.with_options(search=search).spec
