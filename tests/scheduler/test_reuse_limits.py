"""`--reuse` when the source or the new sweep is not simply the other with a mended check."""

import pytest

from sweepbench.scheduler.planning.submit import submit
from tests.scheduler.test_reuse import Sweeps
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401

TOOL = '''
def look_up(item: int) -> int:
    """Count an item."""
    return {}
'''


@pytest.fixture
def sweeps(sweep):
    return Sweeps(sweep)


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("result", "paid"), [("1 * item", []), ("item if item > 1 else 0", ["agent", "judge"])]
)
def test_changed_tool_code_costs_only_what_follows_a_changed_result(sweeps, result, paid):
    tools = sweeps.sweep.folder / "domains/stock/tools.py"
    tools.parent.mkdir(parents=True)
    tools.write_text(TOOL.format("item"))
    sweeps.run("old", domain={"tools": []})
    tools.write_text(TOOL.format(result))
    assert sweeps.run("new", reuse="old", domain={"tools": []})[0] == paid


def test_another_judge_gives_its_own_verdicts_on_the_old_replies(sweeps):
    sweeps.run("old")
    model = sweeps.provider.model
    warmer = {"params": {"temperature": 1}}
    sweeps.provider.model = lambda *name, **fields: model(*name, **fields, **warmer if name else {})
    sent, estimated = sweeps.run("new", reuse="old")
    assert [role for role in sent if role != "probe"] == ["judge"] * 3
    assert (estimated.reused_jobs, estimated.free_jobs) == (3, 0)
    assert sweeps.read("new", "reply") == sweeps.read("old", "reply")


def test_a_half_finished_source_lends_the_runs_that_it_has(sweeps):
    sweep, plan = sweeps.sweep, sweeps.plan("old", repeats=2)
    sweep.id, sweep.name = submit(sweep.db, plan).sweep_id, plan.study.spec.name
    sweep.probe()
    for job_id in sweep.queue()[:2]:
        sweep.attempt(job_id)

    sent, estimated = sweeps.run("new", reuse="old", repeats=2)

    assert sent == ["agent"] * 8 + ["judge"] * 4
    assert (estimated.free_jobs, estimated.model_calls) == (2, 12)
    assert sweeps.read("new", "outcome") == [("passed",)] * 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("axis", "old", "new"),
    [
        ("params.temperature", [0, 1], [0.5, 1, 0]),
        ("system_prompt", {"a": "Hi.", "b": "Ho."}, {"a": "Ha.", "b": "Hi.", "c": "Ho."}),
    ],
)
def test_only_the_new_value_of_an_axis_is_paid_for(sweeps, axis, old, new):
    sweeps.run("old", axes={axis: old})
    sent, estimated = sweeps.run("new", reuse="old", axes={axis: new})
    assert (sent.count("agent"), sent.count("judge"), estimated.free_jobs) == (6, 3, 6)
    assert len(set(sweeps.read("new", "reply"))) == 9


@pytest.mark.slow
def test_a_task_that_the_source_itself_reused_is_still_free(sweeps):
    sweeps.run("old")
    sweeps.run("new", reuse="old", repeats=2)
    assert sweeps.run("third", reuse="new", repeats=2)[0] == []
    figures = "task_id, repeat, reply, cost_usd, latency_ms"
    assert sweeps.read("third", figures) == sweeps.read("new", figures)


@pytest.mark.slow
def test_a_new_agent_that_takes_an_old_ones_name_leaves_it_its_replies(sweeps):
    sweeps.run("old", agents=[{"name": "best", "kind": "react"}])
    agents = [
        {"name": "best", "kind": "react", "system_prompt": "Be brief."},
        {"name": "baseline", "kind": "react"},
    ]
    assert sweeps.run("new", reuse="old", agents=agents)[0].count("agent") == 6
    assert set(sweeps.read("new", "agent, reused_from IS NULL")) == {
        ("best", True),
        ("baseline", False),
    }
