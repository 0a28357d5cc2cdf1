"""Goals over the real tables and dispatch, with each job's outcome set directly."""

import json
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from sweepbench.analysis.comparing.compare import compare
from sweepbench.analysis.comparing.gates import Gates, check
from sweepbench.analysis.comparing.sides import Side
from sweepbench.analysis.history import read_history
from sweepbench.analysis.reporting.contrasts import find_contrasts
from sweepbench.analysis.reporting.findings import find_findings, method
from sweepbench.analysis.reporting.frontier import frontiers
from sweepbench.analysis.reporting.overview import read_overview
from sweepbench.analysis.status import needs_attention
from sweepbench.db import sweeps
from sweepbench.db.connection import Transaction
from sweepbench.db.queue import dispatch
from sweepbench.db.queue.progress import read_progress
from sweepbench.errors import InputError
from sweepbench.loading.load import load_study
from sweepbench.render.html.page import write_html
from sweepbench.render.terminal.history import print_history
from sweepbench.render.terminal.summary import print_summary
from sweepbench.scheduler.goals.steering import advance_sweeps, reconsider
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.spec.seeded import seeded_order
from tests.support.provider import write_sweep

SIMULATED = SimpleNamespace(model=lambda name="a": {"name": name, "provider": "sim"})
SEARCH = {"goal": {"breaking_point": 0.6}, "domain_counts": [1, 2, 3, 5, 8]}


def race(*names):
    return {"goal": "best", "models": [SIMULATED.model(name) for name in names]}


def falls_at(count):
    return lambda run: "passed" if run.domain_count < count else "failed"


def by_model(**outcomes):
    return lambda run: outcomes[run.model]


class Sweep:
    def __init__(self, db, folder, name="s"):
        self.db, self.folder, self.name = db, folder, name

    def plan(self, **spec):
        spec = {"name": self.name, "tasks": 30, "repeats": 2} | spec
        return make_plan(load_study(write_sweep(self.folder, SIMULATED, **spec)))

    def submit(self, **spec):
        self.id = submit(self.db, self.plan(**spec)).sweep_id

    def step(self, outcome, most=1000):
        """One tick, after which up to `most` jobs of each model end. Returns how many did."""
        with self.db.engine.connect() as connection:
            tx = Transaction(connection)
            advance_sweeps(tx)
            queues = [q for q in dispatch.read_model_queues(tx) if q.state != "paused"]
            for queue in queues:
                dispatch.queue_pending(tx, queue.model_id, 1000)
        queued = self.db.run(
            """
            SELECT j.id, t.task_id, j.repeat, c.*
            FROM store.jobs j JOIN store.named_cells c USING (cell_id)
            JOIN store.tasks t ON t.key = j.task_key WHERE j.state = 'queued'
            """
        )
        ending = random.Random(len(queued)).sample(queued, min(most, len(queued)))
        self.db.run(
            """
            UPDATE store.jobs j SET state = new.state, reason = 'any'
            FROM unnest(%(ids)s::bigint[], %(states)s::text[]) AS new (id, state)
            WHERE j.id = new.id
            """,
            ids=[run.id for run in ending],
            states=[outcome(run) for run in ending],
        )
        return len(ending)

    def play(self, outcome, most=1000):
        while self.step(outcome, most):
            pass

    def run(self, outcome, **spec):
        self.submit(**spec)
        self.play(outcome)
        assert self.progress.state == "finished"

    @property
    def progress(self):
        return read_progress(self.db, self.id)

    def rows(self, view, columns, order="1"):
        statement = f"SELECT {columns} FROM {view} WHERE sweep = %(name)s ORDER BY {order}"
        return [tuple(row) for row in self.db.run(statement, name=self.name)]

    @property
    def point(self):
        [row] = self.rows("breaking_points", "holds_at, breaks_at, breaks_from, breaks_to")
        return row

    @property
    def standings(self):
        return dict(self.rows("standings", "model, standing"))

    @property
    def findings(self):
        [findings] = find_findings(read_overview(self.db, self.name)).values()
        return [str(finding) for finding in findings]


@pytest.fixture
def sweep(db, tmp_path):
    return Sweep(db, tmp_path)


@pytest.mark.parametrize(
    ("count", "point", "claim"),
    [
        (5, (3, 5, 5, 5), "a holds 60% at 3 domains, and falls under it at 5."),
        (1, (None, 1, 1, 1), "a is under 60% at 1 domain, and holds at no fewer."),
        (9, (8, None, None, None), "a holds 60% up to 8 domains."),
    ],
)
def test_a_search_finds_the_break_on_few_runs(sweep, count, point, claim):
    sweep.run(falls_at(count), **SEARCH)

    assert (sweep.point, sweep.findings[0]) == (point, claim)
    assert sweep.progress.complete
    assert sweep.progress.jobs["skipped"] >= 270


def test_the_same_spec_without_its_goal_fills_in_the_rest(sweep):
    sweep.run(falls_at(5), **SEARCH)
    done = sweep.rows("runs", "job_id, outcome")
    assert set(sweep.rows("pass_rates", "stopped_early")) == {(True,)}

    sweep.submit(**SEARCH)
    assert (sweep.progress.state, sweep.rows("runs", "job_id, outcome")) == ("finished", done)

    sweep.submit(domain_counts=SEARCH["domain_counts"])
    assert sweep.step(falls_at(5)) == sum(outcome == "skipped" for _, outcome in done)
    assert set(sweep.rows("pass_rates", "scored, stopped_early")) == {(60, False)}
    assert sweep.rows("breaking_points", "model") == []

    sweep.run(falls_at(5), **SEARCH)
    assert (sweep.point, sweep.progress.jobs["skipped"]) == ((3, 5, 5, 5), 0)


@pytest.mark.parametrize("spec", [SEARCH, race("a", "b", "c")])
def test_the_order_in_which_jobs_end_changes_no_decision(db, tmp_path, spec):
    def outcome(run):
        rate = {"a": 0.9, "b": 0.6, "c": 0.2}[run.model] - 0.08 * run.domain_count
        dice = random.Random(f"{run.model} {run.domain_count} {run.task_id} {run.repeat}")
        return "passed" if dice.random() < rate else "failed"

    results = []
    for most in (1000, 3):
        sweep = Sweep(db, tmp_path, f"by-{most}")
        sweep.submit(**spec)
        sweep.play(outcome, most)
        columns = "model, domain_count, task_id, repeat, outcome"
        results.append(sweep.rows("runs", columns, columns))

    assert results[0] == results[1]
    assert {row[-1] for row in results[0]} == {"passed", "failed", "skipped"}


def test_a_curve_that_recovers_is_called_unsteady(sweep, capsys):
    sweep.run(lambda run: "failed" if run.domain_count == 2 else "passed", **SEARCH)

    assert sweep.point == (1, 2, 2, 2)
    assert sweep.rows("breaking_points", "falls_steadily, recovers_at") == [(False, 3)]
    assert "does not fall steadily" in sweep.findings[0]
    print_summary(sweep.db, "s")
    assert "does not fall steadily" in capsys.readouterr().out


def test_each_position_and_axis_value_has_its_own_breaking_point(sweep):
    def outcome(run):
        is_cold = run.axes["params.temperature"] == 0
        return falls_at({"first": 5, "last": 2}[run.position] if is_cold else 8)(run)

    sweep.run(outcome, **SEARCH, positions=["first", "last"], axes={"params.temperature": [0, 1]})

    found = sweep.rows("breaking_points", "axes::text, position, holds_at, breaks_at", "1, 2")
    assert [row[1:] for row in found] == [
        *[("first", 3, 5), ("last", 1, 2)],
        *[("first", 5, 8), ("last", 5, 8)],
    ]


@pytest.mark.parametrize(
    ("beyond", "row"),
    [("unsupported", (3, None, 5)), ("error", (3, None, None)), ("unjudged", (3, None, None))],
)
def test_counts_without_a_verdict_neither_break_nor_hold(sweep, beyond, row):
    sweep.run(lambda run: "passed" if run.domain_count < 5 else beyond, **SEARCH)

    assert sweep.rows("breaking_points", "holds_at, breaks_at, unsupported_from") == [row]


def test_a_retry_or_a_new_count_makes_it_search_again(sweep, db):
    sweep.run(lambda run: "passed" if run.domain_count < 5 else "error", **SEARCH)

    db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    sweep.play(falls_at(4))
    assert (sweep.point, sweep.progress.complete) == ((3, 5, 5, 5), True)

    sweep.run(falls_at(4), **SEARCH | {"domain_counts": [4]})
    assert sweep.point == (3, 4, 4, 4)


def test_more_tasks_and_repeats_join_one_seeded_order(sweep, db):
    sweep.run(by_model(a="passed", b="passed"), **race("a", "b"), tasks=10, repeats=1)
    sweep.submit(**race("a", "b"))

    first_look = db.run(
        """
        SELECT t.task_id, j.repeat FROM store.jobs j JOIN store.tasks t ON t.key = j.task_key
        WHERE j.look = 1
        """
    )
    first_tasks = seeded_order([f"t{number}" for number in range(1, 31)], 0)[:12]
    assert Counter(map(tuple, first_look)) == {(task, 1): 2 for task in first_tasks}
    sweep.play(by_model(a="passed", b="passed"))
    assert sweep.progress.jobs == {"passed": 120}


def test_a_race_drops_the_weak_and_names_a_best_only_when_it_is_alone(sweep):
    sweep.run(by_model(a="passed", b="passed", c="failed"), **race("a", "b", "c"))
    assert sweep.rows("standings", "standing, scored, stopped_early", "model") == [
        ("contender", 60, False),
        ("contender", 60, False),
        ("dropped", 12, True),
    ]
    assert sweep.findings[0].startswith("a leads at 1 domain, but is not clearly better than b.")


def test_a_model_that_joins_late_runs_the_same_tasks(sweep):
    sweep.run(by_model(a="failed", b="passed"), **race("a", "b"))
    assert sweep.standings == {"a": "dropped", "b": "best"}

    sweep.run(by_model(c="failed"), **race("c"))

    assert sweep.standings == {"a": "dropped", "b": "best", "c": "dropped"}
    ran = Counter(
        task for task, outcome in sweep.rows("runs", "task_id, outcome") if outcome != "skipped"
    )
    assert list(ran.values()) == [3] * 12


@pytest.mark.parametrize("fault", ["error", "unjudged"])
def test_faults_drop_neither_their_model_nor_its_rivals(sweep, fault):
    sweep.run(by_model(a="passed", b=fault), **race("a", "b"))
    assert sweep.standings == {"a": "contender", "b": "contender"}

    other = Sweep(sweep.db, sweep.folder, "other")
    other.run(by_model(a="failed", b=fault), **race("a", "b"))
    assert other.standings == {"a": "contender", "b": "contender"}


def test_a_model_that_fits_no_task_is_out_of_the_race(sweep):
    sweep.run(by_model(a="unsupported", b="passed"), **race("a", "b"))

    assert sweep.standings == {"a": "dropped", "b": "best"}
    assert "No task fits a." in sweep.findings[0]


def test_changed_verdicts_reopen_a_race_but_wait_for_the_user(sweep, db):
    sweep.run(by_model(a="passed", b="failed"), **race("a", "b"))
    db.atomically(lambda tx: reconsider(tx, sweep.id, "under the same verdicts"))
    assert (sweep.progress.state, sweep.standings["b"]) == ("finished", "dropped")

    db.run("UPDATE store.jobs SET state = 'passed' WHERE state = 'failed'")
    db.atomically(lambda tx: reconsider(tx, sweep.id, "under the adopted judge"))

    assert sweep.progress.pause_reason == "under the adopted judge, the goal skips fewer jobs."
    assert sweep.standings == {"a": "contender", "b": "contender"}
    assert sweep.findings[0].startswith("So far, ")


def test_verdicts_changed_in_mid_race_bring_a_dropped_model_back(sweep, db):
    sweep.submit(**race("a", "b", "c"))
    for _ in range(2):
        sweep.step(by_model(a="passed", b="passed", c="failed"))
    assert sweep.progress.jobs["skipped"] == 48

    db.run("UPDATE store.jobs SET state = 'passed' WHERE state = 'failed'")
    sweep.play(lambda run: "passed")

    assert (sweep.progress.state, sweep.progress.jobs) == ("finished", {"passed": 180})


def test_a_race_rests_while_a_rival_is_paused_but_not_between_looks(sweep, db):
    sweep.submit(**race("a", "b"))
    sweep.step(by_model(a="passed", b="passed"))
    assert not sweep.progress.at_rest
    assert [model.held_by_goal for model in sweep.progress.models] == [48, 48]

    db.run("UPDATE store.models SET state = 'paused', pause_reason = 'No key.' WHERE name = 'b'")
    sweep.play(by_model(a="passed"))

    assert (sweep.progress.at_rest, sweep.progress.complete) == (True, False)
    assert "The race waits for the paused model, and holds back a." in needs_attention(
        sweep.progress
    )


def test_a_paused_model_holds_no_other_models_search(sweep, db):
    sweep.submit(**race("a", "b") | SEARCH)
    db.run("UPDATE store.models SET state = 'paused', pause_reason = 'No key.' WHERE name = 'b'")
    sweep.step(falls_at(5))
    assert not sweep.progress.at_rest

    sweep.play(falls_at(5))

    assert (sweep.progress.at_rest, sweep.point) == (True, (3, 5, 5, 5))


def test_a_pause_or_a_cancel_loses_no_answer(sweep, db):
    sweep.submit(**race("a", "b"), tasks=6)
    db.atomically(lambda tx: sweeps.cancel(tx, sweep.id))
    db.atomically(lambda tx: sweeps.resume(tx, sweep.id))
    sweep.step(by_model(a="passed", b="failed"))
    sweeps.pause_if_active(db, sweep.id)

    db.atomically(lambda tx: sweeps.resume(tx, sweep.id))
    sweep.play(by_model())

    assert sweep.rows("standings", "standing, settled") == [("best", True), ("dropped", True)]


@pytest.mark.parametrize(
    ("spec", "view"), [(SEARCH, "breaking_points"), (race("a", "b"), "standings")]
)
def test_an_answer_is_not_settled_while_its_jobs_are_cancelled(sweep, db, spec, view):
    sweep.submit(**spec)
    sweep.step(lambda run: "error" if run.task_id < "t2" else "passed")
    db.atomically(lambda tx: sweeps.cancel(tx, sweep.id))

    assert db.atomically(lambda tx: sweeps.retry(tx, sweep.id))
    sweep.play(lambda run: "passed")

    assert set(sweep.rows(view, "settled")) == {(False,)}


def test_a_dropped_model_is_not_recommended_for_the_few_tasks_that_it_ran(sweep, db):
    first, *_, last = seeded_order([f"t{number}" for number in range(1, 31)], 0)
    spec = write_sweep(sweep.folder, SIMULATED, 30, name="s", **race("a", "b", "c"))
    tasks = [json.loads(line) for line in (sweep.folder / "tasks.jsonl").read_text().splitlines()]
    rows = (t | {"task_class": "rare" if t["task_id"] in (first, last) else "usual"} for t in tasks)
    (sweep.folder / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    sweep.id = submit(db, make_plan(load_study(spec))).sweep_id

    def outcome(run):
        passes = run.task_id == first if run.model == "c" else run.task_id != last
        return "passed" if passes else "failed"

    sweep.play(outcome)

    assert sweep.standings["c"] == "dropped"
    chosen = [sorted(dict(one.choices)) for one in frontiers(read_overview(db, "s"))]
    assert chosen == [["a", "b"], ["a", "b"]]


def test_nothing_is_recommended_on_the_few_runs_of_a_search(sweep, db):
    sweep.run(falls_at(5), **race("a", "b") | SEARCH)

    assert frontiers(read_overview(db, "s")) == []


def test_the_oracle_is_not_let_into_a_race(sweep):
    with pytest.raises(InputError, match="the oracle would win"):
        sweep.plan(**race("a", "b"), agents=["react", "oracle"])


def test_what_stopped_early_is_marked_and_its_tests_allow_for_it(sweep, db, tmp_path, capsys):
    sweep.run(by_model(a="passed", b="failed"), **race("a", "b"))

    print_summary(db, "s")
    printed = capsys.readouterr().out
    assert printed.startswith("a is the best at 1 domain.")
    assert "*100.0%" in printed
    print_history(read_history(db, "s"))
    assert capsys.readouterr().out.count("stopped early") == 2
    write_html(db, "s", tmp_path / "page.html")
    assert "Hollow points were stopped early." in (tmp_path / "page.html").read_text()

    overview = read_overview(db, "s")
    [corrected] = overview.contrasts.values()
    [plain] = find_contrasts(overview.samples, overview.series).values()
    assert corrected.p_corrected == 4 * plain.p_corrected
    assert "multiplied by 4" in method(overview)
    compared = compare(db, Side("s", model="a"), Side("s", model="b"))
    assert "stopped_early" in [caveat.topic for caveat in compared.caveats]
    assert [c.topic for c in check(db, "s", Gates(min_pass_rate=0.5)).caveats] == ["stopped_early"]


def test_plan_gives_the_likely_and_the_worst_cost(sweep):
    models = [SIMULATED.model() | {"price": {"input": 1, "output": 1}}]
    grid = estimate(sweep.plan(models=models, domain_counts=SEARCH["domain_counts"]), 8)
    goal = estimate(sweep.plan(models=models, **SEARCH), 8)

    assert (goal.jobs, goal.cost_usd, grid.likely_jobs) == (grid.jobs, grid.cost_usd, None)
    assert 0.1 < goal.likely_jobs / goal.jobs < 0.5
    assert 0.1 < goal.likely_cost_usd / goal.cost_usd < 0.5


@pytest.mark.parametrize(
    "goal", ["fastest", 0.6, {"breaking_point": 60}, {"breaking_point": 0}, {"breaks": 0.6}]
)
def test_a_bad_goal_is_refused_with_the_right_forms(sweep, goal):
    with pytest.raises(InputError, match=r"goal.*'best', or \{breaking_point: 0.6\}"):
        sweep.plan(goal=goal)


def test_a_goal_and_stop_below_are_not_taken_together(sweep):
    with pytest.raises(InputError, match="Keep one of them"):
        sweep.plan(goal="best", stop_below=0.1)
