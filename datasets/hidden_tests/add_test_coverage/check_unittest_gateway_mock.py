from harness.planted_bugs import assert_tests_catch, with_unittest
from harness.project import imports_of

TESTS = "tests/test_refunds.py"
BUGS = {
    "a refund returns no reference": ("return reference", "return None"),
    "a refund is not recorded": ("+= cents", "+= 0"),
    "any amount is refunded": (
        'cents > payment["paid_cents"] - payment["refunded_cents"]',
        "False",
    ),
    "the gateway's error escapes": ("return None", "raise"),
    "a failed refund counts as made": ("return None", "reference = 'unknown'"),
}


def test_the_tests():
    assert "pytest" not in imports_of(TESTS)
    assert_tests_catch(BUGS, source="payments/refunds.py", tests=TESTS, runner=with_unittest)
