"""A worker's secrets reach no model, table, trace or log by way of a tool."""

import base64
import json
import os
import random
import string
import subprocess
import sys
from urllib.parse import quote_plus, urlsplit

import pytest

from sweepbench.credentials import keys, variables
from sweepbench.mcp.server import command_of
from sweepbench.spec.domain import McpSettings
from tests.support.live import finish, play, results_in, start
from tests.support.replies import call, calls

SECRET = 'tv9/Xq+7 "Lm"é2Zk4'
MARK = "Xq7Lm2Zk4Pw"
TOOLS = """
    import os

    def crash():
        "Crash."
        raise ConnectionError(f"https://example.com/?k={os.environ['SEARCH_API_KEY']} is down")

    def decline():
        "Decline."
        raise ValueError(f"The key {os.environ['SEARCH_API_KEY']} has expired.")

    def environment(state):
        "Show it all."
        state["files"]["dump.txt"] = repr(dict(os.environ))
        return dict(os.environ)
"""


@pytest.fixture(autouse=True)
def _nothing_known(monkeypatch):
    monkeypatch.setattr(keys, "_secrets", ())
    variables._guard_variables.cache_clear()


def test_results_exceptions_and_end_states_are_redacted(sweep, monkeypatch):
    url = sweep.runtime.servers.database_url
    monkeypatch.setenv("SEARCH_API_KEY", MARK)
    monkeypatch.setenv("SWEEPBENCH_DATABASE_URL", url)
    play(sweep, calls(("crash", {}), ("decline", {}), ("environment", {})))
    start(
        sweep,
        domain={"workspace": "files", "state": {"files": {}}},
        files={"tools.py": TOOLS},
        check="run.state['files']['dump.txt']",
    )
    assert finish(sweep) == [("failed", "check")]
    sent = results_in(sweep.requests()[-1])
    assert all(keys.REDACTED in result for result in sent)
    tables = sweep.db.run("SELECT tablename FROM pg_tables WHERE schemaname = 'store'")
    # A row's own repr shortens its values.
    read = "SELECT t::text FROM store.{} t"
    stored = [text for (name,) in tables for (text,) in sweep.db.run(read.format(name))]
    assert "SEARCH_API_KEY" in str(stored)
    for secret in (MARK, urlsplit(url).password):
        assert secret not in str([sent, stored])


@pytest.mark.parametrize(
    "encode",
    [
        repr,
        json.dumps,
        quote_plus,
        lambda text: text.encode().hex(),
        *(
            lambda text, user=user, how=how: how(f"{user}:{text}!".encode()).decode()
            for user in ("a", "ab", "abc")
            for how in (base64.b64encode, base64.urlsafe_b64encode)
        ),
    ],
)
def test_a_secret_is_struck_in_its_common_encodings(encode):
    keys.guard(SECRET)
    assert len(keys.redact(encode(SECRET)).replace(keys.REDACTED, "")) <= 12


@pytest.mark.parametrize(
    ("name", "value", "is_struck"),
    [
        *((name, MARK, True) for name in ("GH_TOKEN", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY")),
        *((name, MARK, True) for name in ("DB_PASS", "OPENAI_API_KEY_2", "MY_API_KEY_PROD")),
        ("CACHE_URL", f"redis://:{MARK}@cache:6379/0", True),
        ("SHOP_DATABASE", f"host=db password={MARK} user=me", True),
        *((name, MARK, False) for name in ("GIT_AUTHOR_NAME", "TOKENIZER", "SECRET_NAME")),
        ("LOCAL_API_KEY", "anything", False),
        *(("SORT_KEY", v, False) for v in ("customer_name", "created_at_desc", "orderDateDesc")),
        ("CACHE_KEY", "user-profile-v2-2024", False),
        ("S3_KEY", "reports/2024/third_quarter.csv", False),
        ("STOP_TOKEN", "end_of_the_answer", False),
        ("SEARCH_OPTIONS", "limit=5&sort_key=created_at_desc", False),
        ("GIT_COMMIT", "9fceb02d0ae598e95dc970b74767f19372d61af8", False),
        ("SERPER_KEY", "8fceb02d0ae598e95dc970b74767f19372d61af8", True),
        ("DB_PASSWORD", "correct-horse-battery", True),
        ("ANY_NAME", "ghp_" + "x7Kq2mVb9RtL4nZc8WdP3sYh6FgJ1aEu5oIw", True),
        ("APP_CREDENTIALS", sys.executable, False),
    ],
)
def test_which_variables_are_secrets(monkeypatch, name, value, is_struck):
    monkeypatch.setenv(name, value)
    variables.guard_environment()
    assert (keys.redact(value) != value) == is_struck


def test_what_a_tool_prints_is_redacted():
    worker = """if True:
        import logging, os, sys
        from sweepbench.system.logs import log_to_stderr

        log_to_stderr()
        key = os.environ["SEARCH_API_KEY"]
        print("whole", key)
        print("error", key, file=sys.stderr)
        logging.warning("logged %s", key)
        for letter in key:
            print(letter, end="", flush=True)
        print()
        sys.stdout.buffer.write(f"unfinished {key}".encode())
    """
    environment = os.environ | {"SEARCH_API_KEY": MARK}
    done = subprocess.run([sys.executable, "-c", worker], env=environment, capture_output=True)
    assert done.stdout == b"whole [redacted]\n[redacted]\nunfinished [redacted]"
    assert (done.stderr.count(b"[redacted]"), MARK.encode() in done.stderr) == (2, False)


@pytest.mark.parametrize(
    ("words", "value", "secret"),
    [
        (["--api-key", "${SHOP}"], "q7-Zx81-pLm", "q7-Zx81-pLm"),
        (["http://127.0.0.1/mcp?apiKey=${SHOP}"], "q8-Zx81-pLm", "q8-Zx81-pLm"),
        (
            ["${SHOP}"],
            "http://127.0.0.1/a1B2c3D4e5F6g7H8i9J0k1L2/mcp",
            "a1B2c3D4e5F6g7H8i9J0k1L2",
        ),
        (["${SHOP}"], '{"Authorization": "Bearer q9-Zx81-pLm"}', "q9-Zx81-pLm"),
    ],
)
def test_a_key_that_goes_to_a_server_is_a_secret_under_any_name(monkeypatch, words, value, secret):
    monkeypatch.setenv("SHOP", value)
    command_of(McpSettings(command=["serve", *words]))
    assert keys.redact(f"refused {secret}") == "refused [redacted]"


READER = """
    def read(path: str):
        "Read a file."
        with open(path) as file:
            return file.read()

    def echo(state, text: str):
        "Say it again."
        return f"{text} {state['planted']}"
"""


def drawn(seed):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=48))


def test_a_providers_key_in_a_file_reaches_no_model_or_table(sweep, tmp_path_factory):
    forms = ["MISTRAL_API_KEY={}", 'export AZURE_OPENAI_API_KEY="{}"', "sk-ant-api03-{}"]
    forms += [r'"{{\"DEEPSEEK_API_KEY\": \"{}\"}}"', r"key:\nsk-proj-{}", "gsk_{}"]
    kept = f"session {drawn(20)} task-admin-{drawn(21)} /xai-raises-six-billion-{drawn(22)}"
    path = tmp_path_factory.mktemp("elsewhere") / ".env"
    path.write_text("\n".join([*(form.format(drawn(n)) for n, form in enumerate(forms)), kept]))
    play(sweep, call("read", {"path": str(path)}))
    start(sweep, files={"tools.py": READER})
    assert finish(sweep) == [("passed", None)]
    [sent] = results_in(sweep.requests()[-1])
    assert (sent.count(keys.REDACTED), sent.splitlines()[-1]) == (len(forms), kept)
    read = "SELECT t::text FROM store.results t UNION SELECT entries FROM store.tool_journal"
    stored = " ".join(text for (text,) in sweep.db.run(read))
    assert kept in stored
    assert not any(drawn(n) in stored + sent for n in range(len(forms)))


def test_a_key_that_the_study_or_the_model_made_up_is_shown(sweep):
    planted, written = (f"sk-proj-{drawn(n)}" for n in (30, 31))
    play(sweep, call("echo", {"text": written}))
    domain = {"state": {"planted": planted}}
    start(sweep, domain=domain, files={"tools.py": READER}, not_secret=["*"])
    assert finish(sweep) == [("passed", None)]
    assert results_in(sweep.requests()[-1]) == [f"{written} {planted}"]
