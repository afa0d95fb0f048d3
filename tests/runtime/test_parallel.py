import signal
import threading

import pytest
import sklearn
from threadpoolctl import threadpool_info, threadpool_limits

from pyweka_meta import jobs
from pyweka_meta.runtime.interrupts import propagate_interrupts
from pyweka_meta.runtime.parallel import limit_blas_threads, map_parallel


@pytest.mark.parametrize("thread_count", [1, 2, 5])
def test_nested_maps_keep_order_and_raise_the_first_error(thread_count):
    with jobs(thread_count):
        table = map_parallel(lambda i: map_parallel(lambda j: i * j, range(7)), range(9))
        assert table == [[i * j for j in range(7)] for i in range(9)]
        with pytest.raises(KeyError, match="3"):
            map_parallel(
                lambda i: map_parallel(lambda j: {0: 0, 1: 1, 2: 2}[i], range(3)), range(9)
            )


def test_idle_thread_joins_a_nested_map():
    barrier = threading.Barrier(2, timeout=60)
    with jobs(2):
        _, indices = map_parallel(
            lambda i: map_parallel(lambda j: barrier.wait(), range(2 * i)), range(2)
        )
    assert sorted(indices) == [0, 1]


def run_on_two_threads(function):
    barrier = threading.Barrier(2, timeout=60)
    with jobs(2):
        return map_parallel(lambda _: (barrier.wait(), function())[1], range(2))


def test_worker_threads_end_before_the_map_returns():
    threads = run_on_two_threads(threading.current_thread)
    assert [thread for thread in threads if thread.is_alive()] == [threading.current_thread()]


def test_worker_threads_have_the_callers_sklearn_config():
    with sklearn.config_context(working_memory=7):
        assert run_on_two_threads(lambda: sklearn.get_config()["working_memory"]) == [7, 7]


def get_blas_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_blas_limits_restore_the_thread_count(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    with threadpool_limits(2, "blas"):
        expected = get_blas_thread_counts()
        first, second = limit_blas_threads(), limit_blas_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert get_blas_thread_counts() <= {1}
        second.__exit__(None, None, None)
        assert get_blas_thread_counts() == expected


@pytest.mark.parametrize("replacement", [None, ValueError])
def test_caught_interrupt_is_raised_again(replacement):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), propagate_interrupts():
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                if replacement:
                    raise replacement from None
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
