"""Runs tasks on a Dask cluster."""

import pickle
import time
import uuid
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

lazy import cloudpickle
lazy from distributed import Client

from pyweka_meta.core.learner import Learner
from pyweka_meta.data.instances import Instances
from pyweka_meta.data.source import attach_source, take_source
from pyweka_meta.experiment.runners.task import (
    Outcomes,
    Runner,
    RunnerLostError,
    Task,
    TaskCallback,
    run_task,
)
from pyweka_meta.experiment.schemes import LabeledScheme
from pyweka_meta.runtime.errors import InputError
from pyweka_meta.runtime.fingerprint import compute_code_fingerprint
from pyweka_meta.runtime.parallel import jobs

CONNECT_TIMEOUT_SECONDS = 10.0
#: How long a study that has lost every worker waits for another.
WORKER_TIMEOUT_SECONDS = 60.0
_POLL_SECONDS = 1.0
#: The packages whose versions may affect any scheme's results.
_PACKAGES = ("pyweka_meta", "numpy", "scipy", "sklearn")


class WorkerMismatchError(Exception):
    """A worker's code differs from the client's."""


def _get_versions() -> dict[str, str]:
    return {name: import_module(name).__version__ for name in _PACKAGES}


def _run_on_worker(
    data: Instances,
    learners: Mapping[str, tuple[Learner, str]],
    client_versions: Mapping[str, str],
    metric_fingerprint: str,
    labels: list[str],
    task: Task,
) -> Outcomes:
    """Run ``task`` with the learners that have ``labels``, if this worker has the client's code."""
    for name, version in _get_versions().items():
        if version != client_versions[name]:
            raise WorkerMismatchError(
                f"a worker has {name} {version}, but this machine has {client_versions[name]}"
            )
    if compute_code_fingerprint(task.scorer.metric) != metric_fingerprint:
        raise WorkerMismatchError("a worker has another version of the code of the metric")
    for label in labels:
        learner, client_fingerprint = learners[label]
        if compute_code_fingerprint(learner) != client_fingerprint:
            raise WorkerMismatchError(f"a worker has another version of the code of {label}")
    with jobs(1):
        return run_task(data, task._replace(learners={name: learners[name][0] for name in labels}))


def _create_client(address: str) -> Any:
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]"')
    connection: Future[Any] = Future()

    def connect_client() -> None:
        try:
            client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except Exception as error:
            connection.set_exception(error)
        else:
            connection.set_result(client)

    # Dask's timeout does not cover a port that accepts the connection and never replies.
    Thread(target=connect_client, daemon=True).start()
    try:
        return connection.result(2 * CONNECT_TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        cause = str(error) or "timed out"
        raise InputError(f"no Dask scheduler answers at {address}: {cause}") from None


class _ClusterRunner:
    def __init__(self, client: Any, address: str, schemes: Sequence[LabeledScheme]) -> None:
        self._client, self._address = client, address
        self._versions = _get_versions()
        self._has_had_worker = False
        self._idle_since: float | None = None
        learners = {scheme.label: scheme.learner.embed_input_files() for scheme in schemes}
        self._learners = self._send_value(
            {
                label: (learner, compute_code_fingerprint(learner))
                for label, learner in learners.items()
            }
        )

    def _submit_call(self, function: Any, *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, key=f"study-{uuid.uuid4().hex}")

    def _send_value(self, value: Any) -> Any:
        """Return a future of ``value``. As a task, unlike scattered data, it outlives any worker."""
        try:
            return self._submit_call(pickle.loads, cloudpickle.dumps(value))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"a scheme cannot be sent to the cluster: {error}") from None

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise RunnerLostError(f"the scheduler at {self._address} was lost")

    def _check_workers(self) -> None:
        """Warn when there is no worker, and raise if lost workers are not replaced in time."""
        self._check_scheduler()
        try:
            has_worker = bool(self._client.nthreads())
        except OSError:
            raise RunnerLostError(f"the scheduler at {self._address} was lost") from None
        if has_worker:
            self._has_had_worker, self._idle_since = True, None
        elif self._idle_since is None:
            self._idle_since = time.monotonic()
            message = f"waiting for a worker to join {self._address}"
            if self._has_had_worker:
                message = f"every worker is gone; {message} within {WORKER_TIMEOUT_SECONDS:g} s"
            warnings.warn(message, stacklevel=1)
        elif self._has_had_worker and time.monotonic() - self._idle_since > WORKER_TIMEOUT_SECONDS:
            raise RunnerLostError(f"every worker of {self._address} was lost")

    def _get_outcomes(self, future: Any, task: Task) -> Outcomes:
        try:
            outcomes: Outcomes = future.result()
        except WorkerMismatchError as error:
            raise RunnerLostError(str(error)) from None
        except Exception as error:
            self._check_scheduler()
            return dict.fromkeys(task.learners, f"on the cluster: {error!r}")
        return outcomes

    def run_tasks(self, data: Instances, tasks: Sequence[Task], callback: TaskCallback) -> None:
        if not tasks:
            return
        self._check_workers()
        remote_data = self._submit_call(
            attach_source, self._send_value(data), self._send_value(take_source(data))
        )
        metric_fingerprint = compute_code_fingerprint(tasks[0].scorer.metric)
        pending: dict[Any, Task] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        for task in tasks:
            arguments = (
                self._versions,
                metric_fingerprint,
                list(task.learners),
                task._replace(learners={}),
            )
            future = self._submit_call(_run_on_worker, remote_data, self._learners, *arguments)
            pending[future] = task
            future.add_done_callback(finished.put)
        while pending:
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except Empty:
                self._check_workers()
                continue
            self._has_had_worker, self._idle_since = True, None
            task = pending.pop(future)
            callback(task, self._get_outcomes(future, task))


@contextmanager
def connect_cluster(address: str, schemes: Sequence[LabeledScheme]) -> Iterator[Runner]:
    """Yield a runner for the scheduler at ``address``, whose workers need no shared files."""
    with _create_client(address) as client:
        yield _ClusterRunner(client, address, schemes).run_tasks
