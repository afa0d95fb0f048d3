"""Generated inputs. ``python inputs.py DIRECTORY/SHAPE-ROWS.arff`` (or .csv) writes one."""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pyweka_meta import Attribute, Instances, save


class Shape(NamedTuple):
    numeric: int = 20
    nominal: int = 0
    #: With 0 the class is numeric.
    classes: int = 3
    missing: float = 0
    weighted: bool = False
    #: The fraction of the rows that are distinct.
    distinct: float = 1
    #: The fraction of the numbers that are 0, in a sparse file.
    zeros: float = 0
    label: str = "v{}"


SHAPES = {
    "numeric": Shape(),
    "narrow": Shape(4),
    "mixed": Shape(12, 8, missing=0.03),
    "binary": Shape(12, 8, classes=2, missing=0.03),
    "regression": Shape(12, classes=0),
    "nominal": Shape(0, 20),
    "missing": Shape(12, 8, missing=0.2),
    "weighted": Shape(12, 8, weighted=True),
    "classes": Shape(classes=100),
    "wide": Shape(2000),
    "duplicates": Shape(12, 8, distinct=0.02),
    "reading": Shape(26, 13, missing=0.02, label="value{}"),
    "quoted": Shape(26, 13, missing=0.02, label="a value, {}"),
    "sparse": Shape(399, zeros=0.95),
}


def generate_data(shape: Shape, rows: int) -> Instances:
    """Two overlapping normal clusters for each class. Nominal columns are cut from numbers."""
    random, width = np.random.default_rng(1), shape.numeric + shape.nominal
    count = int(rows * shape.distinct)
    cluster_count = 2 * (shape.classes or 3)
    centers = random.normal(size=(cluster_count, width)) * 3 / np.sqrt(width)
    cluster = random.integers(cluster_count, size=count)
    x = np.round(centers[cluster] + random.normal(size=(count, width)), 4)
    x[:, shape.numeric :] = np.digitize(x[:, shape.numeric :], [-1, -0.3, 0.3, 1])
    for fraction, value in ((shape.zeros, 0), (shape.missing, np.nan)):
        x[random.random(x.shape) < fraction] = value
    labels = tuple(map(shape.label.format, range(5)))
    attributes = [
        *(Attribute(f"x{j}") for j in range(shape.numeric)),
        *(Attribute(f"n{j}", "nominal", labels) for j in range(shape.nominal)),
        Attribute("class", "nominal", tuple(f"c{c}" for c in range(shape.classes))),
    ]
    y = cluster // 2
    if not shape.classes:
        attributes[-1] = Attribute("y")
        y = np.round(y + 2 * x[:, 0] + x[:, 1] * x[:, 2] + random.normal(size=count), 3)
    values = np.column_stack([x, y])[np.arange(rows) % count]
    weights = np.round(random.uniform(0.2, 3, rows), 2) if shape.weighted else None
    return Instances(attributes, values, weights, sparse=shape.zeros > 0)


if __name__ == "__main__":
    name, size = Path(sys.argv[1]).stem.split("-")
    save(generate_data(SHAPES[name], int(size)), sys.argv[1])
