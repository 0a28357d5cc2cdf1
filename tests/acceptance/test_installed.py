"""Installed as a user would, and run in an empty folder far from the checkout."""

import json
import shutil
import sys

import pytest
from openpyxl import Workbook

from sweepbench.system.binaries import fetch
from tests.support.coding import write_project
from tests.support.installing import ROOT, UV, build_wheel, install, run
from tests.support.tutorial import follow_the_tutorial

pytestmark = pytest.mark.slow

EXAMPLES = sorted(path.stem for path in (ROOT / "examples").glob("*.yaml"))
# Raise this when conda-forge has a newer stable release.
NEWEST_PYTHON = "3.15"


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


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `bin` folder of a new environment for each way, whose source has been deleted."""
    folder = tmp_path_factory.mktemp("installed")
    source = committed_copy(folder / "source")
    requirements = {"git": f"git+{source.as_uri()}", "wheel": build_wheel(source, source / "dist")}
    programs = {way: install(what, folder / way) for way, what in requirements.items()}
    shutil.rmtree(source)
    yield programs
    shutil.rmtree(folder)


@pytest.fixture
def programs(request, installed, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SWEEPBENCH_HOME", str(home))
    yield installed[request.param]
    run(installed[request.param] / "sweepbench", "down", cwd=home)


def installed_from(*ways):
    return pytest.mark.parametrize("programs", ways, indirect=True)


def test_a_git_url_installs_the_same_files_as_the_wheel(installed):
    def files(programs):
        [package] = programs.parent.glob("lib/*/site-packages/sweepbench")
        paths = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
        return {str(p.relative_to(package)): p.read_bytes() for p in paths if p.is_file()}

    assert files(installed["git"]) == files(installed["wheel"])
    assert "_bundled/examples/demo.yaml" in files(installed["git"])


# The wheel's demo is run on the newest Python.
@installed_from("git")
def test_the_demo_writes_its_report(programs, tmp_path):
    printed = run(programs / "sweepbench", "demo", cwd=tmp_path).stdout
    assert "steady" in printed
    assert "steady" in (tmp_path / "sweepbench-demo.html").read_text()


@installed_from("wheel", "git")
def test_the_tutorial_works_on_the_local_stack(programs, tmp_path):
    follow_the_tutorial(tmp_path, programs, {})


@installed_from("wheel")
def test_every_bundled_example_runs(programs, tmp_path):
    sweepbench = programs / "sweepbench"
    run(sweepbench, "up", cwd=tmp_path)
    for example in EXAMPLES:
        run(
            sweepbench, "run", example, "--max-tasks", 1, "--name", f"short-{example}", cwd=tmp_path
        )
    query = "SELECT DISTINCT sweep FROM runs WHERE outcome = 'passed' AND sweep LIKE 'short-%'"
    rows = json.loads(run(sweepbench, "sql", query, "--format", "json", cwd=tmp_path).stdout)
    assert sorted(row["sweep"] for row in rows) == sorted(f"short-{name}" for name in EXAMPLES)
    assert "overload" in EXAMPLES


def test_the_demo_and_commands_run_on_the_newest_python(tmp_path, monkeypatch):
    monkeypatch.setenv("SWEEPBENCH_HOME", str(tmp_path / "home"))
    python = fetch(f"python-{NEWEST_PYTHON}", (f"python {NEWEST_PYTHON}.*",)) / "python"
    wheel = build_wheel(ROOT, tmp_path / "dist")
    # A dependency with no wheel for this Python would need a compiler, which users may not have.
    programs = install(f"{wheel}[all]", tmp_path / "venv", "--only-binary=:all:", python=python)
    version = run(programs / "python", "--version", cwd=tmp_path).stdout
    assert version.startswith(f"Python {NEWEST_PYTHON}.")

    done = run(programs / "sweepbench", "demo", cwd=tmp_path)
    assert "Warning" not in done.stderr
    assert "steady" in (tmp_path / "sweepbench-demo.html").read_text()
    query = "SELECT DISTINCT outcome FROM runs ORDER BY 1"
    rows = run(programs / "sweepbench", "sql", query, "--format", "json", cwd=tmp_path).stdout
    assert json.loads(rows) == [{"outcome": "failed"}, {"outcome": "passed"}]

    # This build lacks some of Python's calls for processes, so run commands in both ways.
    (tmp_path / "project").mkdir()
    spec = write_project(tmp_path / "project")
    run(programs / "sweepbench", "audit", spec, cwd=tmp_path)
    monkeypatch.setenv("SWEEPBENCH_SANDBOX", "off")
    run(programs / "sweepbench", "audit", spec, cwd=tmp_path)
    shutil.rmtree(tmp_path / "venv")


@pytest.mark.parametrize("python", ["3.11", NEWEST_PYTHON])
@pytest.mark.parametrize(
    "platform", ["x86_64-apple-darwin", "aarch64-apple-darwin", "aarch64-unknown-linux-gnu"]
)
def test_the_pins_need_no_compiler_on_other_machines(platform, python):
    target = ("--python-platform", platform, "--python-version", python, "--only-binary=:all:")
    what = ("pyproject.toml", "--extra", "dev", "--constraint", "constraints.txt")
    chosen = run(*UV, "pip", "compile", *what, *target, "--python", sys.executable, cwd=ROOT).stdout
    assert "psycopg-binary==" in chosen


def test_the_command_that_a_missing_extra_names_installs_it(tmp_path):
    programs = install(build_wheel(ROOT, tmp_path / "dist"), tmp_path / "venv", "pip")
    book = Workbook()
    book.active.append(["task_id", "prompt", "gold_end_state"])
    book.active.append(["capital", "What is the capital of Peru?", "Lima"])
    book.save(tmp_path / "quiz.xlsx")
    (tmp_path / "spec.yaml").write_text("{models: [sim/dry], datasets: [quiz.xlsx]}")
    plan = (programs / "sweepbench", "plan", "spec.yaml")

    refusal = run(*plan, cwd=tmp_path, check=False).stderr
    run("sh", "-c", refusal.partition("Run: ")[2], cwd=tmp_path)
    assert "1 job" in run(*plan, cwd=tmp_path).stdout
    shutil.rmtree(tmp_path / "venv")
