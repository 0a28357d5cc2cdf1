"""`archive`, `restore` and `delete`, on sweeps that really ran."""

import json
import shutil
import zipfile
from contextlib import closing

import pytest

from sweepbench.archive.layout import archived_tables, owned_tables
from sweepbench.cli.comparing import check, compare
from sweepbench.cli.explain import explain
from sweepbench.cli.keeping import archive, delete, restore
from sweepbench.db import sweeps, tables
from sweepbench.db.connection import Database
from sweepbench.db.outcomes.labels import ReviewLabel
from sweepbench.db.reading.query import VIEWS
from sweepbench.errors import SweepbenchError
from sweepbench.loading.load import load_study
from sweepbench.review import labels
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from tests.support.in_process import invoke
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import well_behaved, write_sweep
from tests.support.replies import text
from tests.support.stored import runs_of, store_sweep

PRICED = {"price": {"input": 1.234567, "output": 3}, "max_output_tokens": 50}
IDS = {"job_id", "example_job_id", "sweep"}


def finish(sweep):
    sweep.db.run("UPDATE store.sweeps SET state = 'finished' WHERE id = %(id)s", id=sweep.id)


@pytest.fixture
def archived(sweep, tmp_path):
    """A judged sweep with a failure, a label, an axis and a budget, and its archive."""
    sweep.script(lambda r: text("No\x00 idea. 'é\\") if r.item == 2 else well_behaved(r))
    judge = sweep.provider.model("judge", **PRICED)
    axes = {"params.temperature": [0, 1], "tool_faults": {"noisy": {"kind": "text", "text": "Hm."}}}
    sweep.run(3, model=PRICED, judged=True, judge=judge, budget_usd=5, axes=axes)
    job_id = sweep.rows("runs", "job_id")[0].job_id
    labels.give(sweep.db, job_id, ReviewLabel(True, "bob", "Fine."))
    labels.give(sweep.db, job_id, ReviewLabel(False, "ann", "Rude."))
    finish(sweep)
    invoke(archive, sweep.runtime.servers, sweep.name, "--out", path := tmp_path / "a.zip")
    return path


def views_of(db, name):
    return {
        view: [
            {column: value for column, value in row._asdict().items() if column not in IDS}
            for row in db.run(f"SELECT * FROM {view} WHERE sweep = %(n)s ORDER BY {order}", n=name)
        ]
        for view, order in VIEWS.items()
    }


def copy_of(path):
    return shutil.copy(path, path.with_name("copy.zip"))


def all_counts(db):
    return {
        t.name: db.run(f"SELECT count(*) FROM {t}")[0][0] for t in tables.metadata.sorted_tables
    }


def test_every_table_is_either_owned_by_sweeps_or_known_to_be_shared():
    shared = {table.name for table in tables.metadata.sorted_tables if table not in owned_tables()}
    inputs = {"snapshots", "tasks", "attachments", "frozen_datasets"}
    assert shared == inputs | {"provenances", "workers", "projects"}


def test_a_restored_sweep_has_the_same_rows_in_every_view(sweep, archived, db, servers):
    store_sweep(db, "already here", runs_of("t1", "PF"))
    invoke(restore, servers, archived)
    invoke(restore, servers, archived, "--name", "twice")
    original = views_of(sweep.db, sweep.name)
    assert original["labels"] and original["verdicts"] and original["failure_reasons"]
    assert [row["hit"] for row in original["fault_effects"]] == [2, 2]
    assert views_of(db, sweep.name) == views_of(db, "twice") == original
    with pytest.raises(SweepbenchError, match="stored already"):
        invoke(restore, servers, archived)


@pytest.mark.slow
def test_a_restore_freezes_the_names_of_its_datasets(sweep, db, servers, tmp_path, caplog):
    def plan(name, prompt):
        datasets = [{"name": "stock_v1", "path": "tasks.jsonl"}]
        spec = write_sweep(
            tmp_path / name, sweep.provider, task={"prompt": prompt}, datasets=datasets
        )
        return make_plan(load_study(spec))

    submit(sweep.db, plan("first", "Count."))
    invoke(archive, sweep.runtime.servers, "first", "--out", path := tmp_path / "a.zip")
    invoke(restore, servers, path)
    with pytest.raises(SweepbenchError, match="frozen since the sweep 'first'"):
        submit(db, plan("changed", "Count again."))
    submit(db, plan("same", "Count."))

    db.run("UPDATE store.frozen_datasets SET fingerprint = 'other'")
    invoke(restore, servers, path, "--name", "twice")
    assert "'stock_v1' has other tasks in 'twice' than in 'first'" in caplog.text


def tables_of(db, name):
    """Every archived column, but for the ids, which a restore renews."""
    [(sweep_id,)] = db.run("SELECT id FROM store.sweeps WHERE name = %(name)s", name=name)
    renewed = "'{id, call_id, sweep_id, model_id, judge_id, cell_id, job_id, task_key}'::text[]"
    row = f"to_jsonb(t) - {renewed} - 'provenance_id' - 'scorer_id'"
    return {
        table.name: db.run(f"SELECT {row} FROM {table} t WHERE {own} ORDER BY 1", sweep_id=sweep_id)
        for table, own in archived_tables().items()
    }


@pytest.mark.slow
def test_every_column_of_every_table_survives(sweep, archived, db, servers):
    job = sweep.rows("runs", "job_id")[0].job_id
    for statement in (
        "INSERT INTO store.prefixes VALUES (%(sweep)s, 'hash', '{\"b\": 1, \"a\": 2}')",
        "INSERT INTO store.tool_journal VALUES (gen_random_uuid(), %(job)s, 1, now(), '[]')",
        """INSERT INTO store.reservations
           VALUES (gen_random_uuid(), %(sweep)s, %(job)s, 1, 0.1, now())""",
        "INSERT INTO store.scorers VALUES (-1, %(sweep)s, 'f', 'm.py:f', '{size}', 'code')",
        "INSERT INTO store.scores VALUES (%(job)s, -1, NULL, 'size', 0.1, 'Small.', 'low_score')",
        "INSERT INTO store.trials VALUES (%(job)s, 'reply', %(sweep)s, 'mine', 'sound', 'Seen.')",
        "INSERT INTO store.improvements VALUES (%(sweep)s, '{}', '{wording}')",
        "INSERT INTO store.proposals VALUES (%(sweep)s, 'hash', NULL, 'Rewrite it.', 'No.')",
        "UPDATE store.jobs SET look = 2 WHERE id = %(job)s",
        """UPDATE store.cells SET search = 3, open_look = 2, answer = '{"standing": "best"}'
           WHERE sweep_id = %(sweep)s""",
        "UPDATE store.sweeps SET reuses = 'earlier' WHERE id = %(sweep)s",
    ):
        sweep.db.run(statement, sweep=sweep.id, job=job)
    invoke(archive, sweep.runtime.servers, sweep.name, "--out", archived)
    store_sweep(db, "already here", runs_of("t1", "PF"))
    invoke(restore, servers, archived)
    original, restored = tables_of(sweep.db, sweep.name), tables_of(db, sweep.name)
    for found in (original, restored):
        found["sweeps"] = [row | {"spec": json.loads(row["spec"])} for (row,) in found["sweeps"]]
    assert all(original.values())
    assert restored == original


def test_a_restored_sweep_says_that_it_no_longer_reuses_replies(db, servers, tmp_path):
    store_sweep(db, "new", runs_of("t1", "P."), state="active", reuses="old")
    invoke(archive, servers, "new", "--out", path := tmp_path / "a.zip")
    invoke(restore, servers, path, "--name", "copy")
    [(reason,)] = db.run("SELECT pause_reason FROM sweeps WHERE sweep = 'copy'")
    assert "no longer reuses the replies of old" in reason


@pytest.mark.slow
def test_job_ids_from_an_archive_are_said_to_be_temporary(db, servers, tmp_path):
    store_sweep(db, "old", runs_of("t1", "P") + runs_of("t2", "F"))
    store_sweep(db, "new", runs_of("t1", "F") + runs_of("t2", "P"))
    invoke(archive, servers, "old", "--out", path := tmp_path / "a.zip")
    assert "only during this command" in invoke(compare, servers, path, "new").stderr
    assert "only during this command" in invoke(explain, servers, "new", "--baseline", path).stderr
    assert not invoke(compare, servers, "old", "new").stderr


def test_an_unfinished_sweep_is_restored_paused_and_resumes_without_paying_again(sweep, tmp_path):
    sweep.submit(2)
    sweep.probe()
    sweep.attempt(sweep.queue()[0])
    servers, path = sweep.runtime.servers, tmp_path / "a.zip"
    assert "Warning" in invoke(archive, servers, sweep.name, "--out", path).stderr
    sweep.name += "-restored"
    invoke(restore, servers, path, "--name", sweep.name)
    assert [row.state for row in sweep.rows("sweeps")] == ["paused"]
    assert sweep.run(2, name=sweep.name) == [("passed", None)] * 2
    assert len(sweep.requests()) == 4


def test_an_archive_is_a_baseline_and_leaves_nothing_behind(sweep, archived, db, servers):
    before = all_counts(db)
    same = json.loads(invoke(compare, servers, archived, copy_of(archived), "--json").stdout)
    assert {gap["difference"] for gap in same["gaps"]} == {0}
    assert all_counts(db) == before

    name, own_servers = sweep.name, sweep.runtime.servers
    assert invoke(check, own_servers, name, "--baseline", archived, "--max-drop", 0).exit_code == 0
    for run in sweep.rows("runs"):
        labels.give(sweep.db, run.job_id, ReviewLabel(False, "ann"))
    assert invoke(check, own_servers, name, "--baseline", archived, "--max-drop", 0).exit_code == 1


def edited(path, name, change):
    with zipfile.ZipFile(path) as source:
        files = {each: source.read(each) for each in source.namelist()}
    with zipfile.ZipFile(path, "w") as target:
        for each, content in files.items():
            target.writestr(each, change(content) if each == name else content)


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("sweepbench.json", lambda c: c.replace(b'"format": 2', b'"format": 9'), "Upgrade"),
        ("sweepbench.json", lambda c: b"[]", "damaged"),
        ("results.jsonl", lambda c: c.partition(b"\n")[2], "damaged"),
        ("jobs.jsonl", lambda c: c.replace(b'"cell_id": ', b'"cell_id": 9'), "damaged"),
        ("calls.jsonl", lambda c: c[:-9], "damaged"),
        ("snapshots.jsonl", lambda c: c.replace(b"stock", b"stack"), "damaged"),
        ("tasks.jsonl", lambda c: b"7\n" * c.count(b"\n"), "damaged"),
    ],
)
def test_a_damaged_archive_is_refused_and_stores_nothing(archived, db, servers, name, change, said):
    edited(archived, name, change)
    before = all_counts(db)
    with pytest.raises(SweepbenchError, match=f"a.zip.*{said}"):
        invoke(restore, servers, archived)
    assert all_counts(db) == before


def test_a_file_of_another_kind_is_refused(servers, tmp_path):
    (path := tmp_path / "runs.csv").write_text("a,b\n")
    with pytest.raises(SweepbenchError, match="no sweepbench archive"):
        invoke(restore, servers, path)


def test_reading_an_archive_runs_none_of_its_code(sweep, servers, tmp_path):
    mark, path = tmp_path / "ran", tmp_path / "a.zip"
    sweep.folder.mkdir()
    (sweep.folder / "check.py").write_text(
        f"import pathlib\npathlib.Path({str(mark)!r}).touch()\ndef ok(run):\n    return True\n"
    )
    sweep.run(task={"check": "check.py:ok"})
    invoke(archive, sweep.runtime.servers, sweep.name, "--out", path)
    mark.unlink()
    invoke(compare, servers, path, copy_of(path))
    invoke(restore, servers, path)
    assert not mark.exists()


def test_a_key_in_the_users_own_code_is_not_archived(sweep, tmp_path, monkeypatch):
    key = "9f8e7d6c5b4a39281706f5e4"
    sweep.folder.mkdir()
    (sweep.folder / "check.py").write_text(f"SHOP = {key!r}\ndef ok(run):\n    return True\n")
    sweep.submit(task={"check": "check.py:ok"}, model={"api_key_env": "ARCHIVE_TEST_KEY"})
    monkeypatch.setenv("ARCHIVE_TEST_KEY", key)
    with pytest.raises(SweepbenchError, match=r"check\.py:1 holds the value of ARCHIVE") as refused:
        invoke(archive, sweep.runtime.servers, sweep.name, "--out", tmp_path / "a.zip")
    assert key not in str(refused.value)
    assert not list(tmp_path.glob("*.zip*"))


MADE_UP = "tvly-" + "x7Kq2mVb9RtL4nZc8WdP3sYh6FgJ1aEu"


def test_a_key_that_an_earlier_release_stored_is_not_archived(sweep, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("sweepbench.loading.load.refuse_secrets", lambda study: None)
        sweep.submit(task={"prompt": f"Log in with {MADE_UP}."})
    arguments = (archive, sweep.runtime.servers, sweep.name, "--out", tmp_path / "a.zip")
    with pytest.raises(SweepbenchError, match=r"prompt in the task .* an API key") as refused:
        invoke(*arguments)
    assert MADE_UP not in str(refused.value)
    invoke(*arguments, "--not-secret", str(refused.value).split()[-1].removesuffix("."))
    assert (tmp_path / "a.zip").exists()


def test_a_key_in_a_run_is_not_archived_unless_the_spec_calls_it_made_up(sweep, tmp_path):
    arguments = (archive, sweep.runtime.servers, sweep.name, "--out", tmp_path / "a.zip")
    sweep.script(None, text(f"I found this:\n{MADE_UP}"))
    sweep.run()
    with pytest.raises(SweepbenchError, match=r"job \d+ holds an API key"):
        invoke(*arguments)
    assert not list(tmp_path.glob("*.zip*"))
    sweep.submit(not_secret=["results"])
    invoke(*arguments)


def test_delete_asks_first_and_leaves_what_other_sweeps_share(archived, database_url, servers):
    with closing(Database(database_url)) as db:
        empty = all_counts(db)
        invoke(restore, servers, archived, "--name", "kept")
        kept, with_one = views_of(db, "kept"), all_counts(db)
        invoke(restore, servers, archived, "--name", "junk")
        for answer in ("", "n\n"):
            with pytest.raises(SweepbenchError, match="Nothing was deleted"):
                invoke(delete, servers, "junk", input=answer)
        assert sorted(sweeps.all_names(db)) == ["junk", "kept"]

        invoke(delete, servers, "junk", input="y\n")
        assert (views_of(db, "kept"), all_counts(db)) == (kept, with_one)
        invoke(delete, servers, "kept", "--yes")
        assert all_counts(db) == empty | {"provenances": with_one["provenances"]}


def test_delete_refuses_a_sweep_that_is_active_or_still_lent_to_another(db, servers):
    store_sweep(db, "active", runs_of("t1", "P."), state="active")
    store_sweep(db, "stopping", runs_of("t1", "R"), state="paused", pause_reason="why")
    store_sweep(db, "old", runs_of("t1", "P"))
    store_sweep(db, "new", runs_of("t1", "."), state="active", reuses="old")
    for name, said in (("active", "still active"), ("stopping", "still active"), ("old", "reuses")):
        with pytest.raises(SweepbenchError, match=said):
            invoke(delete, servers, name, "--yes")
    assert len(sweeps.all_names(db)) == 4
