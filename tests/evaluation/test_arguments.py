import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, StratifiedKFold, cross_val_score

import pyweka_meta as pw

from support.text_tables import make_text_table

TABLE = make_text_table(90)[["x", "fraud"]]


@pytest.mark.parametrize("function", [pw.cross_validate, pw.compute_learning_curve])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": None}, "seed must be an integer, got None"),
        ({"cv": 3}, "no argument cv; use folds"),
        ({"positive": "yes"}, "no argument positive; name the class in the metric"),
        ({"folds": TABLE["fraud"]}, "the class is a column of data"),
    ],
)
def test_unsupported_argument_is_named(function, arguments, message):
    with pytest.raises(pw.InputError, match=message):
        function("J48", TABLE, **arguments)


def test_file_without_a_header_is_cross_validated(tmp_path):
    TABLE.to_csv(tmp_path / "rows.csv", header=False, index=False)
    statistics = pw.cross_validate("NaiveBayes", tmp_path / "rows.csv", header=False)
    assert statistics.total == len(TABLE)


def test_scorer_of_predicted_classes_keeps_a_threshold():
    member = FixedThresholdClassifier(LogisticRegression(), threshold=0.1, pos_label="yes")
    scorer, folds = make_scorer(f1_score, pos_label="yes"), StratifiedKFold(3)
    expected = cross_val_score(member, TABLE[["x"]], TABLE["fraud"], cv=folds, scoring=scorer)
    study = pw.compare(TABLE, {"a": member, "b": LogisticRegression()}, folds=folds, metric=scorer)
    with_threshold, without = study.fold_scores()[0]
    np.testing.assert_allclose(with_threshold, expected)
    assert not np.allclose(without, expected)
