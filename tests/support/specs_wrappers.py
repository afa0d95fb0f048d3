"""Quick options for the wrappers, committees and searches."""

_GRID = "-x-min 1 -x-max 2 -x-expression I -y-min 1 -y-max 2 -y-expression I"

QUICK_OPTIONS = {
    "CostSensitiveClassifier": "-W NaiveBayes",
    "CVParameterSelection": '-P "M 2 4 2" -X 3 -W J48',
    "Dagging": "-F 2",
    "Decorate": "-I 3",
    "GridSearch": f"-x-property M -y-property maxDepth {_GRID} -W REPTree",
    "InputMappedClassifier": "-W NaiveBayes",
    "IterativeClassifierOptimizer": "-F 2 -W LogitBoost -- -I 3",
    "MetaCost": "-I 3 -W NaiveBayes",
    "RandomCommittee": "-I 3",
    "RandomSubSpace": "-I 3",
    "RotationForest": "-I 3",
    # It needs a model file that was trained on the test's own attributes.
    "SerializedClassifier": None,
    "WeightedInstancesHandlerWrapper": "-W OneR",
}
NUMERIC_OPTIONS = {
    "CVParameterSelection": '-P "K 1 3 2" -X 3 -W IBk',
    "Dagging": "-F 2 -W REPTree",
    "InputMappedClassifier": "-W REPTree",
    "IterativeClassifierOptimizer": "-F 2 -W AdditiveRegression -- -I 3",
    "RandomSubSpace": "-I 3 -P 0.9",
    "RotationForest": "-I 3 -W REPTree",
    "WeightedInstancesHandlerWrapper": "-W M5P",
}
VARIANTS = [
    "MultiClassClassifier -M 1 -L -W J48",
    "MultiClassClassifier -M 3 -P -W NaiveBayes",
    "LogitBoost -Q -use-estimated-priors -L 0.01 -I 4",
]
