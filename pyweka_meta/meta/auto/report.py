"""AutoStack's leaderboard, and the notes that end its text."""

import math
from collections.abc import Sequence

from pyweka_meta.meta.auto.model import LeaderboardRow
from pyweka_meta.meta.auto.training import MemberRun, PoolTrainer
from pyweka_meta.meta.combination import Combination
from pyweka_meta.meta.combiners.blend import BlendedCombination, CandidateScores
from pyweka_meta.meta.ensemble import format_spec_lines
from pyweka_meta.metrics.base import Metric


def _find_candidate_scores(combination: Combination) -> CandidateScores | None:
    while not isinstance(combination, BlendedCombination):
        if not (parts := combination.get_parts()):
            return None
        combination = parts[0]
    return combination.candidates


def make_leaderboard(
    trainer: PoolTrainer, combination: Combination, metric: Metric
) -> tuple[LeaderboardRow, ...]:
    """Return a row for each learner that was tried, then for each candidate combiner."""
    weights, active_runs = combination.get_learner_weights(), trainer.active_runs
    rows = []
    for run in trainer.runs:
        score, tested_rows, weight = math.nan, 0, 0.0
        if run.results:
            level_one = trainer.make_level_one([run])
            score, tested_rows = level_one.compute_scores(metric)[0], len(level_one.data)
        if not run.drop_reason:
            weight = math.nan if weights is None else weights[active_runs.index(run)]
        kept_status = "Fold models" if run.refitted_model is None else "Refitted"
        rows.append(
            LeaderboardRow(
                name=run.member.name,
                kind="learner",
                score=float(score),
                weight=float(weight),
                seconds=run.seconds,
                tested_rows=tested_rows,
                status=run.drop_reason or kept_status,
                spec=run.member.learner.spec,
            )
        )
    if (candidates := _find_candidate_scores(combination)) is not None:
        rows += [
            LeaderboardRow(
                name=name,
                kind="combiner",
                score=float(score),
                weight=float(weight),
                seconds=math.nan,
                tested_rows=max(row.tested_rows for row in rows),
                status="Chosen" if weight else "Not chosen",
                spec=name,
            )
            for name, score, weight in zip(
                candidates.names, candidates.scores, candidates.weights, strict=True
            )
        ]
    sign = -1 if metric.bigger_is_better else 1
    rows.sort(key=lambda row: (row.kind != "learner", math.isnan(row.score), sign * row.score))
    return tuple(rows)


def format_notes(runs: Sequence[MemberRun], row_count: int) -> str:
    """List the members that were dropped, under each reason, and those trained on samples."""
    lines_by_title: dict[str, list[str]] = {}
    for run in runs:
        member = run.member
        if run.drop_reason:
            line = member.name if member.is_optional else member.learner.spec
            error = "" if run.error is None else f": {run.error}"
            lines_by_title.setdefault(run.drop_reason, []).append(line + error)
        elif member.max_rows < row_count:
            line = f"{member.name}: at most {member.max_rows} rows"
            lines_by_title.setdefault("Trained on a sample", []).append(line)
    return "\n".join(
        f"{title}\n{format_spec_lines(lines)}" for title, lines in lines_by_title.items()
    )
