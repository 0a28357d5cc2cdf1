"""What a release stored opens whole, and its stopped sweeps go on where they were."""

import json
import re

import pytest

from tests.release.releases import RELEASE_1, RELEASE_2, RELEASES

each_release = pytest.mark.parametrize("release", RELEASES, ids=str)
in_release_2 = pytest.mark.parametrize("release", [RELEASE_2], ids=str)


@pytest.mark.parametrize(
    ("release", "view"), [(r, view) for r in RELEASES for view in r.read("views.json")], ids=str
)
def test_migration_leaves_a_views_rows_unchanged(rows_around_migration, view):
    before, after = rows_around_migration
    assert before[view]
    assert after[view] == before[view]


@each_release
@pytest.mark.parametrize("database", ["migrated", "new"])
def test_views_begin_with_their_released_columns(release, user, servers, database):
    views = release.read("views.json")
    now = user.view_columns(servers if database == "new" else None)
    assert {view: now.get(view, [])[: len(columns)] for view, columns in views.items()} == views


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("release", "sweep"), [(r, sweep) for r in RELEASES for sweep in r.finished], ids=str
)
def test_a_finished_sweep_is_neither_refused_nor_run_again(release, user, fleet, sweep):
    runs = "SELECT job_id, outcome, reason, cost_usd FROM runs WHERE sweep = %s ORDER BY 1"
    before = user.query(runs, sweep)
    with user.watching_requests() as requests:
        user.run(sweep, release.finished[sweep])
    assert requests == []
    assert before and user.query(runs, sweep) == before


@pytest.mark.sample(1)
@each_release
def test_a_second_judges_verdicts_are_not_bought_again(user):
    with user.watching_requests() as requests:
        user.rescore_strictly()
    assert requests == []


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("release", "sweep"),
    [
        (RELEASE_1, "paused-then-run"),
        (RELEASE_1, "half-judged-then-resume"),
        pytest.param(RELEASE_1, "paused-then-resume", marks=pytest.mark.slow),
        pytest.param(RELEASE_1, "half-judged-then-run", marks=pytest.mark.slow),
        *((RELEASE_2, sweep) for sweep in RELEASE_2.stopped),
    ],
    ids=str,
)
def test_a_stopped_sweep_keeps_its_ended_runs_and_finishes_the_rest(release, user, fleet, sweep):
    """A run that was halfway may buy its replies again, so only its outcome is held."""
    before = user.outcomes(sweep)
    ended = {job: row for job, row in before.items() if row[0] in ("passed", "failed")}
    assert user.state(sweep) == "paused" and ended != before

    user.go_on(sweep, release.stopped[sweep])

    after = user.outcomes(sweep)
    assert user.state(sweep) == "finished"
    assert {job: after[job] for job in ended} == ended
    assert _verdicts(after) == _verdicts(release.read("outcomes.json")[sweep])


@in_release_2
def test_an_active_sweep_goes_on_unasked(release, user, fleet, rows_around_migration):
    stored = {row["sweep"]: row["state"] for row in rows_around_migration[0]["sweeps"]}
    assert stored["active"] == "active"
    user.wait_for("active")
    assert _verdicts(user.outcomes("active")) == _verdicts(release.read("outcomes.json")["active"])


@pytest.mark.sample(1)
@in_release_2
@pytest.mark.parametrize(
    ("sweep", "answer"),
    [
        ("breaking", "holds 60% at 2 domains, and falls under it at 3"),
        ("race", r"counter\b[^.]* best|best\b[^.]* counter"),
    ],
    ids=["breaking", "race"],
)
def test_a_report_gives_a_goals_answer(user, sweep, answer):
    assert re.search(answer, " ".join(user.cli("report", sweep).split()))


@pytest.mark.sample(1)
@in_release_2
@pytest.mark.parametrize("options", [(), ("--ablate", "--yes")], ids=["read", "again"])
def test_an_ablation_keeps_its_culprit_and_is_not_run_again(user, fleet, options):
    with user.watching_requests() as requests:
        explained = json.loads(user.cli("explain", "misled", "--json", *options))
    assert explained["culprits"] == ["payroll"]
    assert requests == []


@pytest.mark.slow
@in_release_2
def test_a_labelled_run_shows_its_label(user):
    [run] = user.query("SELECT job_id FROM labels WHERE note = 'It was brusque.'")
    assert "It was brusque." in user.cli("show", run["job_id"])


@pytest.mark.sample(1)
@in_release_2
@pytest.mark.parametrize(
    ("sweep", "words"), [("conversation", "Are you sure?"), ("program", "count_stock")]
)
def test_a_stored_run_shows_its_steps(user, sweep, words):
    [run] = user.query("SELECT min(job_id) AS job_id FROM runs WHERE sweep = %s", sweep)
    assert words in user.cli("show", run["job_id"])


@in_release_2
def test_an_archive_restores_whole(release, user, servers, rows_around_migration):
    user.cli("restore", release.path("finished.zip"), servers=servers)

    # A restore gives the jobs new ids.
    views = {
        view: [(name, kind) for name, kind in columns if not name.endswith("job_id")]
        for view, columns in release.read("views.json").items()
    }
    restored = user.view_rows(views, servers)
    assert all(restored[view] for view in ("runs", "labels", "verdicts", "model_calls"))
    for view, rows in rows_around_migration[0].items():
        archived = [
            {name: row[name] for name, _ in views[view]}
            for row in rows
            if row["sweep"] == "finished"
        ]
        assert restored[view] == sorted(archived, key=repr), view


def _verdicts(outcomes):
    return {job: (outcome, reason) for job, (outcome, reason, *_) in outcomes.items()}


@pytest.mark.sample(1)
@each_release
def test_a_scorer_is_added_to_its_stored_runs(release, user, fleet, tmp_path):
    sweep, bill = next(iter(release.finished)), "SELECT count(*) FROM model_calls WHERE sweep = %s"
    before = user.query(bill, sweep)
    (tmp_path / "m.py").write_text("def calls(run): return len(run.tool_calls)")
    user.cli("rescore", sweep, "--scorer", f"{tmp_path}/m.py:calls")
    rows = user.query(
        """
        SELECT calls_made, value FROM runs r LEFT JOIN scores USING (sweep, job_id)
        WHERE sweep = %s AND r.outcome IN ('passed', 'failed')
        """,
        sweep,
    )
    assert rows and all(row["value"] == row["calls_made"] for row in rows)
    assert user.query(bill, sweep) == before
