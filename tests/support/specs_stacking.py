"""Options under which the contract tests run the stacking, voting and boosting schemes."""

VARIANTS = [
    "StackingMDT -X 3 -metric log-loss -base-attributes",
    "MultiScheme -X 3 -B J48 -B NaiveBayes -metric auc",
]
NUMERIC_VARIANTS = [
    "StackingMDT -X 3 -metric mae -base-attributes",
    "Stacking -X 3 -B REPTree -B IBk -M Blend",
    "Stacking -X 3 -B REPTree -B IBk -metric mae",
    "Vote -R MED -B REPTree -B IBk -B LinearRegression",
    "Bagging -I 3 -O",
    "AdditiveRegression -A -S 0.5",
    "RegressionByDiscretization -A -E -B 4",
    "RegressionByDiscretization -A -F -K UnivariateKernelEstimator",
]
