"""The base of tokenizers, stemmers and stop word lists."""

from pyweka_meta.core.scheme import Scheme


class TextComponent(Scheme):
    """A scheme whose spec, unlike a learner's, does not end in a space when it has no options."""

    def format_spec(self, inherits_as_weka: bool) -> str:
        return super().format_spec(inherits_as_weka).removesuffix(" ")
