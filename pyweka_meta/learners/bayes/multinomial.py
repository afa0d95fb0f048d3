"""Naive Bayes for word counts: NaiveBayesMultinomial and ComplementNaiveBayes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from pyweka_meta.core.capabilities import Capabilities
from pyweka_meta.core.model import Model
from pyweka_meta.core.options import Flag, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Bools, Floats, encode_one_hot, normalize_rows, sum_sequentially
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.formatting.numbers import format_fixed, format_java_double
from pyweka_meta.kernels.exponential import compute_exponentials
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import make_blocks
from pyweka_meta.serialization.stored import require_valid, stored

_CAPABILITIES = Capabilities(attribute_kinds=frozenset({"numeric"}), sparse=True, poor_score=True)
_BLOCK_SIZE = 5000


def _iter_blocks(data: Instances) -> Iterator[Instances]:
    """Yield runs of rows, which bound the size of temporary arrays."""
    return map(data.take, make_blocks(max(len(data), 1), _BLOCK_SIZE))


def _sum_counts(data: Instances, owner: str, initial: float = 0) -> Floats:
    """Return ``initial`` plus the weighted sums of known values, of shape (classes, features)."""
    width = len(data.header.features)
    sums = np.full(data.class_count * width, float(initial))
    for block in _iter_blocks(data.drop_unlabeled()):
        matrix = block.sparse_features
        if len(negative := matrix.columns[matrix.values < 0]):
            raise InputError(
                f"Negative values in data passed to {owner}: attribute "
                f"{data.header.features[negative[0]].name} must hold counts of at least 0"
            )
        rows = matrix.entry_rows
        cells = block.class_indices[rows].astype(np.intp) * width + matrix.columns
        np.add.at(sums, cells, np.fmax(matrix.values, 0) * block.weights[rows])
    return sums.reshape(data.class_count, width)


def _compute_scores(data: Instances, coefficients: Floats) -> Floats:
    """Return ``features @ coefficients.T``, summed in column order and without missing values."""
    parts = []
    for block in _iter_blocks(data):
        matrix = block.sparse_features
        rows, values = matrix.entry_rows, np.nan_to_num(matrix.values)
        scores = [np.bincount(rows, values * c[matrix.columns], len(block)) for c in coefficients]
        parts.append(np.column_stack(scores))
    return np.concatenate(parts, dtype=float)


def _format_line(name: str, items: Iterable[str]) -> str:
    return "".join(f"{item}\t" for item in (name, *items)) + "\n"


@stored("MultinomialBayes")
class MultinomialModel(Model):
    """Class weights and word counts, both with the Laplace correction."""

    #: Shape (classes,).
    class_weights: Floats
    #: Shape (classes, features).
    word_probabilities: Floats
    decimals: int
    #: Whether the text has the class weights in place of their probabilities.
    shows_weights: bool = False

    @property
    def prior(self) -> Floats:
        return normalize_rows(self.class_weights)

    def compute_predictions(self, data: Instances) -> Floats:
        scores = _compute_scores(data, np.log(self.word_probabilities))
        scores -= scores.max(1, keepdims=True)
        return normalize_rows(compute_exponentials(scores) * self.prior)

    def format_text(self) -> str:
        title, values = f"The independent probability of a class\n{'-' * 38}", self.prior
        if self.shows_weights:
            title = f"The class counts (including Laplace correction)\n{'-' * 47}"
            values = self.class_weights
        lines = [f"{title}\n"]
        for label, value in zip(self.header.classes, values, strict=True):
            lines.append(f"{label}\t{format_fixed(value, self.decimals)}\n")
        lines.append(f"\nThe probability of a word given the class\n{'-' * 41}\n")
        lines.append(_format_line("", self.header.classes))
        by_word = self.word_probabilities.T.tolist()
        for attribute, row in zip(self.header.features, by_word, strict=True):
            lines.append(
                _format_line(attribute.name, (format_fixed(p, self.decimals) for p in row))
            )
        return "".join(lines)

    def validate_fields(self) -> None:
        shape = len(self.header.classes), len(self.header.features)
        require_valid(
            (self.class_weights.shape, self.word_probabilities.shape) == (shape[:1], shape),
            "class_weights and word_probabilities must have one row a class",
        )


@register_scheme("weka.classifiers.bayes.NaiveBayesMultinomial")
class NaiveBayesMultinomial(BaseEstimator):
    """Naive Bayes for non-negative word counts (McCallum and Nigam, 1998)."""

    capabilities = _CAPABILITIES

    def build_model(self, data: Instances) -> MultinomialModel:
        return MultinomialModel(
            header=data.header,
            class_weights=data.sum_class_weights() + 1,
            word_probabilities=normalize_rows(_sum_counts(data, self.name, initial=1)),
            decimals=self.decimals,
        )


@register_scheme("weka.classifiers.bayes.NaiveBayesMultinomialUpdateable")
class NaiveBayesMultinomialUpdateable(NaiveBayesMultinomial):
    """NaiveBayesMultinomial, whose text gives class counts in place of probabilities."""

    def build_model(self, data: Instances) -> MultinomialModel:
        return replace(super().build_model(data), shows_weights=True)


@stored("ComplementBayes")
class ComplementModel(Model):
    """Predicts the class whose complement fits a row worst."""

    #: Shape (classes, features).
    word_weights: Floats
    #: Shape (classes,): the classes that can be predicted.
    is_candidate: Bools

    def compute_predictions(self, data: Instances) -> Floats:
        scores = np.where(self.is_candidate, _compute_scores(data, self.word_weights), np.inf)
        return encode_one_hot(scores.argmin(1), len(self.word_weights))

    def format_text(self) -> str:
        lines = [f"The word weights for each class are: \n{'-' * 36}\n"]
        lines.append(_format_line("", self.header.classes))
        by_attribute = np.insert(self.word_weights.T, self.header.class_index or 0, 0, 0).tolist()
        for name, row in zip(self.header.names, by_attribute, strict=True):
            lines.append(_format_line(name, map(format_java_double, row)))
        return "".join(lines)

    def validate_fields(self) -> None:
        shape = len(self.header.classes), len(self.header.features)
        require_valid(self.word_weights.shape == shape, f"word_weights must have shape {shape}")
        require_valid(
            self.is_candidate.shape == shape[:1], "is_candidate must have one value a class"
        )


@register_scheme("weka.classifiers.bayes.ComplementNaiveBayes")
class ComplementNaiveBayes(BaseEstimator):
    """Naive Bayes from the word counts of the other classes (Rennie et al., 2003)."""

    capabilities = replace(_CAPABILITIES, requires_features=True)

    normalize = Flag("-N", "Divide each class's weights by the sum of their magnitudes.")
    smoothing = Number("-S", 1.0, "The count added to every word.", low=0, exclusive=True)

    def build_model(self, data: Instances) -> ComplementModel:
        counts = _sum_counts(data, self.name)
        complements = np.maximum(sum_sequentially(counts) - counts, 0)
        weights = np.log(normalize_rows(complements + self.smoothing))
        if self.normalize:
            weights = -normalize_rows(-weights)
        is_candidate = (data.sum_class_weights() > 0) | self.as_weka
        return ComplementModel(data.header, weights, is_candidate)
