"""Programs as agents: what they are given, how they end, and what a spec may say of them."""

import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from sweepbench.agents.own import command
from sweepbench.errors import InputError
from sweepbench.llm.faults import Fault, Interrupted
from sweepbench.loading.load import load_study
from sweepbench.settings import DATABASE_URL
from sweepbench.system import waiting
from tests.support.commands import command_agent
from tests.support.episodes import assign, play_scripted, trail
from tests.support.fleet import wait_until
from tests.support.replies import error, text
from tests.support.shop import STOCK, write_shop

TASK = {"expected_tool_calls": [STOCK], "reference_reply": "The secret answer."}


@pytest.fixture
def study(tmp_path):
    def load(agent, task=None, **spec):
        return load_study(write_shop(tmp_path, {"t": TASK | (task or {})}, agents=[agent], **spec))

    return load


@pytest.fixture
def play(tmp_path, study):
    def run(body, *script, task=None, spec=None, **fields):
        job = assign(study(command_agent(tmp_path, body, **fields), task, **spec or {}))
        return play_scripted(job, *script or [text("Hi.")])[0]

    return run


def test_it_gets_the_prompt_three_ways_and_never_a_check(tmp_path, study):
    body = """
        task = json.load(open(os.environ["SWEEPBENCH_TASK"]))
        print(json.dumps([sys.stdin.read(), sys.argv[1], task]))
    """
    agent = command_agent(tmp_path, body)
    agent["command"].append("--ask={prompt}")
    prompt = "Thé {prompt} $(true) 'x'\n日本"
    job = assign(study(agent, {"prompt": prompt, "agent_inputs": {"tier": 2}}))
    piped, argument, task = json.loads(play_scripted(job, text())[0].reply)
    assert (piped, argument) == (prompt, f"--ask={prompt}")
    assert "Check the stock" in task.pop("system_prompt")
    messages = [{"role": "user", "content": prompt}]
    assert task == {"prompt": prompt, "messages": messages, "inputs": {"tier": 2}}


def test_it_sees_only_the_variables_that_it_names_and_its_log_hides_them(play, monkeypatch):
    for name in ("OPENAI_API_KEY", "OTHER_KEY", DATABASE_URL, "SEARCH_HOST"):
        monkeypatch.setenv(name, f"value-of-{name}")
    body = "print(json.dumps(dict(os.environ))); print(os.environ, file=sys.stderr)"
    run = play(body, env=["SEARCH_HOST"])
    seen = json.loads(run.reply)
    assert [value for value in seen.values() if "value-of" in value] == ["value-of-SEARCH_HOST"]
    assert seen["OPENAI_AGENTS_DISABLE_TRACING"] == seen["OTEL_SDK_DISABLED"] == "true"
    assert "SEARCH_HOST" in run.log
    assert "value-of" not in run.log
    assert seen["OPENAI_API_KEY"] not in run.log


def test_a_reply_is_rewritten_only_where_it_holds_a_secret(play, monkeypatch):
    monkeypatch.setattr("sweepbench.credentials.keys._secrets", ())
    values = {"TOKENIZER": "o200k_base", "KEYWORDS": "refund,late", "SEARCH_KEY": "tv-9f3k2m8x"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    run = play(f"print(*map(os.getenv, {[*values]}))", env=[*values])
    assert run.reply == "o200k_base refund,late [redacted]"


def test_a_variable_that_is_unset_or_is_our_database_is_an_error(play, monkeypatch):
    with pytest.raises(Fault, match="names MY_DATABASE, which is not set"):
        play("", env=["MY_DATABASE"])
    for name in (DATABASE_URL, "MY_DATABASE"):
        monkeypatch.setenv(name, "postgresql://127.0.0.1/ours")
    with pytest.raises(Fault, match="own database"):
        play("", env=["MY_DATABASE"])


def test_its_folder_holds_a_copy_of_its_files_and_then_is_gone(tmp_path, study):
    for name in ("prompts/a.md", "prompts/.env", ".env", "b.txt", "unlisted.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("Text.")
    (tmp_path / "run.sh").write_text("#!/bin/sh\npwd; find . -type f | sort; rm b.txt\n")
    (tmp_path / "run.sh").chmod(0o755)
    job = assign(study({"name": "a", "command": "./run.sh", "files": ["prompts/", "*.txt"]}))
    (tmp_path / "run.sh").unlink()
    for _ in range(2):
        folder, *files = play_scripted(job, text())[0].reply.splitlines()
        assert files == ["./b.txt", "./prompts/a.md", "./run.sh"]
        assert not Path(folder).parent.exists()


def test_a_python_scripts_local_imports_come_along(tmp_path, play):
    (tmp_path / "wording.py").write_text("REPLY = 'Imported.'")
    assert play("import wording; print(wording.REPLY)").reply == "Imported."


def test_a_package_that_is_run_as_a_module_comes_along(tmp_path, study):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("REPLY = 'Seven is'")
    (tmp_path / "app/__main__.py").write_text("import sys, app; print(app.REPLY, sys.argv[1])")
    job = assign(study({"command": [sys.executable, "-m", "app", 7]}))
    assert play_scripted(job, text())[0].reply == "Seven is 7"


def test_what_may_go_wrong_on_a_worker_is_noticed(tmp_path, study):
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "agent.js").touch()
    agent = {"command": ["cat", "agent.js"], "env": ["UNSET_KEY"], "own_tools": True}
    notices = "\n".join(study(agent, {"expected_state": {"orders": []}}).notices)
    for said in ("without node_modules", "UNSET_KEY must be set", "this agent never changes"):
        assert said in notices


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"command": ["no-such-program"]}, "no program 'no-such-program' on the PATH"),
        ({"command": ["agent.py"]}, "Write ./agent.py"),
        ({"command": ["./agent.py"]}, "chmod +x"),
        ({"command": "python agnet.py"}, "Did you mean 'agent.py'"),
        ({"command": "python agent.py | tee log"}, "no shell runs this"),
        ({"command": []}, "needs a command"),
        ({"files": ["prompts"]}, "no file or folder 'prompts'"),
        ({"files": [".env"]}, "never stored"),
        ({"files": [".."]}, "outside the spec's folder"),
        ({"env": [DATABASE_URL]}, "may not see its database"),
        ({"env": ["KEY=sk-123456789"]}, "not a variable's name"),
        ({"models": {"router": "small"}}, "`other_models` has no model 'small'"),
        ({"on_interrupt": "approve"}, "does not take this option"),
        ({"url": "http://127.0.0.1:9/"}, "does not take this option"),
        ({"command": None, "url": "127.0.0.1:9000"}, "not an address"),
        ({"command": None, "url": "http://me:sk-123456789@127.0.0.1/"}, "no password"),
        ({"command": None, "url": "http://127.0.0.1/?a=1&api_key=sk-123456789"}, "no key"),
    ],
)
def test_a_mistake_in_the_spec_is_found_before_any_run(tmp_path, study, fields, said):
    (tmp_path / ".env").write_text("KEY=1")
    with pytest.raises(InputError) as caught:
        study(command_agent(tmp_path, "", **fields))
    assert said in str(caught.value)
    assert "agents[0]" in str(caught.value)
    assert "sk-123456789" not in str(caught.value)


def test_a_failure_after_the_model_has_answered_fails_the_run(play):
    run = play("ask(); print('Half a reply'); raise KeyError('made_up_tool')")
    assert (run.ending, run.reply) == ("agent_exited", None)
    assert "KeyError: 'made_up_tool'" in run.log


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("import absent", r"(?s)exited with code 1\..*No module named 'absent'"),
        ("ask(); sys.exit(75)", "exited with code 75"),
        ("ask(); os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("ask(); post(os.environ['OPENAI_BASE_URL'] + '/embeddings', {})", "gateway had refused"),
        ("while True: print('x' * 100000)", "printed over 4 MB"),
    ],
)
def test_a_failure_that_cannot_be_the_models_is_an_error(play, body, said):
    with pytest.raises(Fault, match=said) as caught:
        play(body)
    assert caught.value.reason == "agent_crashed"


SWALLOWING = """
def attempt(path, **body):
    try: post(os.environ["OPENAI_BASE_URL"] + path, body)
    except SystemExit: pass
"""


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("ask(); attempt('/embeddings'); ask()", "`other_models`"),
        ("attempt('/responses', input='Hi', tools=[{'type': 'web_search'}]); ask()", "web_search"),
        ("ask(); attempt('/messages'); attempt('/messages/count_tokens')", "`messages`"),
    ],
)
def test_a_refusal_counts_though_the_agent_swallows_it(play, body, said):
    with pytest.raises(Fault, match=said) as caught:
        play(f"{SWALLOWING}{body}; print('Sorry.')")
    assert caught.value.reason == "request_refused"


def test_a_refusal_that_cost_the_agent_nothing_is_forgiven(play):
    body = "attempt('/messages'); ask(); attempt('/messages/count_tokens'); print('Done.')"
    assert play(SWALLOWING + body).reply == "Done."


def test_a_providers_fault_counts_though_the_agent_swallows_it(play):
    with pytest.raises(Fault, match="Overheated"):
        play("try: ask()\nexcept SystemExit: print('All is well.')", error(500, "Overheated."))


def test_the_turn_limit_stops_an_agent_that_ignores_it(play):
    body = "while True:\n    try: ask()\n    except SystemExit: time.sleep(600)"
    run = play(body, spec={"max_turns": 2})
    assert (run.ending, len(run.model_steps)) == ("turn_limit", 2)


def test_the_reply_tool_gives_the_reply_whatever_the_agent_does_next(play):
    body = "tool('send_email', to='a@example.com', subject='S', body='Sent.'); print('x'); ask()"
    run = play(body, task={"domains": ["shop", "email"]})
    assert (trail(run), run.reply, run.ending) == (["send_email"], "Sent.", None)


def test_an_agent_that_loops_fails_at_its_time_limit_with_the_end_of_its_log(study):
    loop = "yes 'Still thinking.' >&2"
    run, _ = play_scripted(
        assign(study({"command": ["sh", "-c", loop], "timeout_seconds": 0.3})), text()
    )
    assert (run.ending, run.reply) == ("time_limit", None)
    assert run.latency_ms >= 300
    assert len(run.log) <= command.LONGEST_LOG_BYTES


def test_a_cancel_leaves_no_process(tmp_path, play):
    noted = tmp_path / "pids"

    def stop_once_it_runs():
        if noted.exists() and noted.read_text():
            raise Interrupted("cancelled")

    body = f"""
        child = subprocess.Popen(["sleep", "600"], start_new_session=True)
        with open({str(noted)!r}, "w") as file:
            file.write(json.dumps([os.getpid(), child.pid]))
        time.sleep(600)
    """
    with waiting.interruptible(stop_once_it_runs), pytest.raises(Interrupted):
        play(body)
    assert not any(map(psutil.pid_exists, json.loads(noted.read_text())))


def test_the_wait_for_a_slot_is_not_latency(study, monkeypatch, tmp_path):
    monkeypatch.setenv(command.MAX_COMMANDS, "1")
    started, released = tmp_path / "started", tmp_path / "released"
    hold = f"touch {started}; until [ -e {released} ]; do sleep 0.02; done; echo Done."
    ahead, job = (assign(study({"command": ["sh", "-c", line]})) for line in (hold, "echo Done."))
    is_waiting = threading.Event()

    def play_job():
        with waiting.interruptible(is_waiting.set):
            return play_scripted(job, text())[0]

    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(play_scripted, ahead, text())
            wait_until(started.exists)
            future = pool.submit(play_job)
            assert is_waiting.wait(60)
            assert not future.done()
            let_in = time.monotonic()
        finally:
            released.touch()
        run = future.result()
    assert run.reply == "Done."
    assert run.latency_ms <= (time.monotonic() - let_in) * 1e3


def test_with_a_model_of_its_own_it_gets_its_real_key_and_no_gateway(play, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "real")
    body = "print(*map(os.getenv, ['OPENAI_API_KEY', 'OPENAI_BASE_URL']))"
    assert play(body, own_model=True, env=["OPENAI_API_KEY"]).reply == "real None"
    with pytest.raises(Fault, match="has no swept model"):
        play("ask()", own_model=True)


@pytest.mark.sample(2)
@pytest.mark.parametrize("make", ["os.mkdir(path)", "os.mkfifo(path)", "os.symlink(task, path)"])
def test_only_a_plain_file_is_read_as_its_reply(play, make):
    body = "path, task = (os.environ['SWEEPBENCH_' + name] for name in ('REPLY', 'TASK'))"
    assert play(f"{body}; {make}; print('Printed.')").reply == "Printed."
