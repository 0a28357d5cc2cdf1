import inspect

from accounts.reset import send_reset_link
from mail.digest import send_digest
from mail.sender import OUTBOX, send_mail
from ops.alerts import page_on_call


def test_only_the_two_flags_are_keyword_only():
    parameters = inspect.signature(send_mail).parameters.values()
    positional = [p.name for p in parameters if p.kind is not p.KEYWORD_ONLY]
    flags = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    assert positional == ["to", "subject", "body"]
    assert flags == {"html": False, "urgent": False}


def test_every_caller_sends_what_it_did():
    send_digest({"email": "a@example.com"}, "<p>News</p>")
    page_on_call("b@example.com", {"id": 7, "summary": "Disk full"})
    send_reset_link("c@example.com", "/reset/1")

    fields = ("to", "subject", "body", "html", "urgent")
    assert [tuple(mail[field] for field in fields) for mail in OUTBOX] == [
        ("a@example.com", "Your weekly digest", "<p>News</p>", True, False),
        ("b@example.com", "Incident 7", "Disk full", False, True),
        ("c@example.com", "Reset your password", "/reset/1", False, False),
    ]
