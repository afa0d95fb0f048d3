"""Weka's meta package in Python: stacking with meta decision trees, and its alternatives.

Names are imported when first used, so that a command loads only the schemes that it runs.
``__init__.pyi`` declares them for type checkers.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any

from pyweka_meta.core.scheme_index import SCHEMES

__version__ = "0.3.0"

_FUNCTIONS_AND_TYPES = {
    "Attribute": "pyweka_meta.data.attribute",
    "InputError": "pyweka_meta.runtime.errors",
    "Instances": "pyweka_meta.data.instances",
    "LevelOne": "pyweka_meta.meta.level_one",
    "compare": "pyweka_meta.experiment.compare",
    "cross_validate": "pyweka_meta.evaluation.cross_validation",
    "compute_learning_curve": "pyweka_meta.evaluation.learning_curve",
    "jobs": "pyweka_meta.runtime.parallel",
    "load": "pyweka_meta.io.loading",
    "load_model": "pyweka_meta.estimator.saving",
    "plot_confusion": "pyweka_meta.evaluation.plots",
    "plot_predictions": "pyweka_meta.evaluation.plots",
    "plot_residuals": "pyweka_meta.evaluation.plots",
    "plot_roc": "pyweka_meta.evaluation.plots",
    "plot_tree": "pyweka_meta.evaluation.plots",
    "register_scheme": "pyweka_meta.core.registry",
    "select_attributes": "pyweka_meta.attribute_selection.selection",
    "save": "pyweka_meta.io.saving",
}
_EXPORTS = _FUNCTIONS_AND_TYPES | {
    name: module for kind, _, module, name in SCHEMES if kind not in ("command", "metric")
}
_RUNNABLE = {name for kind, _, _, name in SCHEMES if kind in ("classifier", "filter")}
__all__ = sorted(_EXPORTS)


class _SchemeFinder:
    """Makes ``python -m pyweka_meta.NAME`` work for every learner and filter."""

    @staticmethod
    def find_spec(fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, name = fullname.partition(".")
        if package != __name__ or name not in _RUNNABLE:
            return None
        return spec_from_file_location(fullname, os.path.join(__path__[0], "__main__.py"))


class _Package(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        # A module-level __getattr__ would come after the entry module of the same name.
        if name in _EXPORTS:
            return getattr(import_module(_EXPORTS[name]), name)
        return super().__getattribute__(name)

    def __dir__(self) -> list[str]:
        return __all__


sys.meta_path.append(_SchemeFinder)
sys.modules[__name__].__class__ = _Package
