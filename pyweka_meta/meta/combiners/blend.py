"""Blend: a combiner that selects or mixes other combiners."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyweka_meta.core.capabilities import ANY_TARGET, Capabilities
from pyweka_meta.core.member_options import Members
from pyweka_meta.core.options import Integer, Seed
from pyweka_meta.core.registry import register_scheme
from pyweka_meta.data.arrays import Floats, normalize_rows
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.combiner import Combination, Combiner
from pyweka_meta.meta.combiners.meta_tree import format_score
from pyweka_meta.meta.combiners.mlj48 import MLJ48
from pyweka_meta.meta.decision_rule import add_decision_rule, fit_gains, scores_predicted_classes
from pyweka_meta.meta.defaults import replace_default_members, with_default_metric
from pyweka_meta.meta.level_one import META_LEARNERS, LevelOne, as_meta_learner, shorten_names
from pyweka_meta.metrics.base import Metric, MetricOption, bind_metric
from pyweka_meta.serialization.stored import stored

_SELECTION_ROUNDS = 10
_REGRESSION_CANDIDATES = ("ShrunkAverage", "Average", "SelectBest", "MLJ48")


@stored("CandidateScores")
class CandidateScores:
    """The cross-validated scores of a blend's candidates, and their weights in it."""

    names: tuple[str, ...]
    scores: Floats
    weights: Floats


@stored("Blended", expert_tree="experts")
class BlendedCombination(Combination):
    """A weighted mean of other combinations."""

    members: tuple[Combination, ...]
    weights: Floats
    leaderboard: str
    #: A meta decision tree that describes the learners. It takes no part in predictions.
    expert_tree: Combination
    #: By the blend's metric, or else by accuracy or RMSE.
    candidates: CandidateScores | None = None

    def combine(self, distributions: Floats, data: Instances) -> Floats:
        outputs = np.array([member.combine(distributions, data) for member in self.members])
        mixture: Floats = np.einsum("m,mnc->nc", self.weights, outputs)
        return normalize_rows(mixture) if mixture.shape[1] > 1 else mixture

    def get_learner_weights(self) -> Floats | None:
        weights = [member.get_learner_weights() for member in self.members]
        if any(member_weights is None for member_weights in weights):
            return None
        return np.asarray(self.weights @ np.array(weights))

    def get_parts(self) -> tuple[Combination, ...]:
        return self.expert_tree, *self.members

    def format_text(self) -> str:
        return f"{self.leaderboard}\nWho is expert where\n\n{self.expert_tree.format_text()}"


class _Entry(NamedTuple):
    """A row of the leaderboard."""

    kind: str
    name: str
    predictions: Floats


def _select_greedily(loss: Metric, data: Instances, predictions: list[Floats]) -> Floats:
    """Return the fraction of the rounds in which each of ``predictions`` is added."""
    counts, total = np.zeros(len(predictions)), np.zeros(predictions[0].shape)
    for size in range(1, _SELECTION_ROUNDS + 1):
        losses = [loss.compute_loss(data, (total + added) / size) for added in predictions]
        best = int(np.argmin(losses))
        counts[best] += 1
        total += predictions[best]
    return counts / _SELECTION_ROUNDS


def _format_leaderboard(entries: list[_Entry], metrics: list[Metric], data: Instances) -> str:
    """Return a table of the entries' scores, sorted by the first of ``metrics``."""
    width = max(len(metric.title) for metric in metrics) + 2
    lines = ["".join(metric.title.rjust(width) for metric in metrics)]
    for entry in sorted(entries, key=lambda e: metrics[0].compute_loss(data, e.predictions)):
        cells = (format_score(m.compute_score(data, entry.predictions), m.title) for m in metrics)
        scores = "".join(f" {cell}".rjust(width) for cell in cells)
        lines.append(f"{scores}  {entry.kind:10}{entry.name}")
    return "Leaderboard, on the inner folds\n\n" + "\n".join(lines) + "\n"


@register_scheme("pyweka_meta.Blend")
class Blend(Combiner):
    """Cross-validates combiners on the level-one data, and mixes them by greedy selection.

    Each of ten rounds adds the combiner, perhaps again, that most improves the mixture's score. The
    first wins a tie (Caruana and others, 2004). For a metric of predicted classes, it mixes by Brier
    score and then fits the decision rule.
    """

    capabilities = Capabilities(targets=ANY_TARGET)
    grows_meta_tree = True

    candidates: Members[Any] = Members(
        "-C",
        ("Logit", "Average", "SelectBest", "MLJ48"),
        "A candidate combiner; repeat it for more. "
        "For a numeric class, ShrunkAverage replaces Logit in the default.",
        META_LEARNERS,
    )
    folds = Integer("-X", 5, "Number of folds on the level-one data.", low=2)
    seed = Seed("-S", 1, "Seed of those folds.")
    metric = MetricOption("What it optimizes. Default: the Brier score, or RMSE.")

    def learn_combination(self, level_one: LevelOne) -> Combination:
        data = level_one.data
        reported = bind_metric(self.metric or ("accuracy" if data.class_count else None), data)
        has_rule = scores_predicted_classes(reported, data)
        loss = bind_metric("brier", data) if has_rule else reported
        member_metric = None if has_rule or self.metric is None else loss
        blend = self
        if not data.class_count:
            blend = replace_default_members(self, {"candidates": _REGRESSION_CANDIDATES})
        candidates = [with_default_metric(scheme, member_metric) for scheme in blend.candidates]
        predictions = [level_one.cross_predict(c, self.folds, self.seed) for c in candidates]
        # With times, the earliest rows have no prediction.
        is_tested = ~np.isnan(np.array(predictions)).all((0, 2))
        tested, predictions = level_one.take(is_tested), [p[is_tested] for p in predictions]
        weights = _select_greedily(loss, tested.data, predictions)
        selected = np.flatnonzero(weights)
        names = shorten_names([candidate.name for candidate in candidates])
        entries = [
            *map(
                partial(_Entry, "learner"),
                tested.names,
                tested.get_scored_outputs(loss),
                strict=True,
            ),
            *map(partial(_Entry, "combiner"), names, predictions, strict=True),
        ]
        metrics = [loss, reported] if has_rule else [loss]
        leaderboard = _format_leaderboard(entries, metrics, tested.data)
        mixture = " + ".join(f"{weights[index]:g} {names[index]}" for index in selected)
        scores = [reported.compute_score(tested.data, p) for p in predictions]
        expert_learner = with_default_metric(MLJ48().resolve_options(), member_metric)
        combination = BlendedCombination(
            members=tuple(
                as_meta_learner(candidates[index]).train_combination(level_one)
                for index in selected
            ),
            weights=weights[selected],
            leaderboard=f"{leaderboard}\nChosen: {mixture}\n",
            expert_tree=expert_learner.train_combination(level_one),
            candidates=CandidateScores(names, np.array(scores), weights),
        )
        if self.metric is None or not has_rule:
            return combination
        gains = fit_gains(reported, tested.data, np.einsum("m,mnc->nc", weights, predictions))
        return add_decision_rule(combination, gains, reported, data)
