import json
from annotationlib import ForwardRef
from typing import Literal, get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from pyweka_meta import InputError
from pyweka_meta.core.registry import find_stored_type
from pyweka_meta.core.scheme_index import STORED_MODULES
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.serialization.annotations import get_field_types, matches_type
from pyweka_meta.serialization.codec import Decoder, Encoder
from pyweka_meta.serialization.migrations import CURRENT_VERSION, MIGRATIONS
from pyweka_meta.serialization.stored import (
    STORED_TYPES,
    STORED_TYPES_BY_CLASS,
    stored,
    transient_field,
)

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
ARRAYS = arrays(st.sampled_from(["<f8", ">f8", "<i4", "<i8", "?", "u1"]), array_shapes(min_side=0))


def decode_root(encoder, root):
    decoder = Decoder(encoder.arrays.getvalue(), find_stored_type)
    objects, root = json.loads(json.dumps([encoder.objects, root], allow_nan=False))
    for entry in objects:
        decoder.add_object(entry)
    return decoder.decode_value(root)


@given(
    st.recursive(
        SCALARS | ARRAYS, lambda items: st.lists(items, max_size=3).map(tuple), max_leaves=6
    )
)
def test_values_round_trip(value):
    encoder = Encoder()
    np.testing.assert_equal(decode_root(encoder, encoder.encode_value(value)), value)


@pytest.fixture
def sample_class():
    @stored("SampleInFile", row_count="rows")
    class Sample:
        row_count: int
        # As under "from __future__ import annotations".
        scale: "float" = 1.0  # noqa: UP037
        cache: object = transient_field(default=None, init=True)

    yield Sample
    del STORED_TYPES["SampleInFile"], STORED_TYPES_BY_CLASS[Sample]


def test_file_has_the_declared_names_and_no_transient_field(sample_class):
    encoder = Encoder()
    root = encoder.encode_value(sample_class(3, cache=object()))
    assert encoder.objects == [{"type": "SampleInFile", "fields": {"rows": 3, "scale": 1.0}}]
    assert vars(decode_root(encoder, root)) == {"row_count": 3, "scale": 1.0, "cache": None}


@pytest.mark.parametrize("field", ["rows", "scale"])
def test_field_of_the_wrong_type_is_rejected(sample_class, field):
    encoder = Encoder()
    root = encoder.encode_value(sample_class(3))
    encoder.objects[0]["fields"][field] = "3"
    with pytest.raises(TypeError, match=r"must be <class .*got str"):
        decode_root(encoder, root)


def test_object_that_could_not_be_loaded_is_not_encoded(sample_class):
    with pytest.raises(InputError, match=r"SampleInFile\.row_count must be"):
        Encoder().encode_value(sample_class(0.5))
    with pytest.raises(InputError, match="dict cannot be saved"):
        Encoder().encode_value({})


@pytest.mark.usefixtures("sample_class")
def test_duplicate_stored_name_is_rejected():
    with pytest.raises(TypeError, match="'SampleInFile' is taken"):
        stored("SampleInFile")(type("Other", (), {}))


@pytest.mark.parametrize(
    ("annotation", "valid", "invalid"),
    [
        (Floats, np.zeros(1), np.zeros(1, np.int32)),
        (Ints | None, None, np.zeros(1, np.int64)),
        (tuple[float, ...], (1, 2.0), (1, "2")),
        (tuple[str, int], ("a", 1), ("a",)),
        (Literal["a"], "a", "b"),
        (int, np.int32(1), 1.0),
    ],
)
def test_values_are_matched_against_annotations(annotation, valid, invalid):
    assert matches_type(valid, annotation)
    assert not matches_type(invalid, annotation)


def is_resolved(annotation):
    return not isinstance(annotation, ForwardRef) and all(map(is_resolved, get_args(annotation)))


def test_every_stored_field_has_an_annotation_that_can_be_checked():
    for stored_type in map(find_stored_type, STORED_MODULES):
        field_types = get_field_types(stored_type.factory)
        for name in stored_type.fields.values():
            assert is_resolved(field_types[name]), f"{stored_type.name}.{name}"


def test_every_older_format_has_a_migration():
    assert list(MIGRATIONS) == list(range(1, CURRENT_VERSION))
