"""The layers that make schemes scikit-learn estimators, and their model files."""
