"""Print what a model file holds: its scheme, the columns that it needs, and the model.

Usage:
  pyweka-meta show MODEL [--trust NAME]...

Options:
  --trust NAME  Let the model file use this class or function; repeat it for more.
  -h --help     Show this text.
"""

from pyweka_meta.cli.usage import parse_usage
from pyweka_meta.data.attribute import Attribute
from pyweka_meta.estimator.base import BaseEstimator
from pyweka_meta.estimator.model_file import read_document
from pyweka_meta.estimator.privacy import holds_training_rows
from pyweka_meta.estimator.saving import restore_estimator

_MAX_LISTED_LABELS = 8
_MAX_LISTED_FEATURES = 50


def _describe_attribute(attribute: Attribute) -> str:
    if not attribute.is_nominal:
        return f"{attribute.name} ({attribute.kind})"
    if 0 < len(attribute.labels) <= _MAX_LISTED_LABELS:
        return f"{attribute.name} (nominal: {', '.join(attribute.labels)})"
    return f"{attribute.name} (nominal, {len(attribute.labels)} labels)"


def _format_scheme(estimator: BaseEstimator) -> str:
    """Return the spec of the fit, in which a numeric class may have replaced default members."""
    scheme, model = estimator.get_fitted_scheme(), estimator.get_fitted_model()
    if scheme.as_weka or model.header.classes:
        return scheme.format_spec(inherits_as_weka=False).strip()
    return scheme.format_trained_spec(model).strip()


def run(argv: list[str]) -> int:
    options = parse_usage(__doc__, argv)
    document, arrays = read_document(options["MODEL"])
    estimator = restore_estimator(document, arrays, options["MODEL"], options["--trust"])
    model = estimator.get_fitted_model()
    features = model.header.features
    descriptions = [_describe_attribute(a) for a in features[:_MAX_LISTED_FEATURES]]
    if len(features) > len(descriptions):
        descriptions.append(f"and {len(features) - len(descriptions)} more")
    writer = f", written by {document['written_by']}" if "written_by" in document else ""
    fields = {
        "Scheme": _format_scheme(estimator),
        "Format": f"{document['version']}{writer}",
        "Trained on": model.header.relation,
        "Holds training rows": "yes" if holds_training_rows(model) else "no",
        "Class": _describe_attribute(model.header.class_attribute),
        "Features": f"\n{'':21}".join(descriptions),
    }
    for name, value in fields.items():
        print(f"{name + ':':21}{value}")
    print(f"\n{model.format_text()}")
    return 0
