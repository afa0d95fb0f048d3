"""Options for the contract tests of the lazy, Bayes and function learners."""

# liblinear rejects huge values unless they are normalized.
QUICK_OPTIONS = {"SGD": "-E 20", "LibLINEAR": "-Z"}
NUMERIC_OPTIONS = {"SGD": "-F 2", "LibSVM": "-S 3", "LibLINEAR": "-S 12 -Z"}
VARIANTS = ["LibSVM -B", "LibLINEAR -S 0 -P -Z", "SMO -K Puk", "IBk -K 5 -X -I"]
NUMERIC_VARIANTS = ["SMOreg -K RBFKernel -N 1", "LinearRegression -S 2 -additional-stats"]
