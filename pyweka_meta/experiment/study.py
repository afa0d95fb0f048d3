"""What ``compare`` returns."""

from typing import TYPE_CHECKING, Any

from pyweka_meta.data.instances import Instances
from pyweka_meta.data.source import copy_rows
from pyweka_meta.experiment.results import StudyResults
from pyweka_meta.experiment.schemes import LabeledScheme
from pyweka_meta.io.atomic_write import open_atomic
from pyweka_meta.io.input_file import PathLike
from pyweka_meta.metrics.base import Metric
lazy from pyweka_meta.experiment.reports.charts import (
    draw_critical_difference,
    draw_score_against_time,
)
lazy from pyweka_meta.experiment.reports.formats import format_latex, format_markdown, format_text
lazy from pyweka_meta.experiment.reports.html_page import format_html
lazy from pyweka_meta.experiment.reports.tables import Analysis
lazy from pyweka_meta.experiment.reports.trees import grow_tree_report
lazy from pyweka_meta.experiment.weka.result_table import build_result_table
lazy from pyweka_meta.meta.stacking.routing import grows_meta_tree

if TYPE_CHECKING:
    import pandas


def _save_document(text: str, path: PathLike | None) -> str:
    if path is not None:
        with open_atomic(path) as file:
            # A name that came from a file name may hold undecodable bytes.
            file.write(text.encode(errors="replace"))
    return text


class Study(StudyResults):
    """The results of ``compare``, with their tables and charts. ``str`` gives the tables.

    Arrays have shape (datasets, schemes), with NaN where a scheme failed. The methods that format
    tables return the text, and also write it if they get a ``path``. Their ``against`` is the
    label or number from 1 of the scheme that the others are compared with, by default the last;
    ``corrected`` chooses the corrected resampled t-test, and ``alpha`` is its level.

    Attributes
    ----------
    datasets, schemes : list of str
    metric : Metric
    failures : list of str
        A message for each data set or scheme that failed.
    computed : int
        The number of results, each of one scheme on one fold, that no store provided.
    """

    def __init__(self, labeled_schemes: list[LabeledScheme], metric: Metric) -> None:
        super().__init__(labeled_schemes, metric)
        self._tree_inputs: list[tuple[str, LabeledScheme, Instances]] = []

    def store_tree_data(self, name: str, schemes: list[LabeledScheme], data: Instances) -> None:
        """Keep a data set, without its caches, if ``to_html`` will need it to grow trees."""
        growers = [
            scheme
            for scheme in schemes
            if (name, scheme.label) in self.results and grows_meta_tree(scheme.learner)
        ]
        if growers:
            data = copy_rows(data)
            self._tree_inputs += [(name, scheme, data) for scheme in growers]

    def to_instances(self) -> Instances:
        """Return one row for each scheme, data set, run and fold, with the Experimenter's columns."""
        return build_result_table(self)

    def to_pandas(self) -> pandas.DataFrame:
        """Return ``to_instances`` as a frame."""
        return self.to_instances().to_pandas()

    def to_markdown(
        self,
        path: PathLike | None = None,
        *,
        against: str | int | None = None,
        corrected: bool = True,
        alpha: float = 0.05,
    ) -> str:
        """Return the tables as Markdown."""
        tables = Analysis.from_results(self, against, corrected, alpha).build_tables()
        return _save_document(format_markdown(tables), path)

    def to_latex(
        self,
        path: PathLike | None = None,
        *,
        against: str | int | None = None,
        corrected: bool = True,
        alpha: float = 0.05,
    ) -> str:
        """Return the tables as LaTeX floats, which need the booktabs package."""
        tables = Analysis.from_results(self, against, corrected, alpha).build_tables()
        return _save_document(format_latex(tables), path)

    def to_html(
        self,
        path: PathLike | None = None,
        *,
        against: str | int | None = None,
        corrected: bool = True,
        alpha: float = 0.05,
    ) -> str:
        """Return a self-contained page with the tables, charts and meta decision trees."""
        analysis = Analysis.from_results(self, against, corrected, alpha)
        trees = [tree for inputs in self._tree_inputs if (tree := grow_tree_report(*inputs))]
        return _save_document(format_html(analysis, trees), path)

    def plot_critical_difference(self, alpha: float = 0.05) -> Any:
        """Return a matplotlib Figure of the average ranks, with Nemenyi's test at ``alpha``."""
        return draw_critical_difference(Analysis.from_results(self, alpha=alpha)).render_figure()

    def plot_score_against_time(self) -> Any:
        """Return a matplotlib Figure of each scheme's average score against its processor time."""
        return draw_score_against_time(Analysis.from_results(self)).render_figure()

    def __str__(self) -> str:
        tables = [format_text(Analysis.from_results(self).build_tables())] if self.results else []
        return "\n".join([*tables, *(f"Failed: {failure}" for failure in self.failures)])

    __repr__ = __str__
