"""scikit-learn's equivalent of CVParameterSelection: ``python sklearn_search.py FILE J48|IBk``."""

import sys

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn_stacking import load_arrays

SEARCHES = {
    "J48": (DecisionTreeClassifier(random_state=0), {"ccp_alpha": np.geomspace(1e-4, 1e-2, 10)}),
    "IBk": (
        make_pipeline(MinMaxScaler(), KNeighborsClassifier()),
        {"kneighborsclassifier__n_neighbors": range(1, 11)},
    ),
}

if __name__ == "__main__":
    X, y = load_arrays(sys.argv[1])
    estimator, grid = SEARCHES[sys.argv[2]]
    GridSearchCV(estimator, grid, cv=10, n_jobs=2).fit(X, y)
    folds = StratifiedKFold(10, shuffle=True, random_state=1)
    cross_val_predict(GridSearchCV(estimator, grid, cv=10), X, y, cv=folds, n_jobs=2)
