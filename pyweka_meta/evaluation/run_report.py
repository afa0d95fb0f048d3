"""The sections of a classifier command's output, in Weka's layout."""

from collections.abc import Callable, Sequence

from pyweka_meta.evaluation.predictions import Predictions
from pyweka_meta.evaluation.run import EvaluationRun
from pyweka_meta.formatting.numbers import format_fixed


def _format_time(activity: str, seconds: float) -> str:
    return f"\nTime taken to {activity}: {format_fixed(seconds, 2)} seconds\n"


def describe_test_set(run: EvaluationRun) -> str:
    if len(run.folds) > 1:
        return "under cross-validation"
    if run.folds:
        return "on test split"
    return "on test data" if run.test_predictions else "on training data"


def format_model_section(run: EvaluationRun, option_tokens: Sequence[str]) -> str:
    options = "".join(f'"{token}" ' if " " in token else f"{token} " for token in option_tokens)
    text = f"\nOptions: {options}\n" if option_tokens else ""
    text += f"\n=== Classifier model (full training set) ===\n\n{run.get_model().format_text()}\n"
    return text + _format_time("build model", run.build_seconds)


def format_evaluation_sections(
    run: EvaluationRun,
    format_report: Callable[[list[Predictions]], str],
    includes_training_data: bool,
) -> str:
    """Return the report on the training data, any fold models, and the held-out report."""
    text = ""
    if run.training_predictions and includes_training_data:
        text += _format_time("test model on training data", run.training_test_seconds)
        text += f"\n=== Error on training data ===\n\n{format_report(run.training_predictions)}"
    for number, model_text in enumerate(run.fold_texts, 1):
        if len(run.folds) == 1:
            text += f"\n=== Classifier model (training split) ===\n\n{model_text}\n"
        else:
            text += f"\n=== Classifier model (training fold {number}) ===\n\n{model_text}"
    if not run.test_predictions:
        return text
    if len(run.folds) > 1:
        text += _format_time("perform cross-validation", run.test_seconds)
        text += f"\n\n=== {_describe_folds(run)} ===\n\n"
    else:
        text += _format_time(f"test model {describe_test_set(run)}", run.test_seconds)
        text += f"\n=== Error {describe_test_set(run)} ===\n\n"
    return text + format_report(run.test_predictions)


def _describe_folds(run: EvaluationRun) -> str:
    data = run.test_predictions[0].data
    if data.times is not None:
        return "Cross-validation in time order"
    if data.groups is not None:
        return "Cross-validation by group"
    return "Stratified cross-validation" if data.class_count else "Cross-validation"
