"""Reads and writes data files: ARFF, CSV, libsvm and C4.5."""
