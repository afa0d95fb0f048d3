"""Writes a Bayesian network in the XMLBIF 0.3 interchange format."""

from collections.abc import Sequence
from html import escape

from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.header import Header
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.formatting.quoting import quote_token

# The document type that the format's definition (Cozman, 1998) prescribes.
_PROLOG = """<?xml version="1.0"?>
<!-- DTD for the XMLBIF 0.3 format -->
<!DOCTYPE BIF [
\t<!ELEMENT BIF ( NETWORK )*>
\t      <!ATTLIST BIF VERSION CDATA #REQUIRED>
\t<!ELEMENT NETWORK ( NAME, ( PROPERTY | VARIABLE | DEFINITION )* )>
\t<!ELEMENT NAME (#PCDATA)>
\t<!ELEMENT VARIABLE ( NAME, ( OUTCOME |  PROPERTY )* ) >
\t      <!ATTLIST VARIABLE TYPE (nature|decision|utility) "nature">
\t<!ELEMENT OUTCOME (#PCDATA)>
\t<!ELEMENT DEFINITION ( FOR | GIVEN | TABLE | PROPERTY )* >
\t<!ELEMENT FOR (#PCDATA)>
\t<!ELEMENT GIVEN (#PCDATA)>
\t<!ELEMENT TABLE (#PCDATA)>
\t<!ELEMENT PROPERTY (#PCDATA)>
]>

"""
_IMPUTATION_SUFFIX = "-weka.filters.unsupervised.attribute.ReplaceMissingValues"


def _format_element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(quote_token(text)).replace('&#x27;', '&apos;')}</{tag}>"


def format_xmlbif(
    header: Header, parents: Sequence[Sequence[int]], tables: Sequence[Floats]
) -> str:
    """Return the document for nominal attributes with these ``parents`` and probability ``tables``."""
    lines = [_PROLOG, '<BIF VERSION="0.3">', "<NETWORK>"]
    lines.append(_format_element("NAME", header.relation + _IMPUTATION_SUFFIX))
    for attribute in header.attributes:
        lines += ['<VARIABLE TYPE="nature">', _format_element("NAME", attribute.name)]
        lines += [_format_element("OUTCOME", label) for label in attribute.labels]
        lines.append("</VARIABLE>")
    for name, given, table in zip(header.names, parents, tables, strict=True):
        lines += ["<DEFINITION>", _format_element("FOR", name)]
        lines += [_format_element("GIVEN", header.names[parent]) for parent in given]
        rows = ["".join(f"{format_java_double(value)} " for value in row) for row in table]
        lines += ["<TABLE>", *rows, "</TABLE>", "</DEFINITION>"]
    return "\n".join([*lines, "</NETWORK>", "</BIF>"]) + "\n"
