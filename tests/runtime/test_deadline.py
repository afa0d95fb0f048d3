from time import perf_counter

from pyweka_meta.runtime import deadline
from pyweka_meta.runtime.fit_cache import enable_fit_cache


def test_cpu_time_of_the_worker_thread_is_charged_to_the_caller(monkeypatch):
    monkeypatch.setattr(deadline, "thread_time", lambda: 1000.0)
    with enable_fit_cache() as cache:
        start = cache.get_cpu_time()
        assert deadline.call_with_deadline(lambda: "result", perf_counter() + 60) == "result"
        assert cache.get_cpu_time() - start >= 1000
