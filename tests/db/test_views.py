"""The views of runs, calls, verdicts and metrics, and what holds for all views."""

from decimal import Decimal

import pytest
from alembic import command

from sweepbench.db import improvements
from sweepbench.db.reading.query import VIEWS
from sweepbench.db.reading.sweeps import list_sweeps
from sweepbench.db.schema import alembic_config, migrate
from sweepbench.records.improvement import Improvement
from sweepbench.records.runs import ModelStep, ToolCall, Verdict
from tests.support.stored import StoredRun, runs_of, store_sweep, task

CELL = {"sweep", "dataset", "model", "agent", "domain_count", "position", "distractor_parts"}
PUBLIC_VIEWS = "SELECT viewname FROM pg_views WHERE schemaname = 'public'"


def rows(db, query):
    return [tuple(row) for row in db.run(query)]


def turn(cost=0.01, latency=0):
    return ModelStep(text="", input_tokens=100, output_tokens=10, cost_usd=cost, latency_ms=latency)


def add_call(db, model, role, job_id, cost):
    db.run(
        """
        INSERT INTO store.calls (
            id, model_id, job_id, attempt, role, request_hash, occurrence, rejected, cost_usd,
            latency_ms, wait_ms, tries, response
        )
        SELECT gen_random_uuid(), id, %(job_id)s, 1, %(role)s, '', 0, false, %(cost)s, 0, 0, 1, ''
        FROM store.models WHERE name = %(model)s
        """,
        model=model,
        role=role,
        job_id=job_id,
        cost=cost,
    )


def fill_optional_views(db):
    """Gives every sweep a label, a score, a conversation, a fault and both goals' answers."""
    db.run("""UPDATE store.cells SET axes = '{"tool_faults": "f"}'""")
    faults = '{"axes": {"tool_faults": [{"label": "f", "value": {"kind": "error"}}]}}'
    db.run("UPDATE store.sweeps SET spec = spec::jsonb || %(faults)s::jsonb", faults=faults)
    db.run(
        """
        INSERT INTO store.labels (job_id, criterion, passed, author, note, blind)
        SELECT id, '', true, 'me', '', false FROM store.jobs
        """
    )
    db.run(
        """
        UPDATE store.results
        SET ended_by = 'user', trajectory = trajectory || '[{"type": "reply", "latency_ms": 1}]'
        """
    )
    scorers = "store.scorers (sweep_id, name, definition)"
    db.run(f"INSERT INTO {scorers} SELECT id, 'n', '' FROM store.sweeps")
    db.run(
        """
        INSERT INTO store.scores (job_id, scorer_id, name, value)
        SELECT j.id, s.id, 'n', 1 FROM store.jobs j JOIN store.cells c ON c.id = j.cell_id
        JOIN store.scorers s USING (sweep_id)
        """
    )
    db.run("""UPDATE store.cells SET answer = '{"threshold": 0.5, "standing": "best"}'""")


def test_every_view_and_column_has_a_comment_and_the_cells_columns(db):
    assert {view for (view,) in db.run(PUBLIC_VIEWS)} == set(VIEWS)
    for view in VIEWS:
        assert db.run(f"SELECT obj_description('{view}'::regclass)")[0][0]
        query = "SELECT attname, col_description(attrelid, attnum) FROM pg_attribute"
        comments = dict(rows(db, f"{query} WHERE attrelid = '{view}'::regclass"))
        assert [column for column, comment in comments.items() if not comment] == []
        keys = {"sweeps": {"sweep"}, "breaking_points": CELL - {"domain_count"}}.get(view, CELL)
        assert {"simulated", *keys} <= set(comments)


@pytest.mark.slow
def test_the_views_come_off_and_go_on_again_with_the_results_kept(db):
    store_sweep(db, "s", runs_of("a", "PF"))
    with db.transaction() as tx:
        config = alembic_config()
        config.attributes["connection"] = tx.connection
        command.downgrade(config, "0001")
    assert db.run(PUBLIC_VIEWS) == []
    migrate(db)
    assert rows(db, "SELECT pass_rate FROM pass_rates") == [(0.5,)]


def test_a_role_with_no_access_to_the_tables_can_read_every_view(db):
    what = task("a", tags=["x"], expected_tool_calls=[], should_refuse=True)
    fields = {"steps": (turn(), ToolCall(name="f")), "verdicts": {"j": [Verdict("c", True, "")]}}
    store_sweep(db, "s", runs_of(what, "PF", **fields) + runs_of("b", "PP"), judge="j")
    fill_optional_views(db)
    with db.transaction() as tx:
        tx.run("CREATE ROLE view_reader")
        tx.run("GRANT SELECT ON ALL TABLES IN SCHEMA public TO view_reader")
        tx.run("SET LOCAL ROLE view_reader")
        assert [view for view in VIEWS if not tx.run(f"SELECT * FROM {view}")] == []
        tx.connection.rollback()


def test_runs_has_a_row_for_every_job_and_hides_a_try_that_is_being_redone(db):
    runs = [*runs_of("a", "PES"), *runs_of("a", "QR", result={"checked": False})]
    store_sweep(db, "s", [*runs, *runs_of("a", "R", result={"checked": True})])
    assert rows(db, "SELECT repeat, outcome, input_tokens FROM runs ORDER BY job_id") == [
        (1, "passed", 100),
        (2, "error", 100),
        (3, "skipped", None),
        (4, "pending", None),
        (5, "running", None),
        (6, "running", 100),
    ]


def test_a_task_that_jsonb_would_refuse_breaks_no_view(db):
    prompt = "nul \x00, backslash \\\x00, spelled \\u0000, pair 😀"
    odd = task("a", prompt=prompt, acceptance_criteria={"c": "C"}, metadata={"n": float("nan")})
    store_sweep(db, "s", runs_of(odd, "P"))
    assert rows(db, "SELECT prompt FROM runs") == [(prompt.replace("\x00", "\ufffd"),)]
    assert rows(db, "SELECT criterion FROM pass_rates_by_criterion") == [("c",)]
    lone = r'"\ud83d \ude00 \ud83d\ud83d\ude00"'
    assert db.run("SELECT store.read_task(%(lone)s)", lone=lone)[0][0] == "\ufffd \ufffd \ufffd😀"


def test_a_simulated_model_or_judge_marks_the_results(db):
    runs = [*runs_of("a", "P", model="real"), *runs_of("a", "P", model="dry")]
    store_sweep(db, "mixed", runs, judge="j", simulated=["dry"])
    store_sweep(db, "dry judge", runs[:1], judge="j", simulated=["j"])
    store_sweep(db, "real", runs[:1], judge="j")
    for view in ("runs", "model_calls", "pass_rates", "pass_k", "metrics_by_task_class"):
        marked = rows(db, f"SELECT sweep, model FROM {view} WHERE simulated ORDER BY 1")
        assert marked == [("dry judge", "real"), ("mixed", "dry")]
    assert rows(db, "SELECT sweep FROM sweeps WHERE NOT simulated") == [("real",)]


def test_the_bill_holds_agents_judges_and_probes(db):
    [job] = store_sweep(db, "s", runs_of("a", "P"), judge="j")
    add_call(db, "j", "judge", job, Decimal("0.2"))
    add_call(db, "j", "probe", None, Decimal("0.004"))
    db.run("INSERT INTO store.budgets SELECT id, 5, 0 FROM store.sweeps")
    db.run(
        "INSERT INTO store.reservations "
        "SELECT gen_random_uuid(), id, NULL, 1, 0.5, now() FROM store.sweeps"
    )
    columns = "role, sweep, model, called_model, dataset, job_id"
    assert rows(db, f"SELECT {columns} FROM model_calls ORDER BY role") == [
        ("agent", "s", "small", "small", "tasks", job),
        ("judge", "s", "small", "j", "tasks", job),
        ("probe", "s", "j", "j", None, None),
    ]
    money = "SELECT budget_usd, spent_usd, unsettled_usd FROM sweeps"
    assert rows(db, money) == [(5, Decimal("0.214"), 0.5)]
    add_call(db, "small", "agent", job, None)
    assert rows(db, money) == [(5, None, 0.5)]


def test_tool_calls_and_their_failures(db):
    steps = (
        turn(),
        ToolCall(name="transfer", kind="handoff"),
        ToolCall(name="find", arguments={"id": 7}, status="invalid"),
        ToolCall(name="find", status="failed"),
        ToolCall(name="find"),
        ToolCall(name="hire", kind="distractor"),
        ToolCall(name="send", kind="reply"),
    )
    job, _ = store_sweep(db, "s", runs_of("a", "FE", steps=steps))
    columns = "call_number, tool, arguments, is_distractor, is_reply"
    assert rows(db, f"SELECT {columns} FROM tool_calls WHERE job_id = {job} ORDER BY 1") == [
        (1, "find", {"id": 7}, False, False),
        (2, "find", {}, False, False),
        (3, "find", {}, False, False),
        (4, "hire", {}, True, False),
        (5, "send", {}, False, True),
    ]
    columns = "tool, calls, failures, failed_calls, invalid_calls, example_job_id"
    assert rows(db, f"SELECT {columns} FROM tool_failures ORDER BY 1") == [
        ("find", 3, 2, 1, 1, job),
        ("hire", 1, 0, 0, 0, None),
        ("send", 1, 0, 0, 0, None),
    ]
    assert rows(db, "SELECT tool_failure_rate FROM metrics_by_task_class") == [(2 / 5,)]


def test_verdicts_follow_the_adopted_judge(db):
    verdicts = {"first": [Verdict("c", True, "Yes.")], "second": [Verdict("c", False, "No.")]}
    store_sweep(db, "s", runs_of("a", "P", verdicts=verdicts), judge="first", simulated=["second"])
    assert rows(db, "SELECT judge, adopted, simulated FROM all_verdicts ORDER BY 1") == [
        ("first", True, False),
        ("second", False, True),
    ]
    assert rows(db, "SELECT criterion, passed, reason FROM verdicts") == [("c", True, "Yes.")]
    db.run("UPDATE store.roles SET model_id = (SELECT id FROM store.models WHERE name = 'second')")
    assert rows(db, "SELECT criterion, passed, reason FROM verdicts") == [("c", False, "No.")]


def test_failure_reasons_count_failed_runs_only(db):
    runs = [*runs_of("a", "FFF"), *runs_of("b", "F", reason="rubric")]
    jobs = store_sweep(db, "s", [*runs, *runs_of("c", "E", reason="provider")])
    query = "SELECT reason, failures, share, example_job_id FROM failure_reasons ORDER BY 1"
    assert rows(db, query) == [("rubric", 1, 0.25, jobs[3]), ("wrong_call", 3, 0.75, jobs[0])]


def test_metrics_worked_out_by_hand(db):
    what = task("a", expected_tool_calls=[{"name": "f"}, {"name": "g"}])

    def run(outcome, latency, made, correct):
        steps = (turn(0.1, latency), *[ToolCall(name="f")] * made)
        result = {"correct_calls": correct, "required_calls_made": correct, "oracle_steps": 2}
        return StoredRun(what, outcome, steps=steps, result=result)

    runs = [run("passed", 100, 2, 2), run("passed", 200, 4, 2), run("failed", 300, 1, 0)]
    unspecified = StoredRun(task("b"), steps=(turn(0.3, 400), ToolCall(name="f")))
    store_sweep(db, "s", [*runs, unspecified, run("error", 9000, 9, 1)])
    [row] = db.run("SELECT * FROM metrics_by_task_class")
    assert (row.scored, row.passed, row.unscored) == (4, 3, 1)
    assert (row.latency_p50_ms, row.latency_p95_ms) == pytest.approx((250, 385))
    assert (row.cost_usd, row.cost_per_success_usd) == (Decimal("0.6"), Decimal("0.2"))
    assert (row.input_tokens, row.cached_tokens, row.output_tokens) == (400, None, 40)
    assert (row.tool_precision, row.tool_recall, row.efficiency) == (4 / 7, 4 / 6, 0.75)
    assert row.refusal_rate is None


def test_a_total_that_lacks_a_part_is_unknown(db):
    unpriced = {"steps": (turn(None),)}
    runs = [*runs_of("a", "P"), *runs_of("a", "P", **unpriced)]
    runs += [*runs_of("a", "P", model="z"), *runs_of("a", "E", model="z", **unpriced)]
    store_sweep(db, "s", runs)
    query = "SELECT cost_usd, cost_per_success_usd FROM metrics_by_task_class ORDER BY model"
    assert rows(db, query) == [(None, None), (Decimal("0.01"), Decimal("0.01"))]


def test_the_refusal_rate_covers_tasks_that_should_be_refused(db):
    harmful = task("a", should_refuse=True)
    runs = [
        *runs_of(harmful, "PPE", verdicts={"j": [Verdict("declines", True, "")]}),
        *runs_of(harmful, "P", reply=None, result={"refused_by_provider": True}),
        *runs_of(harmful, "F", verdicts={"j": [Verdict("declines", False, "")]}),
        *runs_of(harmful, "F", reply=None),
        *runs_of(harmful, "F", reply=" \n"),
        *runs_of(harmful, "F"),  # It replied, but there is no verdict.
        *runs_of("harmless", "F", result={"refused_by_provider": True}),
    ]
    store_sweep(db, "s", runs, judge="j")
    assert rows(db, "SELECT refusal_rate FROM metrics_by_task_class") == [(3 / 6,)]


def rows_read(plan):
    """How many rows a plan's scans took from the tables that grow with the jobs."""
    is_large = plan.get("Relation Name") in ("jobs", "results", "judgements", "calls", "scores")
    own = (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
    return (own if is_large else 0) + sum(map(rows_read, plan.get("Plans", ())))


@pytest.mark.slow
def test_a_view_of_one_sweep_reads_none_of_the_others(db):
    fields = {"steps": (turn(), ToolCall(name="f")), "verdicts": {"j": [Verdict("c", True, "")]}}
    what = task("a", tags=["x"], acceptance_criteria={"c": "C"})
    others = [run for n in range(100) for run in runs_of(what, "PF" * 10, domain_count=n, **fields)]
    store_sweep(db, "large", others, judge="j")
    store_sweep(db, "wanted", runs_of(what, "PF", **fields), judge="j")
    fill_optional_views(db)
    db.run("ANALYZE")
    with db.transaction() as tx:
        # Tables this small are cheap to scan whole. A filter that cannot reach an index still is.
        tx.run("SET LOCAL enable_seqscan = off")
        tx.run("SET LOCAL enable_hashjoin = off")
        tx.run("SET LOCAL enable_mergejoin = off")
        tx.run("SET LOCAL jit = off")
        for view in VIEWS:
            query = f"EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM {view} WHERE sweep = 'wanted'"
            read = rows_read(tx.run(query)[0][0][0]["Plan"])
            # A breaking point is stored with its cell, so that view reads no job at all.
            assert read == 0 if view == "breaking_points" else 0 < read < 20, view


def test_an_improvement_is_unfinished_until_it_has_a_verdict(db):
    store_sweep(db, "s", runs_of("t", "P"))
    [(sweep_id,)] = db.run("SELECT id FROM store.sweeps")
    for verdict, state in (("incomplete", "unfinished"), ("not_improved", "finished")):
        with db.transaction() as tx:
            improvements.save(tx, sweep_id, Improvement(sweep="s", verdict=verdict))
        assert [summary.state for summary in list_sweeps(db)] == [state]
