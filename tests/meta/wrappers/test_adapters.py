"""The wrappers that adapt weights, attributes or a saved model."""

import numpy as np
import pytest

from pyweka_meta import (
    J48,
    Attribute,
    InputError,
    InputMappedClassifier,
    Instances,
    RandomizableFilteredClassifier,
    SerializedClassifier,
    Stacking,
    WeightedInstancesHandlerWrapper,
    load_model,
)

TEST_FILE = """@relation test
@attribute Petal_Width numeric
@attribute petal_length {short,long}
@attribute extra numeric
@attribute class {virginica,setosa}
@data
0.2,short,5,setosa
2.4,long,5,virginica
"""


def test_weights_become_a_sample_only_where_needed():
    x, y, weights = np.arange(20.0)[:, None], [0] * 10 + [1] * 10, [0] * 10 + [3] * 10
    resampled = WeightedInstancesHandlerWrapper("-W OneR").fit(x, y, weights)
    assert set(resampled.predict(x)) == {1}
    for options, expected in (("", 31 / 32), ("-force-resample-with-weights", 11 / 12)):
        model = WeightedInstancesHandlerWrapper(options).fit(x, y, weights)
        assert model.predict_proba(x)[0, 1] == pytest.approx(expected)


def test_randomizable_filtered_classifier_needs_a_seeded_member(data):
    with pytest.raises(InputError, match="must have a seed, got Normalize and IBk"):
        RandomizableFilteredClassifier("-F Normalize").fit(data("iris"))


def test_test_file_is_mapped_by_name_type_and_label(cli, working_directory):
    (working_directory / "test.arff").write_text(TEST_FILE)
    output = cli("InputMappedClassifier -I -t data/iris.arff -T test.arff -v -W J48")
    assert "(numeric) sepal_width   \t--> - missing (no match)\n" in output
    assert "(numeric) petal_length  \t--> 2 missing (type mis-match)\n" in output
    assert "(numeric) petal_width   \t--> 1 (numeric) Petal_Width\n" in output
    assert "Correctly Classified Instances           2              100      %" in output


def test_test_file_without_any_match_is_rejected(cli, working_directory):
    (working_directory / "test.arff").write_text(TEST_FILE)
    with pytest.raises(InputError, match="no incoming attribute has the name and type"):
        cli("InputMappedClassifier -t data/iris.arff -T test.arff -W J48")


def test_frame_may_lack_columns(data):
    iris = data("iris")
    frame = iris.to_pandas()
    model = InputMappedClassifier("-trim -W J48").fit(iris)
    renamed = frame[["petal_width", "petal_length"]].rename(columns=lambda name: f" {name}")
    np.testing.assert_array_equal(model.predict(renamed), J48().fit(iris).predict(iris))


@pytest.mark.parametrize("spec", [InputMappedClassifier, SerializedClassifier])
def test_saved_model_is_used_under_another_header(spec, data, tmp_path):
    iris, path = data("iris"), tmp_path / "tree.model"
    tree = J48().fit(iris)
    tree.save(path)
    target = Attribute("class", "nominal", iris.header.classes[::-1])
    values = np.column_stack([iris.features[:, ::-1], 2 - iris.y])
    reordered = Instances([*iris.header.features[::-1], target], values)
    spec(model_file=path).fit(reordered.take(slice(3))).save(tmp_path / "wrapper.model")
    path.unlink()
    predictions = load_model(tmp_path / "wrapper.model").predict_proba(reordered)
    np.testing.assert_allclose(predictions, tree.predict_proba(iris))


def test_serialized_classifier_nests_and_checks_its_file(data, tmp_path):
    iris, path = data("iris"), tmp_path / "tree.model"
    J48().fit(iris).save(path)
    stack = Stacking(classifiers=[SerializedClassifier(model_file=path)], folds=2)
    assert stack.fit(iris).score(iris) == pytest.approx(0.98)
    with pytest.raises(InputError, match="must name a model file"):
        SerializedClassifier().fit(iris)
    with pytest.raises(InputError, match="does not have the type or any label"):
        InputMappedClassifier(model_file=path).fit(data("vote"))
