"""What a submit stores, adds and refuses."""

from types import SimpleNamespace

import pytest

from sweepbench.db import sweeps
from sweepbench.errors import InputError
from sweepbench.loading.load import load_study, study_from_mapping
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from tests.support.provider import write_sweep

# Nothing is called here, so no server stands behind the address.
MODEL = {"name": "m", "model": "m", "base_url": "http://127.0.0.1:1/v1"}
NOBODY = SimpleNamespace(model=lambda name="m": MODEL | {"name": name})


@pytest.fixture
def plan(tmp_path):
    def make(**changes):
        return make_plan(load_study(write_sweep(tmp_path, NOBODY, **{"name": "s"} | changes)))

    return make


def cells(db):
    rows = db.run(
        """
        SELECT domain_count, position, distractor_parts, count(*) FROM runs GROUP BY 1, 2, 3
        """
    )
    return {tuple(row[:3]): row[3] for row in rows}


def test_the_axes_multiply_but_there_is_one_control(db, plan):
    planned = plan(
        domain_counts=[0, 1, "own", 3],
        positions=["middle", "last"],
        distractor_parts=["instructions", "tools"],
        repeats=2,
    )

    assert submit(db, planned).added_jobs == planned.jobs == 30
    assert cells(db) == {
        (1, "first", "both"): 6,
        (3, "middle", "instructions"): 6,
        (3, "middle", "tools"): 6,
        (3, "last", "instructions"): 6,
        (3, "last", "tools"): 6,
    }
    assert "Domain count 0 makes no job for 3 tasks" in planned.notices[0]


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("growth", "added"),
    [
        ({}, 0),
        ({"tasks": 2}, 0),
        ({"tasks": 5}, 2),
        ({"repeats": 3}, 6),
        ({"domain_counts": [1, 2, 4]}, 6),
        ({"agents": ["react", "oracle"]}, 3),
        ({"models": [MODEL | {"name": "other"}]}, 3),
        (
            {"models": [MODEL | {"limits": {"concurrent": 2}, "price": {"input": 1, "output": 2}}]},
            0,
        ),
        ({"stop_below": 0.5}, 0),
    ],
)
def test_a_second_submit_adds_only_what_is_missing(db, plan, growth, added):
    submit(db, plan())
    before = db.run("SELECT job_id, task_id FROM runs ORDER BY 1")

    assert submit(db, plan(**growth)).added_jobs == added

    after = db.run("SELECT job_id, task_id FROM runs ORDER BY 1")
    assert (after[:3], len(after)) == (before, 3 + added)


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed: it has changed from 0 to 1"),
        ({"max_turns": 5}, "from 20 to 5"),
        ({"models": [MODEL | {"params": {"temperature": 1}}]}, "temperature"),
        ({"models": [MODEL | {"model": "newer"}]}, "model from 'm' to 'newer'"),
        ({"judge": MODEL | {"name": "judge", "model": "stricter"}}, "the judge has changed"),
        ({"agents": [{"name": "react", "kind": "react", "system_prompt": "Hi"}]}, "system_prompt"),
        ({"domain": {"instructions": "Guess."}}, "the domain stock has changed"),
        ({"task": {"match": "any_order"}}, "the task t1, t2, t3 has changed"),
        ({"distractors": ["payroll", "recruiting"]}, "the pool has changed"),
    ],
)
def test_a_change_that_shapes_results_is_refused(db, plan, change, named):
    first = {"judged": True, "domain_counts": [1, 2]}
    submit(db, plan(**first))

    with pytest.raises(InputError, match="--fresh") as refusal:
        submit(db, plan(**first | change, repeats=2))

    assert named in str(refusal.value)
    assert sum(cells(db).values()) == 6


def test_a_frozen_dataset_may_be_reformatted_but_not_changed(db, plan, tmp_path):
    plan()
    frozen, text = tmp_path / "stock_v1.jsonl", (tmp_path / "tasks.jsonl").read_text()

    def submit_as(name, content):
        frozen.write_text(content)
        return submit(db, plan(name=name, datasets=[frozen.name]))

    submit_as("first", text)
    assert submit_as("spaced", text.replace('": ', '":   ').replace("\n", "\n\n")).added_jobs == 3
    with pytest.raises(InputError, match="stock_v1 has been frozen since the sweep 'first'"):
        submit_as("changed", text.replace("How many", "What number"))
    assert db.run("SELECT FROM sweeps WHERE sweep = 'changed'") == []
    # A draft may change from one sweep to the next.
    submit(db, plan(name="draft"))
    assert submit(db, plan(name="redraft", task={"match": "any_order"})).added_jobs == 3


def test_what_cannot_fit_is_unsupported_until_the_limit_is_raised(db, plan):
    def outcomes():
        return dict(map(tuple, db.run("SELECT DISTINCT domain_count, outcome FROM runs")))

    tight = plan(models=[MODEL | {"max_tools": 2}], domain_counts=[1, 3])
    submit(db, tight)
    assert outcomes() == {1: "pending", 3: "unsupported"}
    assert estimate(tight, slots=1).unsupported_jobs == 3

    submit(db, plan(models=[MODEL | {"max_tools": 128}], domain_counts=[1, 3]))
    assert outcomes() == {1: "pending", 3: "pending"}


def test_the_estimate_follows_prices_and_limits(plan):
    model = MODEL | {
        "price": {"input": 0, "output": 1000},
        "max_output_tokens": 100,
        "limits": {"requests_per_minute": 6},
    }

    estimated = estimate(plan(models=[model], tasks=30), slots=64)

    assert estimated.model_calls == 60
    assert estimated.cost_usd == pytest.approx(60 * 100 * 1000 / 1e6)
    assert estimated.duration_seconds == 600
    assert estimate(plan(), slots=64).cost_usd is None


def test_too_many_jobs_are_refused_before_any_is_made(tmp_path):
    spec = {"models": ["sim/a"], "judge": "sim/j", "datasets": ["customer_support_v1"]}
    with pytest.raises(InputError, match="over the limit of 10,000,000"):
        make_plan(study_from_mapping(spec | {"name": "s", "repeats": 400_000}, tmp_path))


def test_a_submit_takes_up_only_the_cancelled_jobs_that_it_names(db, plan):
    dear = MODEL | {"name": "dear"}
    sweep_id = submit(db, plan(models=[MODEL, dear], repeats=2)).sweep_id
    db.atomically(lambda tx: sweeps.cancel(tx, sweep_id))

    submitted = submit(db, plan(tasks=2))

    assert (submitted.has_work, submitted.added_jobs) == (True, 0)
    assert "also holds 10 jobs" in submitted.notices[-1]
    pending = db.run("SELECT model, task_id, repeat FROM runs WHERE outcome = 'pending' ORDER BY 2")
    assert list(map(tuple, pending)) == [("m", "t1", 1), ("m", "t2", 1)]


@pytest.mark.parametrize(("agent", "calls"), [("react", 2), ("swarm", 3), ("supervisor", 4)])
def test_the_estimate_counts_hand_offs(plan, agent, calls):
    assert estimate(plan(tasks=1, agents=[agent]), slots=1).model_calls == calls
