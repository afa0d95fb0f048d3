"""The stop word lists of StringToWordVector."""

import warnings
from typing import ClassVar

lazy from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from pyweka_meta.core.options import InputPath
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.filters.text.analyzer import CONTROL_CHARACTERS
from pyweka_meta.filters.text.component import TextComponent
from pyweka_meta.io.input_file import read_utf8
from pyweka_meta.runtime.errors import InputError


class StopWordList(TextComponent):
    """Words that are left out. A token matches if its lowercase form is listed."""

    kind: ClassVar[str] = "stop word list"

    def list_words(self) -> list[str]:
        return []


@register_scheme("weka.core.stopwords.Null")
class NoStopWords(StopWordList):
    """No stop words."""


@register_scheme("weka.core.stopwords.WordsFromFile")
class WordsFromFile(StopWordList):
    """The lines of a file, in lowercase. A line that begins with # is a comment."""

    path = InputPath("-stopwords", "The file.")

    def list_words(self) -> list[str]:
        if not self.path:
            raise InputError(f"{self.name} needs a file in -stopwords (path)")
        lines = read_utf8(self.path).decode().removesuffix("\n").split("\n")
        words = {line.strip(CONTROL_CHARACTERS) for line in lines}
        return sorted(word for word in words if not word.startswith("#"))


@register_scheme("pyweka_meta.stopwords.EnglishStopWords")
class EnglishStopWords(StopWordList):
    """scikit-learn's list of English stop words."""

    def list_words(self) -> list[str]:
        return sorted(ENGLISH_STOP_WORDS)


@register_scheme("weka.core.stopwords.Rainbow")
class Rainbow(EnglishStopWords):
    """EnglishStopWords under Weka's name, with a warning that the lists differ."""

    def list_words(self) -> list[str]:
        warnings.warn(
            f"{self.name} uses scikit-learn's English stop words, so results differ from Weka's; "
            "name EnglishStopWords to accept that, or give a list with WordsFromFile",
            stacklevel=2,
        )
        return super().list_words()
