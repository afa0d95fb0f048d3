"""Runs the manual. A page's `sh` and `python` blocks run in order, in one directory, and a `text`
block right after one must be part of what it printed."""

import re
import runpy
import tomllib

import pytest

from support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)


def split_lines(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_page_examples_run(page, shell, capsys):
    namespace = {"__name__": "page"}
    for language, code, expected in BLOCK.findall(page.read_text("utf-8")):
        if code.startswith("pip install"):
            continue  # .ci/run runs these, in fresh environments.
        if language == "sh":
            result = shell(f"set -eo pipefail\n{code}")
            assert (result.returncode, result.stderr) == (0, ""), code
            printed = result.stdout
        else:
            exec(code, namespace)
            printed = capsys.readouterr().out
        assert "\n".join(split_lines(expected)) in "\n".join(split_lines(printed)), code


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda p: p.name)
def test_example_script_runs(path, shell):
    result = shell(f"python '{path}'")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_link_targets_exist(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_generated_pages_are_current():
    script = runpy.run_path(str(ROOT / "scripts" / "make_reference.py"))
    for path, expected in script["format_pages"]().items():
        assert path.read_text("utf-8") == expected, f"run scripts/make_reference.py for {path.name}"


def test_scheme_index_and_type_stub_are_current(shell):
    assert shell(f"python '{ROOT}/scripts/generate_api.py' --check").returncode == 0


def test_readme_names_every_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    named = re.findall(r"\.\[([\w,]+)\]", (ROOT / "README.md").read_text("utf-8"))
    assert set(",".join(named).split(",")) == set(project["optional-dependencies"])
