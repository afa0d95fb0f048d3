import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pyweka_meta import load
from pyweka_meta.cli.main import run_command

from support.paths import ROOT

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
os.environ.pop("PYWEKA_AS_WEKA", None)


@pytest.fixture
def data():
    return lambda name: load(ROOT / "data" / f"{name}.arff")


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """A working directory that holds data/ and examples/."""
    for name in ("data", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(working_directory, capsys):
    """Runs a command line in this process, and returns what it printed."""

    def run_line(line, status=0):
        capsys.readouterr()
        assert run_command(shlex.split(line)) == status
        return capsys.readouterr().out

    return run_line


@pytest.fixture
def shell(working_directory):
    """Runs a shell command, in which `python` and `pyweka-meta` are the ones under test."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run_line(command, **options):
        environment = os.environ | {"PATH": path}
        return subprocess.run(
            ["bash", "-c", command],
            capture_output=True,
            text=True,
            env=environment,
            timeout=300,
            **options,
        )

    return run_line
