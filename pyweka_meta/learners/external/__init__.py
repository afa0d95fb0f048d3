"""Estimators of other libraries as members."""
