"""SMOTE."""

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE, Capabilities
from pyweka_meta.core.model import check_magnitudes
from pyweka_meta.core.options import Integer, Number, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.filters.base import (
    ColumnwiseTransform,
    Filter,
    Position,
    Transform,
    resolve_position,
)
from pyweka_meta.filters.moments import compute_weighted_means
from pyweka_meta.kernels.java_random import JavaRandom
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.runtime.parallel import make_blocks, map_parallel

#: The number of distances that one task holds.
_BLOCK_CELLS = 2**20


def _compute_coordinates(data: Instances, rows: np.ndarray) -> Floats:
    """Return coordinates of ``rows`` whose Euclidean distance is SMOTE's.

    A label becomes its class distribution, which gives the value difference metric with exponent
    2. A missing value becomes the mean.
    """
    coordinates, labeled = [np.empty((len(rows), 0))], data.drop_unlabeled()
    columns = zip(data.header.features, data.take(rows).features.T, labeled.features.T, strict=True)
    for attribute, column, labeled_column in columns:
        if attribute.is_number:
            coordinates.append(column[:, None])
        elif attribute.is_nominal:
            missing = len(attribute.labels)
            counts = np.zeros((missing + 1, data.class_count))
            np.add.at(
                counts, (np.fmin(labeled_column, missing).astype(int), labeled.class_indices), 1
            )
            distributions = normalize_rows(counts)
            distributions[missing] = np.nan
            coordinates.append(distributions[np.fmin(column, missing).astype(int)])
    points = np.hstack(coordinates)
    return np.nan_to_num(points - compute_weighted_means(points, np.ones(len(points))))


def _find_neighbors(points: Floats, k: int) -> np.ndarray:
    """Return each point's ``k`` nearest other points in index order. A lone point gets itself."""
    k = max(min(k, len(points) - 1), 1)
    half_norms = np.einsum("ij,ij->i", points, points) / 2

    def search_block(block: slice) -> np.ndarray:
        distances = half_norms - points[block] @ points.T
        np.fill_diagonal(distances[:, block], np.inf)
        return np.sort(np.argpartition(distances, k - 1)[:, :k])

    blocks = make_blocks(len(points), 1 + _BLOCK_CELLS // len(points))
    return np.concatenate(map_parallel(search_block, blocks))


def _find_modes(labels: Floats) -> Floats:
    """Return the most frequent known value of each row, the smallest on ties."""
    ordered = np.sort(labels)
    counts = np.column_stack([np.sum(ordered == column[:, None], 1) for column in ordered.T])
    modes: Floats = ordered[np.arange(len(ordered)), counts.argmax(1)]
    return modes


@register_scheme("weka.filters.supervised.instance.SMOTE")
class SMOTE(Filter):
    """Appends synthetic rows of one class, between its rows and their nearest neighbors.

    The method is that of Chawla, Bowyer, Hall and Kegelmeyer (2002). Numbers are not scaled for
    the distance. A new row has the weight, group, time and strings of the row that it starts from.
    """

    capabilities = Capabilities(attribute_kinds=ANY_ATTRIBUTE)
    changes_rows = True

    enlarged_class = Position(
        "-C", "0", "The class label or its position; 0 is the smallest class."
    )
    k = Integer("-K", 5, "The number of neighbors.", low=1)
    percentage = Number("-P", 100.0, "New rows, as a percentage of the class.", low=0, high=10**7)
    seed = Seed("-S", 1, "Random seed.")

    def _find_class_rows(self, data: Instances) -> np.ndarray:
        if self.enlarged_class == "0":
            totals = data.sum_class_weights()
            index = int(np.where(totals > 0, totals, np.inf).argmin())
        else:
            try:
                index = resolve_position(self.enlarged_class, data.header.classes)
            except InputError:
                raise InputError(
                    f"SMOTE: -C must be a class label or a position from 0 to {data.class_count}, "
                    f"got {self.enlarged_class!r}"
                ) from None
        return np.flatnonzero((data.class_indices == index) & (data.weights > 0))

    def _draw_origins(self, row_count: int, random: JavaRandom) -> np.ndarray:
        """Return the row that each new row starts from. A random subset supplies the remainder."""
        copy_count, remainder = divmod(int(row_count * self.percentage / 100), row_count)
        copy_counts = np.full(row_count, copy_count)
        copy_counts[random.shuffle_indices(np.arange(row_count, dtype=np.int32))[:remainder]] += 1
        return np.arange(row_count).repeat(copy_counts)

    def filter_first_batch(self, data: Instances) -> tuple[Transform, Instances]:
        rows = self._find_class_rows(data) if len(data.drop_unlabeled()) else data.rows[:0]
        if not len(rows):
            return ColumnwiseTransform(), data
        check_magnitudes(data)
        check_table_size(int(len(rows) * self.percentage / 100), len(data.attributes), "SMOTE")
        random, features = JavaRandom(self.seed), data.take(rows).features
        neighbors = _find_neighbors(_compute_coordinates(data, rows), self.k)
        origins = self._draw_origins(len(rows), random)
        targets = neighbors[origins, random.draw_integers(neighbors.shape[1], len(origins))]
        fractions, synthetic = random.draw_doubles(len(origins)), features[origins]
        for index, attribute in enumerate(data.header.features):
            column = features[:, index]
            if attribute.is_nominal:
                synthetic[:, index] = _find_modes(column[neighbors])[origins]
            elif attribute.is_number:
                steps = fractions * np.nan_to_num(column[targets] - column[origins])
                synthetic[:, index] += steps.round() if attribute.kind == "date" else steps
        enlarged = data.take(np.concatenate([np.arange(len(data)), rows[origins]]))
        enlarged = enlarged.with_features(data.header, np.vstack([data.features, synthetic]))
        enlarged.sparse = data.sparse
        return ColumnwiseTransform(), enlarged
