"""Installs examples/plugin, and uses its schemes from the shell."""

import shutil
import subprocess
import sys

import pytest

from support.paths import ROOT

ENSEMBLE = "-B J48 -B 'NearestCentroid -temperature 2' -M 'LogOddsVote -C 0.9'"


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(ROOT / "examples" / "plugin", directory / "source")
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        *options,
        "--target",
        directory / "site",
        source,
    ]
    subprocess.run(install, check=True)
    return directory / "site"


@pytest.fixture
def run_with_plugin(shell, site_directory):
    def run_command(arguments):
        result = shell(f'PYTHONPATH="{site_directory}:$PYTHONPATH" pyweka-meta {arguments}')
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run_command


def test_plugin_schemes_train_save_and_load(run_with_plugin, shell):
    listing = "-T data/iris.arff -p 0 -distribution"
    trained = run_with_plugin(f"Stacking -t data/iris.arff -d a.model {listing} {ENSEMBLE}")
    assert len(trained.strip().splitlines()) == 153
    assert run_with_plugin(f"Stacking -l a.model {listing}") == trained
    assert "Class centroids" in run_with_plugin("show a.model")
    without_plugin = shell(f"pyweka-meta Stacking -l a.model {listing}")
    assert without_plugin.returncode == 1
    assert "example_plugin" in without_plugin.stderr


def test_plugin_schemes_are_listed_and_compared(run_with_plugin):
    assert "example_plugin.LogOddsVote" in run_with_plugin("list")
    schemes = f'-W NearestCentroid -W "stack=Stacking {ENSEMBLE.replace("'", '\\"')}"'
    table = run_with_plugin(f"compare data/iris.arff --runs 1 --metric top-two-error {schemes}")
    assert "Top-two error" in table
    assert "NearestCentroid" in table
    assert "stack" in table
