"""RandomCommittee, RandomSubSpace, RotationForest, Dagging, Decorate and MultiBoostAB."""

import numpy as np
import pytest

from pyweka_meta import (
    J48,
    AdaBoostM1,
    Dagging,
    Decorate,
    InputError,
    MultiBoostAB,
    RandomCommittee,
    RandomSubSpace,
    RotationForest,
)
from pyweka_meta.core.registry import as_scheme

from support.generated import make_mixed_data, make_numeric_target

DATA = make_mixed_data(5, rows=80, numeric=5)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("RandomCommittee", DATA),
        ("RandomCommittee", make_numeric_target(DATA)),
        ("RandomSubSpace", DATA),
        ("RotationForest", DATA),
        ("Decorate", DATA),
    ],
)
def test_variants_equal_separate_fits(name, data):
    variants = [as_scheme(f"{name} -I {count}").resolve_options() for count in (4, 1, 2)]
    train, test = data.take(slice(60)), data.take(slice(60, None))
    shared = variants[0].predict_variants(variants, train, test)
    for variant, predictions in zip(variants, shared, strict=True):
        np.testing.assert_array_equal(predictions, variant.train_model(train).predict(test))


def test_random_committee_members_differ():
    members = RandomCommittee(iterations=3).fit(DATA).model_.members
    assert len({member.format_text() for member in members}) == 3


def test_random_committee_rejects_an_unseeded_learner():
    with pytest.raises(InputError, match="must have a seed, got NaiveBayes"):
        RandomCommittee("-W NaiveBayes").fit(DATA)


@pytest.mark.parametrize(("size", "expected"), [(0.5, 4), (0.01, 1), (1, 1), (3, 3), (99, 7)])
def test_subspace_size_is_a_fraction_or_a_count(size, expected):
    data = DATA.with_class(5)
    members = RandomSubSpace(subspace_size=size, iterations=2).fit(data).model_.members
    for member in members:
        assert len(member.model.header.features) == expected
        assert member.model.header.class_attribute == data.header.class_attribute


@pytest.mark.parametrize(("options", "sizes"), [("", [3, 3, 3]), ("-N -G 2 -H 2", [4, 3])])
def test_rotation_groups_cover_every_attribute(options, sizes):
    for member in RotationForest(f"-I 3 {options}").fit(DATA).model_.members:
        groups = member.rotation.groups
        assert [len(set(group)) for group in groups] == sizes
        assert set(np.concatenate(groups)) == set(range(7))


def test_rotation_forest_beats_a_tree_on_an_oblique_boundary():
    x = np.random.default_rng(0).normal(size=(1200, 3))
    y = x.sum(1) > 0
    forest, tree = (
        m.fit(x[:200], y[:200]).score(x[200:], y[200:]) for m in (RotationForest(), J48())
    )
    assert forest > tree + 0.04


def test_dagging_trains_on_disjoint_parts_that_cover_the_rows():
    x, y = np.zeros((12, 1)), 2.0 ** np.arange(12)
    members = Dagging("-F 3 -W ZeroR", task="regression").fit(x, y).model_.members
    masks = [round(member.prediction[0] * 4) for member in members]
    assert [mask.bit_count() for mask in masks] == [4, 4, 4]
    assert sum(masks) == masks[0] | masks[1] | masks[2] == 2**12 - 1


def test_decorate_never_raises_the_training_error():
    scores = [Decorate(iterations=count).fit(DATA).score(DATA) for count in (1, 2, 4, 8)]
    assert scores == sorted(scores)
    assert scores[0] == J48().fit(DATA).score(DATA) < scores[-1]


def test_decorate_stops_at_the_ensemble_size():
    assert len(Decorate(ensemble_size=2, iterations=50).fit(DATA).model_.members) == 2


def test_first_subcommittee_is_adaboost(data):
    rows = data("diabetes")
    multi, plain = MultiBoostAB("-I 8 -C 2").fit(rows), AdaBoostM1("-I 8").fit(rows)
    assert multi.model_.votes[:4] == plain.model_.votes[:4]
    assert multi.model_.votes[4] != plain.model_.votes[4]
    assert str(multi).startswith("MultiBoostAB: Base classifiers")


def test_multi_boost_allows_more_subcommittees_than_rounds(data):
    assert len(MultiBoostAB("-I 2 -C 5").fit(data("diabetes")).model_.members) == 2


def test_multi_boost_keeps_one_member_if_none_beats_chance(data):
    assert len(MultiBoostAB("-W ZeroR").fit(data("iris")).model_.members) == 1
