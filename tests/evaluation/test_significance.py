import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pyweka_meta.evaluation.significance import run_friedman_test, run_paired_test


@given(st.integers(0, 10**6), st.integers(2, 30))
def test_plain_paired_test_matches_scipy_and_skips_undefined_pairs(seed, pair_count):
    scores, base_scores = np.random.default_rng(seed).normal(size=(2, pair_count))
    test = run_paired_test(np.append(scores, np.nan), np.append(base_scores, 1))
    assert test.p_value == pytest.approx(stats.ttest_rel(scores, base_scores).pvalue)
    assert test.get_outcome(1) == np.sign(scores.mean() - base_scores.mean())


def test_rounding_differences_are_not_significant():
    scores = np.full(10, 0.75)
    assert run_paired_test(np.nextafter(scores, 1), scores).p_value == 1


@pytest.mark.parametrize("scale", [1, 1e-12])
def test_friedman_test_matches_scipy_at_any_scale(scale):
    losses = np.random.default_rng(0).integers(5, size=(12, 4)).astype(float)
    ranking = run_friedman_test(losses * scale, 0.05)
    expected = stats.friedmanchisquare(*losses.T)
    assert (ranking.chi_square, ranking.p_value) == pytest.approx(tuple(expected))
    critical_difference = stats.studentized_range.ppf(0.95, 4, np.inf) * np.sqrt(20 / 144)
    assert ranking.critical_difference == pytest.approx(critical_difference, rel=1e-4)
