from harness.planted_bugs import assert_tests_catch

BUGS = {
    "words are miscounted": ("text.split()", "[*text.split(), '']"),
    "lines are miscounted": ("text.splitlines()", "[*text.splitlines(), '']"),
    "success returns 1": ("return 0", "return 1"),
    "a missing file returns 0": ("return 2", "return 0"),
    "the error goes to standard output": (", file=sys.stderr", ""),
}


def test_the_tests():
    assert_tests_catch(BUGS, source="textstats/wordcount.py", tests="tests/test_wordcount.py")
