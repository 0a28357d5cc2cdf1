"""Installed as a user would, and run in an empty folder far from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tutorial import follow_the_tutorial

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(path.stem for path in (ROOT / "examples").glob("*.yaml"))
UV = (sys.executable, "-m", "uv", "--quiet")
PIP = (sys.executable, "-m", "pip", "--quiet")


def run(*command, cwd, check=True):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0 or not check, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def committed_copy(folder):
    """What git would hold if all the work in the checkout were committed."""
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("This needs git and a checkout")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", *author, "commit", "--quiet", "--no-gpg-sign", "--message", "Copy", cwd=folder)
    return folder


def with_uv_or_pip(uv_arguments, pip_arguments, cwd):
    """uv is several times faster. pip takes over where only pip knows the way to an index."""
    if run(*UV, *uv_arguments, cwd=cwd, check=False).returncode:
        run(*PIP, *pip_arguments, cwd=cwd)


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request, tmp_path_factory):
    """The `bin` folder of a new environment, whose source has been deleted."""
    folder = tmp_path_factory.mktemp(request.param)
    source, python = committed_copy(folder / "source"), folder / "venv" / "bin" / "python"
    requirement = f"git+{source.as_uri()}"
    if request.param == "wheel":
        with_uv_or_pip(["build", "-o", "dist"], ["wheel", "--no-deps", "-w", "dist", "."], source)
        [requirement] = source.glob("dist/*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    install = ["install", "--constraint", ROOT / "constraints.txt", requirement]
    with_uv_or_pip(["pip", *install, "--python", python], ["--python", python, *install], folder)
    shutil.rmtree(source)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SWEEPBENCH_HOME", str(folder / "home"))
        yield python.parent
        run(python.parent / "sweepbench", "down", cwd=folder)
    shutil.rmtree(folder / "venv")


def test_the_demo_writes_its_report(programs, tmp_path):
    printed = run(programs / "sweepbench", "demo", cwd=tmp_path).stdout
    assert "steady" in printed
    assert "steady" in (tmp_path / "sweepbench-demo.html").read_text()


def test_the_tutorial_works_on_the_local_stack(programs, tmp_path):
    follow_the_tutorial(tmp_path, programs, {})


def test_every_bundled_example_runs(programs, tmp_path):
    sweepbench = programs / "sweepbench"
    run(sweepbench, "up", cwd=tmp_path)
    for example in EXAMPLES:
        run(
            sweepbench, "run", example, "--max-tasks", 1, "--name", f"short-{example}", cwd=tmp_path
        )
    query = "SELECT DISTINCT sweep FROM runs WHERE outcome = 'passed' AND sweep LIKE 'short-%'"
    rows = json.loads(run(sweepbench, "sql", query, "--format", "json", cwd=tmp_path).stdout)
    run(sweepbench, "down", cwd=tmp_path)
    assert sorted(row["sweep"] for row in rows) == sorted(f"short-{name}" for name in EXAMPLES)
    assert "overload" in EXAMPLES
