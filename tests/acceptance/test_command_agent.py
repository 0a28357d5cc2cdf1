"""A program as the agent, on a real fleet."""

import json
from pathlib import Path

import psutil
import pytest

from tests.support.commands import command_agent
from tests.support.fleet import wait_until
from tests.support.trial import bare_fleet, new_trial, staff  # noqa: F401

AGENT = """
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    with open(sys.argv[1], "a") as notes:
        notes.write(json.dumps([os.getcwd(), os.getppid(), os.getpid(), child.pid]) + "\\n")
    tools = [{"type": "function", "function": {"name": "look_up", "parameters": {}}}]
    messages = [{"role": "user", "content": sys.stdin.read()}]
    while (said := ask(messages=messages, tools=tools)).get("tool_calls"):
        [call] = said["tool_calls"]
        result = tool("look_up", **json.loads(call["function"]["arguments"]))["content"][0]["text"]
        messages += [said, {"role": "tool", "tool_call_id": call["id"], "content": result}]
    print(said["content"])
"""


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
def test_killed_with_its_worker_it_pays_only_for_the_call_in_flight(trial, fleet, tmp_path):
    [victim] = staff(fleet)
    agent, notes = command_agent(tmp_path, AGENT), tmp_path / "notes"
    agent["command"].append(str(notes))
    # The first job is the agent's trial.
    hold = trial.start_and_hold(
        2, tasks=3, chosen=lambda r: r.turn == 1 and r.item > 1, agents=[agent], judged=False
    )
    lost = list(hold.requests)
    started = [json.loads(line) for line in notes.read_text().splitlines()[1:]]
    assert not any(is_gone(pid) for _, *pids in started for pid in pids)

    victim.kill(descendants=False)
    for folder, *pids in started:
        wait_until(lambda pids=pids: all(map(is_gone, pids)), what="the agent's processes to end")
        assert not Path(folder).parent.exists()
    hold.release()
    staff(fleet)
    trial.assert_whole(repeated=lost, lost=lost)
    assert sorted(run.attempts for run in trial.runs().values()) == [1, 2, 2]


@pytest.mark.slow
def test_a_stopped_trial_exits_3_and_the_same_command_goes_on_with_its_line(trial, fleet, tmp_path):
    staff(fleet)
    agent = command_agent(tmp_path, "print('Asking.'); print(ask(input())['content'])")
    task = {"expected_tool_calls": None, "expected_answer": 3}
    stopped = fleet.cli("run", trial.write(3, judged=False, task=task, agents=[agent]))
    assert stopped.code == 3
    assert "`reply_from: model`" in " ".join(stopped.stderr.split())
    assert trial.outcomes == {"error": 1, "pending": 2}
    agent["reply_from"] = "model"
    assert fleet.cli("run", trial.write(3, judged=False, task=task, agents=[agent])).code == 0
    assert trial.outcomes == {"passed": 3}
    assert len(trial.provider.seen(role="agent")) == 3
