"""Compares many schemes on many data sets: runs the folds, stores, tests and reports."""
