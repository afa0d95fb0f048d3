"""Finds a study's data sets, names them, and loads them."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
lazy import sklearn.datasets

from pyweka_meta.data.dataframes import is_frame
from pyweka_meta.data.diagnostics import warn_about_identifiers
from pyweka_meta.data.instances import Instances
from pyweka_meta.evaluation.datasets import LoadOptions, load_dataset
from pyweka_meta.experiment.schemes import LabeledScheme
from pyweka_meta.io.formats import get_stem, is_data_file
from pyweka_meta.runtime.errors import InputError

_OPENML_PREFIX = "openml:"


class DataVariant(NamedTuple):
    """A data set as some of the schemes read it."""

    schemes: list[LabeledScheme]
    data: Instances


class Source(NamedTuple):
    """A data set that has not been loaded yet."""

    name: str
    #: A path, ``openml:ID``, Instances or a frame.
    origin: Any

    @property
    def location(self) -> str:
        """What messages call the data set."""
        return self.origin if isinstance(self.origin, str) else self.name

    def load_variants(
        self, options: LoadOptions, schemes: list[LabeledScheme]
    ) -> list[DataVariant]:
        """Load the data as each scheme would alone: a CSV file's free text is a string or a label."""
        text_schemes = [scheme for scheme in schemes if scheme.learner.reads_text()]
        other_schemes = [scheme for scheme in schemes if not scheme.learner.reads_text()]
        data = self._load_data(replace(options, text_type="string" if text_schemes else "nominal"))
        if not (text_schemes and other_schemes and "string" in data.header.kinds):
            return [DataVariant(schemes, data)]
        nominal_data = self._load_data(replace(options, text_type="nominal"))
        return [DataVariant(text_schemes, data), DataVariant(other_schemes, nominal_data)]

    def _load_data(self, options: LoadOptions) -> Instances:
        if not isinstance(self.origin, str):
            data = load_dataset(self.origin, options, self.name)
        elif self.origin.startswith(_OPENML_PREFIX):
            data = _load_openml(self.origin, options)
        elif os.path.isdir(self.origin):
            raise InputError(f"{self.origin}: holds no ARFF or CSV file that can be read")
        else:
            data = load_dataset(self.origin, options)
        if data.class_count and len(np.unique(data.drop_unlabeled().y)) == 1:
            raise InputError(
                f"{self.location}: the class {data.header.class_attribute.name} has the same "
                "label in every row; choose another with --class (class_attribute in Python)"
            )
        warn_about_identifiers(data, "--ignore")
        return data


def _load_openml(origin: str, options: LoadOptions) -> Instances:
    if not (data_id := origin.removeprefix(_OPENML_PREFIX)).isdecimal():
        raise InputError(f"{origin}: expected the number of a data set, as in openml:61")
    try:
        # The default parser takes a % in a quoted label for the start of a comment.
        bunch = sklearn.datasets.fetch_openml(
            data_id=int(data_id), as_frame=True, parser="liac-arff"
        )
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"{origin}: {error}") from None
    if options.class_attribute is None:
        if len(bunch.target_names) != 1:
            raise InputError(
                f"{origin}: has {len(bunch.target_names)} default targets; name one with --class"
            )
        options = replace(options, class_attribute=bunch.target_names[0])
    return load_dataset(bunch.frame, options, origin).with_relation(bunch.details["name"])


def _is_origin(item: Any) -> bool:
    return isinstance(item, str | os.PathLike | Instances) or is_frame(item)


def _validate_origin(item: Any) -> Any:
    if not _is_origin(item):
        raise InputError(
            "data must be paths, Instances, or data frames that include the class column, "
            f"got {type(item).__name__}"
        )
    return os.fspath(item) if isinstance(item, os.PathLike) else item


def _list_data_files(directory: str, excluded: Collection[str]) -> list[str]:
    """Return the directory's data files, without hidden ones such as macOS's ``._`` files."""
    names = sorted(os.listdir(directory)) if os.access(directory, os.R_OK) else []
    paths = [os.path.join(directory, n) for n in names if is_data_file(n) and not n.startswith(".")]
    excluded_paths = set(map(os.path.realpath, excluded))
    return [path for path in paths if os.path.realpath(path) not in excluded_paths]


def _make_names_unique(sources: Collection[Source]) -> list[Source]:
    counts = Counter(source.name for source in sources)
    unique = []
    for number, (name, origin) in enumerate(sources, 1):
        if counts[name] > 1:
            name = origin if isinstance(origin, str) else f"{name}-{number}"
        unique.append(Source(name, origin))
    return unique


def _expand_origins(origins: Iterable[Any], excluded: Collection[str]) -> list[Source]:
    sources: dict[int | str, Source] = {}
    for origin in map(_validate_origin, origins):
        if isinstance(origin, str):
            paths = _list_data_files(origin, excluded) if os.path.isdir(origin) else []
            for path in paths or [origin]:
                sources.setdefault(os.path.realpath(path), Source(get_stem(path), path))
        else:
            name = origin.relation if isinstance(origin, Instances) else "data"
            sources[id(origin)] = Source(name, origin)
    return _make_names_unique(sources.values())


def find_sources(data: Any, excluded: Collection[str] = ()) -> list[Source]:
    """Return the data sets in ``compare``'s ``data`` argument.

    A file that is named twice counts once. A directory gives its files that are not ``excluded``.
    """
    if isinstance(data, Mapping):
        sources = [Source(str(name), _validate_origin(origin)) for name, origin in data.items()]
    elif _is_origin(data) or not isinstance(data, Iterable):
        sources = _expand_origins([data], excluded)
    else:
        sources = _expand_origins(data, excluded)
    if not sources:
        raise InputError("data must be at least one data set, but is empty")
    return sources
