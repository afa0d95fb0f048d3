"""The table that weka.core.Instances prints for a file."""

import numpy as np

from pyweka_meta.data.instances import Instances

_TYPES = {"numeric": "Num", "nominal": "Nom", "date": "Dat", "string": "Str", "relational": "Rel"}


def format_summary(data: Instances) -> str:
    """Return a line for each attribute, with its shares of missing and unique values."""

    def format_percent(count: int) -> str:
        return f"{int(100 * count / max(len(data), 1) + 0.5):3}%"

    width = len(str(len(data.attributes)))
    lines = [
        f"Relation Name:  {data.relation}",
        f"Num Instances:  {len(data)}",
        f"Num Attributes: {len(data.attributes)}",
        "",
        f"     {'Name':25} Type  Nom  Int Real     Missing      Unique  Dist",
    ]
    for j, (attribute, column) in enumerate(zip(data.attributes, data.values.T, strict=True), 1):
        known = column[~np.isnan(column)]
        row_counts = np.unique(known, return_counts=True)[1]
        integer_count = int(np.sum((np.abs(known) < 2**31) & (np.floor(known) == known)))
        type_counts = (len(known), 0, 0)
        if attribute.is_number:
            type_counts = (0, integer_count, len(known) - integer_count)
        missing_count, unique_count = len(data) - len(known), int(np.sum(row_counts == 1))
        lines.append(
            f"{j:{width}} {attribute.name:25.25}  {_TYPES[attribute.kind]} "
            f"{' '.join(map(format_percent, type_counts))} "
            f"{missing_count:5} /{format_percent(missing_count)} "
            f"{unique_count:5} /{format_percent(unique_count)} {len(row_counts):5} "
        )
    return "\n".join(lines) + "\n"
