"""The parts of scikit-learn's protocol that predictors and transformers share.

scikit-learn is imported only when one of its own hooks is called.
"""

from typing import Any, ClassVar, Self

import numpy as np
lazy from sklearn.exceptions import NotFittedError
lazy from sklearn.utils.metadata_routing import MetadataRequest

from pyweka_meta.core.scheme import Scheme
from pyweka_meta.data.instances import Instances
lazy from pyweka_meta.estimator.saved_scheme import SavedScheme
lazy from pyweka_meta.estimator.validation import InputSchema, make_query_data
lazy from pyweka_meta.serialization.attachments import Attachment


class EstimatorProtocol(Scheme):
    """The training columns of a fitted scheme, and metadata routing."""

    #: The metadata that each method requests by default.
    routed_metadata: ClassVar[dict[str, tuple[str, ...]]] = {}

    n_features_in_: int
    feature_names_in_: np.ndarray
    _schema: InputSchema

    def _set_schema(self, schema: InputSchema) -> None:
        self._schema = schema
        self.n_features_in_ = len(schema.header.features)
        vars(self).pop("feature_names_in_", None)
        if schema.has_names:
            self.feature_names_in_ = np.array([a.name for a in schema.header.features], object)

    def get_input_schema(self) -> InputSchema:
        """Return the description of the training columns, or raise NotFittedError."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {self.name} is not fitted yet; call fit first")
        return self._schema

    def make_query_data(self, X: Any) -> Instances:
        """Convert ``X`` to the training header, row for row. An unseen label counts as missing."""
        return make_query_data(X, self.get_input_schema(), self.name)

    def to_attachment(self) -> Attachment:
        """Return the stored form that a model file uses for a scheme inside an external estimator."""
        if self.__sklearn_is_fitted__():
            return self._make_fitted_attachment()
        return SavedScheme.from_scheme(self)

    def _make_fitted_attachment(self) -> Attachment:
        raise NotImplementedError

    def __sklearn_is_fitted__(self) -> bool:
        return "_schema" in vars(self)

    def get_metadata_routing(self) -> Any:
        """Return the metadata that scikit-learn's routing passes to each method."""
        if "_metadata_request" in vars(self):
            return self._metadata_request.__sklearn_clone__()
        request = MetadataRequest(owner=self.name)
        for method, names in self.routed_metadata.items():
            for name in names:
                getattr(request, method).add_request(param=name, alias=True)
        return request

    def _set_request(self, method: str, aliases: dict[str, bool | str | None]) -> Self:
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            if name not in self.routed_metadata.get(method, ()):
                raise TypeError(f"{self.name}.{method} takes no metadata named {name!r}")
            getattr(request, method).add_request(param=name, alias=alias)
        # sklearn.clone copies the attribute of this name.
        self._metadata_request: Any = request
        return self

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Choose the metadata that routing passes to ``fit``, as on scikit-learn's estimators."""
        return self._set_request("fit", aliases)
