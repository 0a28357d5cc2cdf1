import sys
from itertools import product

from harness.project import assert_keeps_tests, imports_of
from updater.versions import latest, needs_update

ASCENDING = ["0.9.9", "1.2.0", "1.2.9", "1.2.10", "1.2.1001", "1.3.0", "1.9.3", "1.10.0"]
ASCENDING += ["1.1001.0", "2.0.0", "10.0.0"]


def test_both_functions_compare_number_by_number():
    for (i, one), (j, other) in product(enumerate(ASCENDING), repeat=2):
        assert latest([one, other, "0.0.1"]) == ASCENDING[max(i, j)]
        assert needs_update(one, ["0.0.1", other, "0.0.2"]) == (i < j), (one, other)


def test_the_tests_are_kept_and_no_dependency_is_added():
    assert_keeps_tests("tests/test_versions.py")
    assert imports_of("updater/versions.py") <= {*sys.stdlib_module_names, "updater"}
