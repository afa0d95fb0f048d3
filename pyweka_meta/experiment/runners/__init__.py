"""Runs the folds of a study on threads or on a Dask cluster."""
