"""Options for the contract tests of the learners for word counts."""

from pyweka_meta.core.option_parser import join_options

_NAMES = ["NaiveBayesMultinomial", "NaiveBayesMultinomialUpdateable", "ComplementNaiveBayes"]
# They accept only non-negative numbers, so a filter comes first.
_TO_COUNTS = 'MultiFilter -F "unsupervised.attribute.Discretize -B 4" -F "NominalToBinary -A"'
QUICK_OPTIONS = dict.fromkeys(_NAMES)
VARIANTS = [join_options(["FilteredClassifier", "-F", _TO_COUNTS, "-W", name]) for name in _NAMES]
