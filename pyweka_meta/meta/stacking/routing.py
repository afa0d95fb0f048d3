"""Reads the meta decision tree of a trained model, whatever scheme built it."""

from typing import NamedTuple

import numpy as np

from pyweka_meta.core.learner import Learner
from pyweka_meta.core.model import Model
from pyweka_meta.data.arrays import Floats, Ints
from pyweka_meta.data.instances import Instances
from pyweka_meta.meta.combiners.meta_tree import (
    MetaTree,
    TreeSummary,
    calibrate_outputs,
    find_meta_tree,
)
from pyweka_meta.meta.ensemble import CombinedModel
from pyweka_meta.meta.stacking.base import Stacking
from pyweka_meta.meta.wrapper import DelegatingModel
from pyweka_meta.runtime.errors import InputError


class Routes(NamedTuple):
    """The predictions for some rows, and each row's way through the meta decision tree."""

    tree: MetaTree
    #: Equal to ``model.predict(data)``.
    predictions: Floats
    #: The learners' predictions as the tree sees them, of shape (rows, learners, outputs).
    outputs: Floats
    #: Each row's index into ``tree.learners``.
    learner_indices: Ints
    #: Each row's leaf, or the first node that tests a value it lacks.
    nodes: Ints

    def get_learner_names(self) -> np.ndarray:
        """Return each row's learner, as an array of strings."""
        return np.asarray(np.array(self.tree.learners, object)[self.learner_indices])

    def format_paths(self) -> np.ndarray:
        """Return each row's tests joined by "and", as an array of strings."""
        paths = np.empty(len(self.tree.selector.tree), object)
        for node in np.flatnonzero(np.bincount(self.nodes)):
            paths[node] = " and ".join(self.tree.get_path(int(node)))
        return paths[self.nodes]


def grows_meta_tree(learner: Learner) -> bool:
    """Return whether ``learner`` is a stacking scheme whose model has a meta decision tree."""
    return (
        isinstance(learner, Stacking)
        and learner.resolve_options().get_meta_learner().grows_meta_tree
    )


def get_meta_tree(model: Model) -> MetaTree | None:
    """Return the meta decision tree of ``model`` or of the model that it wraps, if there is one."""
    while isinstance(model, DelegatingModel):
        model = model.model
    return find_meta_tree(model.combination) if isinstance(model, CombinedModel) else None


def summarize_meta_tree(model: Model) -> TreeSummary | None:
    """Return the leaves of the model's meta decision tree on its out-of-fold rows, if it has one."""
    tree = get_meta_tree(model)
    return None if tree is None else tree.summarize_leaves()


def unwrap_model(model: Model, data: Instances) -> tuple[CombinedModel, MetaTree, Instances]:
    """Return the stacked model in ``model``, its meta decision tree, and ``data`` as it sees it."""
    tree = get_meta_tree(model)
    while isinstance(model, DelegatingModel):
        data = model.transform_data(data)
        model = model.model
    if tree is None or not isinstance(model, CombinedModel):
        raise InputError(
            "only a model with a meta decision tree, such as StackingMDT's, can explain predictions"
        )
    return model, tree, data


def route_rows(model: Model, data: Instances) -> Routes:
    """Predict ``data`` and trace its rows through the tree. Each base model predicts once.

    Raises
    ------
    InputError
        If ``get_meta_tree(model)`` is None.
    """
    stacked, tree, rows = unwrap_model(model, data)
    distributions = stacked.predict_members(rows)
    outputs = calibrate_outputs(tree.calibrators, distributions)
    selection, nodes = tree.selector.tree.sum_leaf_scores(
        tree.make_selector_data(outputs, rows), tree.selector.scores
    )
    # A wrapper may change the predictions of the model inside it.
    is_unwrapped = stacked is model
    predictions = (
        stacked.combine_members(rows, distributions) if is_unwrapped else model.predict(data)
    )
    return Routes(tree, predictions, outputs, selection.argmax(1).astype(np.int32), nodes)
