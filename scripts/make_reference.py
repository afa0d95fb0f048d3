"""Write the generated parts of the manual from the declarations and docstrings in the code."""

import inspect
import re
from annotationlib import Format
from collections import defaultdict
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

import pyweka_meta
from pyweka_meta.cli.commands.list_schemes import group_entries
from pyweka_meta.cli.help import get_summary
from pyweka_meta.core.options import Option
from pyweka_meta.core.registry import get_entries
from pyweka_meta.estimator.base import BaseEstimator

DOCS = Path(__file__).parents[1] / "docs"
OPTIONS_INTRODUCTION = """\
# Options

`scripts/make_reference.py` writes this page from the declarations in the code, as `-h` prints them.

A `"SPEC"` is a name with its options, in quotes: `-B "J48 -C 0.1"`. The options of a `-W NAME` come
last, after `--`. A `RANGE` lists positions or names, as in `1,3-5,last` or `id,age`. In Python a scheme
takes its option string, the keywords, or both.
"""
REFERENCE_INTRODUCTION = """\
# Python reference

`scripts/make_reference.py` writes this page from the docstrings. Each scheme's keywords are in
[Options](options.md).
"""
COMMAND_TITLES = {
    "classify": "A learner's command line",
    "filter": "A filter's command line",
    "select_attributes": "An attribute evaluator's command line",
}
#: The classes whose objects users get back or inherit from, with the methods meant for them.
DOCUMENTED_CLASSES = {
    "estimator.base.BaseEstimator": "fit predict predict_proba score save get_params set_params",
    "data.instances.Instances": "take with_class to_pandas from_pandas to_liac from_liac",
    "data.attribute.Attribute": "",
    "evaluation.statistics.Statistics": "score",
    "evaluation.statistics.ClassificationStatistics": "compute_per_class",
    "evaluation.statistics.RegressionStatistics": "compute_correlation",
    "evaluation.learning_curve.LearningCurve": "plot to_pandas",
    "meta.level_one.LevelOne": "from_predictions accuracies fit cross_predict",
    "meta.stacking.stacking_mdt.StackingMDT": "explain with_combiner",
    "experiment.study.Study": "errors p_values to_pandas to_markdown to_latex to_html",
    "metrics.base.Metric": "compute_score score_rows compute_row_losses",
    "runtime.errors.InputError": "",
}
CLASS_TABLE = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->)", re.DOTALL)


def format_option_table(options: Iterable[Option[Any]], has_keywords: bool = True) -> str:
    rows = []
    for option in options:
        usage = f"`{option.flag} {option.placeholder}".rstrip() + "`" if option.flag else ""
        cells = [usage, *([f"`{option.name}`"] if has_keywords else []), option.format_help()]
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n")
    heading = (
        "| flag | keyword | meaning |\n|---|---|---|\n"
        if has_keywords
        else "| flag | meaning |\n|---|---|\n"
    )
    return heading + "".join(rows) if rows else ""


def get_declared_options(cls: Any) -> list[Option[Any]]:
    common = BaseEstimator.declared_options.values()
    return [option for option in cls.declared_options.values() if option not in common]


def format_options_page() -> str:
    parts = [OPTIONS_INTRODUCTION]
    for name, title in COMMAND_TITLES.items():
        command = import_module(f"pyweka_meta.cli.commands.{name}").Command
        parts.append(f"## {title}\n\n{format_option_table(get_declared_options(command), False)}")
    for verb in ("compare", "predict", "show"):
        usage = import_module(f"pyweka_meta.cli.commands.{verb}").__doc__
        parts.append(f"## {verb}\n\n```text\n{usage}```\n")
    common = format_option_table(BaseEstimator.declared_options.values())
    parts.append(f"## Every learner\n\nAll other schemes take `-as-weka` too.\n\n{common}")
    for heading, entries in group_entries(include_plugins=False).items():
        parts.append(f"## {heading}\n")
        for entry in entries:
            cls = entry.load_class()
            title = entry.name if entry.kind == "metric" else entry.class_name
            parts.append(f"### {title}\n\n`{entry.full_name}`. {get_summary(cls)}\n")
            parts.append(format_option_table(get_declared_options(cls), entry.kind != "command"))
    return "\n".join(filter(None, parts))


def format_docstring(name: str, member: Any) -> str:
    signature = ""
    if not inspect.isclass(member):
        parameters = inspect.signature(member, annotation_format=Format.STRING).parameters
        shown = [p.replace(annotation=p.empty) for p in parameters.values() if p.name != "self"]
        signature = re.sub(r"=\{.*?\}(?=[,)])", "=...", str(inspect.Signature(shown)))
    summary, _, details = (inspect.getdoc(member) or "").partition("\n\n")
    block = f"\n```text\n{details}\n```\n" if details else ""
    return f"`{name}{signature}`\n\n{summary.replace('``', '`')}\n{block}"


def format_reference_page() -> str:
    parts = [REFERENCE_INTRODUCTION, "## Functions\n"]
    for name in pyweka_meta.__all__:
        if name[0].islower():
            parts.append("### " + format_docstring(name, getattr(pyweka_meta, name)))
    for path, methods in DOCUMENTED_CLASSES.items():
        module, _, name = path.rpartition(".")
        cls = getattr(import_module(f"pyweka_meta.{module}"), name)
        parts.append("## " + format_docstring(name, cls))
        parts += ["### " + format_docstring(m, getattr(cls, m)) for m in methods.split()]
    return "\n".join(parts)


def format_class_table() -> str:
    packages = defaultdict(list)
    for entry in sorted(get_entries(include_plugins=False), key=lambda entry: entry.full_name):
        if entry.full_name.startswith("weka."):
            packages[entry.full_name.rpartition(".")[0]].append(entry.name)
    rows = (
        f"| `{package}` | {', '.join(names)} |\n" for package, names in sorted(packages.items())
    )
    return "\n| Package | Classes |\n|---|---|\n" + "".join(rows) + "\n"


def format_pages() -> dict[Path, str]:
    porting = (DOCS / "porting.md").read_text("utf-8")
    return {
        DOCS / "options.md": format_options_page(),
        DOCS / "reference.md": format_reference_page(),
        DOCS / "porting.md": CLASS_TABLE.sub(format_class_table(), porting),
    }


if __name__ == "__main__":
    for path, text in format_pages().items():
        path.write_text(text, encoding="utf-8")
