"""StringToWordVector."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pyweka_meta.core.member_options import Member
from pyweka_meta.core.options import Flag, Integer, Number, OutputPath, Range, Text
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, Ints, sum_sequentially
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.free_text import find_text_features
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.ranges import resolve_range
from pyweka_meta.data.sparse_matrix import SparseMatrix, as_dense, as_sparse, concatenate_matrices
from pyweka_meta.filters.base import ColumnwiseTransform, Filter, Transform
from pyweka_meta.filters.text.analyzer import TextAnalyzer, WordCounts, sum_entries
from pyweka_meta.filters.text.stemmers import Stemmer
from pyweka_meta.filters.text.stop_words import StopWordList
from pyweka_meta.filters.text.tokenizers import Tokenizer
from pyweka_meta.filters.text.vocabulary import VocabularySelector
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.io.atomic_write import write_text
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import make_blocks
from pyweka_meta.serialization.stored import require_valid, stored

#: Rows are converted in blocks, which bounds the size of temporary arrays.
_BLOCK_SIZE = 5000


def _count_row_words(
    data: Instances, columns: Sequence[int], analyzer: TextAnalyzer
) -> tuple[WordCounts, np.ndarray]:
    """Return the counts of the pooled texts in ``columns``, and each row's index in them."""
    attributes = [data.attributes[index] for index in columns]
    counts = analyzer.get_word_counts(attributes)
    offsets = np.cumsum([0, *(len(attribute.labels) for attribute in attributes)])
    codes = as_dense(data.compact_values.take(columns, 1)) + offsets[:-1]
    texts = np.nan_to_num(codes, nan=offsets[-1]).astype(np.intp).ravel()
    if len(columns) == 1:
        return counts, texts
    parts, shape = counts.matrix.take(texts, 0), (len(data), len(counts.words))
    pooled = sum_entries(parts.values, parts.entry_rows // len(columns), parts.columns, shape)
    return counts._replace(matrix=pooled), np.arange(len(data))


def _compute_lengths(matrix: SparseMatrix) -> Floats:
    return np.sqrt(np.bincount(matrix.entry_rows, matrix.values**2, len(matrix)))


@stored("WordVectors")
class WordVectorTransform(Transform):
    """Replaces the texts in ``columns`` by one numeric attribute for each of ``words``."""

    columns: Ints
    analyzer: TextAnalyzer
    words: tuple[str, ...]
    prefix: str
    uses_counts: bool
    uses_logarithm: bool
    #: Each word's inverse document frequency, or None for no weighting.
    word_weights: Floats | None
    #: The Euclidean length to which each row is scaled, or 0 for no scaling.
    row_length: float = 0.0

    @cached_property
    def _word_attributes(self) -> tuple[Attribute, ...]:
        return tuple(Attribute(self.prefix + word) for word in self.words)

    def _make_header(self, kept: Header) -> Header:
        attributes, taken = self._word_attributes, set(kept.names)
        if not taken.isdisjoint(names := [attribute.name for attribute in attributes]):
            used = {*taken, *names}
            for index in [index for index, name in enumerate(names) if name in taken]:
                while names[index] in used:
                    names[index] += "_"
                used.add(names[index])
            attributes = tuple(map(Attribute, names))
        return replace(kept, attributes=kept.attributes + attributes)

    def iter_vectors(self, data: Instances) -> Iterator[SparseMatrix]:
        """Yield the words' values for one block of rows at a time."""
        counts, rows = _count_row_words(data, self.columns.tolist(), self.analyzer)
        # The last item takes the words that these texts lack.
        word_of_column = np.full(len(counts.words) + 1, -1, np.int32)
        word_of_column[[counts.columns.get(word, -1) for word in self.words]] = range(
            len(self.words)
        )
        for block in make_blocks(max(len(rows), 1), _BLOCK_SIZE):
            part = counts.matrix.take(rows[block], 0)
            words = word_of_column[part.columns]
            entries = np.flatnonzero(words >= 0)
            values = part.values[entries] if self.uses_counts else np.ones(len(entries))
            if self.uses_logarithm:
                values = np.log(values + 1)
            if self.word_weights is not None:
                values *= self.word_weights[words[entries]]
            shape = len(part), len(self.words)
            part = SparseMatrix.from_entries(
                values, part.entry_rows[entries], words[entries], shape
            )
            if self.row_length:
                lengths = _compute_lengths(part)[part.entry_rows]
                part = replace(part, values=part.values * self.row_length / lengths)
            yield part

    def apply(self, data: Instances) -> Instances:
        converted = set(self.columns.tolist())
        kept = data.select_attributes(
            [j for j in range(len(data.attributes)) if j not in converted]
        )
        parts = list(self.iter_vectors(data))
        if kept.header.features:
            others = as_sparse(kept.compact_features)
            blocks = np.split(np.arange(len(data)), range(_BLOCK_SIZE, len(data), _BLOCK_SIZE))
            for index, rows in enumerate(blocks):
                parts[index] = as_sparse(
                    concatenate_matrices([others.take(rows, 0), parts[index]], 1)
                )
        return kept.with_features(self._make_header(kept.header), SparseMatrix.stack_rows(parts))

    def validate_fields(self) -> None:
        require_valid(self.columns.ndim == 1 and len(self.columns), "columns must not be empty")
        require_valid(
            self.word_weights is None or self.word_weights.shape == (len(self.words),),
            "word_weights must have one item a word",
        )


@register_scheme("weka.filters.unsupervised.attribute.StringToWordVector")
class StringToWordVector(Filter):
    """Replaces texts by one sparse numeric attribute for each frequent word of the first batch.

    Examples
    --------
    >>> words = StringToWordVector(counts=True).fit(["to be or not to be", "be quick"])
    >>> words.get_feature_names_out().tolist()
    ['be', 'not', 'or', 'quick', 'to']
    """

    capabilities = replace(Filter.capabilities, reads_text=True, sparse=True)

    columns = Range("-R", "first-last", "The string attributes to convert.")
    invert = Flag("-V", "Convert the string attributes outside -R.")
    prefix = Text("-P", "", "A prefix for the new attributes' names.", omit_default=True)
    word_count = Integer("-W", 1000, "The words to keep for each class; ties stay too.", low=1)
    prune_rate = Number(
        "-prune-rate", -1.0, "Forget words below -M after each such percentage of the rows."
    )
    counts = Flag("-C", "Give a word's number of occurrences, not 0 or 1.")
    log_frequency = Flag("-T", "Replace each value x by ln(1 + x).")
    idf = Flag("-I", "Multiply by ln(documents / documents with the word).")
    normalize = Integer(
        "-N", 0, "Scale rows to the mean length: 0 none, 1 all, 2 later batches.", low=0, high=2
    )
    lowercase = Flag("-L", "Convert tokens to lowercase.")
    stemmer: Member[Stemmer] = Member("-stemmer", "NullStemmer", "The stemmer.", ("stemmer",))
    stop_words: Member[StopWordList] = Member(
        "-stopwords-handler", "Null", "The words to leave out.", ("stop word list",)
    )
    min_frequency = Integer("-M", 1, "The fewest occurrences in a class that keep a word.")
    ignore_class = Flag("-O", "Apply -W and -M to all rows together.")
    tokenizer: Member[Tokenizer] = Member(
        "-tokenizer", "WordTokenizer", "The tokenizer.", ("tokenizer",)
    )
    dictionary_file = OutputPath("-dictionary", "Also write the words and their document counts.")

    def _list_string_columns(self, header: Header) -> list[int]:
        listed = sorted(set(resolve_range(self.columns, header.names, self.invert)))
        return [index for index in listed if header.attributes[index].kind == "string"]

    def bind_header(self, header: Header) -> Filter:
        if all(attribute.kind != "string" for attribute in header.attributes):
            return self
        listed = self._list_string_columns(header)
        if self.invert:
            listed = sorted(set(range(len(header.attributes))) - set(listed))
        return self.with_options(columns=[index + 1 for index in listed])

    def _list_text_columns(self, data: Instances) -> list[int]:
        listed = set(resolve_range(self.columns, data.header.names, self.invert))
        free_text = data.header.to_attribute_indices(find_text_features(data))
        return self._list_string_columns(data.header) + [j for j in free_text if j in listed]

    def _make_analyzer(self) -> TextAnalyzer:
        return TextAnalyzer(
            token_rule=self.tokenizer.make_rule(),
            lowercase=self.lowercase,
            stemmer=self.stemmer.get_algorithm(),
            stop_words=tuple(self.stop_words.list_words()),
            stops_stems=self.as_weka,
        )

    def _make_selector(self, row_count: int) -> VocabularySelector:
        prune_period = max(0, math.floor(min(self.prune_rate, 100) / 100 * row_count + 0.5))
        return VocabularySelector(
            word_count=self.word_count,
            min_frequency=self.min_frequency,
            prune_period=prune_period if self.min_frequency > 1 else 0,
            counts_kept_groups=self.as_weka,
        )

    def _find_groups(self, data: Instances) -> Ints:
        """Return each row's group, or -1 if it does not contribute to the vocabulary."""
        header = data.header
        if self.ignore_class or header.class_index is None or header.target_kind != "nominal":
            return np.zeros(len(data), np.int32)
        return data.class_indices

    def _compute_mean_length(self, transform: WordVectorTransform, data: Instances) -> float:
        lengths = np.concatenate(list(map(_compute_lengths, transform.iter_vectors(data))))
        if not lengths.any():
            raise InputError(f"{self.name}: -N needs a document with a word of non-zero weight")
        return float(sum_sequentially(lengths)) / len(data)

    def filter_first_batch(self, data: Instances) -> tuple[Transform, Instances]:
        if not (columns := self._list_text_columns(data)):
            warnings.warn(
                f"{self.name} has no string attribute to convert in -R {self.columns}; "
                "NominalToString makes one from a nominal attribute",
                stacklevel=2,
            )
            return ColumnwiseTransform(), data
        analyzer, groups = self._make_analyzer(), self._find_groups(data)
        counts, rows = _count_row_words(data, columns, analyzer)
        rows, groups = rows[groups >= 0], groups[groups >= 0]
        vocabulary = self._make_selector(len(data)).select_words(counts.matrix, rows, groups)
        transform = first_transform = WordVectorTransform(
            columns=np.array(columns, np.int32),
            analyzer=analyzer,
            words=tuple(counts.words[column] for column in vocabulary.columns.tolist()),
            prefix=self.prefix,
            uses_counts=self.counts,
            uses_logarithm=self.log_frequency,
            word_weights=np.log(len(rows) / vocabulary.document_counts) if self.idf else None,
        )
        if self.normalize:
            transform = replace(transform, row_length=self._compute_mean_length(transform, data))
        if self.dictionary_file:
            lines = _format_dictionary(transform, len(rows), vocabulary.document_counts)
            write_text(self.dictionary_file, lines)
        if self.normalize == 1 or self.as_weka:
            first_transform = transform
        return transform, first_transform.apply(data)


def _format_dictionary(
    transform: WordVectorTransform, row_count: int, document_counts: Floats
) -> Iterator[str]:
    yield f"@@@numDocs={row_count}@@@\n"
    if transform.row_length:
        yield f"@@@{format_java_double(transform.row_length)}@@@\n"
    for word, count in zip(transform.words, document_counts.tolist(), strict=True):
        yield f"{word},{count:.0f}\n"
