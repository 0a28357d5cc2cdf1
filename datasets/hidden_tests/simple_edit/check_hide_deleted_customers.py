import sqlite3

import pytest
from harness.project import BEFORE, assert_changes_only, text_of


@pytest.mark.parametrize("customers", [12, 60])
def test_the_top_25_who_are_not_deleted(customers):
    database = sqlite3.connect(":memory:")
    database.executescript(BEFORE["db/schema.sql"])
    database.execute("INSERT INTO customers VALUES (999, 'No orders', NULL)")
    expected = []
    for number in range(1, customers + 1):
        # Names repeat, and spending does not follow the order of the ids.
        name, cents = f"Customer {number % 7}", number * 37 % 61 + 1
        deleted_at = None if number % 3 else "2027-01-05 10:00:00"
        database.execute("INSERT INTO customers VALUES (?, ?, ?)", (number, name, deleted_at))
        orders = [("paid", cents), ("paid", cents), ("shipped", 5 * cents), ("cancelled", 900)]
        database.executemany(f"INSERT INTO orders VALUES (NULL, {number}, ?, ?)", orders)
        if deleted_at is None:
            expected.append((number, name, 7 * cents))

    rows = database.execute(text_of("reports/top_customers.sql"))

    assert [column[0] for column in rows.description] == ["id", "name", "spent_cents"]
    assert rows.fetchall() == sorted(expected, key=lambda row: -row[2])[:25]


def test_the_schema_is_as_before():
    assert_changes_only("reports/top_customers.sql")
