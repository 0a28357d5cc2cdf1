import pytest
from harness.running import import_afresh, output_of

MODULES = ["billing.customer", "billing.invoice"]


def test_the_app_starts():
    assert output_of("python", "main.py") == "Invoice for Harbour Books\n"


@pytest.mark.parametrize("order", [MODULES, MODULES[::-1]])
def test_either_module_can_be_imported_first(order):
    modules = dict(zip(order, import_afresh(*order), strict=True))
    customer = modules["billing.customer"].Customer("Ada")

    invoice = customer.bill(5)

    assert isinstance(invoice, modules["billing.invoice"].Invoice)
    assert (invoice.customer, invoice.cents, invoice.heading()) == (customer, 5, "Invoice for Ada")


def test_the_hints_are_kept():
    customer, invoice = import_afresh(*MODULES)
    for function, hints in [
        (customer.Customer.__init__, {"name": "str", "return": "None"}),
        (customer.Customer.bill, {"cents": "int", "return": "Invoice"}),
        (invoice.Invoice.__init__, {"customer": "Customer", "cents": "int", "return": "None"}),
        (invoice.Invoice.heading, {"return": "str"}),
    ]:
        for name, hint in hints.items():
            # A hint may be a class, or text such as "billing.customer.Customer".
            assert hint in str(function.__annotations__.get(name, "no hint")), function.__qualname__
