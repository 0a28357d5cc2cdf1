"""A program as the agent, on a real fleet."""

import json
from pathlib import Path

import psutil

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


def test_killed_with_its_worker_it_pays_only_for_the_call_in_flight(trial, fleet, tmp_path):
    [victim] = staff(fleet)
    agent, notes = command_agent(tmp_path, AGENT), tmp_path / "notes"
    agent["command"].append(str(notes))
    hold = trial.start_and_hold(
        2, tasks=2, chosen=lambda request: request.turn == 1, agents=[agent], judged=False
    )
    lost = list(hold.requests)
    started = [json.loads(line) for line in notes.read_text().splitlines()]
    assert not any(is_gone(pid) for _, *pids in started for pid in pids)

    victim.kill(descendants=False)
    for folder, *pids in started:
        wait_until(lambda pids=pids: all(map(is_gone, pids)), what="the agent's processes to end")
        assert not Path(folder).parent.exists()
    hold.release()
    staff(fleet)
    trial.assert_whole(repeated=lost, lost=lost)
    assert [run.attempts for run in trial.runs().values()] == [2, 2]
