"""BayesNet."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pyweka_meta.core.member_options import Wrapped
from pyweka_meta.core.model import Model
from pyweka_meta.core.option_parser import Arguments
from pyweka_meta.core.options import Flag, NoEffectFlag, Number
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Floats, Ints, compute_softmax
from pyweka_meta.data.instances import Instances
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.filters.attribute.discretize import SupervisedDiscretize
from pyweka_meta.filters.base import Transform
from pyweka_meta.formatting.numbers import format_java_double
from pyweka_meta.kernels.bayes_net import add_table_scores, count_table
from pyweka_meta.learners.bayes.network_search import NetworkSearch, NodeData, compute_penalty
from pyweka_meta.learners.label_codes import get_label_codes
from pyweka_meta.runtime.memory_limit import check_table_size
from pyweka_meta.serialization.stored import require_valid, stored
lazy from pyweka_meta.learners.bayes.xmlbif import format_xmlbif

_SCORE_NAMES = ("Bayes", "BDeu", "MDL", "ENTROPY", "AIC")


class _SinglePrecision(Number):
    """A number that is rounded to single precision."""

    def validate_value(self, value: Any) -> float:
        return float(np.float32(super().validate_value(value)))


@register_scheme("weka.classifiers.bayes.net.estimate.SimpleEstimator")
class SimpleEstimator(Scheme):
    """Estimates conditional probabilities from counts that start at a prior count."""

    kind: ClassVar[str] = "network estimator"

    alpha = _SinglePrecision("-A", 0.5, "The prior count of each label.", low=0, high=1e30)


def _make_node_data(data: Instances, codes: Ints, modes: Ints, labels: Ints) -> NodeData:
    """Replace the missing ``codes`` of discretized ``data`` by ``modes``, and insert the class."""
    arity, class_index = data.header.arity, data.header.class_index or 0
    if data.table.has_missing.any():
        codes = np.where(codes == arity[:, None], modes[:, None], codes)
    return NodeData(
        codes=np.insert(codes, class_index, labels, 0),
        label_counts=np.insert(np.maximum(arity, 1), class_index, data.class_count),
        weights=data.weights,
        class_index=class_index,
    )


@stored("BayesNetModel")
class BayesNetModel(Model):
    """A network with a node for each attribute, the class included.

    Attributes
    ----------
    discretizer : Transform
    modes : ndarray of shape (features,)
        The label that replaces a missing value.
    parents : tuple of tuple of int
    counts : tuple of ndarray of shape (parent configurations, labels + 1)
        Each node's smoothed label weights, and their total.
    alpha : float
        The prior count.
    sample_size : float
        The number of rows in the MDL penalty.
    """

    discretizer: Transform
    modes: Ints
    parents: tuple[tuple[int, ...], ...]
    counts: tuple[Floats, ...]
    alpha: float
    sample_size: float
    uses_ad_tree: bool

    def compute_table(self, node: int) -> Floats:
        """Return a node's probabilities, with shape (parent configurations, labels)."""
        counts, totals = self.counts[node][:, :-1], self.counts[node][:, -1:]
        return counts / np.where(totals > 0, totals, 1)

    def compute_predictions(self, data: Instances) -> Floats:
        binned, no_labels = self.discretizer.apply(data), np.zeros(len(data), np.int32)
        nodes = _make_node_data(binned, get_label_codes(binned), self.modes, no_labels)
        class_count = len(self.header.classes)
        scores = np.zeros((len(data), class_count))
        for node, parents in enumerate(self.parents):
            with np.errstate(divide="ignore"):
                logs = np.log(self.compute_table(node)).reshape(-1, 1)
            family = [*parents, node]
            if nodes.class_index in family:
                # Move the class to the last axis, so that one lookup serves all classes.
                position = family.index(nodes.class_index)
                stride = nodes.count_configurations(family[position + 1 :])
                logs = logs.reshape(-1, class_count, stride).swapaxes(1, 2).reshape(-1, class_count)
                del family[position]
            scores += logs.take(nodes.encode_configurations(family), 0)
        is_possible = np.isfinite(scores).any(1, keepdims=True)
        return compute_softmax(np.where(is_possible, scores, 0)) * is_possible

    def compute_scores(self) -> dict[str, float]:
        """Return the network's five scores, which include the prior counts."""
        scores = np.zeros(len(_SCORE_NAMES))
        for counts in self.counts:
            add_table_scores(counts, self.alpha, scores)
            parameter_count = np.array(len(counts) * (counts.shape[1] - 2.0))
            scores -= [compute_penalty(n, parameter_count, self.sample_size) for n in _SCORE_NAMES]
        return dict(zip(_SCORE_NAMES, scores.tolist(), strict=True))

    def format_text(self) -> str:
        names = self.header.names
        lines = [
            "Bayes Network Classifier",
            "Using ADTree" if self.uses_ad_tree else "not using ADTree",
            f"#attributes={len(names)} #classindex={self.header.class_index}",
            "Network structure (nodes followed by parents)",
        ]
        for name, parents, counts in zip(names, self.parents, self.counts, strict=True):
            parent_names = "".join(f"{names[parent]} " for parent in parents)
            lines.append(f"{name}({counts.shape[1] - 1}): {parent_names}")
        for name, score in self.compute_scores().items():
            lines.append(f"LogScore {name}: {format_java_double(score)}")
        return "\n".join(lines) + "\n"

    def format_graph(self) -> str:
        """Return the network as XMLBIF 0.3."""
        no_rows = Instances.from_features(self.header, np.empty((0, len(self.header.features))))
        tables = [self.compute_table(node) for node in range(len(self.parents))]
        return format_xmlbif(self.discretizer.apply(no_rows).header, self.parents, tables)

    def get_measures(self) -> dict[str, float]:
        comparisons = ("ExtraArcs", "MissingArcs", "ReversedArcs", "Divergence")
        scores = self.compute_scores()
        scores["Entropy"] = scores.pop("ENTROPY")
        return {f"measure{name}": 0.0 for name in comparisons} | {
            f"measure{name}Score": score for name, score in scores.items()
        }

    def validate_fields(self) -> None:
        node_count = len(self.header.attributes)
        require_valid(
            len(self.parents) == len(self.counts) == node_count == len(self.modes) + 1,
            "parents, counts and modes must have an entry per attribute",
        )
        require_valid(
            all(parent in range(node_count) for parents in self.parents for parent in parents),
            "a parent index is out of range",
        )
        require_valid(
            all(counts.ndim == 2 and counts.shape[1] > 1 for counts in self.counts),
            "counts must have shape (parent configurations, labels + 1)",
        )


@register_scheme("weka.classifiers.bayes.BayesNet")
class BayesNet(BaseEstimator):
    """A Bayesian network on discretized attributes. The default structure is naive Bayes.

    Examples
    --------
    >>> X = [[a, b] for a in "ft" for b in "ft"] * 5
    >>> model = BayesNet(search="TAN").fit(X, ["same", "different", "different", "same"] * 5)
    >>> model.predict([["f", "t"], ["t", "t"]]).tolist()
    ['different', 'same']
    """

    # Redeclared without the alias -D, which has its own meaning here.
    debug = NoEffectFlag("-output-debug-info")
    no_ad_tree = Flag("-D", "Print 'not using ADTree'; results are the same.", rank=2)
    search: Wrapped[NetworkSearch] = Wrapped(
        "-Q", "K2 -P 1", "The structure search; its options follow --.", ("network search",)
    )
    estimator: Wrapped[SimpleEstimator] = Wrapped(
        "-E",
        "SimpleEstimator",
        "The estimator of the tables; its options follow the next --.",
        ("network estimator",),
    )

    def take_options(self, arguments: Arguments, skipped_flags: Collection[str] = ()) -> None:
        """Read ``-Q search -- options -E estimator -- options`` before the other options."""
        if (search := arguments.take_value("-Q")) is not None:
            tokens = arguments.take_passed_on()
            end = tokens.index("-E") if "-E" in tokens else len(tokens)
            super().take_options(Arguments(["-Q", search, "--", *tokens[:end]]))
            self._take_estimator(remaining := Arguments(tokens[end:]))
            remaining.reject_remaining(self.name)
        self._take_estimator(arguments)
        super().take_options(arguments, skipped_flags)

    def _take_estimator(self, arguments: Arguments) -> None:
        if (estimator := BayesNet.estimator.read_value(arguments)) is not None:
            self.estimator = estimator

    def build_model(self, data: Instances) -> BayesNetModel:
        data = data.drop_unlabeled()
        discretizer, binned = Transform(), data
        if data.header.kinds - {"nominal"}:
            discretizer, binned = SupervisedDiscretize(as_weka=self.as_weka).run(data)
        codes = get_label_codes(binned)
        modes = np.zeros(len(codes), np.int32)
        for j, label_count in enumerate(binned.header.arity.tolist()):
            modes[j] = np.bincount(codes[j], data.weights)[: label_count or 1].argmax()
        nodes = _make_node_data(binned, codes, modes, data.class_indices)
        searched = replace(nodes, weights=np.ones(len(data))) if self.as_weka else nodes
        structure = self.search.find_structure(searched)
        counts = []
        for node, parents in enumerate(structure):
            size, label_count = nodes.count_configurations(parents), int(nodes.label_counts[node])
            check_table_size(size, label_count, f"BayesNet's table for {data.header.names[node]}")
            configurations, alpha = nodes.encode_configurations(parents), self.estimator.alpha
            counts.append(
                count_table(
                    configurations, size, nodes.codes[node], label_count, data.weights, alpha
                )
            )
        return BayesNetModel(
            header=data.header,
            discretizer=discretizer,
            modes=modes,
            parents=tuple(map(tuple, structure)),
            counts=tuple(counts),
            alpha=self.estimator.alpha,
            sample_size=searched.weights.sum().item(),
            uses_ad_tree=not self.no_ad_tree,
        )
