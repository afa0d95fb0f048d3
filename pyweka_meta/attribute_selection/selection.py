"""Runs a search with an evaluator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from pyweka_meta.attribute_selection.evaluator import (
    EVALUATOR_KINDS,
    AttributeEvaluator,
    Evaluator,
    SubsetEvaluator,
)
from pyweka_meta.attribute_selection.greedy_stepwise import GreedyStepwise
from pyweka_meta.attribute_selection.ranker import Ranker
from pyweka_meta.attribute_selection.report import (
    format_fold_counts,
    format_fold_ranks,
    format_heading,
    format_ranking,
    format_subset,
)
from pyweka_meta.attribute_selection.search import SEARCH_KINDS, Ranking, Search
from pyweka_meta.attribute_selection.subset_search import SubsetSearch
from pyweka_meta.core.member_options import Member
from pyweka_meta.core.registry import as_scheme
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.splitting import make_folds
from pyweka_meta.estimator.transformer import FittedTransform
from pyweka_meta.evaluation.folds import map_folds
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.parallel import limit_jobs_by_size


@dataclass(frozen=True, repr=False)
class Selection:
    """The result of attribute selection. ``str`` gives Weka's report.

    Attributes
    ----------
    header : Header
        The attributes that were selected from.
    features : sequence of int
        The selected indices into ``header.features``: by rank after a ranking, else ascending.
    ranking : Ranking or None
    report : str
    transform : Transform or None
        For PrincipalComponents, the transform that gives the attributes of ``header``.
    """

    header: Header
    features: Sequence[int]
    ranking: Ranking | None
    report: str
    transform: FittedTransform | None = None

    @property
    def names(self) -> list[str]:
        """The names of the selected attributes."""
        return [self.header.features[feature].name for feature in self.features]

    @property
    def merits(self) -> dict[str, float]:
        """The merit of every ranked attribute, in rank order. It is empty without a ranking."""
        if self.ranking is None:
            return {}
        names = [self.header.features[feature].name for feature in self.ranking.features]
        return dict(zip(names, self.ranking.merits, strict=True))

    @property
    def columns(self) -> tuple[int, ...]:
        """The indices into ``header.attributes`` of the selected features, and then of the class."""
        class_indices = () if self.header.class_index is None else (self.header.class_index,)
        return *self.header.to_attribute_indices(self.features), *class_indices

    def __str__(self) -> str:
        return self.report

    def __repr__(self) -> str:
        return f"<Selection of {', '.join(self.names) or 'no attributes'}>"


def resolve_search(evaluator: Evaluator, search: Any) -> Search:
    """Return ``search`` as a scheme that suits ``evaluator``. None means Ranker or BestFirst."""
    scores_subsets = isinstance(evaluator, SubsetEvaluator)
    default = "BestFirst" if scores_subsets else "Ranker"
    scheme: Search = as_scheme(default if search is None else search, SEARCH_KINDS)
    if isinstance(scheme, SubsetSearch) != scores_subsets:
        raise InputError(
            f"{evaluator.name} scores {'subsets' if scores_subsets else 'single attributes'}, so "
            f"it needs a search such as {default}, got {scheme.name}"
        )
    return scheme.resolve_options(evaluator.as_weka)


def _select_ranked(header: Header, ranking: Ranking, heading: str) -> Selection:
    features = ranking.features[: ranking.selected_count]
    return Selection(header, features, ranking, heading + format_ranking(header, ranking))


def _rank_attributes(evaluator: AttributeEvaluator, ranker: Ranker, data: Instances) -> Selection:
    scores = evaluator.score_attributes(data)
    header = scores.header or data.header
    ranking = ranker.rank_features(scores.merits, header)
    supervising = header if evaluator.get_capabilities().requires_class else None
    heading = format_heading(supervising, ranking.text, "Evaluator", scores.text)
    return replace(_select_ranked(header, ranking, heading), transform=scores.transform)


def _search_subsets(evaluator: SubsetEvaluator, search: SubsetSearch, data: Instances) -> Selection:
    header, kind = data.header, "Subset Evaluator"
    text, scorer = evaluator.format_text(header), evaluator.make_scorer(data)
    if isinstance(search, GreedyStepwise) and search.ranking:
        ranking = search.rank_features(scorer, header)
        return _select_ranked(header, ranking, format_heading(header, ranking.text, kind, text))
    result = search.search_subsets(scorer, header)
    features = sorted(scorer.extend_subset(result.subset))
    report = format_heading(header, result.text, kind, text) + format_subset(header, features)
    return Selection(header, features, None, report)


def run_selection(evaluator: Evaluator, search: Search, data: Instances) -> Selection:
    """Select attributes with a resolved evaluator and the search from ``resolve_search``."""
    evaluator.check_data(data)
    if isinstance(evaluator, AttributeEvaluator):
        return _rank_attributes(evaluator, cast(Ranker, search), data)
    return _search_subsets(cast(SubsetEvaluator, evaluator), cast(SubsetSearch, search), data)


def format_stability(
    evaluator: Evaluator, search: Search, data: Instances, fold_count: int, seed: int
) -> str:
    """Repeat the selection on the training rows of each fold, and return Weka's summary."""
    folds = make_folds(data, fold_count, seed)
    selections = map_folds(lambda train, _: run_selection(evaluator, search, train), data, folds)
    is_stratified = data.class_count and data.times is None
    text = f"\n\n=== Attribute selection {fold_count} fold cross-validation "
    text += f"{'(stratified), ' if is_stratified else ''}seed: {seed} ===\n\n"
    if rankings := [selection.ranking for selection in selections if selection.ranking]:
        return text + format_fold_ranks(data.header, rankings)
    return text + format_fold_counts(data.header, [selection.features for selection in selections])


def select_attributes(
    data: Instances,
    evaluator: Any = "CfsSubsetEval",
    search: Any = None,
    folds: int | None = None,
    seed: int = 1,
) -> Selection:
    """Select attributes on all rows of ``data``.

    To evaluate a learner on selected attributes, use AttributeSelectedClassifier instead: it
    selects inside each fold, so that the test rows do not influence the selection.

    Parameters
    ----------
    data : Instances
    evaluator : Evaluator or spec
    search : Search or spec, optional
        By default Ranker or BestFirst, whichever suits the evaluator.
    folds : int, optional
        If given, the report also shows how the selection varies over this many folds.
    seed : int
        The seed of those folds.

    Returns
    -------
    Selection
    """
    if not isinstance(data, Instances):
        raise InputError(
            f"data must be Instances, got {type(data).__name__}; see Instances.from_pandas"
        )
    evaluator = as_scheme(evaluator, EVALUATOR_KINDS).resolve_options()
    search = resolve_search(evaluator, search)
    with limit_jobs_by_size(len(data) * len(data.attributes)):
        selection = run_selection(evaluator, search, data)
        if folds is not None and selection.transform is not None:
            raise InputError(
                f"{evaluator.name} makes new attributes in each fold, so its selection cannot "
                "be cross-validated"
            )
        stability = "" if folds is None else format_stability(evaluator, search, data, folds, seed)
    return replace(selection, report=selection.report + stability)


class SelectingScheme(Scheme):
    """The options ``-E`` and ``-S`` of a scheme that selects attributes."""

    evaluator: Member[Evaluator] = Member(
        "-E", "CfsSubsetEval", "The evaluator, with its options.", EVALUATOR_KINDS
    )
    search: Member[Search] = Member(
        "-S", None, "The search. Default: BestFirst or Ranker, as -E needs.", SEARCH_KINDS
    )

    def check_options(self) -> None:
        super().check_options()
        vars(self)["search"] = resolve_search(self.evaluator, self.search)
