"""What a spec may say of descriptions, faults and wordings."""

import pytest

from sweepbench.audit.study import audit
from sweepbench.errors import InputError
from sweepbench.scheduler.planning.plan import make_plan
from tests.support.spec_folder import spec_folder  # noqa: F401


def fault(**fields):
    return {"tool_faults": {"none": None, "bad": {"kind": "error"} | fields}}


@pytest.mark.parametrize(
    ("axes", "key", "fix"),
    [
        (fault(kind="eror"), "bad.kind", "Did you mean 'error'"),
        (fault(rate=30), "bad.rate", "Write 0.3."),
        (fault(rate="0.5%"), "bad.rate", "Write 0.005."),
        (fault(rate=300), "bad.rate", "less than or equal to 1"),
        (fault(rates=0.3), "bad.rates", "Did you mean 'rate'"),
        (fault(tools=[]), "bad.tools", "Add an item"),
        (fault(tools=["refnd"]), "bad.tools", "Did you mean 'refund'"),
        (fault(kind="text"), "bad.text", "Give it"),
        (fault(kind="empty", text="Hm."), "bad.text", "Remove it"),
        ({"tool_faults": {"kind": "error", "rate": 0.3}}, "tool_faults", "{none: null, flaky:"),
        ({"tool_faults": [0.3]}, "tool_faults[0]", "a mapping with keys (kind,"),
        ({"tool_fault": [None]}, "tool_fault", "Did you mean 'tool_faults'"),
        ({"tools.refnd.description": ["New."]}, "refnd", "Did you mean 'refund'"),
        (
            {"tools.refund.parameters.id.description": ["New."]},
            "parameters.id",
            "refund.parameters.invoice",
        ),
        ({"tools.refund": ["New."]}, "tools.refund", "`tools.NAME.description`"),
        ({"tools.refund.description": [3]}, "description", "text or {file: path}"),
        ({"tools.refund.description": {"file": "gone.md"}}, "file", "there is no file"),
        ({"tool_descriptions": {"new": "New."}}, "new", "map tools to descriptions"),
        ({"paraphrase": [0, -1]}, "paraphrase[1]", "Write [0, 1, 2]"),
        ({"paraphrase": ["Reworded."]}, "paraphrase[0]", "Write [0, 1, 2]"),
        ({"paraphrase": [True]}, "paraphrase[0]", "whole number"),
    ],
)
def test_a_bad_value_gets_its_key_and_a_fix(folder, axes, key, fix):
    folder.tasks({"domains": ["billing"]})
    folder.spec(axes=axes)
    where, _, what = folder.problem().partition(key)
    assert "axes" in where
    assert fix in what


def test_two_axes_may_not_set_one_description(folder):
    folder.tasks({"domains": ["billing"]})
    axes = {"tools.refund.description": ["A."], "tool_descriptions": {"b": {"refund": "B."}}}
    folder.spec(axes=axes)
    assert "Keep one" in folder.problem()


def test_a_tool_that_the_agent_is_not_given_is_refused(folder):
    folder.tasks({"domains": ["billing"]})
    folder.spec(agents=[{"tools": ["respond"], "tool_descriptions": {"refund": "New."}}])
    assert "no request would hold 'refund'" in folder.problem()


def test_faults_need_a_tool(folder):
    folder.spec(axes=fault())
    assert "no call could be hit" in folder.problem()


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ({"paraphrases": ["Refund invoice 7."]}, "repeats a wording"),
        ({"paraphrases": [" "]}, "it is empty"),
        ({"paraphrases": ["Hi."], "prompt": None, "simulated_user": "Ask."}, "the task has none"),
        ({"paraphrases": ["Say done."], "gold_end_state": "done"}, "echoing the question"),
    ],
)
def test_a_bad_wording_is_refused(folder, task, said):
    folder.spec(user_model="sim/user")
    folder.tasks(task)
    assert "paraphrases[0]" in folder.problem()
    assert said in folder.problem()


def test_a_task_without_the_wordings_stops_plan_and_fails_audit(folder):
    folder.tasks({"paraphrases": ["One.", "Two."]}, {"task_id": "t2", "paraphrases": ["One."]})
    folder.spec(axes={"paraphrase": [0, 2]})
    with pytest.raises(InputError, match=r"axes\.paraphrase.*wording 2.* of t2 are too few"):
        make_plan(folder.load())
    assert [(f.task_id, f.kind) for f in audit(folder.load()).findings] == [
        ("t2", "missing_wording")
    ]
