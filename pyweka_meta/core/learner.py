"""The contract between a learner and the code that trains it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from pyweka_meta.core.capabilities import ANY_ATTRIBUTE
from pyweka_meta.core.model import MAX_MAGNITUDE, ConstantModel, Model, check_magnitudes
from pyweka_meta.core.options import Integer, NoEffectFlag, NoEffectInteger
from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.arrays import Floats
from pyweka_meta.data.class_column import CLASS_TYPE_OPTION
from pyweka_meta.data.header import Header
from pyweka_meta.data.instances import Instances
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.fit_cache import get_or_compute, is_fit_cache_enabled
lazy from pyweka_meta.io.loading import load_like


class Learner(Scheme):
    """Options and a ``build_model`` method. Training returns a model, so threads can share a learner."""

    kind: ClassVar[str] = "classifier"
    #: Candidates of a search that differ only in these options go to one ``predict_variants`` call.
    variant_options: ClassVar[tuple[str, ...]] = ()

    debug = NoEffectFlag("-output-debug-info", alias="-D")
    no_capability_checks = NoEffectFlag("-do-not-check-capabilities")
    decimals = Integer(
        "-num-decimal-places",
        2,
        "Decimals in model texts that allow it.",
        low=0,
        high=20,
        omit_default=True,
    )
    batch_size = NoEffectInteger("-batch-size", 100, omit_default=True)

    def train_model(self, data: Instances) -> Model:
        """Validate ``data`` and return the model trained on it."""
        learner = self.resolve_options()
        learner.check_data(data)
        capabilities = learner.get_capabilities()
        if not data.known_weight or (capabilities.requires_features and not data.header.features):
            warning = "Warning: No model could be built, hence ZeroR model is used:"
            preface = f"{self.name}\n{'=' * len(self.name)}\n\n{warning}\n\n"
            return ConstantModel.from_data(data, preface)
        if capabilities.order_invariant:
            data = data.sort_by_table_row()
        return get_or_fit([learner], data, lambda: learner.build_model(data))

    def train_incrementally(self, data: Instances) -> Model:
        """Return the model that Weka's command line builds row by row, where that differs."""
        return self.train_model(data)

    def build_model(self, data: Instances) -> Model:
        """Fit validated data. ``train_model`` calls this on a resolved learner."""
        raise NotImplementedError

    def precompute_shared(self, data: Instances) -> None:
        """Do once, on all threads, the work that many fits on subsets of ``data`` will share."""
        for member in self.get_members():
            if isinstance(member, Learner):
                member.precompute_shared(data)

    def predict_variants(
        self, variants: Sequence[Self], train: Instances, test: Instances
    ) -> list[Floats]:
        """Return each variant's predictions for ``test`` after training on ``train``.

        The variants are resolved, and differ from this learner only in ``variant_options``.
        An override shares work between them, and gives the same results as this implementation.
        """
        return [variant.train_model(train).predict(test) for variant in variants]

    def format_trained_spec(self, model: Model) -> str:
        """Return the spec as Weka shows it once ``model`` has been trained."""
        return self.spec

    def get_load_options(self) -> dict[str, Any]:
        """Return the keywords of ``load`` that suit this learner, for files without declared types."""
        targets = self.get_capabilities().targets
        return {
            "class_type_hint": min(targets) if len(targets) == 1 else None,
            "text_type": "string" if self.reads_text() else "nominal",
        }

    def load_test_data(self, path: str, model_header: Header, **read_options: Any) -> Instances:
        """Read a command's test file in the terms of the training data's header."""
        return load_like(path, model_header, **read_options)

    def check_training_file(self, data: Instances) -> None:
        """Reject a command's training file that is valid input but certainly a mistake."""

    def check_data(self, data: Instances) -> None:
        """Reject data that is outside the class's own capabilities. Members check their own."""
        self._check_target(data)
        accepted_kinds = self.capabilities.attribute_kinds
        if rejected_kinds := data.header.kinds - accepted_kinds:
            attribute = next(a for a in data.header.features if a.kind in rejected_kinds)
            raise InputError(
                f"{self.name} cannot use the {attribute.kind} attribute {attribute.name}; "
                f"leave it out with -ignore, or convert it with a filter in FilteredClassifier"
            )
        if not self.capabilities.missing_values and data.table.has_missing.any():
            attribute = data.header.features[data.table.has_missing.argmax()]
            raise InputError(f"{self.name} cannot use the missing values of {attribute.name}")
        if accepted_kinds != ANY_ATTRIBUTE:
            check_magnitudes(data)

    def _check_target(self, data: Instances) -> None:
        if data.header.class_index is None:
            raise InputError(f"{self.name} needs a class attribute")
        target = data.header.class_attribute
        if data.header.target_kind not in self.capabilities.targets:
            if target.is_nominal:
                raise InputError(
                    f"{self.name} is a regressor, but the class {target.name} is nominal; "
                    f"use ClassificationViaRegression -W {self.name}"
                )
            raise InputError(
                f"{self.name} needs a nominal class, but {target.name} is {target.kind}; choose "
                f"another class with -c, or set {CLASS_TYPE_OPTION} to nominal"
            )
        if target.is_nominal and not target.labels:
            raise InputError(f"the class {target.name} has no labels")
        if len(target.labels) > 2 and not self.capabilities.multiclass:
            raise InputError(
                f"Only binary classification is supported by {self.name}, but {target.name} has "
                f"{len(target.labels)} labels; use MultiClassClassifier -W {self.name}"
            )
        if target.is_number and np.any(np.abs(data.y) > MAX_MAGNITUDE):
            raise InputError(
                f"the class {target.name} holds infinity or a value beyond {MAX_MAGNITUDE:g}"
            )


def get_or_fit[T](
    learners: Sequence[Learner], data: Instances, compute: Callable[[], T], task: Hashable = "fit"
) -> T:
    """Return ``compute()``, which a study evaluates once for equal learners on the same rows."""
    if not is_fit_cache_enabled():
        return compute()
    rows = data.table, data.rows.tobytes(), data.y.tobytes(), data.weights.tobytes()
    identities = tuple(learner.get_identity() for learner in learners)
    return get_or_compute((task, identities, data.header.class_attribute, rows), compute)
