"""Adds models until the current format has one of each stored class. It never replaces one.

Run it in the tests directory: python -m released.add
"""

import json
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

from lightgbm import LGBMClassifier
from scipy.stats import loguniform
from sklearn.compose import make_column_transformer
from sklearn.model_selection import RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from pyweka_meta import Attribute, Discretize, FilteredClassifier, NaiveBayes, Vote, load, save
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.estimator.model_file import VERSION

from support.generated import make_mixed_data, make_numeric_target
from support.schemes import ALL_SPECS, REGRESSORS

DIRECTORY = Path(__file__).with_name(f"format-{VERSION}")
PREDICTIONS, TEST_FILE = DIRECTORY / "predictions.json", DIRECTORY / "test.arff"
DATA = make_mixed_data(7, rows=30)
FILTERS = [
    "Add",
    "AddID",
    "ClassAssigner",
    "NonSparseToSparse",
    "NumericToBinary",
    "RemoveWithValues -C 4 -L 1 -H",
    "Reorder -R 1,first-last",
    'MultiFilter -F "NominalToString -C 4" -F "StringToNominal -R 4"',
    'MultiFilter -F "NominalToString -C 4" -F StringToWordVector',
]
EXTRA_SPECS = [
    "Stacking -B J48 -B NaiveBayes -metric balanced-error",
    'FilteredClassifier -F "MultiFilter -F \\"NominalToString -C 4\\" -F StringToWordVector" -W IBk',
]


def list_stored_names(path):
    with zipfile.ZipFile(path) as archive:
        return {item["type"] for item in json.loads(archive.read("model.json"))["objects"]}


def iter_estimators():
    """Yield a title, an estimator and its training data."""
    for spec in ALL_SPECS:
        yield spec, as_scheme(spec), DATA
    for spec in REGRESSORS:
        yield f"{spec} numeric", as_scheme(spec), make_numeric_target(DATA)
    for spec in FILTERS:
        estimator = FilteredClassifier(filter=spec, classifier="J48", class_may_change=True)
        yield f"FilteredClassifier {spec}", estimator, DATA
    for spec in EXTRA_SPECS:
        yield spec, as_scheme(spec), DATA
    for spec in ("SimpleLinearRegression", "SMOreg -K RBFKernel"):
        regressor = FilteredClassifier(filter="Remove -R 4,5", classifier=spec)
        yield f"{spec} filtered", regressor, make_numeric_target(DATA)
    two_classes = DATA.with_target(Attribute("class", "nominal", ("a", "b")), DATA.y % 2)
    yield "MultiClassClassifier binary", as_scheme("MultiClassClassifier"), two_classes
    one_class = DATA.with_target(Attribute("class", "nominal", ("a",)), DATA.y * 0)
    yield "LibSVM one class", as_scheme("LibSVM -S 2"), one_class
    strings = FilteredClassifier(filter="NominalToString -C 4", classifier="AutoStack")
    yield "AutoStack with strings", strings, DATA
    members = {
        "on a frame": make_pipeline(make_column_transformer(("passthrough", ["x1"])), GaussianNB()),
        "with LightGBM": LGBMClassifier(n_estimators=2, min_child_samples=3, verbose=-1),
        "with a search": RandomizedSearchCV(
            GaussianNB(), {"var_smoothing": loguniform(1e-9, 1)}, n_iter=2, cv=2
        ),
        "with a filter": make_pipeline(Discretize(), NaiveBayes()),
    }
    for title, member in members.items():
        yield f"Vote {title}", Vote(classifiers=[member]), DATA


def main():
    if not PREDICTIONS.exists():
        DIRECTORY.mkdir()
        save(make_mixed_data(8, rows=5), TEST_FILE)
        PREDICTIONS.write_text("{}")
    predictions, test = json.loads(PREDICTIONS.read_text()), load(TEST_FILE)
    covered = set().union(*map(list_stored_names, DIRECTORY.glob("*.model")))
    for title, estimator, data in iter_estimators():
        name = f"{title.split()[0]}-{zlib.crc32(title.encode()):08x}"
        with TemporaryDirectory() as scratch:
            path = Path(scratch, f"{name}.model")
            estimator.fit(data).save(path)
            if name in predictions or list_stored_names(path) <= covered:
                continue
            covered |= list_stored_names(path)
            path.copy_into(DIRECTORY)
        predict = estimator.predict if estimator.is_regressor else estimator.predict_proba
        predictions[name] = predict(test).round(12).tolist()
    PREDICTIONS.write_text(json.dumps(predictions) + "\n")


if __name__ == "__main__":
    main()
