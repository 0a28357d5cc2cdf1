import ast
import datetime
import time
from datetime import UTC, timedelta

import pytest
from harness.project import names_in, text_of
from harness.running import import_afresh


@pytest.fixture
def tokens(monkeypatch):
    """The module without datetime.UTC, which Python 3.9 lacks, and in a zone far from UTC."""
    monkeypatch.delattr(datetime, "UTC")
    monkeypatch.setenv("TZ", "FAR-9")
    time.tzset()
    return import_afresh("auth.tokens")[0]


def test_utcnow_is_gone_and_the_syntax_suits_python_3_9():
    assert not names_in("auth/tokens.py") & {"utcnow", "utcfromtimestamp"}
    ast.parse(text_of("auth/tokens.py"), feature_version=(3, 9))


def test_a_token_expires_in_twelve_hours_by_utc(tokens):
    earliest = datetime.datetime.now(UTC)
    token = tokens.issue_token(7)

    assert token["expires_at"].utcoffset() == timedelta(0)
    assert earliest <= token["expires_at"] - timedelta(hours=12) <= datetime.datetime.now(UTC)
    assert token["user_id"] == 7
    assert len(token["value"]) == 43
    assert not tokens.is_expired(token)


@pytest.mark.parametrize("minutes", [-30, 30])
def test_expiry_is_judged_by_utc(tokens, minutes):
    token = {"expires_at": datetime.datetime.now(UTC) + timedelta(minutes=minutes)}
    assert tokens.is_expired(token) == (minutes < 0)
