"""scikit-learn's equivalent of the main job.

``python sklearn_stacking.py FILE`` fits it once and then cross-validates it. With -no-cv it only fits.
"""

import sys

import arff
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier


def make_stacking(jobs: int | None = None) -> StackingClassifier:
    learners = [
        ("tree", DecisionTreeClassifier(random_state=0)),
        ("neighbour", make_pipeline(MinMaxScaler(), KNeighborsClassifier(1))),
        ("bayes", GaussianNB()),
    ]
    return StackingClassifier(learners, DecisionTreeClassifier(random_state=0), cv=10, n_jobs=jobs)


def load_arrays(path: str) -> tuple[np.ndarray, np.ndarray]:
    with open(path, encoding="utf-8") as file:
        content = arff.load(file, encode_nominal=True)
    values = np.array(content["data"], float)
    nominal = [isinstance(kind, list) for _, kind in content["attributes"][:-1]]
    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False), nominal), remainder=SimpleImputer()
    )
    return encoder.fit_transform(values[:, :-1]), values[:, -1]


if __name__ == "__main__":
    X, y = load_arrays(sys.argv[1])
    if "-no-cv" in sys.argv:
        make_stacking(2).fit(X, y)
    else:
        make_stacking().fit(X, y)
        folds = StratifiedKFold(10, shuffle=True, random_state=1)
        print(np.mean(cross_val_predict(make_stacking(), X, y, cv=folds, n_jobs=2) == y))
