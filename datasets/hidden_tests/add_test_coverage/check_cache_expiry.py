from harness.planted_bugs import assert_tests_catch

EXPIRY = "self._clock() + self._ttl_seconds"
BUGS = {
    "a hit returns the key": ("return value", "return key"),
    "a missing key raises KeyError": ("key not in self._entries", "False"),
    "a missing key returns the key": (
        "entries:\n            return default",
        "entries: return key",
    ),
    "an entry outlives its exact time to live": (">= expires_at", "> expires_at"),
    "setting a key again keeps its first expiry": (
        EXPIRY,
        f"self._entries[key][1] if key in self._entries else {EXPIRY}",
    ),
}


def test_the_tests():
    assert_tests_catch(BUGS, source="cache/ttl.py", tests="tests/test_cache.py", may_sleep=False)
