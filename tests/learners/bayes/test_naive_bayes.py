import numpy as np
import pytest
from hypothesis import given
from scipy.special import ndtr

from pyweka_meta import InputError, NaiveBayes, NaiveBayesUpdateable

from support.generated import copy_to_new_table, generate_data_sets, make_mixed_data


def predict_reference(train, test):
    """Apply the definition, for data in which every class has a value of every attribute."""
    scores = np.tile(train.sum_class_weights() + 1, (len(test), 1))
    for values, queries, arity in zip(
        train.features.T, test.features.T, train.header.arity, strict=True
    ):
        distinct, is_known = np.unique(values[~np.isnan(values)]), ~np.isnan(queries)
        precision = np.diff(distinct).cumsum()[-1] / (len(distinct) - 1)
        for c in range(train.class_count):
            in_class = (train.y == c) & ~np.isnan(values)
            x, weights = values[in_class], train.weights[in_class]
            if arity:
                counts = np.bincount(x.astype(int), weights, arity) + 1
                scores[is_known, c] *= counts[queries[is_known].astype(int)] / counts.sum()
                continue
            x = np.rint(x / precision) * precision
            mean = np.average(x, weights=weights)
            std = max(np.sqrt(np.average((x - mean) ** 2, weights=weights)), precision / 6)
            offsets = -np.abs(np.rint(queries[is_known] / precision) * precision - mean)
            masses = ndtr((offsets + precision / 2) / std) - ndtr((offsets - precision / 2) / std)
            scores[is_known, c] *= np.maximum(masses / precision, 1e-75)
    return scores / scores.sum(1, keepdims=True)


@pytest.mark.parametrize(("row_count", "grid"), [(200, 1), (6000, 1), (6000, 3), (6000, 9)])
def test_probabilities_match_definition_on_coarse_and_fine_grids(row_count, grid):
    train = make_mixed_data(0, rows=row_count, grid=grid, weighted=True)
    test = make_mixed_data(1, rows=300, grid=grid)
    # The first rows are far enough out to reach the minimum likelihood.
    test.table.values[:20, 0] = np.linspace(-25, 25, 20)
    predictions = NaiveBayes().train_model(train).predict(test)
    np.testing.assert_allclose(predictions, predict_reference(train, test), rtol=1e-8)


def test_precision_is_same_from_ranks_and_from_sorting():
    fold = make_mixed_data(0, rows=6000, grid=3).take(slice(5500))
    from_ranks = NaiveBayes().train_model(fold).precisions
    from_sorting = NaiveBayes().train_model(copy_to_new_table(fold)).precisions
    np.testing.assert_array_equal(from_ranks, from_sorting)


@given(generate_data_sets())
def test_updateable_equals_naive_bayes_in_one_batch(data):
    np.testing.assert_array_equal(
        NaiveBayesUpdateable("-K").train_model(data).predict(data),
        NaiveBayes("-K").train_model(data).predict(data),
    )


def test_incremental_training_keeps_default_precision(data):
    model = NaiveBayesUpdateable().train_incrementally(data("iris"))
    assert model.precisions.tolist() == [0.01] * 4


def test_updateable_rejects_discretization():
    with pytest.raises(InputError, match="does not support -D"):
        NaiveBayesUpdateable("-D").resolve_options()
