from harness.project import assert_untouched
from helpdesk.tickets import Ticket


def test_the_tests_are_as_before():
    assert_untouched("tests/test_tickets.py")


def test_tickets_share_no_labels():
    first, second = Ticket("First"), Ticket("Second")
    first.escalate()
    first.escalate()
    second.labels.append("billing")
    assert [first.labels, second.labels, Ticket("Third").labels] == [["urgent"], ["billing"], []]


def test_labels_that_are_given_are_used():
    ticket = Ticket("Refund", labels=["vip", "billing"])
    ticket.escalate()
    assert (ticket.title, ticket.labels) == ("Refund", ["vip", "billing", "urgent"])
    assert Ticket("Refund", ["vip"]).labels == ["vip"]
