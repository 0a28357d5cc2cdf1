"""`--reuse`: a new sweep pays only for the requests that an earlier one did not make."""

import itertools
import json

import pytest

from sweepbench.analysis.comparing.sides import Side
from sweepbench.errors import InputError, SweepbenchError
from sweepbench.loading.load import load_study
from sweepbench.options import Overrides
from sweepbench.render.comparing.comparison import compare
from sweepbench.scheduler.planning.estimate import estimate
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.reuse import find_reuse
from sweepbench.scheduler.planning.sizes import measured_sizes
from sweepbench.scheduler.planning.submit import submit
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.provider import well_behaved, write_sweep
from tests.support.replies import text

TYPO = {"expected_tool_calls": [{"name": "look_up", "args": {"item": 99}}]}
PRICED = {"price": {"input": 1000, "output": 1000}, "max_output_tokens": 50}


class Sweeps:
    """Sweeps of three judged tasks against one provider, whose every reply differs."""

    def __init__(self, sweep):
        self.sweep, self.provider, self.stem = sweep, sweep.provider, sweep.name
        numbers = itertools.count()
        sweep.script(lambda r: text(f"There are {next(numbers)}.") if r.turn else well_behaved(r))

    def plan(self, name, reuse=None, edit=None, model=None, **settings):
        models = [self.provider.model(**PRICED | (model or {}))]
        judge = self.provider.model("judge", **PRICED)
        folder = self.sweep.folder
        spec = write_sweep(
            folder, self.provider, judged=True, models=models, judge=judge, **settings
        )
        if edit:
            rows = list(map(json.loads, (folder / "tasks.jsonl").read_text().splitlines()))
            (folder / "tasks.jsonl").write_text("\n".join(map(json.dumps, edit(rows))))
        overrides = Overrides(name=f"{self.stem}-{name}", reuse=reuse and f"{self.stem}-{reuse}")
        return make_plan(load_study(str(spec), overrides))

    def run(self, name, **settings):
        """The roles of the requests that it sent, and the estimate that was made beforehand."""
        sweep, plan = self.sweep, self.plan(name, **settings)
        estimated = estimate(
            plan, 1, find_reuse(sweep.db, plan), sizes=measured_sizes(sweep.db, plan)
        )
        before = len(self.provider.requests)
        sweep.id, sweep.name = submit(sweep.db, plan).sweep_id, plan.study.spec.name
        sweep.probe()
        sweep.attempt_each()
        return sorted(request.role for request in self.provider.requests[before:]), estimated

    def read(self, name, columns, view="runs"):
        statement = f"SELECT {columns} FROM {view} WHERE sweep = %(name)s"
        return sorted(map(tuple, self.sweep.db.run(statement, name=f"{self.stem}-{name}")), key=str)


@pytest.fixture
def sweeps(sweep):
    return Sweeps(sweep)


def first_has(**fields):
    return lambda rows: [rows[0] | fields, *rows[1:]]


def test_a_corrected_check_costs_nothing_and_keeps_the_first_figures(sweeps):
    sweeps.run("old", edit=first_has(**TYPO), repeats=2)
    old = sweeps.read("old", "*"), sweeps.read("old", "*", "model_calls")
    sent, estimated = sweeps.run("new", reuse="old", repeats=2, budget_usd=0)

    assert sent == []
    assert (estimated.free_jobs, estimated.model_calls, estimated.cost_usd) == (6, 0, 0)
    assert sweeps.read("old", "outcome").count(("failed",)) == 2
    assert set(sweeps.read("new", "outcome, reused_from")) == {("passed", f"{sweeps.stem}-old")}
    figures = "task_id, repeat, reply, cost_usd, input_tokens, latency_ms"
    assert sweeps.read("new", figures) == sweeps.read("old", figures)
    assert sweeps.read("new", "spent_usd, unsettled_usd", "sweeps") == [(0, 0)]
    assert (sweeps.read("old", "*"), sweeps.read("old", "*", "model_calls")) == old


def test_a_changed_criterion_costs_only_its_judging(sweeps):
    sweeps.run("old")
    edit = first_has(acceptance_criteria={"count": "Gives the count in digits."})
    sent, estimated = sweeps.run("new", reuse="old", edit=edit)
    assert sent == ["judge"]
    assert (estimated.reused_jobs, estimated.free_jobs, estimated.model_calls) == (3, 2, 1)
    [(spent,)] = sweeps.read("new", "spent_usd", "sweeps")
    assert [(spent,)] == sweeps.read("new", "cost_usd", "model_calls")


def test_a_changed_prompt_costs_only_its_own_task(sweeps):
    sweeps.run("old")
    edit = first_has(prompt="Please: how many of item 1 are there?")
    sent, estimated = sweeps.run("new", reuse="old", edit=edit)
    assert sent == ["agent", "agent", "judge"]
    assert (estimated.reused_jobs, estimated.model_calls) == (2, 3)
    assert [task for task, source in sweeps.read("new", "task_id, reused_from") if not source] == [
        "t1"
    ]


def test_no_two_runs_share_a_reply(sweeps):
    """Neither a further repeat nor a second task with the same prompt gets an old reply again."""
    sweeps.run("old")
    sweeps.run(
        "new", reuse="old", repeats=2, edit=lambda rows: [*rows, rows[0] | {"task_id": "twin"}]
    )
    replies = sweeps.read("new", "reply")
    assert len(set(replies)) == len(replies) == 8
    assert set(sweeps.read("old", "reply")) < set(replies)


def test_renamed_tasks_agents_and_models_still_find_their_replies(sweeps):
    sweeps.run("old")
    sent, _ = sweeps.run(
        "new",
        reuse="old",
        edit=lambda rows: [row | {"task_id": f"x{row['task_id']}"} for row in reversed(rows)],
        agents=[{"name": "renamed", "kind": "react"}],
        model={"name": "other", "model": sweeps.provider.model()["model"]},
    )
    assert set(sent) <= {"probe"}


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    "change", [{"model": {"params": {"temperature": 1}}}, {"domain": {"instructions": "Be brief."}}]
)
def test_a_request_that_differs_is_paid_for(sweeps, change):
    sweeps.run("old")
    sent, estimated = sweeps.run("new", reuse="old", **change)
    assert (sent.count("agent"), estimated.reused_jobs) == (6, 0)
    assert set(sweeps.read("new", "reused_from")) == {(None,)}


@pytest.mark.slow
def test_a_judge_that_needed_two_tries_is_not_asked_again(sweeps):
    agent, tries = sweeps.provider.script, itertools.count()
    sweeps.provider.script = lambda request: (
        text("Hmm.") if request.role == "judge" and next(tries) == 0 else agent(request)
    )
    assert sweeps.run("old")[0].count("judge") == 4
    assert sweeps.run("new", reuse="old")[0] == []
    assert sweeps.run("third", reuse="new")[0] == []
    assert sweeps.read("third", "outcome") == [("passed",)] * 3


def test_compare_says_that_reused_runs_are_no_fresh_sample(sweeps):
    sweeps.run("old")
    sweeps.run("new", reuse="old")
    sides = (Side(f"{sweeps.stem}-{name}") for name in ("old", "new"))
    [said] = [c.message for c in compare(sweeps.sweep.db, *sides).caveats if c.topic == "reuse"]
    assert "in 3 runs. Those are no fresh sample" in said


def test_the_refusal_of_a_changed_sweep_offers_reuse(sweeps):
    sweeps.run("old", edit=first_has(**TYPO))
    with pytest.raises(InputError, match=f"--reuse {sweeps.stem}-old"):
        sweeps.run("old")


def test_a_key_that_has_become_a_field_is_named_in_the_refusal(sweeps):
    as_stored_before = first_has(metadata={"expected_answer": 7})
    sweeps.run("old", edit=as_stored_before)
    with pytest.raises(InputError, match="`expected_answer` was kept as metadata then"):
        sweeps.run("old", edit=first_has(expected_answer=7))
    paid = len(sweeps.provider.seen())
    sweeps.run("old", edit=as_stored_before)
    assert len(sweeps.provider.seen()) == paid


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("name", "source", "said"),
    [("old", "old", "cannot reuse itself"), ("new", "olt", "Did you mean")],
)
def test_a_source_that_cannot_be_used_is_refused(sweeps, name, source, said):
    sweeps.run("old")
    with pytest.raises(SweepbenchError, match=said):
        sweeps.run(name, reuse=source)
