"""Compare our schemes with one of scikit-learn's, on the same folds. Run from the root."""

from sklearn.linear_model import RidgeClassifier

from pyweka_meta import compare

files = [f"data/{name}.arff" for name in ("balance", "glass", "vote", "wine")]
schemes = {"J48": "J48", "Ridge": RidgeClassifier(), "MDT": "StackingMDT", "Logit": "StackingLogit"}
print(compare(files, schemes, runs=2))
