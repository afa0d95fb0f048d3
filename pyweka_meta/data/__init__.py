"""Data sets: attributes, headers, tables, folds and samples."""
