"""Trains the candidates of a parameter search, sharing work between related ones."""

from collections import defaultdict
from collections.abc import Sequence

from pyweka_meta.core.learner import Learner
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.instances import Instances
from pyweka_meta.runtime.parallel import map_parallel


class CandidateGroups:
    """Learners, grouped so that each group differs only in its ``variant_options``."""

    def __init__(self, learners: Sequence[Learner]) -> None:
        self.learners = [learner.resolve_options() for learner in learners]
        groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, learner in enumerate(self.learners):
            defaults = dict.fromkeys(learner.variant_options)
            groups[learner.with_options(**defaults).get_identity()].append(index)
        self.groups = list(groups.values())

    def predict(self, train: Instances, test: Instances) -> list[Floats]:
        """Return each learner's predictions for ``test`` after training on ``train``."""

        def predict_group(indices: list[int]) -> list[Floats]:
            variants = [self.learners[index] for index in indices]
            return variants[0].predict_variants(variants, train, test)

        predictions: dict[int, Floats] = {}
        for indices, arrays in zip(
            self.groups, map_parallel(predict_group, self.groups), strict=True
        ):
            predictions.update(zip(indices, arrays, strict=True))
        return [predictions[index] for index in range(len(self.learners))]
