"""A real key is struck from what is stored. A placeholder is an ordinary word, and stays."""

import random
import string

import pytest

from sweepbench.credentials import keys
from tests.support.replies import error, text

KEY = "sk-Zq81/hTw0vLp3Kd9xB"


@pytest.fixture(autouse=True)
def no_known_secrets(monkeypatch):
    monkeypatch.setattr(keys, "_secrets", ())


@pytest.mark.parametrize(
    "value",
    [
        *("", "EMPTY", "anything", "whatever", "Placeholder", "password", "something", "secretary"),
        *("not-needed", "not needed", "NOT_USED", "lm-studio", "sk-no-key-required", "changeme"),
        *("<your-api-key-here>", "12345678", "xxxxxxxxxxxx", "irrelevant", "open-source"),
    ],
)
def test_a_word_or_a_placeholder_is_no_secret(value):
    assert not keys.is_secret(value)


@pytest.mark.parametrize(
    "value",
    [
        *(KEY, "hunter2hunter2", "sk-canary", "supersecret", "my-secret", "dbpassword"),
        *("correct-horse-battery-staple", "4f9a1c7e", "xkqjzvbwpmtr", "aBcDeFgHiJ", "1" + "23" * 8),
    ],
)
def test_anything_else_is_a_secret(value):
    assert keys.is_secret(value)


@pytest.mark.parametrize(
    "alphabet", ["0123456789abcdef", string.ascii_lowercase, string.ascii_letters + "0123456789-_"]
)
def test_a_key_of_a_providers_length_is_always_a_secret(alphabet):
    draw = random.Random(1)
    assert all(keys.is_secret("".join(draw.choices(alphabet, k=n))) for n in [*range(20, 65)] * 20)


def test_a_secret_is_struck_in_each_spelling():
    keys.guard(KEY)
    keys.guard(f"{KEY}-longer")
    spelt = [KEY, f"{KEY}-longer", KEY.replace("/", r"\/"), KEY.replace("/", "%2F")]
    assert keys.redact(" ".join(spelt)).split() == ["[redacted]"] * 4
    assert keys.redact_with_fragments("Not sk-Zq***d9xB. Wait...") == "Not [redacted]. Wait..."


def test_a_reply_that_holds_a_placeholder_key_is_scored_and_stored_as_written(sweep, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "anything")
    sweep.script(None, text("There are 3. Is there anything else?"))
    assert sweep.run(model={"api_key_env": "SHOP_KEY"}, judged=True) == [("passed", None)]
    assert sweep.rows("runs")[0].reply == "There are 3. Is there anything else?"
    assert "anything else" in sweep.requests("judge")[0].text


def test_a_reply_that_holds_a_real_key_is_scored_as_written_and_stored_without(sweep, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    sweep.script(None, text(f"It is {KEY}."), error(403, f"No access for {KEY[:6]}****{KEY[-4:]}"))
    task = {"gold_end_state": "hTw0vLp3Kd9xB"}
    outcomes = sweep.run(2, model={"api_key_env": "SHOP_KEY"}, task=task)
    assert outcomes == [("passed", None), ("error", "request_refused")]
    tables = sweep.db.run("SELECT tablename FROM pg_tables WHERE schemaname = 'store'")
    stored = repr([[*row] for (t,) in tables for row in sweep.db.run(f"SELECT * FROM store.{t}")])
    assert "It is [redacted]." in stored
    assert "No access for [redacted]" in stored
    assert KEY not in stored
