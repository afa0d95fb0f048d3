"""The tokenizers of StringToWordVector."""

from typing import Any, ClassVar

from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.core.options import Integer, Text
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.filters.text.analyzer import TokenRule, compile_delimiter_class
from pyweka_meta.filters.text.component import TextComponent
from pyweka_meta.formatting.quoting import unescape_text
from pyweka_meta.io.input_file import read_utf8

_DEFAULT_DELIMITERS = " \r\n\t.,;:'\"()?!"


class _Delimiters(Text):
    """Characters, which may be written with backslash escapes. Empty means the default."""

    def __init__(self, help: str) -> None:
        super().__init__("-delimiters", _DEFAULT_DELIMITERS, help)

    def parse_value(self, text: str) -> str:
        return unescape_text(text)

    def validate_value(self, value: Any) -> str:
        return super().validate_value(value) or _DEFAULT_DELIMITERS

    def format_default(self, value: Any) -> str:
        return repr(value)


class Tokenizer(TextComponent):
    """Splits a text into tokens. As a command, it prints those of its arguments or input lines."""

    kind: ClassVar[str] = "tokenizer"

    def make_rule(self) -> TokenRule:
        """Return the rule of a resolved tokenizer."""
        raise NotImplementedError

    def split_text(self, text: str) -> list[str]:
        """Return the tokens of ``text``.

        >>> NGramTokenizer(max_size=2).split_text("to be, or")
        ['to be', 'be or', 'to', 'be', 'or']
        """
        return self.resolve_options().make_rule().make_splitter()(text)

    def run(self, arguments: Arguments) -> int:
        split_text = self.make_rule().make_splitter()
        texts = arguments.scheme_tokens or read_utf8("-").decode().removesuffix("\n").split("\n")
        for text in texts:
            print("".join(f"{token}\n" for token in split_text(text)), end="")
        return 0


@register_scheme("weka.core.tokenizers.WordTokenizer")
class WordTokenizer(Tokenizer):
    """Runs of characters between delimiters."""

    delimiters = _Delimiters("The characters that separate tokens.")

    def make_rule(self) -> TokenRule:
        return TokenRule("words", self.delimiters)


@register_scheme("weka.core.tokenizers.AlphabeticTokenizer")
class AlphabeticTokenizer(Tokenizer):
    """Runs of ASCII letters."""

    def make_rule(self) -> TokenRule:
        return TokenRule("letters")


class _SizedTokenizer(Tokenizer):
    max_size = Integer("-max", 3, "The largest n.", rank=-1)
    min_size = Integer("-min", 1, "The smallest n.", rank=-1)

    def _get_sizes(self) -> tuple[int, int]:
        return max(self.min_size, 1), max(self.max_size, 1)


@register_scheme("weka.core.tokenizers.NGramTokenizer")
class NGramTokenizer(_SizedTokenizer):
    """Sequences of n successive words."""

    delimiters = _Delimiters("The inside of a regular expression's class that separates words.")

    def check_options(self) -> None:
        compile_delimiter_class(self.delimiters)

    def make_rule(self) -> TokenRule:
        return TokenRule("word n-grams", self.delimiters, *self._get_sizes())


@register_scheme("weka.core.tokenizers.CharacterNGramTokenizer")
class CharacterNGramTokenizer(_SizedTokenizer):
    """Sequences of n successive characters."""

    def make_rule(self) -> TokenRule:
        return TokenRule("character n-grams", "", *self._get_sizes())
