"""Where the default answer is the right one, and -as-weka gives Weka's."""

import numpy as np
import pytest

import pyweka_meta as pw
from pyweka_meta.meta.ensembles.vote import VotingRule

from support.generated import THREE_LEARNERS, make_mixed_data

both_modes = pytest.mark.parametrize("as_weka", [False, True])


@both_modes
def test_naive_bayes_tails(as_weka):
    model = pw.NaiveBayes(as_weka=as_weka).fit(
        np.array([[-1, 0, 1, -1, 0, 0, 0, 1]]).T, list("aaabbbbb")
    )
    np.testing.assert_allclose(
        model.predict_proba([[-10], [10]])[:, 0], [1, 0.4 if as_weka else 1], atol=1e-6
    )


@both_modes
def test_a_class_that_never_occurs_is_no_spike_at_zero(as_weka):
    attributes = [pw.Attribute("x"), pw.Attribute("c", "nominal", ("a", "never"))]
    model = pw.NaiveBayes(as_weka=as_weka).fit(pw.Instances(attributes, [[5, 0], [6, 0], [7, 0]]))
    assert model.predict([[0]])[0] == ("never" if as_weka else "a")


@both_modes
def test_ibk_and_dates(as_weka):
    attributes = [
        pw.Attribute("when", "date", date_format="yyyy"),
        pw.Attribute("c", "nominal", ("a", "b")),
    ]
    data = pw.Instances(attributes, [[0, 0], [1e11, 1]])
    assert pw.IBk(as_weka=as_weka).fit(data).score(data) == (0.5 if as_weka else 1)


@both_modes
def test_a_tied_majority(as_weka):
    distributions = np.array([[[0.51, 0, 0.49], [0, 0.52, 0.48]]])
    assert VotingRule("MAJ", as_weka).combine(distributions, None).argmax() == (2 if as_weka else 1)


@both_modes
def test_multi_scheme_does_not_reward_overfitting(data, as_weka):
    chosen = "IBk" if as_weka else "NaiveBayes"
    assert f"Selected scheme: weka.classifiers.{'lazy' if as_weka else 'bayes'}.{chosen}" in str(
        pw.MultiScheme(THREE_LEARNERS, as_weka=as_weka).fit(data("diabetes"))
    )


@both_modes
def test_rows_without_a_class_and_the_roc_area(as_weka):
    attributes = [pw.Attribute("x"), pw.Attribute("c", "nominal", ("a", "b"))]
    data = pw.Instances(attributes, [[0, 0], [1, 1], [0, np.nan]] * 10)
    area = pw.cross_validate(pw.J48(as_weka=as_weka), data).compute_per_class()["roc"][0]
    assert area == (0.75 if as_weka else 1)


@both_modes
def test_a_members_own_seed(as_weka):
    texts = {
        str(
            pw.FilteredClassifier(f"-W RandomTree -- -S {s}", as_weka=as_weka).fit(
                make_mixed_data(0)
            )
        )
        for s in (5, 6)
    }
    assert len(texts) == (1 if as_weka else 2)


@both_modes
def test_filters_keep_every_digit(cli, working_directory, as_weka):
    (working_directory / "a.csv").write_text("x,c\n0.000000012,a\n")
    assert cli("AllFilter -i a.csv" + " -as-weka" * as_weka).endswith(
        "\n0,a\n" if as_weka else "\n1.2e-08,a\n"
    )


@both_modes
def test_one_r_and_an_unseen_label(as_weka):
    model = pw.OneR(as_weka=as_weka).fit(np.array([["p"], ["q"], ["q"]]), list("abb"))
    assert model.predict(np.array([["new"]]))[0] == ("a" if as_weka else "b")
