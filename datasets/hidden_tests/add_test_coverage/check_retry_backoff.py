from harness.planted_bugs import assert_tests_catch

CALL = "return action()"
BUGS = {
    "success at once returns nothing": (CALL, "got = action(); return got if attempt else None"),
    "a later success returns nothing": (CALL, "got = action(); return None if attempt else got"),
    "giving up raises nothing": ("raise", "return None"),
    "the delays do not grow": (" * 2**attempt", ""),
    "the delays are twice as long": ("2**attempt", "2 ** (attempt + 1)"),
    "every exception is retried": ("except ConnectionError", "except BaseException"),
}


def test_the_tests():
    assert_tests_catch(BUGS, source="net/retry.py", tests="tests/test_retry.py", may_sleep=False)
