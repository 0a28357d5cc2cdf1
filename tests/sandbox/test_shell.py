"""`run_command` beside a domain's file tools, seeded workspaces and prepared environments."""

import venv
from contextlib import contextmanager

import pytest

from sweepbench.environments.registry import require_ready
from sweepbench.episode.episode import open_episode
from sweepbench.errors import InputError, SweepbenchError
from sweepbench.loading.load import load_study
from sweepbench.sandbox import bubblewrap, programs, running
from sweepbench.sandbox.command import Command, SandboxUnavailable
from sweepbench.settings import SandboxSettings
from sweepbench.spec.domain import Domain
from sweepbench.spec.record import restore
from sweepbench.system.binaries import FetchFailed
from tests.support.coding import FIXED, write_project
from tests.support.episodes import assign


@contextmanager
def tools(folder, **changes):
    with open_episode(assign(load_study(write_project(folder, **changes)))) as episode:

        def call(name, **arguments):
            return episode.environments.call(name, arguments)

        yield episode, call, lambda line: call("run_command", command=line).result


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_commands_and_file_tools_see_each_others_changes(tmp_path, monkeypatch, sandbox):
    monkeypatch.setenv("SWEEPBENCH_SANDBOX", sandbox)
    with tools(tmp_path) as (episode, call, sh):
        call("write", path="calc.py", text=FIXED)
        assert sh("python -c 'import calc; print(calc.add(2, 3))'") == "5\n[exit code 0]"
        assert sh("mkdir a; printf 'é\\r\\n' > a/b; rm test_visible.py; exit 3") == "[exit code 3]"
        assert call("read", path="a/b").result == "é\r\n"
        run = episode.run()
    assert run.state["files"] == {"calc.py": FIXED, "a/b": "é\r\n"}
    assert "+++ b/a/b" in run.answer.diff


def test_what_is_not_text_lasts_between_commands_but_stays_out_of_the_state(tmp_path):
    with tools(tmp_path, task={"state": {"files": {"./go": "echo old"}}}) as (episode, call, sh):
        sh("printf '\\0\\377' > blob; ln -s blob link; mkdir empty .git; echo x > .git/HEAD")
        sh("chmod +x go; seq 300000 > large; touch -d @99999999999999 large; echo > $'\\377'")
        call("write", path="./go", text="echo new")
        shown = sh("wc -c < link; ls -d empty .git/HEAD large; ./go")
        assert shown.split("\n") == ["2", ".git/HEAD", "empty", "large", "new", "[exit code 0]"]
        assert episode.run().state["files"] == {"./go": "echo new"}


@pytest.mark.parametrize("path", ["../out", "calc.py/inside", "x" * 300, "a\0b", "", "\ud800"])
def test_a_path_that_no_file_can_have_is_the_agents_failure(tmp_path, path):
    with tools(tmp_path) as (_, call, _):
        call("write", path=path, text="")
        step = call("run_command", command="true")
    assert step.status == "failed" and step.result.startswith("[stopped: ")


def test_only_a_limit_makes_a_call_fail(tmp_path):
    with tools(tmp_path, tool_timeout_seconds=0.2) as (_, call, _):
        lines = ["false", "kill -9 $$", "echo \ud800", "sleep 100", "echo \0", "x" * 200_000]
        statuses = [call("run_command", command=line).status for line in lines]
    assert statuses == ["ok"] * 3 + ["failed"] * 3


def test_a_workspace_is_seeded_from_a_folder_without_its_secrets(tmp_path):
    seed = {"src/a.py": "a\r\n", ".gitignore": "x", "logo.png": b"\x89\0", ".env": "KEY=1"}
    changes = {
        "domain": {"workspace_folder": "seed"},
        "files": {f"domains/project/seed/{path}": content for path, content in seed.items()},
        "task": {"state": {}},
    }
    with tools(tmp_path, **changes) as (episode, _, sh):
        assert sh("ls -A").split("\n") == [".gitignore", "logo.png", "src", "[exit code 0]"]
        assert episode.run().state["files"] == {".gitignore": "x", "src/a.py": "a\r\n"}
        (domain,) = episode.domain_set.domains
    assert restore(Domain, domain.stored()) == domain


def test_a_prepared_environment_comes_first_and_is_read_only(tmp_path):
    prepared = tmp_path / "prepared"
    venv.create(prepared, symlinks=True)
    next(prepared.glob("lib/*/site-packages")).joinpath("extra.py").write_text("print('extra')")
    with tools(tmp_path, domain={"sandbox_environment": str(prepared)}) as (_, _, sh):
        assert sh("python -c 'import extra'") == "extra\n[exit code 0]"
        assert "Read-only file system" in sh(f"touch {prepared}/new")
        assert sh(f"ls {tmp_path}") == "prepared\n[exit code 0]"


def test_a_missing_environment_is_named(tmp_path):
    study = load_study(write_project(tmp_path, domain={"sandbox_environment": f"{tmp_path}/none"}))
    with pytest.raises(SandboxUnavailable, match="none has no bin folder here"):
        require_ready(study.resources.domains.values(), [])


@pytest.mark.parametrize(
    "domain, message",
    [
        ({"workspace": None}, "shell: it needs a workspace"),
        ({"workspace_folder": "absent"}, "workspace_folder: there is no folder"),
        ({"sandbox_environment": "venv"}, "give an absolute path"),
        ({"tools": [{"name": "run_command"}]}, "run_command"),
    ],
)
def test_mistakes_in_a_domain(tmp_path, domain, message):
    with pytest.raises(InputError, match=message):
        load_study(write_project(tmp_path, domain=domain))


@pytest.mark.parametrize("name, value", [("", "0"), ("_MEMORY_MB", "2g"), ("_COMMANDS", "0")])
def test_a_bad_setting_is_refused(monkeypatch, name, value):
    monkeypatch.setenv(f"SWEEPBENCH_SANDBOX{name}", value)
    with pytest.raises(SweepbenchError, match=f"SWEEPBENCH_SANDBOX{name} is '{value}'"):
        SandboxSettings.from_environment()


def test_a_tasks_own_files_join_the_workspace_and_hidden_ones_do_not(tmp_path):
    task = {"workspace_files": "start", "check_files": "hidden"}
    files = {"start/pkg/a.py": "", "hidden/test_secret.py": ""}
    with tools(tmp_path, task=task, files=files) as (episode, _, sh):
        listed = sh("find . -type f | sort").split("\n")
        assert listed == ["./calc.py", "./pkg/a.py", "./test_visible.py", "[exit code 0]"]
        assert episode.run().answer.diff == ""
        assert episode.task.check_files == {"test_secret.py": ""}


def test_a_failed_download_is_not_blamed_on_user_namespaces(monkeypatch):
    def offline(*_):
        raise FetchFailed("dns error")

    monkeypatch.setattr(bubblewrap, "command_line", offline)
    with pytest.raises(SandboxUnavailable, match=r"dns error\. .* or install bubblewrap"):
        running.run(Command(["true"], {}, 10))


def test_a_missing_program_is_named(tmp_path):
    study = load_study(write_project(tmp_path, domain={"sandbox_programs": ["tar", "no such"]}))
    with pytest.raises(SandboxUnavailable, match="has no no such, which"):
        require_ready(study.resources.domains.values(), [])


@pytest.mark.slow
def test_node_is_fetched_for_a_system_without_it(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "SYSTEM_PATH", str(tmp_path))
    # What is mounted is worked out once for each value of the settings.
    monkeypatch.setenv("SWEEPBENCH_SANDBOX_PROCESSES", "127")
    with tools(tmp_path, domain={"sandbox_programs": ["node"]}) as (_, _, sh):
        version, path, _ = sh("node -p process.version; command -v node").split("\n")
    assert version.startswith("v22.") and "/sweepbench/node-" in path
