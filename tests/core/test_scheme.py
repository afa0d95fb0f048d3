import pickle
import re
from pathlib import Path

import pytest

import pyweka_meta as pw
from pyweka_meta.core.capabilities import ANY_TARGET, NOMINAL_TARGET
from pyweka_meta.core.registry import get_entries
from pyweka_meta.core.unsupported_classes import REPLACEMENTS
from pyweka_meta.data.ranges import resolve_range

from support.paths import ROOT


def test_resolved_scheme_rejects_invalid_options(data):
    resolved = pw.J48().resolve_options()
    with pytest.raises(pw.InputError, match="must be below 1"):
        resolved.with_options(confidence=2)
    with pytest.raises(pw.InputError, match="-U"):
        resolved.with_options(unpruned=True, reduced_error=True)
    resolved.confidence = 2
    with pytest.raises(pw.InputError, match="must be below 1"):
        resolved.train_model(data("iris"))


def test_wrapper_derives_its_capabilities():
    assert pw.Bagging("-W IBk").get_capabilities().targets == ANY_TARGET
    assert pw.Vote("-B IBk -B J48").get_capabilities().targets == NOMINAL_TARGET
    assert pw.REPTree().get_capabilities().seeded
    assert not pw.J48().get_capabilities().seeded


def test_identity_ignores_options_without_effect_at_any_depth():
    identity = pw.Bagging("-W J48").get_identity()
    assert pw.Bagging("-num-slots 4 -W J48 -- -batch-size 7").get_identity() == identity
    assert pw.Bagging("-W J48 -- -M 3").get_identity() != identity


def test_input_files_are_found_hashed_and_embedded(data, working_directory):
    pw.J48().fit(data("iris")).save("a.model")
    scheme = pw.Bagging("-I 2 -W Vote -- -P a.model")
    assert scheme.get_input_files() == ["a.model"]
    identity, embedded = scheme.get_identity(), pickle.dumps(scheme.embed_input_files())
    pw.ZeroR().fit(data("iris")).save("a.model")
    assert scheme.get_identity() != identity
    Path("a.model").unlink()
    assert pickle.loads(embedded).fit(data("iris")).score(data("iris")) == pytest.approx(0.98)


def test_duplicate_scheme_name_raises():
    with pytest.raises(TypeError, match="is taken by"):

        @pw.register_scheme("weka.classifiers.trees.J48")
        class Other(pw.J48):
            pass


def test_no_registered_class_is_listed_as_unsupported():
    unsupported = {name for names in REPLACEMENTS.values() for name in names.split()}
    assert not unsupported & {entry.name for entry in get_entries()}


def test_exported_class_names_are_unique():
    names = [entry.class_name for entry in get_entries(include_plugins=False)]
    assert len(names) == len(set(names))


def test_ranges_take_names():
    names = ["id", "2019", "a,b", "last name"]
    assert resolve_range("last name,1,2019", names) == [3, 0, 1]
    assert resolve_range("a,b", names) == [2]
    with pytest.raises(pw.InputError, match="did you mean id"):
        resolve_range("idd", names)


def test_lazy_import_gives_the_class(shell):
    assert shell("python -c 'lazy from pyweka_meta import J48; print(J48())'").stdout == "J48()\n"


def test_type_checker_rejects_unknown_names_and_keywords(shell):
    Path("program.py").write_text(
        "from pyweka_meta import J48, Vote, load\n"
        "from pyweka_meta import Nonsense\n"
        "J48(confidnce=1)\n"
        "J48(confidence='high')\n"
        "Vote('-S 2', classifiers=[J48(confidence=0.1), 'IBk']).fit(load('a.arff')).predict([[1]])\n"
    )
    options = f"--config-file '{ROOT}/pyproject.toml' --follow-imports=silent"
    result = shell(f"MYPYPATH='{ROOT}' python -m mypy {options} program.py")
    error_lines = re.findall(r"(?m)^program.py:(\d+): error", result.stdout)
    assert error_lines == ["2", "3", "4"]
