import csv
import io
import json

import pytest

from sweepbench.analysis.lookup import require_job, require_sweep
from sweepbench.cli.reading import export, sql
from sweepbench.db.reading.query import VIEWS, read_only
from sweepbench.errors import SweepbenchError
from tests.support.in_process import invoke
from tests.support.stored import runs_of, store_sweep

ODD_NAME = "it's 100% :odd \\"


def test_json_has_numbers_as_numbers(db, servers):
    store_sweep(db, "s", runs_of("a", "PF"))
    query = (
        "SELECT passed, cost_usd, latency_p50_ms, efficiency, simulated FROM metrics_by_task_class"
    )
    assert json.loads(invoke(sql, servers, query, "--format", "json").stdout) == [
        {"passed": 1, "cost_usd": 0.02, "latency_p50_ms": 0, "efficiency": None, "simulated": False}
    ]


def test_percent_signs_colons_and_semicolons_are_left_alone(servers):
    query = "SELECT '%s %(a)s :b; %%' AS text, 7 % 4 AS rest, '1'::int AS one;"
    printed = invoke(sql, servers, "-", "--format", "csv", input=query).stdout
    assert printed == "text,rest,one\n%s %(a)s :b; %%,3,1\n"


def test_no_rows_still_have_columns(servers):
    query = "SELECT sweep, model FROM runs"
    assert invoke(sql, servers, query, "--format", "csv").stdout == "sweep,model\n"
    assert json.loads(invoke(sql, servers, query, "--format", "json").stdout) == []
    assert "(0 rows)" in invoke(sql, servers, query).stdout


def test_the_table_shows_a_models_text_as_text(db, servers):
    store_sweep(db, "s", runs_of("a", "P", reply="[/bold] \x1b[2J"))
    printed = invoke(sql, servers, "SELECT reply, 2 / 3.0, 1e-7::float8 FROM runs").stdout
    assert printed.splitlines()[2].split() == ["[/bold]", r"\x1b[2J", "0.666667", "1e-07"]


@pytest.mark.sample(4)
@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("DELETE FROM store.calls", "read-only"),
        ("DELETE FROM store.calls RETURNING id", "only reads"),
        ("WITH gone AS (DELETE FROM store.calls RETURNING id) SELECT 1", "only reads"),
        ("COMMIT; DELETE FROM store.calls", "one statement at a time"),
        ("SELECT set_config('transaction_read_only', 'off', false)", "read-write"),
        ("SELECT *\nFROM pass_rate", "(?s)line 2, column 6.*Did you mean 'pass_rates'"),
        ("SELECT outcom FROM runs", "runs.outcome"),
        ("SELECT round(pass_rate, 2) FROM pass_rates", "::numeric"),
        ("SELECT 1 / (500 - n) FROM generate_series(1, 999) AS n", "division by zero"),
        ("SELECT 'infinity'::date", "date too large"),
        ("SELECT $1::int", "parameters"),
        (" ", "empty"),
        ("SELECT 1\x00 + 1", "UTF-8"),
        ("SELECT '\udcff'", "UTF-8"),
    ],
    ids=ascii,
)
def test_a_bad_query_is_a_message_and_changes_nothing(db, query, message):
    store_sweep(db, "s", runs_of("a", "P"))
    with pytest.raises(SweepbenchError, match=message), read_only(db, query) as result:
        list(result.rows)
    assert len(db.run("SELECT role FROM model_calls")) == 1


def test_rows_arrive_before_the_query_ends_and_it_can_be_left_early(db):
    with read_only(db, "SELECT generate_series(1, 1e12::bigint)") as result:
        assert next(result.rows) == (1,)
    with read_only(db, "SHOW transaction_read_only") as result:
        assert list(result.rows) == [("on",)]


def test_export_writes_one_sweeps_runs_for_a_spreadsheet(db, servers):
    store_sweep(db, "other", runs_of("a", "P"))
    jobs = store_sweep(db, ODD_NAME, runs_of("a", "PF", reply='=HYPERLINK("x")\nbye é'))
    records = list(csv.DictReader(io.StringIO(invoke(export, servers, ODD_NAME).stdout)))
    assert [int(record["job_id"]) for record in records] == jobs
    assert records[0]["reply"] == '\'=HYPERLINK("x")\nbye é'
    assert json.loads(records[0]["trajectory"])[0]["type"] == "model"


def test_export_takes_its_format_from_the_files_name(db, servers, tmp_path):
    store_sweep(db, "s", runs_of("a", "PF"))
    done = invoke(export, servers, "s", "--view", "pass_k", "--out", tmp_path / "k.jsonl")
    lines = (tmp_path / "k.jsonl").read_text().splitlines()
    assert [json.loads(line)["pass_hat_k"] for line in lines] == [0.5, 0]
    assert (done.stdout, done.stderr.split(" to ")[0]) == ("", "Wrote 2 rows")


def test_every_view_can_be_exported(db, servers):
    store_sweep(db, "s", runs_of("a", "PF"))
    for view in VIEWS:
        assert invoke(export, servers, "s", "--view", view).stdout.startswith("sweep,")


def test_an_unknown_view_gets_the_nearest_name(db, servers):
    with pytest.raises(SweepbenchError, match="Did you mean 'verdicts'"):
        invoke(export, servers, "s", "--view", "verdict")


def test_an_unknown_sweep_gets_the_nearest_names(db):
    with pytest.raises(SweepbenchError, match="nor any other yet"):
        require_sweep(db, "overload")
    for name in ("overload", "ci-20260101-120000"):
        store_sweep(db, name, runs_of("a", "P"))
    for name, message in [
        ("overlaod", "Did you mean 'overload'"),
        ("ci", "Did you mean 'ci-20260101-120000'"),
        ("\x00\udcff", "Choose from 'ci-20260101-120000', 'overload'"),
    ]:
        with pytest.raises(SweepbenchError, match=message):
            require_sweep(db, name)


def test_an_unknown_job_gets_the_nearest_ids(db):
    with pytest.raises(SweepbenchError, match="nor any other yet"):
        require_job(db, 1)
    first, last = store_sweep(db, "s", runs_of("a", "PP"))
    assert require_job(db, last).sweep == "s"
    for job_id, near in [(last + 1, last), (10**30, last), (-(10**30), first)]:
        with pytest.raises(SweepbenchError, match=rf"Nearest: {near} \(in 's'\)"):
            require_job(db, job_id)
