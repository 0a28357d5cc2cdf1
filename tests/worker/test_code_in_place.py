"""An edit of code that is not stored cannot put two agents into one sweep."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest

from sweepbench.db import sweeps
from sweepbench.errors import InputError
from tests.support.fleet import Fleet
from tests.support.live import SERVER
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import Provider, write_sweep
from tests.support.spec_folder import spec_folder  # noqa: F401

NO_CALLS = {"expected_tool_calls": []}
ASK = """
import json, os, urllib.request
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hi."}]}).encode()
headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
reply = json.load(urllib.request.urlopen(urllib.request.Request(url, body, headers)))
print(reply["choices"][0]["message"]["content"])
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder away from the spec, with a `bin` on the PATH and a `lib` on Python's."""
    home = tmp_path.resolve() / "home"
    monkeypatch.setenv("PATH", f"{home}/bin:{os.path.dirname(sys.executable)}:{os.environ['PATH']}")  # noqa: PTH120
    monkeypatch.setenv("PYTHONPATH", f"{home}/lib:{home}/site-packages")
    return home


def write(home, files):
    for name, text in files.items():
        (path := home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).replace("HOME", str(home)))
        path.chmod(0o755)


def edit(path):
    path.write_text(path.read_text() + "\n# Edited.\n")


def agents(home, command):
    return [{"name": "mine", "command": [word.replace("HOME", str(home)) for word in command]}]


SCRIPT = ["python", "HOME/agent.py"]
SHARED_FOLDER = "D = HERE / 'data'; open(D / 'log.txt', 'a'); open(D / 'prompt.txt')"
ENTRY_POINT = f"#!{sys.executable}\nimport sys\nfrom shop.cli import main\nsys.exit(main())\n"


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("command", "files"),
    [
        (SCRIPT, {"agent.py": ""}),
        (SCRIPT, {"agent.py": "import a", "a.py": "from b import c", "b/c.py": ""}),
        (SCRIPT, {"agent.py": "open(Path(__file__).parent / 'prompt.txt')", "prompt.txt": ""}),
        (SCRIPT, {"agent.py": SHARED_FOLDER, "data/prompt.txt": ""}),
        (SCRIPT, {"agent.py": "import_module(f'kinds.{kind}')", "kinds/fast.py": ""}),
        (SCRIPT, {"agent.py": "sys.path.insert(0, 'HOME/x'); import a", "x/a.py": ""}),
        (SCRIPT, {"agent.py": "sys.path.append(str(HERE / 'src')); import a", "src/a.py": ""}),
        (
            SCRIPT,
            {"agent.py": "import shop.tools", "lib/shop/__init__.py": "", "lib/shop/tools.py": ""},
        ),
        ([*SCRIPT, "--config=HOME/agent.json"], {"agent.py": "", "agent.json": ""}),
        (
            ["python", "-m", "shop"],
            {"lib/shop/__main__.py": "from . import a", "lib/shop/a.py": ""},
        ),
        (
            ["python", "-m", "shop"],
            {"site-packages/shop/__main__.py": "", "site-packages/shop/a.yaml": ""},
        ),
        (["python", "-c", "import shop; shop.main()"], {"lib/shop.py": ""}),
        (["python", "stored.py"], {"lib/shop.py": ""}),
        (
            ["python", "stored.py"],
            {
                "site-packages/shop-1.dist-info/direct_url.json": "{}",
                "site-packages/shop-1.dist-info/RECORD": "shop/__init__.py,,",
                "site-packages/shop/__init__.py": "",
            },
        ),
        (["shop"], {"bin/shop": ENTRY_POINT, "site-packages/shop/cli.py": ""}),
        (["env", "A=1", "shop"], {"bin/shop": "#!/usr/bin/env python3\nimport a", "bin/a.py": ""}),
        (["shop"], {"bin/shop": '#!/bin/sh\npython "$(dirname "$0")/../a.py"', "a.py": ""}),
        (["sh", "-c", "cd /tmp && python HOME/agent.py 2>/dev/null"], {"agent.py": ""}),
        (["env", "HOME/a.mjs"], {"a.mjs": "import './b/tools'", "b/tools.js": ""}),
    ],
    ids=lambda value: " ".join(value),
)
def test_an_edit_is_refused_at_the_next_submit(sweep, home, command, files):
    write(home, files)
    write(sweep.folder, {"stored.py": "import shop"})
    sweep.submit(agents=agents(home, command))
    sweep.submit(agents=agents(home, command), repeats=2)
    edit(home / list(files)[-1])
    with pytest.raises(InputError, match=rf"agent mine \(in place\): {home}/\S+ has changed"):
        sweep.submit(agents=agents(home, command), repeats=3)


def test_what_an_agent_writes_or_does_not_use_may_change(sweep, home):
    source = """
        from pathlib import Path
        import published
        HERE = Path(__file__).parent
        LOG, RESULTS = HERE / "calls.txt", HERE / "results"
        with open(LOG, "a") as log:
            log.write("x")
        out = RESULTS / f"{len(HERE.name)}.json"
        out.write_text("{}")
    """
    others = ["calls.txt", "results/4.json", "other.py", "out.json", "site-packages/published.py"]
    write(home, {"agent.py": source} | dict.fromkeys(others, ""))
    mine = agents(home, [*SCRIPT, "--out", "HOME/out.json"])
    sweep.submit(agents=mine)
    for name in others:
        edit(home / name)
    sweep.submit(agents=mine, repeats=2)
    assert sweep.rows("runs", "job_id")[-1].repeat == sweep.rows("runs", "job_id")[0].repeat + 1


def resume(sweep):
    with sweep.db.transaction() as tx:
        sweeps.unpause(tx, sweep.id)
    sweep.probe()
    return [sweep.attempt(job) for job in sweep.queue()]


@pytest.mark.sample(1)
@pytest.mark.parametrize("when", ["before", "during"])
def test_a_worker_counts_no_run_of_edited_code_until_the_edit_is_undone(sweep, home, when):
    write(home, {"agent.py": "import ask", "ask.py": ASK})
    sweep.submit(2, task=NO_CALLS, agents=agents(home, SCRIPT))
    sweep.probe()
    [first] = sweep.queue()
    assert sweep.attempt(first) == "passed"
    [second] = sweep.queue()
    usual = sweep.provider.script
    if when == "before":
        edit(home / "ask.py")
    else:
        sweep.script(lambda request: edit(home / "ask.py") or usual(request))
    assert sweep.attempt(second) == "stopped"
    [reason] = sweep.pauses().values()
    assert f"{home}/ask.py has changed" in reason
    assert resume(sweep) == ["stopped"]

    sweep.provider.script = usual
    write(home, {"ask.py": ASK})
    assert resume(sweep) == ["passed"]


def test_the_edited_script_may_join_the_sweep_under_a_new_name(sweep, home):
    write(home, {"agent.py": ASK})
    [mine] = agents(home, SCRIPT)
    sweep.run(task=NO_CALLS, agents=[mine])
    edit(home / "agent.py")
    assert sweep.run(task=NO_CALLS, agents=[mine | {"name": "second"}]) == [("passed", None)] * 2


def test_a_sweep_that_was_stored_without_a_fingerprint_goes_on(sweep, home, monkeypatch):
    write(home, {"agent.py": ASK})
    with monkeypatch.context() as earlier:
        earlier.setattr("sweepbench.loading.load.fingerprints", lambda *_: {})
        sweep.submit(task=NO_CALLS, agents=agents(home, SCRIPT))
    assert resume(sweep) == ["passed"]
    assert (
        sweep.run(task=NO_CALLS, agents=agents(home, SCRIPT), repeats=2) == [("passed", None)] * 2
    )


def test_a_worker_never_runs_a_module_that_it_imported_before_the_edit(sweep, home, monkeypatch):
    name = "checks_that_run_in_place"
    write(home, {f"{name}.py": "def ok(run):\n    return True\n"})
    monkeypatch.syspath_prepend(home)
    task = {"check": f"{name}:ok"}
    assert sweep.run(task=task) == [("passed", None)]
    edit(home / f"{name}.py")
    with pytest.raises(InputError, match=rf"{name}\.py has changed"):
        sweep.submit(task=task)
    sweep.submit(task=task, name=f"{sweep.name}-2")
    assert resume(sweep) == ["stopped"]
    assert not sweep.pauses()


@pytest.mark.slow
@pytest.mark.parametrize("edited", ["shop_py.py", "stock.md"])
def test_a_fresh_sweep_gets_the_new_code_from_a_worker_that_ran_the_old(fleet, tmp_path, edited):
    lib, study = tmp_path / "lib", tmp_path / "study"
    module = f"shop_{edited[-2:]}"
    source = (
        "from pathlib import *\nSAID = 'old' + (Path(__file__).parent / 'stock.md').read_text()"
    )
    write(lib, {f"{module}.py": source, "stock.md": "old"})
    tools = f"""
        import sys
        sys.path.insert(0, "{lib}")
        import {module}

        def look_up(item: int):
            "Say how many of an item are in stock."
            return {module}.SAID
    """
    with Provider() as provider:
        spec = write_sweep(study, provider, 1, domain={"tools": []})
        write(study, {"domains/stock/tools.py": tools})
        assert fleet.cli("run", spec, "--fresh").code == 0
        file = lib / edited
        file.write_text(file.read_text().replace("old", "newer"))
        assert fleet.cli("run", spec, "--fresh").code == 0
    told = [request.messages[-1]["content"] for request in provider.seen(turn=1)]
    assert ["newer" in result for result in told] == [False, True]


@pytest.mark.slow
def test_a_worker_finds_a_module_that_was_installed_after_it_started(servers, tmp_path):
    lib, study = tmp_path / "lib", tmp_path / "study"
    with Fleet(servers, tmp_path, {"PYTHONPATH": str(lib)}) as fleet, Provider() as provider:
        fleet.start_scheduler()
        fleet.start_worker()
        fleet.wait_for_workers()
        write(lib, {"late.py": "def ok(run):\n    return True\n"})
        spec = write_sweep(study, provider, 1, task={"check": "late:ok"})
        done = fleet.cli("run", spec)
    assert done.code == 0 and "1 passed" in done.stderr


@pytest.mark.slow
def test_an_mcp_server_that_is_started_by_its_absolute_path_is_covered(folder, home):
    write(home, {"server.sh": f"exec {subprocess.list2cmdline(SERVER)} plain {{}}"})
    folder.write("domains/billing/domain.yaml", f"mcp: {{command: [sh, {home}/server.sh]}}")
    folder.tasks({"domains": ["billing"]})
    before = folder.load().resources.code
    edit(home / "server.sh")
    assert folder.load().resources.code != before
