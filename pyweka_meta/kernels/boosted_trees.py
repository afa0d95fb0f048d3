"""Sums the leaf values of binary regression trees."""

import cython
from cython.cimports.libc.math import isnan


def add_tree_outputs(
    features: cython.double[:, ::1],
    roots: cython.int[::1],
    split_features: cython.int[::1],
    thresholds: cython.double[::1],
    children: cython.int[:, ::1],
    leaf_values: cython.double[::1],
    scores: cython.double[:, ::1],
):
    output_count: cython.Py_ssize_t = scores.shape[1]
    with cython.nogil:
        for tree in range(roots.shape[0]):
            output: cython.Py_ssize_t = tree % output_count
            for row in range(features.shape[0]):
                node: cython.int = roots[tree]
                while node >= 0:
                    value: cython.double = features[row, split_features[node]]
                    branch: cython.int = 2 if isnan(value) else value > thresholds[node]
                    node = children[node, branch]
                scores[row, output] += leaf_values[~node]
