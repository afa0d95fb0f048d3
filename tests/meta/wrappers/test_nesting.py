"""Every scheme around one learner takes an external estimator, and saves it."""

import numpy as np
import pytest

from pyweka_meta import load_model
from pyweka_meta.core.registry import as_scheme

from support.generated import make_mixed_data

CLASSIFIER = "sklearn.tree.DecisionTreeClassifier -- -max_depth 4 -max_features 3"
REGRESSOR = "sklearn.tree.DecisionTreeRegressor -- -max_depth 2"
GRID = "-x-min 2 -x-max 3 -x-expression I -y-min 1 -y-max 2 -y-expression I"


@pytest.mark.parametrize(
    "spec",
    [
        f"LogitBoost -I 2 -W {REGRESSOR}",
        f"IterativeClassifierOptimizer -F 2 -W LogitBoost -- -I 2 -W {REGRESSOR}",
        *(
            f"{wrapper} -W {CLASSIFIER}"
            for wrapper in (
                'CostSensitiveClassifier -cost-matrix "[0 1; 2 0]"',
                'CVParameterSelection -P "max_depth 2 3 2" -X 2',
                "Dagging -F 2",
                "Decorate -I 2",
                f"GridSearch -x-property max_depth -y-property min_samples_leaf {GRID}",
                "InputMappedClassifier",
                'MetaCost -I 2 -cost-matrix "[0 1; 2 0]"',
                "MultiBoostAB -I 2",
                "MultiClassClassifier",
                "OrdinalClassClassifier",
                "RandomCommittee -I 2",
                "RandomizableFilteredClassifier",
                "RandomSubSpace -I 2 -P 4",
                "RotationForest -I 2",
                "ThresholdSelector",
                "WeightedInstancesHandlerWrapper",
            )
        ),
    ],
    ids=lambda spec: spec.split()[0],
)
def test_external_member_is_trained_and_saved(spec, tmp_path):
    data = make_mixed_data(3, rows=80, classes=2)
    model = as_scheme(spec).fit(data)
    assert model.score(data) > 0.65
    model.save(tmp_path / "saved.model")
    loaded = load_model(tmp_path / "saved.model")
    np.testing.assert_array_equal(loaded.predict_proba(data), model.predict_proba(data))
