"""What a learner or filter accepts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

NOMINAL_TARGET = frozenset({"nominal"})
NUMERIC_TARGET = frozenset({"numeric"})
ANY_TARGET = NOMINAL_TARGET | NUMERIC_TARGET

PLAIN_ATTRIBUTES = frozenset({"numeric", "nominal", "date"})
ANY_ATTRIBUTE = PLAIN_ATTRIBUTES | {"string", "relational"}


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """The data that a scheme accepts, and the properties that other schemes rely on.

    Attributes
    ----------
    targets : frozenset of {"nominal", "numeric"}
        The kinds of class attribute. A date counts as numeric.
    attribute_kinds : frozenset of str
        The kinds of feature, including those that it only passes to its members.
    multiclass : bool
        Whether a nominal class may have more than two labels.
    one_class : bool
        Whether it learns from a class with one label, to detect outliers.
    weights : bool
        Whether it uses row weights. If not, boosting and voting resample for it, as in Weka.
    missing_values : bool
        Whether features may have missing values.
    sparse : bool
        Whether it reads a sparse table without densifying it.
    reads_text : bool
        Whether it uses the words of string attributes, so that free text should be read as such.
    seeded : bool
        Whether it has a ``Seed`` option. ``get_capabilities`` fills this in.
    requires_class : bool
        Whether the data must have a class attribute.
    requires_features : bool
        If so, ZeroR replaces it when the class is the only attribute.
    order_invariant : bool
        If so, it gets its rows in table order, so fits on the same rows can be shared.
    poor_score : bool
        Whether it is too simple for scikit-learn's checks to expect a good score.
    """

    targets: frozenset[str] = NOMINAL_TARGET
    attribute_kinds: frozenset[str] = PLAIN_ATTRIBUTES
    multiclass: bool = True
    one_class: bool = False
    weights: bool = True
    missing_values: bool = True
    sparse: bool = False
    reads_text: bool = False
    seeded: bool = False
    requires_class: bool = True
    requires_features: bool = False
    order_invariant: bool = False
    poor_score: bool = False

    def restrict_to(self, members: Iterable[Capabilities]) -> Capabilities:
        """Return the capabilities of a wrapper that passes its data on to ``members``."""
        members = list(members)
        return replace(
            self,
            targets=self.targets.intersection(*(member.targets for member in members)),
            attribute_kinds=self.attribute_kinds.intersection(
                *(member.attribute_kinds for member in members)
            ),
            multiclass=self.multiclass and all(member.multiclass for member in members),
            one_class=any(member.one_class for member in members),
            missing_values=self.missing_values and all(m.missing_values for m in members),
            sparse=all(member.sparse for member in members),
            poor_score=self.poor_score or all(member.poor_score for member in members),
        )
