from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyweka_meta as pw

from support.studies import NEEDS_NINE_ATTRIBUTES, make_claims_columns

pytestmark = pytest.mark.usefixtures("working_directory")
SIZE_COLUMNS = ["Number_of_training_instances", "Number_of_testing_instances"]
EXPERIMENT = """<object class="weka.experiment.Experiment" name="__root__">
<object name="propertyArray"><object class="weka.classifiers.trees.J48" name="0"/>
  <object class="weka.classifiers.rules.OneR" name="1">
  <object name="options"><object name="0">-B</object><object name="1">3</object></object></object></object>
<object name="datasets"><object name="0">data/glass.arff</object></object>
<object name="runLower">1</object><object name="runUpper">3</object>
<object name="usePropertyIterator">true</object>
<object name="propertyPath"><object name="0"><object name="property">classifier</object></object></object>
<object class="weka.experiment.CrossValidationResultProducer" name="resultProducer">
  <object name="options"><object name="0">-X</object><object name="1">5</object></object></object>
<object class="weka.experiment.InstancesResultListener" name="resultListener">
  <object name="outputFile">r.arff</object></object>
</object>"""


def make_experiment_command(data_path, evaluator, scheme, fold_count, run_count):
    return (
        f"weka.experiment.Experiment -r -U {run_count} -T {data_path} "
        '-D "weka.experiment.CSVResultListener -O r.csv" '
        f"-P weka.experiment.CrossValidationResultProducer -- -X {fold_count} "
        f"-W weka.experiment.{evaluator}SplitEvaluator -- -W {scheme}"
    )


def test_experiment_from_xml_or_flags_gives_wekas_results(cli):
    Path("setup.xml").write_text(EXPERIMENT)
    cli("weka.experiment.Experiment -l setup.xml -r")
    cli(make_experiment_command("data/glass.arff", "Classifier", "J48", 5, 3))
    from_xml, from_flags = pw.load("r.arff").to_pandas(), pd.read_csv("r.csv", quotechar="'")
    assert from_xml["Number_correct"][:15].tolist() == from_flags["Number_correct"].tolist()
    table = cli("weka.experiment.PairedCorrectedTTester -t r.arff -D 1 -R 2 -F 3 -G 4-6 -c 13 -b 1")
    assert "glass                     (15)   65.76 |   55.76  " in table


#: The header and the first row that Weka 3.9.7 writes for M5P on two folds of cpu.arff.
WEKA_RESULT = Path(__file__).with_name("weka_regression_result.csv")


def test_regression_experiment_gives_wekas_columns(cli):
    cli(make_experiment_command("data/cpu.arff", "Regression", "M5P", 2, 1))
    actual, expected = (pd.read_csv(name, na_values="?")[:1] for name in ("r.csv", WEKA_RESULT))
    assert list(actual) == list(expected)
    names = [name for name in actual if "ime" not in name and "Serialized" not in name]
    pd.testing.assert_frame_equal(actual[names], expected[names], check_dtype=False, rtol=1e-9)
    assert "Analysing:  Root_mean_squared_error" in cli("PairedCorrectedTTester -t r.csv")


def test_split_evaluator_must_suit_the_class(cli):
    cli(make_experiment_command("data/iris.arff", "Regression", "ZeroR", 2, 1), status=1)
    cli(make_experiment_command("data/cpu.arff", "Classifier", "ZeroR", 2, 1), status=1)
    assert not Path("r.csv").exists()


def test_tester_leaves_a_blank_where_a_scheme_failed(cli):
    schemes = f"-W ZeroR -W '{NEEDS_NINE_ATTRIBUTES}'"
    cli(f"compare data/iris.arff data/glass.arff {schemes} --runs 1 --output r.arff", status=1)
    with pytest.warns(UserWarning, match="iris has no results of meta.FilteredClassifier"):
        table, ranking = (cli(f"PairedTTester -t r.arff {flags}") for flags in ("-b 1", "-r -csv"))
    assert "(10)   33.33 |          \n" in table and "(1/0/0)" in table
    assert ">-<,>,<,Resultset\n1,1,0,meta.FilteredClassifier" in ranking


def test_tester_ignores_the_scale_of_row_weights_unless_as_weka(cli):
    iris = pw.load("data/iris.arff")
    pw.save(iris.with_weights(iris.weights * 100), "heavy.arff")
    cli("compare heavy.arff -W NaiveBayes -W DecisionStump --runs 2 --output r.arff")
    tester = "PairedCorrectedTTester -t r.arff -b 1"
    assert "66.67 *" in cli(tester) and "66.67 *" not in cli(f"{tester} -as-weka")


@pytest.fixture
def glass_results(cli):
    """Results whose difference only the plain test finds significant."""
    cli("compare data/glass.arff -W J48 -W IBk --output r.csv")
    assert "(1/0/0)" in cli("PairedTTester -t r.csv -b 1")
    return pd.read_csv("r.csv")


def test_corrected_tester_never_runs_the_plain_test(cli, glass_results):
    bare = glass_results.drop(columns=SIZE_COLUMNS)
    for frame in (glass_results, bare, bare.rename(columns={"Key_Fold": "fold"})):
        frame.to_csv("edited.csv", index=False)
        assert "(0/1/0)" in cli("PairedCorrectedTTester -t edited.csv -b 1")
    bare.assign(Key_Run=np.arange(200) % 100, Key_Fold=1).to_csv("edited.csv", index=False)
    with pytest.raises(pw.InputError, match="needs the columns Number_of_training_instances"):
        cli("PairedCorrectedTTester -t edited.csv")


def test_tester_refuses_to_pair_different_runs(cli, glass_results):
    glass_results.loc[100:, "Key_Run"] += 10
    glass_results.to_csv("edited.csv", index=False)
    with pytest.raises(pw.InputError, match="cannot be paired"):
        cli("PairedTTester -t edited.csv")


def test_tester_agrees_with_the_study_on_folds_by_time(cli):
    pd.DataFrame(make_claims_columns())[["day", "amount", "fraud"]].to_csv("a.csv", index=False)
    cli("compare a.csv -W IBk -W NaiveBayes --time day --metric brier --output r.csv")
    study = pw.compare("a.csv", ["IBk", "NaiveBayes"], time="day", metric="brier")
    tester, p_value = "PairedCorrectedTTester -t r.csv -c Metric_brier -b 1", study.p_values()[0, 0]
    assert "(0/0/1)" in cli(f"{tester} -S {p_value * 1.01}")
    assert "(0/1/0)" in cli(f"{tester} -S {p_value * 0.99}")
