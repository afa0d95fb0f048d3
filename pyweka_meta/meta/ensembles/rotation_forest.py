"""RotationForest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Integer
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.base import Filter, Transform
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.meta.ensembles.committee import Committee
from pyweka_meta.meta.wrapper import DelegatingModel
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import map_parallel
from pyweka_meta.serialization.stored import stored


def _select_features(data: Instances, columns: Ints) -> Instances:
    """Return the features at ``columns``, followed by the class."""
    attributes = (*(data.header.features[i] for i in columns), data.header.class_attribute)
    header = Header(data.relation, attributes, len(columns))
    return data.with_features(header, data.table.values[data.rows[:, None], columns])


@stored("Rotation")
class Rotation(Transform):
    """Projects each group of features separately, and joins the results."""

    groups: tuple[Ints, ...]
    projections: tuple[Transform, ...]

    def apply(self, data: Instances) -> Instances:
        parts = [
            projection.apply_to_queries(_select_features(data, columns))
            for columns, projection in zip(self.groups, self.projections, strict=True)
        ]
        attributes = [
            replace(attribute, name=f"{attribute.name}_{index}")
            for index, part in enumerate(parts)
            for attribute in part.header.features
        ]
        header = Header(data.relation, (*attributes, data.header.class_attribute), len(attributes))
        features: Floats = np.hstack([part.features for part in parts])
        return data.with_features(header, features)


@stored("Rotated")
class RotatedModel(DelegatingModel):
    """A member of a rotation forest."""

    rotation: Rotation

    def transform_data(self, data: Instances) -> Instances:
        return self.rotation.apply(data.with_missing_class(self.header))


@register_scheme("weka.classifiers.meta.RotationForest")
class RotationForest(Committee):
    """Averages a learner over rotations of the attributes (Rodríguez, Kuncheva and Alonso, 2006).

    Each member's attributes are the principal components of random groups of attributes, found on
    a random subset of the classes and rows.
    """

    capabilities = Capabilities(targets=ANY_TARGET, requires_features=True)
    converts_features = True

    count_groups = Flag("-N", "-G and -H bound the number of groups, instead of their size.")
    min_group = Integer("-G", 3, "Minimum size of a group of attributes.", low=1)
    max_group = Integer("-H", 3, "Maximum size of a group of attributes.", low=1)
    removed_percent = Integer(
        "-P", 50, "Percentage of the rows left out when fitting a projection.", low=0, high=99
    )
    filter: Member[Filter] = Member(
        "-F", "PrincipalComponents -R 1.0", "The projection with its options.", ("filter",)
    )

    def check_options(self) -> None:
        if self.min_group > self.max_group:
            raise InputError(
                f"RotationForest: -G (min_group) must be at most -H ({self.max_group}), "
                f"got {self.min_group}"
            )

    def train_members(self, data: Instances) -> Sequence[Model]:
        data = data.take(data.weights > 0).drop_unlabeled()
        features = data.features
        varies = np.fmax.reduce(features) > np.fmin.reduce(features)
        columns = np.flatnonzero(varies if varies.any() else ~varies).astype(np.int32)

        def train_member(seed: int) -> RotatedModel:
            random = JavaRandom(seed)
            groups = self._draw_groups(columns, random)
            projections = tuple(self._fit_projection(data, group, random) for group in groups)
            rotation = Rotation(groups, projections)
            learner = self.classifier.with_next_seed(random)
            model = learner.train_model(rotation.apply(data))
            return RotatedModel(data.header, model, "", rotation)

        random = JavaRandom(self.seed)
        return map_parallel(train_member, [random.next_seed() for _ in range(self.iterations)])

    def _draw_groups(self, columns: Ints, random: JavaRandom) -> tuple[Ints, ...]:
        def draw_size() -> int:
            size = self.min_group + random.next_int(self.max_group - self.min_group + 1)
            return min(size, len(columns))

        order = random.shuffle_indices(columns)
        if self.count_groups:
            return tuple(np.array_split(order, draw_size()))
        groups, start = [], 0
        while start < len(order):
            size = draw_size()
            group = order[start : start + size]
            if len(group) < size:
                padding = random.shuffle_indices(order[:start])[: size - len(group)]
                group = np.concatenate([group, padding])
            groups.append(group)
            start += size
        return tuple(groups)

    def _fit_projection(self, data: Instances, columns: Ints, random: JavaRandom) -> Transform:
        rows = np.arange(len(data), dtype=np.int32)
        if data.class_count:
            present = np.flatnonzero(data.sum_class_weights())
            is_chosen = np.zeros(data.class_count, bool)
            while not is_chosen.any():
                is_chosen[present] = random.draw_doubles(len(present)) < 0.5
            rows = rows[is_chosen[data.class_indices]]
        rows = random.shuffle_indices(rows)[len(rows) * self.removed_percent // 100 :]
        sample = data.take(rows) if len(rows) > 1 else data
        projection = self.filter.with_next_seed(random)
        return projection.filter_first_batch(_select_features(sample, columns))[0]
