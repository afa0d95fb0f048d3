import json
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from typing import NamedTuple

import pytest
from distributed import Client
from sklearn.dummy import DummyClassifier

import pyweka_meta as pw

from support.studies import FILES, get_untimed_frame

pytestmark = pytest.mark.usefixtures("working_directory")
STUDY = {"data": FILES, "schemes": ["StackingMDT", "Bagging"], "runs": 4}
COMMAND = ["pyweka_meta", "compare", *FILES, *["-W", "StackingMDT", "-W", "Bagging", "--runs", "4"]]
RESULT_COUNT = 3 * 2 * 40


def count_stored_results():
    try:
        with closing(sqlite3.connect("file:a.db?mode=ro", uri=True)) as database:
            return database.execute("SELECT count(*) FROM results").fetchone()[0]
    except sqlite3.Error:
        return 0


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start_module(*argv, **options):
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([sys.executable, "-m", *argv], **streams | options)


def test_killed_study_resumes_to_identical_results():
    process = start_module(*COMMAND, "--store", "a.db")
    wait_until(lambda: count_stored_results() > 10)
    process.kill()
    process.wait()
    resumed = pw.compare(**STUDY, store="a.db")
    assert 0 < resumed.computed < RESULT_COUNT - 10
    assert get_untimed_frame(resumed).equals(get_untimed_frame(pw.compare(**STUDY)))


class InterruptWrappingClassifier(DummyClassifier):
    def fit(self, X, y):
        try:
            raise KeyboardInterrupt
        except BaseException as error:
            raise RuntimeError("training stopped") from error


def test_interrupt_inside_a_member_is_not_its_failure():
    with pytest.raises(KeyboardInterrupt):
        pw.compare(FILES[0], InterruptWrappingClassifier(), runs=1, folds=2)


class Cluster(NamedTuple):
    address: str
    #: The scheduler, the workers, and any process that a test adds.
    processes: list


@pytest.fixture
def start_cluster(working_directory):
    """Return a function that starts a local cluster, whose workers cannot see the data files."""
    scheduler_file, worker_directory = working_directory / "a.json", working_directory / "worker"
    worker_directory.mkdir()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", str(scheduler_file)]
    scheduler = ["dask", "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0", *local]
    worker = ["dask", "worker", "--no-nanny", "--nthreads", "1", *local]
    processes = []

    def start_processes(worker_count):
        processes.append(start_module(*scheduler))
        wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().endswith("}"))
        address = json.loads(scheduler_file.read_text())["address"]
        processes.extend(start_module(*worker, cwd=worker_directory) for _ in range(worker_count))
        with Client(address) as client:
            client.wait_for_workers(worker_count, timeout=120)
        return Cluster(address, processes)

    yield start_processes
    for process in processes:
        process.kill()
        process.communicate()


def test_cluster_that_loses_a_worker_gives_identical_results(start_cluster):
    cluster = start_cluster(2)
    client = start_module(*COMMAND, "--store", "a.db", "--scheduler", cluster.address)
    cluster.processes.append(client)
    wait_until(lambda: count_stored_results() > 10)
    cluster.processes[1].kill()
    assert count_stored_results() < RESULT_COUNT
    assert client.wait(200) == 0
    stored = pw.compare(**STUDY, store="a.db")
    assert stored.computed == 0
    assert get_untimed_frame(stored).equals(get_untimed_frame(pw.compare(**STUDY)))


def test_workers_use_the_clients_files_and_must_have_its_code(start_cluster, monkeypatch):
    cluster, iris = start_cluster(1), pw.load(FILES[0])
    arguments = {"runs": 1, "folds": 3, "scheduler": cluster.address}
    pw.J48().fit(iris).save("a.model")
    pw.ZeroR().fit(iris).save("worker/a.model")
    schemes = ["Vote -P a.model", "sklearn.naive_bayes.GaussianNB"]
    study = pw.compare(iris.to_pandas(), schemes, **arguments)
    assert study.errors().tolist() == pw.compare(iris, schemes, runs=1, folds=3).errors().tolist()
    assert study.errors()[0, 0] == 2

    source = "from sklearn.dummy import DummyClassifier\nclass Own(DummyClassifier):\n    x = {}\n"
    for directory, constant in ((".", 1), ("worker", 2)):
        with open(f"{directory}/cluster_module.py", "w") as file:
            file.write(source.format(constant))
    monkeypatch.syspath_prepend(".")
    study = pw.compare(iris, "own=cluster_module.Own", store="a.db", **arguments)
    assert "another version of the code of own" in study.failures[0]

    monkeypatch.setattr("scipy.__version__", "0.1")
    study = pw.compare(iris, "J48", store="a.db", **arguments)
    assert "but this machine has 0.1" in study.failures[0]
    assert count_stored_results() == 0


def test_losing_every_worker_warns_and_then_ends_the_study(start_cluster, monkeypatch):
    cluster = start_cluster(1)
    monkeypatch.setattr("pyweka_meta.experiment.runners.cluster.WORKER_TIMEOUT_SECONDS", 0.5)
    monkeypatch.setattr(
        "pyweka_meta.experiment.result_store.ResultStore.write_results",
        lambda *_: cluster.processes[1].kill(),
    )
    with pytest.warns(UserWarning, match="every worker is gone"):
        study = pw.compare(**STUDY, store="a.db", scheduler=cluster.address)
    assert "every worker of" in study.failures[0]


def test_lost_scheduler_leaves_the_finished_data_sets(start_cluster):
    cluster = start_cluster(1)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    client = start_module(*COMMAND, "--store", "a.db", "--scheduler", cluster.address, **pipes)
    cluster.processes.append(client)
    wait_until(lambda: count_stored_results() > 80)
    cluster.processes[0].kill()
    stdout, stderr = client.communicate(timeout=120)
    assert client.returncode == 1
    assert "\niris " in stdout and "\nglass " not in stdout
    assert "was lost" in stderr and len(stderr.splitlines()) == 1


def test_connection_to_a_silent_port_times_out(monkeypatch):
    monkeypatch.setattr("pyweka_meta.experiment.runners.cluster.CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(pw.InputError, match="no Dask scheduler answers"):
            pw.compare(FILES[0], ["J48"], scheduler=address)
