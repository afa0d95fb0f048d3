"""The Logit combiner."""

import numpy as np

import pyweka_meta as pw


def test_logit_beats_linear_regression_on_balance(data):
    logit, linear = (
        pw.cross_validate(scheme, data("balance")) for scheme in ("StackingLogit", "StackingMLR")
    )
    assert logit.error < 0.7 * linear.error
    assert logit.score("log-loss") < linear.score("log-loss")


def test_logit_shrinks_weights_more_with_fewer_rows():
    def fit_weights(row_count):
        random = np.random.default_rng(0)
        y = np.arange(row_count) % 2
        good = np.clip(0.5 + (y - 0.5) * 0.4 + random.normal(0, 0.15, row_count), 0, 1)
        predictions = {
            name: np.column_stack([1 - p, p])
            for name, p in (("good", good), ("noise", random.random(row_count)))
        }
        return pw.LevelOne.from_predictions(predictions, y).fit("Logit").combination.shared

    assert np.ptp(fit_weights(6)) < 0.7 * np.ptp(fit_weights(600))
