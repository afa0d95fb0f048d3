"""RandomSubSpace."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.sampling import make_data_random
from pyweka_meta.filters.attribute.remove import Remove
from pyweka_meta.meta.ensemble import train_members
from pyweka_meta.meta.ensembles.committee import Committee
from pyweka_meta.meta.wrapper import make_learner_option
from pyweka_meta.meta.wrappers.filtered import FilteredClassifier


@register_scheme("weka.classifiers.meta.RandomSubSpace")
class RandomSubSpace(Committee):
    """Averages a learner over random subsets of the attributes (Ho, 1998)."""

    capabilities = replace(Committee.capabilities, requires_features=True)

    subspace_size = Number(
        "-P",
        0.5,
        "Attributes of each member: a fraction if below 1, and otherwise a count.",
        low=0,
        exclusive=True,
    )
    classifier = make_learner_option("REPTree")

    def train_members(self, data: Instances) -> Sequence[Model]:
        class_index, feature_count = data.header.class_index, len(data.header.features)
        assert class_index is not None
        size = self.subspace_size * (feature_count if self.subspace_size < 1 else 1)
        size = min(max(int(size + 0.5), 1), feature_count)
        template = FilteredClassifier(classifier=self.classifier).resolve_options(self.as_weka)
        random = make_data_random(data, self.seed)
        columns = np.delete(np.arange(feature_count + 1, dtype=np.int32), class_index)
        learners = []
        for _ in range(self.iterations):
            seed = random.next_seed()
            columns = random.shuffle_indices(columns)
            positions = [index + 1 for index in (*columns[:size].tolist(), class_index)]
            selection = Remove(invert=True, attributes=positions)
            learners.append(template.with_options(filter=selection, seed=seed))
        return train_members(learners, data)
