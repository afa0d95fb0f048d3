"""Options for AutoStack and the learners of its pool."""

QUICK_OPTIONS = {
    "GradientBoosting": "-I 8 -L 0.4 -M 2",
    "RbfRidge": "-N 40",
    # It only forwards to AutoStack, and has no option that makes it quick.
    "AutoWEKAClassifier": None,
}
NUMERIC_OPTIONS = {**QUICK_OPTIONS, "AutoStack": "-B REPTree -B LinearRegression -X 2"}
VARIANTS = ["AutoStack -X 2"]
NUMERIC_VARIANTS = ["AutoStack -X 2"]
