import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import pyweka_meta as pw
from pyweka_meta import InputError, load, load_model
from pyweka_meta.core.model import ConstantModel
from pyweka_meta.core.registry import as_scheme, get_entries
from pyweka_meta.estimator.privacy import holds_training_rows
from pyweka_meta.estimator.saving import check_savable
from pyweka_meta.serialization.migrations import CURRENT_VERSION
from pyweka_meta.serialization.stored import STORED_TYPES

from support.generated import make_mixed_data
from support.model_files import read_content, rewrite_model
from support.paths import ROOT
from support.schemes import ALL_SPECS

RELEASED = ROOT / "tests" / "released"
DATA = make_mixed_data(5)
EXTERNAL_SPECS = [
    "ensemble.RandomForestClassifier -n_estimators 3",
    "ensemble.HistGradientBoostingClassifier -max_iter 3",
    "neighbors.KNeighborsClassifier",
]


@pytest.mark.filterwarnings("ignore:MLJ48 finds no")
def test_every_scheme_predicts_identically_in_another_process(working_directory, shell):
    models = [
        as_scheme(spec).fit(DATA)
        for spec in ALL_SPECS + [f'Vote -B "sklearn.{name}"' for name in EXTERNAL_SPECS]
    ]
    for i, model in enumerate(models):
        model.save(f"{i}.model")
    Path("data.pickle").write_bytes(pickle.dumps(DATA))
    script = f"""
import pickle, pyweka_meta
data = pickle.load(open("data.pickle", "rb"))
models = [pyweka_meta.load_model(f"{{i}}.model") for i in range({len(models)})]
pickle.dump([(m.predict_proba(data).tolist(), str(m), m.options) for m in models], open("out.pickle", "wb"))
"""
    assert shell("python -", input=script).stderr == ""
    expected = [(m.predict_proba(DATA).tolist(), str(m), m.options) for m in models]
    assert pickle.loads(Path("out.pickle").read_bytes()) == expected


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("format-*/*.model")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_released_models_still_open(path):
    expected = json.loads(path.with_name("predictions.json").read_text())[path.stem]
    model = load_model(path)
    predict = model.predict if model.is_regressor else model.predict_proba
    np.testing.assert_allclose(predict(load(path.with_name("test.arff"))), expected, atol=1e-9)
    assert str(model)


def test_released_models_cover_every_stored_class():
    for entry in get_entries():
        entry.load_class()
    covered = {
        item["type"]
        for path in RELEASED.glob("format-*/*.model")
        for item in json.loads(zipfile.ZipFile(path).read("model.json"))["objects"]
    }
    bases = {
        "Model",
        "TreeModel",
        "RuleListModel",
        "NaiveBayesEstimates",
        "SupportVectorRegression",
        "Combination",
        "Attachment",
    }
    assert set(STORED_TYPES) - bases <= covered


@pytest.fixture
def path(tmp_path):
    pw.J48().fit(DATA).save(tmp_path / "a.model")
    return tmp_path / "a.model"


def get_fields(document, type_name):
    return next(item for item in document["objects"] if item["type"] == type_name)["fields"]


def corrupt_attribute_index(document, arrays):
    offset = document["objects"][get_fields(document, "Tree")["attribute"]["object"]]["offset"]
    arrays[offset : offset + 4] = (10**6).to_bytes(4, "little")


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda content: content[:-30], "truncated"),
        (lambda content: b"\xac\xed\x00\x05sr", "Java Weka"),
        (lambda content: pickle.dumps(pw.J48()), "not a pyweka_meta model"),
    ],
    ids=range(3),
)
def test_invalid_container_is_identified(path, corrupt, message):
    path.write_bytes(corrupt(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        load_model(path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda document, _: document.update(version=CURRENT_VERSION + 1), "newer"),
        (lambda document, _: document.update(version=0), "damaged.*version must be"),
        (lambda document, _: document.update(version="1"), "damaged.*version must be"),
        (lambda document, _: document["objects"][0].update(type="Popen"), "unknown class 'Popen'"),
        (lambda document, _: get_fields(document, "Header").update(relation=1), "Header.relation"),
        (lambda document, _: get_fields(document, "Attribute").update(kind="x"), "Attribute.kind"),
        (
            lambda document, _: get_fields(document, "SavedClassifier").update(model=None),
            "model must",
        ),
        (corrupt_attribute_index, "damaged.*ValueError.*(attribute|feature)"),
    ],
    ids=range(8),
)
def test_invalid_document_is_identified(path, edit, message):
    rewrite_model(path, edit)
    with pytest.raises(InputError, match=message):
        load_model(path)


def test_local_class_is_rejected_before_training_and_when_saving(tmp_path):
    class Local(pw.Average):
        pass

    stack = pw.Stacking(meta_classifier=Local())
    with pytest.raises(InputError, match="Local cannot be saved"):
        check_savable(stack)
    with pytest.raises(InputError, match="not saved"):
        stack.fit(DATA).save(tmp_path / "a.model")
    assert not list(tmp_path.iterdir())


def test_saved_options_are_those_of_the_fit(path):
    vote = pw.Vote(classifiers=[pw.J48(confidence=0.1)]).fit(DATA)
    vote.set_params(rule="MAX", classifiers__0__confidence=0.4).save(path)
    loaded = load_model(path)
    assert (loaded.rule, loaded.classifiers[0].confidence) == ("AVG", 0.1)


def test_task_survives_at_any_depth(path):
    X, y = [[0], [1], [2], [3]], [1, 1, 4, 4]
    for scheme in pw.ZeroR(task="regression"), pw.Vote(classifiers=[pw.ZeroR(task="regression")]):
        scheme.fit(X, y).save(path)
        for estimator in load_model(path), clone(load_model(path)).fit(X, y):
            assert estimator.predict([[0]]).tolist() == [2.5]
            assert not hasattr(estimator, "predict_proba")


@pytest.mark.parametrize(
    "classes",
    [[3, 1], [2.0, -1.0], [True, False], ["b", "a"], np.array(["2021", "2020"], "datetime64[ns]")],
    ids=str,
)
def test_classes_keep_their_type_and_order(path, classes):
    pw.IBk().fit([[0], [1]], classes).save(path)
    loaded = load_model(path)
    assert loaded.classes_.tolist() == np.sort(classes).tolist()
    assert loaded.predict([[0], [1]]).dtype.kind == np.asarray(classes).dtype.kind.replace("U", "O")
    assert loaded.score([[0], [1]], classes) == 1


def test_loading_does_not_format_the_text(path, monkeypatch):
    pw.ZeroR().fit(DATA).save(path)
    monkeypatch.delattr(ConstantModel, "format_text")
    assert len(load_model(path).predict(DATA)) == len(DATA)


def make_customer_frame(domain):
    return pd.DataFrame(
        {
            "mail": [f"person{index}@{domain}" for index in range(30)],
            "plan": list("ppqqr") * 6,
            "x": np.arange(30.0),
            "y": ["a" if index > 20 or index % 5 == 4 else "b" for index in range(30)],
        }
    )


@pytest.mark.parametrize(
    "spec",
    [
        'FilteredClassifier -F "Remove -R 1" -W NaiveBayes',
        'FilteredClassifier -F "MultiFilter -F supervised.attribute.Discretize -F \\"Remove -R 1\\"" -W IBk',
        'Bagging -I 2 -W FilteredClassifier -- -F "Remove -R 1" -W SMO',
        'Stacking -X 2 -B "FilteredClassifier -F \\"Remove -R 1\\" -W Logistic" -B ZeroR',
        "ZeroR",
    ],
)
def test_values_of_an_unused_column_are_not_saved(path, spec):
    train, test = (pw.Instances.from_pandas(make_customer_frame(d)) for d in ("old.org", "new.org"))
    estimator = as_scheme(spec).fit(train)
    estimator.save(path)
    assert b"old.org" not in read_content(path)
    for query in train, test, make_customer_frame("old.org"):
        np.testing.assert_array_equal(
            load_model(path).predict_proba(query), estimator.predict_proba(train)
        )


def test_columns_that_a_pretrained_member_lacks_are_not_saved(path):
    frame = make_customer_frame("old.org")
    member = pw.NaiveBayes().fit(frame[["plan", "x"]], frame["y"])
    member.save(path)
    pw.Vote(saved_models=[path]).fit(pw.Instances.from_pandas(frame)).save(path)
    assert b"old.org" not in read_content(path)
    np.testing.assert_allclose(load_model(path).predict_proba(frame), member.predict_proba(frame))


@pytest.mark.parametrize(
    "spec", ["NaiveBayes", "FilteredClassifier -F unsupervised.attribute.NominalToBinary -W SMO"]
)
def test_labels_of_a_used_column_are_saved(path, spec):
    data = pw.Instances.from_pandas(make_customer_frame("old.org"))
    estimator = as_scheme(spec).fit(data)
    estimator.save(path)
    assert load_model(path).model_.header == data.header


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("IBk", True),
        ("StackingMDT", True),
        ("J48 -L", True),
        ("SMO -K RBFKernel", True),
        ("J48", False),
        ("SMO", False),
        ("Stacking -B J48", False),
    ],
)
def test_models_with_training_rows_are_found(spec, expected):
    assert holds_training_rows(as_scheme(spec).fit(DATA).model_) is expected
