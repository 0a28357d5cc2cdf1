"""The wheel, installed with no extra and no test tool, and used far from the checkout."""

import json
import re
import shutil
import sys
import tomllib
import zipfile
from contextlib import ExitStack
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest

from sweepbench.integrations.tau2.convert import import_tau2
from sweepbench.settings import Servers
from sweepbench.system import extras
from tests.support.fleet import SHORT_TIMINGS, Process, wait_until
from tests.support.installing import ROOT, build_wheel, install, run
from tests.support.tau2.replay import STAND_IN

EXTRAS = [value for value in vars(extras).values() if isinstance(value, extras.Extra)]
BUNDLED = ("migrations", "domains", "datasets", "examples")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(ROOT, tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "venv"
    yield install(wheel, folder)
    shutil.rmtree(folder)


def files_in(folder):
    files = (path for path in (ROOT / folder).rglob("*") if path.is_file())
    return {str(path.relative_to(ROOT)) for path in files if "__pycache__" not in path.parts}


def test_it_holds_every_file_of_the_package_and_the_bundled_folders(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name.removeprefix("sweepbench/_bundled/") for name in archive.namelist()}
    assert set().union(*map(files_in, ("sweepbench", *BUNDLED))) - held == set()


def test_whatever_it_imports_is_installed_or_belongs_to_an_extra(programs, tmp_path):
    source = "\n".join(path.read_text() for path in (ROOT / "sweepbench").rglob("*.py"))
    found = re.findall(r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*$)", source, re.MULTILINE)
    optional = {module for extra in EXTRAS for module in extra.modules}
    # tau2's own code is copied into the domain that is imported from it.
    names = {*map("".join, found), *optional} - sys.stdlib_module_names - {"tau2"}
    script = "import sys, importlib.util as u; print(*(m for m in sys.argv[1:] if u.find_spec(m)))"
    installed = run(programs / "python", "-c", script, *names, cwd=tmp_path).stdout.split()
    assert names - set(installed) == optional


def test_the_extra_all_holds_every_feature():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    names = sorted(extra.name for extra in EXTRAS)
    assert sorted(declared["optional-dependencies"]) == sorted([*names, "all", "dev"])
    assert declared["optional-dependencies"]["all"] == [f"sweepbench[{','.join(names)}]"]


def test_planning_names_each_missing_extra_and_its_command(programs, tmp_path):
    import_tau2(STAND_IN, "telecom", tmp_path)
    (tmp_path / "quiz.xlsx").touch()
    spec = {"models": ["sim/dry"], "user_model": "sim/user", "judge": "sim/judge"}
    (tmp_path / "both.yaml").write_text(
        json.dumps(spec | {"datasets": ["quiz.xlsx", *map(str, tmp_path.glob("**/*.jsonl"))]})
    )
    done = run(programs / "sweepbench", "plan", "both.yaml", cwd=tmp_path, check=False)
    assert done.returncode == 2
    assert re.findall(r"needs the extra `(\w+)`\. Run: (.*)", done.stderr) == [
        (name, f"{programs}/python -m pip install 'sweepbench[{name}]'")
        for name in ("excel", "tau2")
    ], done.stderr


@pytest.mark.slow
def test_a_bundled_sweep_runs_and_is_shown_in_the_viewer(
    programs, tmp_path, empty_database_url, redis_url, monkeypatch
):
    for name, value in (
        Servers(empty_database_url, redis_url).environment() | SHORT_TIMINGS
    ).items():
        monkeypatch.setenv(name, value)
    sweepbench = programs / "sweepbench"
    run(sweepbench, "migrate", cwd=tmp_path)
    with ExitStack() as stack:

        def start(service):
            log = tmp_path / f"{service}.log"
            process = Process([sweepbench, service], log, {"PYTHONPATH": None}, tmp_path)
            stack.callback(process.kill)
            return process

        *_, viewer = map(start, ("scheduler", "worker", "view"))
        printed = run(sweepbench, "run", "demo", "--max-tasks", 1, cwd=tmp_path).stdout
        assert re.search(r"steady +1 +100\.0%", printed)

        url = wait_until(lambda: re.search(r"Viewer: (\S+)", viewer.log))[1]
        with urlopen(url) as page, urlopen(urljoin(url, "static/viewer.css")) as style:
            assert b"demo" in page.read()
            assert style.read() == (ROOT / "sweepbench/web/static/viewer.css").read_bytes()
