"""Tells a column of sentences from a column of names or categories."""

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.instances import Instances

_SAMPLE_SIZE = 200


def is_free_text(attribute: Attribute, row_count: int | None = None) -> bool:
    """Return whether a nominal attribute's labels are sentences.

    With ``row_count``, the number of known values, they must also differ in most rows.

    >>> is_free_text(Attribute("note", "nominal", tuple(f"came {n} days late" for n in range(9))))
    True
    """
    label_count, sample = len(attribute.labels), attribute.labels[:_SAMPLE_SIZE]
    words = " ".join(sample).split()
    if not attribute.is_nominal or label_count < 5 or len(words) < 3 * len(sample):
        return False
    mean_length = len(words) / len(sample)
    # Names and addresses are short and capitalized.
    if mean_length < 8 and sum(word[0].islower() for word in words) <= len(words) / 2:
        return False
    is_varied = row_count is None or label_count > row_count / 2
    return is_varied or (label_count > 50 and mean_length >= 6)


def _has_distinct_phrases(attribute: Attribute, row_count: int) -> bool:
    sample = attribute.labels[:_SAMPLE_SIZE]
    phrase_count = sum(len(label.split(maxsplit=1)) > 1 for label in sample)
    return len(attribute.labels) > row_count / 2 and phrase_count >= len(sample) / 2


def find_text_features(data: Instances) -> list[int]:
    """Return the nominal features that a scheme which needs text should read as text.

    There are none if a feature is a string. Otherwise they are the columns of sentences or,
    failing those, of phrases that differ in most rows.
    """
    if "string" in data.header.kinds:
        return []
    nominal = [(j, a) for j, a in enumerate(data.header.features) if a.is_nominal and a.labels]
    row_count = data.table.row_count
    sentences = [index for index, attribute in nominal if is_free_text(attribute, row_count)]
    return sentences or [
        j for j, attribute in nominal if _has_distinct_phrases(attribute, row_count)
    ]


def convert_free_text(data: Instances) -> Instances:
    """Return ``data`` with the features of ``find_text_features`` as string attributes."""
    indices = data.header.to_attribute_indices(find_text_features(data))
    return data.with_string_attributes(indices) if indices else data
