"""The stemmers of StringToWordVector."""

from typing import ClassVar

lazy import snowballstemmer

from pyweka_meta.core.options import Text
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.filters.text.component import TextComponent
from pyweka_meta.runtime.errors import InputError
lazy from pyweka_meta.filters.text.lovins import stem_once, stem_repeatedly

_LOVINS, _ITERATED_LOVINS = "Lovins", "iterated Lovins"


def is_stemmer_name(name: str) -> bool:
    """Return whether ``stem_words`` accepts ``name``."""
    return name in ("", _LOVINS, _ITERATED_LOVINS) or name in snowballstemmer.algorithms()


def stem_words(name: str, words: list[str]) -> list[str]:
    """Return the stems under a Lovins or Snowball algorithm. An empty ``name`` changes nothing."""
    if name in (_LOVINS, _ITERATED_LOVINS):
        return list(map(stem_once if name == _LOVINS else stem_repeatedly, words))
    return list(snowballstemmer.stemmer(name).stemWords(words)) if name else words


class Stemmer(TextComponent):
    """Reduces the forms of a word to one stem."""

    kind: ClassVar[str] = "stemmer"

    def get_algorithm(self) -> str:
        """Return the name that ``stem_words`` takes."""
        return ""


@register_scheme("weka.core.stemmers.NullStemmer")
class NullStemmer(Stemmer):
    """Leaves words unchanged."""


@register_scheme("weka.core.stemmers.LovinsStemmer")
class LovinsStemmer(Stemmer):
    """Lovins's stemmer for English, which also converts words to lowercase."""

    def get_algorithm(self) -> str:
        return _LOVINS


@register_scheme("weka.core.stemmers.IteratedLovinsStemmer")
class IteratedLovinsStemmer(Stemmer):
    """LovinsStemmer, repeated until the word is stable."""

    def get_algorithm(self) -> str:
        return _ITERATED_LOVINS


@register_scheme("weka.core.stemmers.SnowballStemmer")
class SnowballStemmer(Stemmer):
    """One of the Snowball stemmers, which expect lowercase words."""

    algorithm = Text("-S", "porter", "The algorithm: porter, or a language such as german.")

    def check_options(self) -> None:
        if self.algorithm not in (names := snowballstemmer.algorithms()):
            raise InputError(
                f"{self.name}: -S (algorithm) must be one of {', '.join(names)}, "
                f"got {self.algorithm!r}"
            )

    def get_algorithm(self) -> str:
        return self.algorithm
