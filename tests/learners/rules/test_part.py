import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import PART, InputError

from support.generated import generate_data_sets

OPTIONS = st.sampled_from(["", "-U", "-B -M 1", "-J -M 0", "-C 0.05"])


def test_iris_has_wekas_rules(data):
    assert PART().train_model(data("iris")).format_text().split("\n\n")[1:4] == [
        "petal_width <= 0.6: setosa (50.0)",
        "petal_width <= 1.7 AND\npetal_length <= 4.9: versicolor (48.0/1.0)",
        ": virginica (52.0/3.0)",
    ]


@given(generate_data_sets(weighted=st.booleans()), OPTIONS)
def test_rules_cover_each_row_once(data, options):
    model = PART(options).train_model(data)
    np.testing.assert_allclose(model.counts.sum(0), data.sum_class_weights(), atol=1e-3)
    # Each rule predicts the class frequencies of the fractions of rows that it covers.
    np.testing.assert_allclose(data.weights @ model.predict(data), model.counts.sum(0), atol=1e-3)


@given(generate_data_sets(weighted=st.booleans()))
def test_reduced_error_pruning_grows_on_all_folds_but_one(data):
    data = data.with_weights(np.ones(len(data)))
    model = PART("-R -N 4").train_model(data)
    assert model.counts.sum() == pytest.approx(len(data) - len(data) // 4, abs=1e-3)
    np.testing.assert_allclose(model.predict(data).sum(1), 1, atol=1e-5)


@pytest.mark.parametrize("options", ["-U -R", "-U -C 0.1", "-R -C 0.1", "-N 5"])
def test_conflicting_options_are_rejected(options):
    with pytest.raises(InputError, match=r"cannot be combined|requires -R"):
        PART(options).resolve_options()
