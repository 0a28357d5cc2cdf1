from harness.planted_bugs import assert_tests_catch

BUGS = {
    "500 g costs the middle price": ("grams <= 500", "grams < 500"),
    "501 g costs the lowest price": ("grams <= 500", "grams <= 501"),
    "2000 g costs the highest price": ("grams <= 2000", "grams < 2000"),
    "2001 g costs the middle price": ("grams <= 2000", "grams <= 2001"),
    "5000 cents do not ship free": (">= FREE_FROM_CENTS", "> FREE_FROM_CENTS"),
    "4999 cents ship free": (">= FREE_FROM_CENTS", ">= FREE_FROM_CENTS - 1"),
    "the highest price is wrong": ("1299", "1300"),
    "an invalid weight is accepted": ("grams <= 0", "False"),
}


def test_the_tests():
    assert_tests_catch(BUGS, source="shop/shipping.py", tests="tests/test_shipping.py")
