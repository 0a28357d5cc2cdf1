from harness.project import imports_of, names_in
from shop import importer, money, receipt, utils

MOVED = {"to_cents", "format_cents", "CURRENCY_SYMBOL", "Decimal", "ROUND_HALF_UP"}


def test_the_helpers_live_in_money_and_work_as_before():
    assert money.to_cents.__module__ == money.format_cents.__module__ == "shop.money"
    assert money.CURRENCY_SYMBOL == "$"
    assert [money.to_cents(text) for text in ("1.005", "0.125", "19.99")] == [101, 13, 1999]
    assert money.format_cents(123450) == "$1,234.50"


def test_utils_keeps_batches_and_nothing_about_money():
    assert list(utils.batches(range(5), 2)) == [[0, 1], [2, 3], [4]]
    assert [name for name in MOVED if hasattr(utils, name)] == []
    assert "money" not in names_in("shop/utils.py")
    assert "decimal" not in imports_of("shop/utils.py")
    assert not names_in("shop/money.py") & {"batches", "islice"}


def test_the_callers_work_as_before():
    saved = []
    importer.import_prices(
        [{"sku": number, "price": "2.50"} for number in range(501)], saved.append
    )
    assert saved == [dict.fromkeys(range(500), 250), {500: 250}]
    assert receipt.receipt_line("Mug", 1250) == "Mug: $12.50"
