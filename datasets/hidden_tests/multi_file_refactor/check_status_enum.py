from enum import Enum

import pytest
from harness.project import strings_in
from orders.model import Order
from orders.payment import record_payment
from orders.shipping import ready_to_ship, ship
from orders.status import OrderStatus


def test_the_enum_has_the_three_members():
    assert issubclass(OrderStatus, Enum)
    assert {member.name for member in OrderStatus} == {"PENDING", "PAID", "SHIPPED"}


def test_an_order_goes_through_the_members_with_the_same_json():
    order = Order(7)
    for step, status in [(None, "pending"), (record_payment, "paid"), (ship, "shipped")]:
        if step:
            step(order)
        assert order.status is OrderStatus[status.upper()]
        assert order.to_json() == f'{{"id": 7, "status": "{status}"}}'
        assert ready_to_ship([order]) == ([order] if status == "paid" else [])


@pytest.mark.parametrize("name", ["PAID", "SHIPPED"])
def test_an_order_cannot_be_paid_twice(name):
    with pytest.raises(ValueError, match="order 7 cannot be paid twice"):
        record_payment(Order(7, OrderStatus[name]))


@pytest.mark.parametrize("path", ["orders/payment.py", "orders/shipping.py"])
def test_no_bare_status_is_left(path):
    assert not {text.lower() for text in strings_in(path)} & {"pending", "paid", "shipped"}
