import ast

from harness.planted_bugs import assert_tests_catch
from harness.project import assert_keeps_tests, nodes_in

TESTS = "tests/test_stock.py"
BUGS = {
    "an order can reserve twice": ("if order_id in self.reservations", "if False"),
    "too little stock raises nothing": ("raise OutOfStock(sku)", "return"),
    "releasing an unknown order returns True": ("return False", "return True"),
    "releasing a reservation returns False": ("return True", "return False"),
    "releasing restores no stock": ("+= quantity", "+= 0"),
}


def test_the_existing_test_is_kept_and_its_fixture_reused():
    assert_keeps_tests(TESTS)
    assert sum(parameter.arg == "stock" for parameter in nodes_in(TESTS, ast.arg)) > 1


def test_the_tests():
    assert_tests_catch(BUGS, source="warehouse/stock.py", tests=TESTS)
