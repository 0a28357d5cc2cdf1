"""Every kind of agent on a real worker that dies in mid-run."""

from collections import Counter

import pytest

from tests.support.fleet import SHORT_TIMINGS, Fleet
from tests.support.provider import Provider, well_behaved, write_sweep
from tests.support.replies import call, hang, text

AGENT = """\
from langchain.agents import create_agent


def build(model, tools, system_prompt):
    return create_agent(model, tools, system_prompt=system_prompt)


def broken(model, tools, system_prompt):
    return {}["oops"]
"""
KINDS = ["react", "text_react", "supervisor", "swarm", "tool_search"]


def has_looked_up(request):
    return "in_stock" in request.text


def any_kind(request):
    if request.role != "agent":
        return well_behaved(request)
    if has_looked_up(request) or "There are 3." in request.text:
        return text("There are 3.")
    if "look_up" in request.tool_names:
        return call("look_up", {"item": 1})
    if request.tool_names:
        return call("transfer_to_stock", {"instructions": "Count them."})
    return text('Action: look_up\nAction Input: {"item": 1}')


@pytest.mark.slow
def test_a_resumed_job_pays_only_for_the_call_that_was_in_flight(servers, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    own = [{"name": name, "factory": f"agent.py:{name}"} for name in ("build", "broken")]
    with (
        Provider(lambda request: hang() if has_looked_up(request) else any_kind(request)) as mock,
        Fleet(servers, tmp_path / "logs", SHORT_TIMINGS) as fleet,
    ):
        fleet.start_scheduler()
        doomed = fleet.start_worker()
        run = fleet.start("run", write_sweep(tmp_path, mock, tasks=1, agents=[*KINDS, *own]))
        # A call from each of six agents, two hand-offs, and the six calls that hang.
        mock.wait_for(14, role="agent")
        doomed.kill()
        mock.script = any_kind
        fleet.start_worker()
        assert run.wait() == 3, run.log

        rows = fleet.db.run_with_retry("SELECT agent, outcome, attempts, detail FROM runs")
        ended = {agent: rest for agent, *rest in rows}
        outcome, _, detail = ended.pop("broken")
        assert (outcome, detail) == ("error", "agent.py:9: KeyError: 'oops'.")
        assert ended == {agent: ["passed", 2, None] for agent in [*KINDS, "build"]}
        # The six again, and the supervisor's reply.
        assert Counter(r.answered for r in mock.seen(role="agent")) == {True: 8 + 7, False: 6}
