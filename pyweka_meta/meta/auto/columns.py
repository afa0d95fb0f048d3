"""Turns dates and labels of high cardinality into numbers, and separates strings from the rest."""

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import make_inner_folds
from pyweka_meta.serialization.stored import stored

#: A nominal attribute with more labels is replaced by statistics of the class.
MAX_LABEL_COUNT = 50
_MAX_ENCODED_CLASSES = 32
#: Each label's statistics are shrunk towards the overall mean by this many rows.
_PRIOR_ROW_COUNT = 10
_ENCODING_FOLDS = 5
_DATE_PARTS = ("month", "day", "weekday", "hour")
_MILLISECONDS_PER_HOUR = 3_600_000


def _compute_date_parts(milliseconds: Floats) -> Floats:
    """Return the ``_DATE_PARTS`` in UTC, in shape (rows, parts). Monday is weekday 0."""
    hours = np.nan_to_num(milliseconds / _MILLISECONDS_PER_HOUR).clip(-1e12, 1e12)
    days = np.floor(hours / 24).astype(np.int64)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    month_starts = months.astype("datetime64[D]").astype(np.int64)
    parts = [months.astype(np.int64) % 12 + 1, days - month_starts + 1, (days + 3) % 7, hours % 24]
    return np.where(np.isnan(milliseconds)[:, None], np.nan, np.column_stack(parts))


def _get_label_codes(data: Instances, feature: int) -> Ints:
    """Return the label indices plus 1, and 0 for a missing value."""
    codes: Ints = np.nan_to_num(data.table.values[data.rows, feature] + 1).astype(np.int32)
    return codes


def _fit_label_table(data: Instances, feature: int, classes: Ints) -> Floats:
    """Return each code's shrunk deviation from the mean class, or from the rates of ``classes``."""
    codes, size = _get_label_codes(data, feature), data.header.arity[feature] + 1
    weights = data.weights / (data.weights.mean() or 1)
    totals = np.bincount(codes, weights, size) + _PRIOR_ROW_COUNT
    targets = (data.y == index for index in classes) if len(classes) else [data.y]
    sums = [np.bincount(codes, weights * (y - weights @ y / len(y)), size) for y in targets]
    deviations: Floats = np.column_stack(sums) / totals[:, None]
    return deviations


@stored("ColumnEncoder")
class ColumnEncoder:
    """Keeps some features, then appends the parts of dates and the statistics of labels."""

    kept_features: Ints
    date_features: Ints
    label_features: Ints
    #: For each of ``label_features``, of shape (labels + 1, statistics).
    label_tables: tuple[Floats, ...]

    def encode_instances(
        self, data: Instances, statistics: list[Floats] | None = None
    ) -> Instances:
        """Return the encoded rows. ``statistics`` replaces the lookups in ``label_tables``."""
        if statistics is None:
            pairs = zip(self.label_features, self.label_tables, strict=True)
            statistics = [table[_get_label_codes(data, feature)] for feature, table in pairs]
        features, values = data.header.features, data.table.values
        attributes = [features[index] for index in self.kept_features]
        columns = [values[np.ix_(data.rows, self.kept_features)]]
        for index in self.date_features:
            attributes += [Attribute(f"{features[index].name}:{part}") for part in _DATE_PARTS]
            columns.append(_compute_date_parts(values[data.rows, index]))
        for index, block in zip(self.label_features, statistics, strict=True):
            name = features[index].name
            attributes += [Attribute(f"{name}:mean{column}") for column in range(block.shape[1])]
            columns.append(block)
        header = Header(data.relation, (*attributes, data.header.class_attribute), len(attributes))
        return data.with_features(header, np.hstack(columns))


@stored("ColumnEncodedModel")
class ColumnEncodedModel(Model):
    """A model of encoded columns."""

    encoder: ColumnEncoder
    model: Model

    def compute_predictions(self, data: Instances) -> Floats:
        rows = data.with_missing_class(self.header)
        return self.model.predict(self.encoder.encode_instances(rows))

    def format_text(self) -> str:
        return self.model.format_text()


def _find_features(mask: list[bool] | np.ndarray) -> Ints:
    return np.flatnonzero(mask).astype(np.int32)


def train_on_table(learner: Learner, data: Instances) -> Model:
    """Train ``learner`` on all attributes but strings, with dates and large label sets encoded."""
    header = data.header
    kinds = np.array([attribute.kind for attribute in header.features], str)
    has_many_labels = (kinds == "nominal") & (header.arity > MAX_LABEL_COUNT)
    if not has_many_labels.any() and not header.kinds & {"date", "string"}:
        return learner.train_model(data)
    # The rate of the second of two classes adds nothing.
    class_count = 1 if data.class_count == 2 else min(data.class_count, _MAX_ENCODED_CLASSES)
    classes = np.argsort(-data.sum_class_weights(), stable=True)[:class_count].astype(np.int32)
    label_features = _find_features(has_many_labels)
    encoder = ColumnEncoder(
        kept_features=_find_features(~has_many_labels & (kinds != "string")),
        date_features=_find_features(kinds == "date"),
        label_features=label_features,
        label_tables=tuple(_fit_label_table(data, index, classes) for index in label_features),
    )
    # A training row's statistics must not include its own class.
    statistics = [np.zeros((len(data), len(classes) or 1)) for _ in label_features]
    for fold in make_inner_folds(data, _ENCODING_FOLDS, 1) if statistics else ():
        train, test = data.take(fold.train), data.take(fold.test)
        for index, block in zip(label_features, statistics, strict=True):
            table = _fit_label_table(train, index, classes)
            block[fold.test] = table[_get_label_codes(test, index)]
    encoded = encoder.encode_instances(data, statistics)
    return ColumnEncodedModel(header, encoder, learner.train_model(encoded))


def train_on_strings(learner: Learner, data: Instances) -> Model:
    """Train ``learner`` on the string attributes alone."""
    strings = _find_features([attribute.kind == "string" for attribute in data.header.features])
    encoder = ColumnEncoder(strings, strings[:0], strings[:0], ())
    model = learner.train_model(encoder.encode_instances(data))
    return ColumnEncodedModel(data.header, encoder, model)
