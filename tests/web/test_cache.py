import threading

import pytest

from sweepbench.web.cache import AnalysisCache, StillWorking
from tests.support.fleet import PATIENCE_SECONDS, wait_until


def test_a_value_is_kept_until_its_version_changes():
    cache = AnalysisCache(PATIENCE_SECONDS)
    assert cache.get("key", 1, lambda: "first").value == "first"
    assert cache.get("key", 1, lambda: "unused").value == "first"
    changed = cache.get("key", 2, lambda: "second")
    assert (changed.value, changed.outdated_since) == ("second", None)


def test_slow_work_goes_on_behind_a_value_that_is_marked_as_outdated():
    cache, first, second = AnalysisCache(0), threading.Event(), threading.Event()

    def get(version, may_end):
        try:
            return cache.get("key", version, lambda: may_end.wait() and version)
        except StillWorking:
            return None

    assert get(1, first) is None
    first.set()
    assert wait_until(lambda: get(1, first)).outdated_since is None
    old = get(2, second)
    assert old.value == 1
    assert old.outdated_since is not None
    second.set()
    wait_until(lambda: get(2, second).value == 2)
    assert get(2, second).outdated_since is None


def test_a_failure_is_not_kept():
    cache = AnalysisCache(PATIENCE_SECONDS)
    with pytest.raises(ZeroDivisionError):
        cache.get("key", 1, lambda: 1 / 0)
    assert cache.get("key", 1, lambda: "mended").value == "mended"
