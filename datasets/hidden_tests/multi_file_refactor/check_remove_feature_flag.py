import ast

import pytest
from harness.project import BEFORE, names_in, nodes_in, strings_in
from store import flags
from store.cart import checkout_link
from store.checkout import checkout_steps


def test_the_other_flags_stay():
    assert flags.FLAGS == {"new_checkout_survey": False, "gift_wrap": True}
    assert flags.enabled("gift_wrap")


def test_checkout_behaves_as_with_the_flag_on(monkeypatch):
    assert checkout_link(7) == "/checkout/7"
    assert checkout_steps() == ["details", "payment"]
    monkeypatch.setitem(flags.FLAGS, "new_checkout_survey", True)
    assert checkout_steps() == ["details", "payment", "survey"]


@pytest.mark.parametrize("path", sorted(BEFORE))
def test_the_flag_and_the_old_checkout_are_gone(path):
    assert not strings_in(path) & {"new_checkout", "address", "delivery", "review", "/address"}
    assert not {name.lower() for name in names_in(path)} & {"new_checkout", "_legacy_steps"}


def test_the_cart_no_longer_chooses():
    assert "enabled" not in names_in("store/cart.py")
    assert nodes_in("store/cart.py", ast.If, ast.IfExp) == []
