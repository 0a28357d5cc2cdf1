"""The judge is asked in a form that its server takes, and that is found before any agent call."""

import pytest

from sweepbench.audit.judge import open_judge
from sweepbench.spec.model import ModelSpec
from sweepbench.spec.task import Task
from tests.support.provider import well_behaved
from tests.support.replies import error, text
from tests.support.scoring import run_replying

PASSED = [("passed", None)]


def form_of(request):
    if "tool_choice" in request.body:
        return "function"
    return "response_format" if "response_format" in request.body else "plain"


def taking(*forms, otherwise=None):
    def script(request):
        if request.criteria and form_of(request) not in forms:
            return otherwise or error(400, "That field is not supported.")
        return well_behaved(request)

    return script


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    "refusal",
    [None, error(422), error(500, "tools param requires --jinja flag"), text("It looks fine.")],
    ids=["400", "422", "500", "ignored"],
)
@pytest.mark.parametrize("form", ["function", "response_format", "plain"])
def test_the_probe_finds_the_form_and_jobs_use_no_other(sweep, form, refusal):
    sweep.provider.script = taking(form, otherwise=refusal)
    assert sweep.run(2, judged=True) == PASSED * 2
    assert [*map(form_of, sweep.requests("judge"))] == [form] * 2


@pytest.mark.parametrize(("provider", "form"), [("groq", "function"), ("vllm", "response_format")])
def test_a_judge_that_takes_its_presets_form_is_asked_in_no_other(sweep, provider, form):
    sweep.run(judged=True, judge=sweep.provider.model("judge", provider=provider))
    assert [*map(form_of, sweep.provider.seen(model="judge"))] == [form] * 2
    assert [request.criteria for request in sweep.provider.seen(model="judge")] == [["count"]] * 2


@pytest.mark.parametrize(("answer", "why"), [(None, "not supported"), (text("OK"), "no verdict")])
def test_a_judge_that_takes_no_form_is_paused_before_any_agent_call(sweep, answer, why):
    sweep.provider.script = taking(otherwise=answer)
    assert sweep.run(judged=True) == [("pending", None)]
    assert why in sweep.pauses()["judge"]
    assert not sweep.requests()


def test_a_judge_that_is_down_is_not_taken_to_refuse_a_form(sweep):
    sweep.provider.script = taking("plain", otherwise=error(503))
    sweep.run(judged=True)
    assert {*map(form_of, sweep.provider.seen(model="judge"))} == {"function"}


def test_a_sweep_with_no_stored_form_finds_it_once(sweep):
    sweep.submit(2, judged=True)
    sweep.probe()
    sweep.db.run("UPDATE store.models SET judge_form = NULL WHERE sweep_id = %(id)s", id=sweep.id)
    sweep.provider.script = taking("response_format")
    assert sweep.run(2, judged=True) == PASSED * 2
    assert [*map(form_of, sweep.requests("judge"))] == ["function", *["response_format"] * 2]


def test_rescoring_finds_the_form(sweep):
    sweep.run(3, judged=True)
    sweep.provider.script = taking("plain")
    sweep.rescore()
    forms = [*map(form_of, sweep.provider.seen(model="other"))]
    assert forms == ["function", "response_format", *["plain"] * 3]


def test_an_audit_finds_the_form(sweep):
    sweep.provider.script = taking("response_format")
    task = Task(task_id="t", task_class="c", prompt="Hi.", acceptance_criteria={"kind": "Is kind."})
    with open_judge(sweep.runtime.servers, ModelSpec(**sweep.provider.model()), None) as ask:
        assert [ask(task, run_replying(reply))[0].value for reply in ("Hello.", "Hi.")] == [
            True
        ] * 2
    assert len(sweep.provider.requests) == 3
