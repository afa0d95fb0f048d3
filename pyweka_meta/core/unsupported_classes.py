"""Messages for the Weka classes that this package lacks."""

from collections.abc import Iterable

from pyweka_meta.runtime.errors import format_suggestion

#: For each of our schemes, the Weka classes that it can replace.
REPLACEMENTS = {
    "NaiveBayes": "NaiveBayesSimple",
    "BayesNet": "AODE A1DE HNB",
    "FilteredClassifier -F StringToWordVector": "NaiveBayesMultinomialText SGDText",
    "J48": "Id3 SimpleCart BFTree J48graft NBTree HoeffdingTree",
    "LMT": "FT",
    "JRip": "Ridor Prism ConjunctiveRule",
    "IBk": "LWL NNge",
    "SGD": "VotedPerceptron SPegasos",
    "SMO -K RBFKernel": "RBFNetwork",
    "LinearRegression": "LeastMedSq",
    "SMOreg": "GaussianProcesses",
    "LogitBoost": "ADTree LADTree",
    "GridSearch": "MultiSearch",
    "AutoStack": "EnsembleSelection",
    "MultiClassClassifier": "END",
    "LinearNNSearch, which finds the same neighbors": "KDTree BallTree CoverTree",
    "CSV": "HTML XML",
}
_CATEGORIES = {
    "weka.clusterers.": "a clusterer, and clustering is out of scope",
    "weka.associations.": "an associator, and association rules are out of scope",
    "weka.gui.": "part of Weka's graphical interface, which is out of scope",
    "weka.filters.": "a filter",
    "weka.attributeSelection.": "an attribute selection class",
    "weka.core.converters.": "a converter",
    "weka.datagenerators.": "a data generator",
    "weka.classifiers.": "a classifier",
}
_PACKAGES = {
    **dict.fromkeys(["EM", "SimpleKMeans", "Cobweb", "HierarchicalClusterer"], "weka.clusterers."),
    **dict.fromkeys(["Apriori", "FPGrowth"], "weka.associations."),
}


def describe_unsupported_class(name: str, supported_names: Iterable[str]) -> str | None:
    """Return a message if ``name``, which is not registered, is recognizable as a Weka class."""
    short_name = name.rpartition(".")[2]
    for replacement, names in REPLACEMENTS.items():
        if short_name in names.split():
            return f"pyweka_meta lacks the Weka class {name}; the nearest is {replacement}"
    full_name = _PACKAGES.get(name, "") + name
    for package, category in _CATEGORIES.items():
        if full_name.startswith(package):
            hint = format_suggestion(short_name, supported_names, min_similarity=0.85)
            return f"pyweka_meta lacks {name}, which is {category}{hint}"
    return None
