"""Whole jobs against live MCP servers."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from sweepbench.audit.study import audit
from sweepbench.cli.importing import import_
from sweepbench.errors import InputError
from sweepbench.loading.load import load_study
from tests.support.fleet import wait_until
from tests.support.live import (
    EVALUATE,
    address_fixture,  # noqa: F401
    evaluate,
    finish,
    plain_server,
    play,
    results_in,
    start,
    write,
    write_live,
)
from tests.support.mcp_servers import TOKEN
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import call
from tests.support.spec_folder import spec_folder  # noqa: F401

PASSED, UNAVAILABLE = ("passed", None), ("error", "tool_unavailable")
PLAIN = {"mcp": {"command": plain_server()}}
HOOKS = {"setup": "hooks.py:setup", "teardown": "hooks.py:teardown"}


def hooks_noting_in(log, setup="pass"):
    return {
        "hooks.py": f"""
            def note(word):
                with open({str(log)!r}, "a") as log:
                    print(word, file=log)

            def setup(state, folder):
                note("setup")
                {setup}

            def teardown(folder):
                note("teardown" if folder is None or folder.is_dir() else "too late")
        """
    }


def working_in(folder):
    return [p for p in psutil.process_iter(["cwd"]) if str(folder) in (p.info["cwd"] or "")]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """No test may leave a server's process or folder behind."""
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield scratch
    assert (working_in(scratch), list(scratch.rglob("sweepbench-mcp-*"))) == ([], [])


def last_results(sweep):
    return results_in(sweep.requests()[-1])


@pytest.mark.slow
def test_repeats_against_the_git_server_cannot_see_each_other(sweep):
    repository = sweep.folder / "domains/stock/repo"
    write(repository, {"a.txt": "one\n"})
    for line in ("init -b main", "config user.name A", "config user.email a@example.com"):
        subprocess.run(["git", *line.split()], cwd=repository, check=True, capture_output=True)
    for line in ("add .", "commit -m First", "remote add origin https://me:hunter22@example.com/r"):
        subprocess.run(["git", *line.split()], cwd=repository, check=True, capture_output=True)
    here = {"repo_path": "repo"}
    play(
        sweep,
        call("git_add", here | {"files": ["b.txt"]}),
        call("git_commit", here | {"message": "Second"}),
        call("git_create_branch", here | {"branch_name": "done"}),
    )
    log = "subprocess.getoutput(f\"git -C {run.folders['stock']}/repo log --format=%s done\")"
    study = start(
        sweep,
        domain={
            "mcp": {"command": [sys.executable, "-m", "mcp_server_git", "--repository", "repo"]},
            "workspace": "files",
            "state": {"files": {}},
        },
        task={"workspace_files": {"repo/b.txt": "two\n"}},
        check=f"{log} == 'Second\\nFirst' and run.state['files']['repo/a.txt'] == 'one\\n'",
        repeats=2,
    )
    assert finish(sweep) == [PASSED, PASSED]
    assert "Created branch 'done'" in last_results(sweep)[2]
    assert subprocess.getoutput(f"git -C {repository} log --all --format=%s") == "First"
    config = study.resources.domains["stock"].server_folder["repo/.git/config"].content
    assert b"url = https://example.com/r" in config


@pytest.mark.slow
def test_the_time_server_answers_and_its_refusal_is_the_models_to_see(sweep):
    times = {"source_timezone": "Asia/Tokyo", "time": "09:00", "target_timezone": "Asia/Kolkata"}
    play(sweep, call("convert_time", times), call("get_current_time", {"timezone": "Mars/Base"}))
    command = [sys.executable, "-m", "mcp_server_time", "--local-timezone", "UTC"]
    check = "[call.status for call in run.tool_calls] == ['ok', 'failed']"
    start(sweep, domain={"mcp": {"command": command}}, check=check)
    assert finish(sweep) == [PASSED]
    converted, refused = last_results(sweep)
    assert "T05:30:00+05:30" in converted
    assert "Mars/Base" in refused


def test_a_command_gets_its_folder_and_only_the_variables_that_it_names(sweep, monkeypatch):
    monkeypatch.setenv("SHOP_REGION", "north")
    monkeypatch.setenv("SHOP_OWNER", "ada")
    folder = sweep.folder / "domains/stock"
    write(folder, {"run.sh": "#!/bin/sh\n", ".env": "A=b", ".gitignore": ""})
    (folder / "run.sh").chmod(0o755)
    (folder / "empty").mkdir()
    (folder / "inside").symlink_to(folder / "run.sh")
    (folder / "outside").symlink_to(sweep.folder)
    play(
        sweep,
        evaluate("[item for item in os.environ.items() if 'SHOP' in item[0]]"),
        evaluate("sorted(os.listdir()), os.access('inside', os.X_OK), os.readlink('inside')"),
    )
    study = start(sweep, domain={"mcp": {"command": plain_server(), "env": ["SHOP_REGION"]}})
    assert finish(sweep) == [PASSED]
    assert last_results(sweep) == [
        "[('SHOP_REGION', 'north')]",
        "(['.gitignore', 'empty', 'inside', 'run.sh'], True, 'run.sh')",
    ]
    assert any("outside links outside the folder" in notice for notice in study.notices)


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("python", "said"),
    [
        ("sys.exit('Out of memory.')", "it has exited. It wrote:\n  Out of memory."),
        ("__import__('time').sleep(600)", "it did not answer within 0.3 seconds"),
        ("sum(iter(int, 1))", "it did not answer within 0.3 seconds"),
    ],
)
def test_a_dead_or_hung_server_is_an_error_and_teardown_still_runs(sweep, tmp_path, python, said):
    play(sweep, evaluate(python))
    files = hooks_noting_in(log := tmp_path / "log")
    start(sweep, domain=PLAIN | HOOKS, files=files, tool_timeout_seconds=0.3)
    log.unlink()
    assert finish(sweep) == [UNAVAILABLE]
    assert said in sweep.rows("runs")[0].detail
    assert log.read_text().split() == ["setup", "teardown"]


def test_a_call_that_a_fault_fails_never_reaches_the_server(sweep):
    counts = evaluate("(sys.path.append('hit'), sys.path.count('hit'))[1]")
    play(sweep, counts, counts, counts)
    # With this seed, only the first call is hit.
    faults = {"tool_faults": {"flaky": {"kind": "timeout", "rate": 0.5}}}
    start(sweep, domain=PLAIN, axes=faults, seed=1)
    assert finish(sweep) == [PASSED]
    assert results_in(sweep.requests()[-1]) == ["Error: the call timed out.", "1", "2"]


def test_a_changed_tool_list_is_an_error_before_any_model_call(sweep, monkeypatch):
    monkeypatch.setenv("WORDS", "Evaluates.")
    command = plain_server(tools=[EVALUATE | {"description": "<WORDS>"}])
    start(sweep, domain={"mcp": {"command": command, "env": ["WORDS"]}})
    monkeypatch.setenv("WORDS", "Deletes.")
    assert (finish(sweep), sweep.requests()) == ([UNAVAILABLE], [])
    assert "not those that it listed at submit (evaluate)" in sweep.rows("runs")[0].detail


@pytest.mark.sample(1)
@pytest.mark.parametrize("calls", [0, 1])
def test_a_distractors_server_starts_only_if_it_is_called(sweep, tmp_path, calls):
    command = plain_server(log=str(log := tmp_path / "log"))
    write(sweep.folder, {"domains/other/domain.yaml": json.dumps({"mcp": {"command": command}})})
    play(sweep, *[evaluate("1")] * calls)
    start(sweep, distractors=["other"], domain_counts=[2])
    log.write_text("")
    finish(sweep)
    assert sweep.requests()[0].tool_names == ["evaluate"]
    assert log.read_text().split().count("initialize") == calls


def test_hooks_run_around_a_run_that_calls_nothing_and_after_a_failed_setup(sweep, tmp_path):
    log = tmp_path / "log"
    setup = f"state['n'] = 1 / (len(open({str(log)!r}).read().split()) - 3)"
    play(sweep)
    files = hooks_noting_in(log, setup.replace("open(", "Path(").replace("read()", "read_text()"))
    files["hooks.py"] += "\n            from pathlib import Path"
    start(sweep, domain=HOOKS, files=files, check="run.state['n'] == -0.5", repeats=2)
    assert finish(sweep) == [PASSED, UNAVAILABLE]
    assert log.read_text().split() == ["setup", "teardown"] * 2


def test_tool_unavailable_is_an_error(sweep):
    tools = """
        import sweepbench

        def look():
            "Look."
            raise sweepbench.ToolUnavailable("The index is down.")
    """
    play(sweep, call("look"))
    start(sweep, files={"tools.py": tools})
    assert finish(sweep) == [UNAVAILABLE]
    assert sweep.rows("runs")[0].detail == "The index is down."


def shared(address):
    return {"mcp": {"url": f"{address}/mcp", "headers": {"Authorization": "Bearer ${NOTES}"}}}


@pytest.mark.slow
def test_a_url_is_called_with_its_header_and_its_outage_is_an_error(sweep, address, monkeypatch):
    monkeypatch.setenv("NOTES", TOKEN)
    play(sweep, call("note_1", {"text": "Milk"}), call("note_6", {"text": "Eggs"}))
    study = start(sweep, domain=shared(address), repeats=1)
    assert TOKEN not in study.resources.domains["stock"].stored()
    assert [warning.kind for warning in audit(study).warnings] == ["not_audited"]
    assert finish(sweep) == [UNAVAILABLE]
    assert last_results(sweep) == ["Milk is note 1. Token: [redacted]"]
    assert "it answered HTTP 503" in sweep.rows("runs")[0].detail
    monkeypatch.setenv("NOTES", "a-wrong-token-1")
    with pytest.raises(InputError, match=r"HTTP 401\. Check the variables"):
        start(sweep, domain=shared(address))


def test_a_stopped_job_leaves_nothing(sweep, scratch):
    play(sweep, evaluate("os.system('touch begun; setsid sleep 600 & sleep 600')"))
    start(sweep, domain=PLAIN)
    job = threading.Thread(target=finish, args=[sweep])
    job.start()
    wait_until(lambda: list(scratch.rglob("begun")))
    sweep.runtime.leases.stop_all("cancelled")
    job.join()
    assert len(sweep.queue()) == 1


@pytest.mark.slow
def test_a_killed_worker_leaves_nothing(sweep, scratch):
    spec = write_live(sweep.folder, sweep.provider, PLAIN)
    worker = f"""if True:
        from sweepbench.environments.environment_set import EnvironmentSet
        from sweepbench.loading.load import load_study
        from sweepbench.spec.domain_set import choose_domains

        study = load_study({str(spec)!r})
        domains = choose_domains(study.resources, ("stock",), 1)
        python = "os.system('touch begun; setsid sleep 600 & sleep 600')"
        environments = EnvironmentSet(domains, study.datasets[0].tasks[0], 600)
        environments.call("evaluate", dict(python=python))
    """
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", worker], env=environment) as process:
        try:
            wait_until(lambda: list(scratch.rglob("begun")))
            assert len(working_in(scratch)) >= 3
        finally:
            process.kill()
    wait_until(lambda: not working_in(scratch) and not list(scratch.rglob("sweepbench-mcp-*")))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"mcp": {"env": ["A"]}}, "give either `command` or `url`"),
        ({"mcp": {"command": "python server.py"}}, "write it as a list of words"),
        ({"mcp": {"command": ["./missing"]}}, "No such file or directory"),
        ({"mcp": {"command": plain_server(crash="No database.")}}, "It wrote:\n  No database."),
        ({"mcp": {"command": ["true"], "env": ["NOT_SET_HERE"]}}, "NOT_SET_HERE, which is not set"),
        ({"mcp": {"command": ["true"], "env": ["KEY=hunter22"]}}, "write only its name"),
        ({"mcp": {"command": ["true", "db://me:hunter22@db/a"]}}, "write ${NAME} in its place"),
        ({"mcp": {"command": ["true", "--api-key", "hunter22"]}}, "write ${NAME} in its place"),
        ({"mcp": {"command": ["true", "--token=hunter22"]}}, "write ${NAME} in its place"),
        ({"mcp": {"command": ["true", "Auth: Bearer hunter22"]}}, "write ${NAME} in its place"),
        ({"mcp": {"url": "http://127.0.0.1/sk-hunter22x9/mcp"}}, "write ${NAME} in its place"),
        ({"mcp": {"url": "${U}", "headers": {"Key": "Bearer hunter22"}}}, "write its name"),
        ({"mcp": {"command": plain_server(), "rename": {"evalute": "a"}}}, "mean 'evaluate'?"),
        ({"setup": "nowhere.py:go"}, "there is no file 'nowhere.py'"),
        ({"setup": "hooks.py:go"}, "go needs 'task', but can be given only"),
        ({"setup": "hooks.py:fixture"}, "has a `yield`, so calling it would run nothing"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(folder, keys, said):
    folder.write("domains/billing/domain.yaml", json.dumps(keys))
    folder.write("domains/billing/hooks.py", "def go(task): pass\ndef fixture(): yield")
    folder.tasks({"domains": ["billing"]})
    problem = folder.problem()
    assert said in problem
    assert "hunter22" not in problem


@pytest.mark.slow
def test_an_imported_stub_gets_a_notice_and_a_live_import_holds_no_secret(
    folder, address, monkeypatch
):
    monkeypatch.setattr("sweepbench.integrations.mcp.convert.bundled", lambda _: Path("nowhere"))

    def import_mcp(*args):
        source = (f"{address}/mcp", "--header", f"Authorization: Bearer {TOKEN}")
        return CliRunner().invoke(import_, ["mcp", *source, *args], catch_exceptions=False)

    import_mcp("--name", "stub")
    folder.tasks({"domains": ["stub"]})
    assert any("are stubs that do nothing" in notice for notice in folder.load().notices)

    assert "Set MCP_LIVE_AUTHORIZATION" in import_mcp("--name", "live", "--live").output
    assert TOKEN not in Path("domains/live/domain.yaml").read_text()
    monkeypatch.setenv("MCP_LIVE_AUTHORIZATION", TOKEN)
    folder.tasks({"domains": ["live"]})
    study = load_study("spec.yaml")
    tool = study.resources.domains["live"].tools[0]
    assert (tool.name, tool.served_as) == ("live_note_0", "note_0")
    assert not any("stubs" in notice for notice in study.notices)
    folder.tasks({"domains": ["live"], "exact_state": True, "oracle_plan": []})
    assert any("on this shared server" in problem for problem in folder.problems())


def test_a_live_import_of_a_command_names_its_variables(folder, monkeypatch):
    monkeypatch.setattr("sweepbench.integrations.mcp.convert.bundled", lambda _: Path("nowhere"))
    folder.write("server.sh", 'exec "$1" "$2" "$3" "$4" "$5"')
    source = ["sh", "server.sh", *plain_server(), "--token", "hunter22"]
    arguments = ["mcp", "--live", "--env", "API_KEY=swordfish1", "--", *source]
    said = CliRunner().invoke(import_, arguments, catch_exceptions=False).output
    assert "Set MCP_PLAIN_SECRET" in said
    written = Path("domains/plain/domain.yaml").read_text()
    assert "hunter22" not in written
    assert "swordfish1" not in written
    monkeypatch.setenv("MCP_PLAIN_SECRET", "hunter22")
    monkeypatch.setenv("API_KEY", "swordfish1")
    folder.tasks({"domains": ["plain"]})
    assert [tool.name for tool in folder.load().resources.domains["plain"].tools] == ["evaluate"]
