"""Portable forms of the objects inside an external estimator that skops should not store."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
lazy import lightgbm
lazy import scipy.stats
lazy import xgboost

from pyweka_meta.serialization.stored import require_valid, stored


@stored("Attachment")
class Attachment:
    """The stored form of an object. A class provides its own through a ``to_attachment`` method."""

    def restore_object(self) -> Any:
        """Return the object that this stands for."""
        raise NotImplementedError


@stored("Booster")
class PortableBooster(Attachment):
    """Boosted trees in LightGBM's text format or XGBoost's UBJSON, which later versions read."""

    library: Literal["lightgbm", "xgboost"]
    content: NDArray[np.uint8]

    def restore_object(self) -> Any:
        if self.library == "lightgbm":
            return lightgbm.Booster(model_str=self.content.tobytes().decode())
        return xgboost.Booster(model_file=bytearray(self.content.tobytes()))


@stored("SearchDistribution")
class PortableDistribution(Attachment):
    """A frozen scipy distribution of a randomized search, whose own state includes source code."""

    name: str
    arguments: tuple[float, ...]
    keywords: tuple[tuple[str, float], ...]

    def restore_object(self) -> Any:
        family = getattr(scipy.stats, self.name)
        is_family = isinstance(family, scipy.stats.rv_continuous | scipy.stats.rv_discrete)
        require_valid(is_family, f"{self.name} is not a distribution")
        return family(*self.arguments, **dict(self.keywords))


def _make_distribution(frozen: Any) -> PortableDistribution | None:
    name = frozen.dist.name
    if type(getattr(scipy.stats, name, None)) is not type(frozen.dist):
        return None
    return PortableDistribution(name, frozen.args, tuple(frozen.kwds.items()))


def make_attachment(value: Any) -> Attachment | None:
    """Return the portable form of ``value``, or None if skops stores it."""
    cls = type(value)
    if hasattr(cls, "to_attachment"):
        attachment: Attachment = value.to_attachment()
        return attachment
    match cls.__module__.partition(".")[0], cls.__name__:
        case "lightgbm", "Booster":
            return PortableBooster(
                "lightgbm", np.frombuffer(value.model_to_string().encode(), np.uint8)
            )
        case "xgboost", "Booster":
            return PortableBooster("xgboost", np.frombuffer(value.save_raw("ubj"), np.uint8))
        case "scipy", "rv_continuous_frozen" | "rv_discrete_frozen":
            return _make_distribution(value)
    return None
