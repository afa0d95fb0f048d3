"""Turns documents into word counts. Each document is tokenized once, whatever the folds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple
from functools import cached_property, partial
from itertools import batched, chain, count
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pyweka_meta.data.attribute import Attribute
from pyweka_meta.data.sparse_matrix import SparseMatrix
from pyweka_meta.filters.text.stemmers import is_stemmer_name, stem_words
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.once_cache import OnceCache
from pyweka_meta.serialization.stored import require_valid, stored

#: The characters that Java's ``trim`` removes.
CONTROL_CHARACTERS = "".join(map(chr, range(33)))

_BATCH_SIZE = 2000
#: Java's POSIX classes, as the inside of a character class.
_JAVA_CLASSES = {
    r"\p{Punct}": r"!-/:-@\[-`{-~",
    r"\p{Space}": r"\s",
    r"\p{Digit}": r"\d",
    r"\p{Blank}": r" \t",
}


def compile_delimiter_class(delimiters: str) -> re.Pattern[str]:
    """Compile the inside of a regular expression's character class, with brackets as literals."""

    def translate_item(match: re.Match[str]) -> str:
        return _JAVA_CLASSES.get(match[0], match[0]) if len(match[0]) > 1 else "\\" + match[0]

    inside = re.sub(r"\\p\{\w+\}|\\.|[][&|~]", translate_item, delimiters, flags=re.DOTALL)
    try:
        return re.compile(f"[{inside}]", re.ASCII)
    except re.error as error:
        raise InputError(
            f"-delimiters must be the inside of a character class, got {delimiters!r}: {error.msg}"
        ) from None


@stored("TokenRule")
class TokenRule:
    """How a text is split into tokens."""

    method: Literal["words", "letters", "word n-grams", "character n-grams"]
    delimiters: str = ""
    min_size: int = 1
    max_size: int = 1

    def make_splitter(self) -> Callable[[str], list[str]]:
        """Return the function from a text to its tokens."""
        if self.method == "words":
            return re.compile(f"[^{re.escape(self.delimiters)}]+").findall
        if self.method == "letters":
            return re.compile("[A-Za-z]+").findall
        if self.method == "word n-grams":
            return partial(self._list_word_ngrams, compile_delimiter_class(self.delimiters))
        return self._list_character_ngrams

    def _list_word_ngrams(self, delimiter: re.Pattern[str], text: str) -> list[str]:
        words = list(filter(None, delimiter.split(text)))
        return [
            " ".join(words[start : start + size]).strip(CONTROL_CHARACTERS)
            for size in range(min(self.max_size, len(words)), self.min_size - 1, -1)
            for start in range(len(words) - size + 1)
        ]

    def _list_character_ngrams(self, text: str) -> list[str]:
        max_size = max(self.min_size, self.max_size)
        return [
            text[start:end]
            for start in range(len(text))
            for end in range(start + self.min_size, min(start + max_size, len(text)) + 1)
        ]

    def validate_fields(self) -> None:
        require_valid(min(self.min_size, self.max_size) >= 1, "n-gram sizes must be at least 1")
        require_valid(self.delimiters or self.method != "words", "delimiters must not be empty")


class WordCounts(NamedTuple):
    """The words of some documents."""

    #: Maps each word to its column, in ascending order of UTF-16 code units.
    columns: dict[str, int]
    words: list[str]
    #: Shape (documents, words).
    matrix: SparseMatrix


def sum_entries(
    values: np.ndarray | None, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> SparseMatrix:
    """Return the matrix that sums the ``values`` of each cell, or without any counts its entries."""
    width = max(shape[1], 1)
    keys = rows.astype(np.int64) * width + columns
    if values is None:
        cells, counts = np.unique(keys, return_counts=True)
        sums = counts.astype(float)
    else:
        cells, inverse = np.unique(keys, return_inverse=True)
        sums = np.bincount(inverse, values, len(cells)).astype(float)
    return SparseMatrix.from_entries(sums, cells // width, cells % width, shape)


#: The counts of a string attribute last as long as the attribute, which all folds share.
_counts_by_attribute: WeakKeyDictionary[Attribute, OnceCache] = WeakKeyDictionary()


@stored("TextAnalyzer")
class TextAnalyzer:
    """Splits a text, and lowercases, stems and filters its tokens. It learns nothing from data."""

    token_rule: TokenRule
    lowercase: bool
    #: A name that ``stem_words`` accepts.
    stemmer: str
    stop_words: tuple[str, ...]
    #: Whether stems, and not tokens, are looked up in ``stop_words``.
    stops_stems: bool

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return astuple(self)

    def _convert_tokens(self, tokens: list[str]) -> list[str | None]:
        """Return each token's word, or None for a stop word."""
        tokens = list(map(str.lower, tokens)) if self.lowercase else tokens
        stems, stop_words = stem_words(self.stemmer, tokens), set(self.stop_words)
        return [
            None if stop_words and tested.strip(CONTROL_CHARACTERS).lower() in stop_words else stem
            for tested, stem in zip(stems if self.stops_stems else tokens, stems, strict=True)
        ]

    def _count_words(self, texts: Iterable[str]) -> WordCounts:
        split_text = self.token_rule.make_splitter()
        token_codes: defaultdict[str, int] = defaultdict(count().__next__)
        batches = []
        for batch in batched(texts, _BATCH_SIZE, strict=False):
            documents = list(map(split_text, batch))
            lengths = list(map(len, documents))
            codes = map(token_codes.__getitem__, chain.from_iterable(documents))
            batches.append((lengths, np.fromiter(codes, np.int32, sum(lengths))))
        converted = self._convert_tokens(list(token_codes))
        words = sorted(
            {word for word in converted if word is not None},
            key=lambda word: word.encode("utf-16-be", "surrogatepass"),
        )
        columns = {word: column for column, word in enumerate(words)}
        column_of_code = np.array([-1 if w is None else columns[w] for w in converted], np.int32)
        parts = []
        for lengths, batch_codes in batches:
            rows, indices = np.repeat(np.arange(len(lengths)), lengths), column_of_code[batch_codes]
            shape = len(lengths), len(words)
            parts.append(sum_entries(None, rows[indices >= 0], indices[indices >= 0], shape))
        return WordCounts(columns, words, SparseMatrix.stack_rows(parts))

    def get_word_counts(self, attributes: Sequence[Attribute]) -> WordCounts:
        """Return the counts of every text of each attribute in turn, then of one empty text.

        A text's counts depend on no other text, so folds share them without leakage.
        """
        cache = _counts_by_attribute.setdefault(attributes[0], OnceCache())
        texts = chain(*(attribute.labels for attribute in attributes), [""])
        return cache.get_or_compute((self._key, *attributes[1:]), lambda: self._count_words(texts))

    def validate_fields(self) -> None:
        require_valid(is_stemmer_name(self.stemmer), f"there is no stemmer {self.stemmer!r}")
