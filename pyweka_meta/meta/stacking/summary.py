"""The base of this package's own stacking schemes, whose text is a short summary."""

from collections.abc import Sequence
from dataclasses import field
from functools import cache

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.model import Model
from pyweka_meta.core.option_parser import join_options
from pyweka_meta.core.options import Flag
from pyweka_meta.data.arrays import Floats
from pyweka_meta.meta.combination import Combination
from pyweka_meta.meta.combiners.meta_tree import ACCURACY_TITLE, find_meta_tree, format_score
from pyweka_meta.meta.ensemble import PAPER_LEARNERS, make_learners_option
from pyweka_meta.meta.level_one import LevelOne
from pyweka_meta.meta.stacking.base import StackedModel, Stacking
from pyweka_meta.metrics.base import bind_metric
from pyweka_meta.serialization.stored import stored

#: For a numeric class, these replace the paper's learners.
REGRESSION_LEARNERS = ("M5P", "IBk -K 77 -X -I", "LinearRegression")


@cache
def _format_default_tokens(learner_class: type[Learner], as_weka: bool) -> list[list[str]]:
    """Return the tokens of each option that the canonical string shows even at its default."""
    options = (option for option in learner_class.declared_options.values() if option.flag)
    defaults = (o.format_tokens(o.resolve_value(None, as_weka), as_weka) for o in options)
    return [tokens for tokens in defaults if tokens]


def _format_changed_options(learner: Learner) -> str:
    """Return the learner's option string without the options that have their default."""
    tokens = learner.format_tokens(inherits_as_weka=True)
    learner_class: type = type(learner)
    for default in _format_default_tokens(learner_class, learner.as_weka):
        # The tokens after "--" are a member's options.
        for start in range(tokens.index("--") if "--" in tokens else len(tokens)):
            if tokens[start : start + len(default)] == default:
                del tokens[start : start + len(default)]
                break
    return join_options(tokens)


@stored("SummarizedStack")
class SummarizedModel(StackedModel):
    """Prints the learners' scores and the combination, then ``middle`` and any members' texts."""

    names: tuple[str, ...] = field(kw_only=True)
    #: Each learner's options that differ from their defaults.
    options: tuple[str, ...] = field(kw_only=True)
    #: Each learner's score on the inner folds, and NaN if there were none.
    scores: Floats = field(kw_only=True)
    score_title: str = field(kw_only=True)

    def _format_scores(self) -> str:
        cells = [format_score(score, self.score_title) for score in self.scores]
        width = max(map(len, [self.score_title, *cells]))
        rows = zip(cells, self.names, self.options, strict=True)
        lines = [f"{cell:>{width}}  {name} {options}".rstrip() for cell, name, options in rows]
        return "\n".join([f"{self.score_title:>{width}}  Base learner, cross-validated", *lines])

    def format_text(self) -> str:
        sections = [self.heading, self._format_scores(), self.combination.format_text()]
        if (tree := find_meta_tree(self.combination)) is not None:
            summary = tree.summarize_leaves()
            learner = "calibrated learner" if tree.calibrators else "learner"
            sections.append(f"{summary.score_title} of each {learner} in each leaf\n\n{summary}")
        if self.middle:
            sections.append(self.middle)
        if self.separator is not None:
            sections.append(f"Base classifiers\n\n{self.format_members()}")
        return "\n\n".join(section.strip("\n") for section in sections) + "\n"


class SummarizedStacking(Stacking):
    """A stacking scheme that defaults to the paper's learners, and prints a summary."""

    classifiers = make_learners_option(
        PAPER_LEARNERS, f"For a numeric class the default is {', '.join(REGRESSION_LEARNERS)}."
    )
    print_members = Flag("-print", "Also print every base learner's model.")

    def _score_learners(self, level_one: LevelOne) -> tuple[Floats, str]:
        if self.metric is None and level_one.data.class_count:
            if not len(level_one.data):
                return np.full(len(level_one.names), np.nan), ACCURACY_TITLE
            return level_one.accuracies(), ACCURACY_TITLE
        metric = bind_metric(self.metric, level_one.data)
        return level_one.compute_scores(metric), metric.title

    def assemble_model(
        self,
        learners: Sequence[Learner],
        members: tuple[Model, ...],
        level_one: LevelOne,
        combination: Combination | None = None,
    ) -> SummarizedModel:
        stacked = super().assemble_model(learners, members, level_one, combination)
        scores, score_title = self._score_learners(level_one)
        model = SummarizedModel(
            header=stacked.header,
            members=members,
            combination=stacked.combination,
            heading=self.name,
            middle="",
            separator="\n\n" if self.print_members else None,
            names=level_one.names,
            options=tuple(map(_format_changed_options, learners)),
            scores=scores,
            score_title=score_title,
        )
        model.level_one, model.learners = stacked.level_one, learners
        return model
