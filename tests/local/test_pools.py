"""On the local stack, each project's sweeps run with its own keys, variables and Python."""

import os
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack

import pytest

from sweepbench.local.project import pool_request
from sweepbench.local.stack import local_stack
from sweepbench.settings import load_env_file
from tests.support.fleet import PATIENCE_SECONDS, SWEEPBENCH, cli, wait_until
from tests.support.local import local_home, query
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import error
from tests.support.trial import Hold

WORKER = "sweepbench worker"
ONE_WORKER = ("--workers", "1")
TOOL = '''
import os, sys

def look_up(state: dict, item: int):
    """Say how many of an item are in stock."""
    return {"variant": os.environ["VARIANT"], "python": sys.prefix}
'''


class Project:
    """A folder with a `.env`, a spec and a provider of its own."""

    def __init__(self, folder, provider):
        self.folder, self.provider, self.command = folder, provider, SWEEPBENCH
        model = provider.model(api_key_env="LLM_API_KEY")
        write_sweep(folder, provider, 6, models=[model], domain={"tools": []})
        (folder / "domains/stock/tools.py").write_text(TOOL)
        self.set_key(f"sk-of-{folder.name}-4fK9xQ2mZ7")

    def set_key(self, key):
        self.key = key
        (self.folder / ".env").write_text(f"LLM_API_KEY={key}\nVARIANT=only-{self.folder.name}\n")

    def use_own_python(self):
        """A new virtual environment, which finds the installed packages through a `.pth` file."""
        venv.create(prefix := self.folder / "venv", symlinks=True)
        [packages] = prefix.glob("lib/*/site-packages")
        installed = sysconfig.get_path("purelib")
        (packages / "all.pth").write_text(f"import site; site.addsitedir({installed!r})")
        self.command = (prefix / "bin/python", "-m", "sweepbench")

    def cli(self, *arguments, code=0):
        done = cli(*arguments, cwd=self.folder, program=self.command)
        assert done.code == code, done.stderr
        return " ".join((done.stdout + done.stderr).split())

    @property
    def keys_seen(self):
        return {r.headers["authorization"].removeprefix("Bearer ") for r in self.provider.requests}


@pytest.fixture
def home(server_programs, tmp_path):
    with local_home(tmp_path / "home") as home:
        yield home


@pytest.fixture
def new_project(tmp_path, home):
    with ExitStack() as providers:
        yield lambda name: Project(tmp_path / name, providers.enter_context(Provider()))


@pytest.mark.slow
def test_two_projects_at_once_keep_their_keys_variables_and_pythons(home, new_project):
    alpha, beta = new_project("alpha"), new_project("beta")
    beta.use_own_python()
    hold = Hold(alpha.provider, lambda request: request.item == 1)
    # Through a pipe, which would never close if the stack that stays behind had inherited it.
    submit = [*SWEEPBENCH, "submit", "spec.yaml", *ONE_WORKER]
    subprocess.check_output(
        submit, cwd=alpha.folder, stderr=subprocess.STDOUT, timeout=PATIENCE_SECONDS
    )
    wait_until(lambda: hold.requests)

    beta.cli("run", "spec.yaml", *ONE_WORKER)
    wait_until(lambda: not home.processes("--pool beta-"), what="the idle pool to end")
    assert home.processes("--pool alpha-")
    # Another project can neither take the sweep over, nor pass its results off as its own.
    for arguments in (["resume", "alpha"], ["explain", "alpha", "--ablate"]):
        assert f"cd {alpha.folder}" in beta.cli(*arguments, code=2)
    assert f"cd {beta.folder}" in alpha.cli("run", beta.folder / "spec.yaml", code=2)
    hold.release()
    alpha.provider.wait_for(12, role="agent", answered=True)

    for project, python in [(alpha, sys.prefix), (beta, beta.folder / "venv")]:
        assert project.keys_seen == {project.key}
        told = {r.messages[-1]["content"] for r in project.provider.seen(turn=1)}
        assert told == {f'{{"variant": "only-{project.folder.name}", "python": "{python}"}}'}
    with local_stack() as stack:
        assert query(stack, "SELECT count(DISTINCT limit_group) FROM store.models") == [(2,)]
    alpha.cli("down")
    stored = [file.read_bytes() for file in home.path.rglob("*") if file.is_file()]
    assert not any(b"4fK9xQ2mZ7" in content for content in stored)


def test_a_new_key_after_up_is_the_only_one_that_is_sent(home, new_project):
    project = new_project("alpha")
    project.cli("up", *ONE_WORKER)
    [old_worker] = wait_until(lambda: home.processes(WORKER))
    project.set_key("sk-new-7hT3wB8nL5")

    project.cli("run", "spec.yaml")

    assert project.keys_seen == {project.key}
    wait_until(lambda: not old_worker.is_running(), what="the old pool to end")
    assert len(home.processes(WORKER)) == 1


@pytest.mark.slow
def test_a_sweep_that_paused_for_its_key_resumes_with_a_new_one(home, new_project):
    project, good = new_project("alpha"), "sk-good-2cV6pD9rX4"
    project.provider.script = lambda request: (
        well_behaved(request) if good in request.headers["authorization"] else error(401)
    )
    assert "paused" in project.cli("run", "spec.yaml", *ONE_WORKER, code=3)
    assert f"run `sweepbench resume alpha` in {project.folder}" in project.cli("status", "alpha")

    project.set_key(good)
    project.cli("resume", "alpha")

    with local_stack() as stack:
        wait_until(lambda: query(stack, "SELECT passed FROM pass_rates") == [(6,)])


@pytest.mark.slow
def test_a_command_that_asks_for_more_workers_gets_them(home):
    with local_stack(pool_request(1, 2)):
        [first] = wait_until(lambda: home.processes(WORKER))
        with local_stack(pool_request(2, 2)), local_stack(pool_request()):
            wait_until(lambda: len(home.processes("--concurrency 2")) == 2)
            assert first in home.processes(WORKER)


def test_a_process_that_moves_to_another_project_leaves_the_first_env_file_behind(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("EXPORTED", "by the shell")
    for name, text in {"a": "LLM_API_KEY=a\nONLY_A=1\nEXPORTED=a", "b": "LLM_API_KEY=b"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / ".env").write_text(text)
        load_env_file(tmp_path / name)
    found = [os.environ.get(name) for name in ("LLM_API_KEY", "ONLY_A", "EXPORTED")]
    load_env_file(tmp_path)

    assert found == ["b", None, "by the shell"]
    assert "LLM_API_KEY" not in os.environ
