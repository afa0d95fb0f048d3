"""Shuffles and samples, drawn as Weka draws them."""

import numpy as np

from pyweka_meta.data.arrays import Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.kernels.java_random import JavaRandom, hash_java_string


def shuffle_indices(data: Instances, random: JavaRandom) -> Ints:
    return random.shuffle_indices(np.arange(len(data), dtype=np.int32))


def resample_by_weight(data: Instances, random: JavaRandom) -> Instances:
    """Draw as many rows in proportion to their weights, and give each the weight 1."""
    sample = data.take(random.sample_by_weight(data.weights, len(data)))
    return sample.with_weights(np.ones(len(data)))


def make_data_random(data: Instances, seed: int) -> JavaRandom:
    """Return the generator that Weka derives from ``seed`` and the text of one row."""
    if not len(data):
        return JavaRandom(seed)
    text = data.format_row(JavaRandom(seed).next_int(len(data)))
    return JavaRandom(hash_java_string(text) + seed)


def wrap_int32(value: int) -> int:
    """Wrap as Java's int arithmetic does on overflow."""
    return (value + 2**31) % 2**32 - 2**31
