import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyweka_meta import Attribute, M5Rules

from support.generated import generate_data_sets, make_numeric_target


@given(generate_data_sets(), st.booleans())
def test_each_rule_predicts_the_mean_of_the_rows_it_covers(data, has_integer_targets):
    data = make_numeric_target(data)
    if has_integer_targets:
        data = data.with_target(Attribute("target"), (data.y * 10).round())
    model = M5Rules("-R -U").train_model(data)
    predictions = model.predict(data)[:, 0]
    assert model.row_counts.sum() == len(data)
    for value in np.unique(predictions):
        assert data.y[predictions == value].mean() == pytest.approx(value)


def test_rules_recover_a_piecewise_linear_function():
    x = np.arange(100.0)[:, None]
    y = np.where(x[:, 0] < 60, 2 * x[:, 0], 900 - x[:, 0])
    estimator = M5Rules("-U").fit(x, y)
    assert estimator.model_.get_measures() == {"measureNumRules": 2}
    assert "IF\n\tx0 <= 59.5\nTHEN" in str(estimator)
    np.testing.assert_allclose(estimator.predict(x), y, atol=1e-5)
