import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sweepbench.loading.capture.python import MAX_CODE_BYTES
from sweepbench.spec.domain import Code
from sweepbench.spec.record import restore
from sweepbench.usercode.code import CodeError, load_module, resolve
from tests.support.spec_folder import spec_folder  # noqa: F401

BUILD = "def build(model, tools, system_prompt):\n    return VALUE\n"


def code(**modules):
    return Code(entry="main.py", files={f"{n}.py": text.encode() for n, text in modules.items()})


def with_factory(folder, factory="agent.py:build"):
    folder.spec(agents=[{"name": "mine", "factory": factory}])
    return folder


def test_two_snapshots_db_modules_never_meet():
    main = "def get():\n    import db\n    from db import lazy\n    return db.NAME, lazy()"
    db = "NAME = %r\ndef lazy():\n    import worker\n    return worker.NAME"
    path_before = list(sys.path)
    one, two = (load_module(code(main=main, db=db % n, worker=f"NAME = {n}")) for n in (1, 2))
    assert (one.get(), two.get(), one.get()) == ((1, 1), (2, 2), (1, 1))
    assert not {"db", "worker", "main"} & sys.modules.keys()
    assert sys.path == path_before


def test_equal_code_runs_once_however_many_threads_load_it():
    stored = code(
        main="import runs\nruns.seen.append(1)\nsum(range(10**6))\nDONE = 1", runs="seen = []"
    ).stored()
    with ThreadPoolExecutor(8) as pool:
        loaded = list(
            pool.map(lambda _: (m := load_module(restore(Code, stored)), m.DONE), range(8))
        )
    [(module, _)] = set(loaded)
    assert module.runs.seen == [1]


def test_dataclasses_pydantic_and_pickle_work():
    main = """from __future__ import annotations
import dataclasses, pickle, pydantic
class Order(pydantic.BaseModel):
    line: Line
@dataclasses.dataclass
class Line:
    count: int
ORDER = pickle.loads(pickle.dumps(Order(line={"count": "2"})))
"""
    assert load_module(code(main=main)).ORDER.line.count == 2


def test_a_stored_file_cannot_leave_its_folder():
    with pytest.raises(CodeError, match="outside its folder"):
        load_module(Code(entry="main.py", files={"../main.py": b""}))


def test_imports_and_named_data_travel_and_nothing_else(folder):
    agent = """
        import email.message
        from pathlib import Path
        import lib.deep
        from pkg import part
        HERE = Path(__file__).parent
        row = {"results": 1, ".env": 2, "prod.env": 3, "link.txt": 4, ".": 5}
        prompt = (HERE / "prompts" / f"{part.NAME}.txt").read_text()
        VALUE = prompt, (HERE / "rates.json").read_text(), lib.deep.X, row["results"]
        def build(model, tools, system_prompt):
            import db
            return VALUE, db.X
    """
    wanted = {
        "agent.py": agent,
        "db.py": "X = 1",
        "lib/deep.py": "X = 2",
        "pkg/__init__.py": "",
        "pkg/part.py": "from .names import NAME",
        "pkg/names.py": "NAME = 'a'",
        "prompts/a.txt": "Hi",
        "rates.json": "[]",
    }
    others = [".env", "prod.env", "prompts/.key", "results/x.csv", "unused.py", "email/message.py"]
    for name, content in (wanted | dict.fromkeys(others, "")).items():
        folder.write(name, content)
    (folder.path / "link.txt").symlink_to(".env")
    study = with_factory(folder).load()
    assert study.spec.agents[0].kind == "custom"
    assert study.resources.code["agent.py:build"].files.keys() == wanted.keys()
    for name in wanted:
        (folder.path / name).unlink()
    assert resolve("agent.py:build", study.resources)(1, 2, 3) == (("Hi", "[]", 2, 1), 1)


@pytest.mark.parametrize("factory", ["team/agent.py:build", "team.agent:build"])
@pytest.mark.parametrize("is_package", [False, True])
def test_code_in_a_subfolder_reaches_modules_beside_the_spec(folder, factory, is_package):
    folder.write(
        "team/agent.py", f"from shared import A\nfrom .near import B\nVALUE = A + B\n{BUILD}"
    )
    folder.write("team/near.py", "B = 2")
    folder.write("shared.py", "A = 1")
    if is_package:
        folder.write("team/__init__.py", "")
    resources = with_factory(folder, factory).load().resources
    assert resolve(factory, resources)(1, 2, 3) == 3


def test_an_installed_function_is_not_captured(folder):
    resources = with_factory(folder, "os.path:join").load().resources
    assert resources.code == {}
    assert resolve("os.path:join", resources)("a", "b") == "a/b"


def test_equal_check_strings_of_two_datasets_mean_their_own_files(folder):
    for name in ("a", "b"):
        folder.write(f"{name}/checks.py", f"def check(run):\n    return {name!r}")
        folder.tasks({"check": "checks.py:check"}, file=f"{name}/{name}.jsonl")
    folder.write("checks.py", "def check(run):\n    return 'spec'")
    entry = {"path": "tasks.jsonl", "check": "checks.py:check"}
    folder.spec(datasets=["a/a.jsonl", "b/b.jsonl", entry])
    study = folder.load()
    checks = [resolve(dataset.tasks[0].check, study.resources) for dataset in study.datasets]
    assert [check(None) for check in checks] == ["a", "b", "spec"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import db", "db.py:2: ModuleNotFoundError: No module named 'absent_package'. Install"),
        ("\ndef build(:", "agent.py:2: SyntaxError"),
        ("import json\njson.loads('')", "agent.py:2: JSONDecodeError"),
        ("raise SystemExit(1)", "agent.py:1: it exits when imported"),
        ("def built(): ...", "has no function 'build'. Did you mean 'built'?"),
        ("build = 1", "Name a function"),
        ("def build(model): ...", "Write `def build(model, tools, system_prompt)`"),
    ],
)
def test_broken_code_shows_at_load_time(folder, source, message):
    folder.write("agent.py", source.encode())
    folder.write("db.py", "import os\nimport absent_package")
    assert message in with_factory(folder).problem()


@pytest.mark.parametrize(
    ("factory", "message"),
    [
        ("agent.py", "Write file.py:function"),
        ("agnet.py:build", "Did you mean 'agent.py'?"),
        ("absent_package.agent:build", "cannot be imported"),
    ],
)
def test_bad_references(folder, factory, message):
    folder.write("agent.py", BUILD)
    assert message in with_factory(folder, factory).problem()


def test_data_opened_from_the_working_folder_gets_a_notice(folder, capsys):
    folder.write(
        "agent.py", f"print('hello')\ndef read():\n    return open('tasks.jsonl')\n{BUILD}"
    )
    [notice] = with_factory(folder).load().notices
    assert notice.startswith("agent.py:3: 'tasks.jsonl' is opened from the working folder")
    assert capsys.readouterr().out == ""


def test_code_over_the_limit_is_refused(folder):
    folder.write("agent.py", f"VALUE = 'big.bin'\n{BUILD}")
    with (folder.path / "big.bin").open("wb") as sparse:
        sparse.truncate(MAX_CODE_BYTES)
    assert "with big.bin, this code and its data pass the limit" in with_factory(folder).problem()
