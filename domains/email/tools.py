"""The outbox. Nothing leaves the machine: a sent email is recorded in the state."""

from typing import Any


def send_email(state: dict[str, Any], to: str, subject: str, body: str) -> str:
    """Send your one reply to the incoming email. This ends your work on it, so call it last.

    Args:
        to: The recipient's email address.
        subject: The subject line.
        body: The whole message, as plain text.
    """
    if not body.strip():
        raise ValueError("The body is empty. Put the whole reply in body.")
    state["sent_emails"].append({"to": to, "subject": subject, "body": body})
    return f"Sent to {to}."
