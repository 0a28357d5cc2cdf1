from harness.planted_bugs import assert_tests_catch, with_node
from harness.project import javascript_of

TESTS = "test/intervals.test.js"
JOINS = "start <= last[1]"
BUGS = {
    "empty input gives null": ("return merged", "return merged.length ? merged : null"),
    "separate intervals merge": (JOINS, "true"),
    "overlapping intervals stay apart": (JOINS, "(start === last[1] || end <= last[1])"),
    "touching intervals stay apart": (JOINS, "start < last[1]"),
    "a nested interval shortens the outer one": ("Math.max(last[1], end)", "end"),
    "the input is taken to be sorted": (".sort((a, b) => a[0] - b[0])", ""),
    "the input is emptied": ("[...intervals]", "intervals.splice(0)"),
}


def test_the_tests():
    assert "node:test" in javascript_of(TESTS)
    assert "assert" in javascript_of(TESTS)
    assert_tests_catch(BUGS, source="src/intervals.js", tests=TESTS, runner=with_node)
