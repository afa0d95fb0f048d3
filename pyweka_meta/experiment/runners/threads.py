"""Runs tasks on this machine's threads."""

from collections.abc import Sequence

from pyweka_meta.data.instances import Instances
from pyweka_meta.experiment.runners.task import Task, TaskCallback, precompute_shared, run_task
from pyweka_meta.runtime.parallel import limit_jobs_by_size, map_parallel


def run_on_threads(data: Instances, tasks: Sequence[Task], callback: TaskCallback) -> None:
    """Run the tasks, and pass each one's outcomes to ``callback`` on the thread that ran it."""
    # Inside a task the shared work would have only one thread.
    for task in tasks:
        precompute_shared(data, task)
    with limit_jobs_by_size(data.table.cell_count):
        map_parallel(lambda task: callback(task, run_task(data, task)), tasks)
