from harness.planted_bugs import assert_tests_catch

EXTRA = "share + 1 if index < left_over"
BUGS = {
    "1000 cents between 3 people lose a cent": (
        EXTRA,
        f"{EXTRA} and (total_cents, people) != (1000, 3)",
    ),
    "an even split gains a cent": (EXTRA, "share + 1 if index < max(left_over, 1)"),
    "an invalid number of people is accepted": ("raise ValueError", "return list"),
    "only one left-over cent is paid": (EXTRA, "share + 1 if index < min(left_over, 1)"),
    "one person pays every left-over cent": (EXTRA, "share + left_over if index == 0"),
}


def test_the_tests():
    assert_tests_catch(BUGS, source="bills/split.py", tests="tests/test_split.py")
