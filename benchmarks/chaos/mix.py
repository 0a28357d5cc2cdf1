"""The kinds of work that go through the faults: how each is written, and how its models reply."""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.chaos.keys import KEY
from tests.support.commands import command_agent
from tests.support.live import evaluate, plain_server, results_in
from tests.support.provider import well_behaved, write_sweep
from tests.support.replies import call, text
from tests.support.stress import persistent
from tests.support.trial import write_stock_sweep

SECOND_JUDGE = ".second"
REPAIR = "Check the number before you use it."
_TONE = {"name": "tone", "rubric": "5 is warm, and 1 is rude."}


@dataclass(frozen=True, kw_only=True)
class Work:
    # Takes a folder, a provider, a number of tasks and the spec's fields. Returns the spec's path.
    write: Callable = write_stock_sweep
    # Takes the sweep's folder and a function that makes its models. Returns fields for `write`.
    fields: Callable = lambda folder, model: {}
    # The reply to any request but a judge's or a probe. It must depend on the request alone.
    reply: Callable = well_behaved
    tasks: int = 3
    # None if a search decides it.
    jobs_per_task: int | None = 1
    # Those that have a value.
    scores_per_job: int = 0
    is_judged: bool = True
    # Tells apart the jobs that give one task to one model.
    cell_of: Callable = lambda request: None
    # A goal skips jobs and gives an answer.
    has_goal: bool = False
    # Takes the spec's path and the function that makes models. Returns each command's arguments.
    commands: Callable | None = None
    # The fewest calls that the commands cause. They are killed at random ones.
    calls_of_commands: int = 0
    # Picks out the calls of a sweep that only gives the commands something to work on.
    is_preparation: Callable | None = None


def _odd_reply(request):
    item = request.item
    if request.turn == 0 and item % 7 == 0:
        return call("look_up", {"item": -1})
    if request.turn == 1 and item % 50 == 1:
        return text("There are\0 3\ud800.")
    if request.turn == 1 and item % 1000 == 2:
        return text("x" * 4_000_000)
    return well_behaved(request)


_ODD_TOOL = f"""
    if item % 50 == 3: raise RuntimeError("The shelf is stuck.")
    if item % 50 == 4: return {{"odd\\0": float("nan")}}
    if item % 50 == 6: return os.environ["{KEY}"]
    if item % 50 == 8: raise RuntimeError("Refused: " + os.environ["{KEY}"])
    if item % 1000 == 5: return "y" * 4_000_000
"""
_KILLING_TOOL = "if item == 1: os.kill(os.getpid(), signal.SIGKILL)"


def _converse(request):
    if request.model.endswith(".user"):
        return text("Are you sure?" if request.turn == 1 else "###STOP###")
    return text("Quite sure.") if request.turn > 1 else well_behaved(request)


# It leaves a process behind, in a session of its own, for sweepbench to clear away.
_AGENT = """
    subprocess.Popen(["sleep", "600"], start_new_session=True)
    tools = [{"type": "function", "function": {"name": "look_up", "parameters": {}}}]
    messages = [{"role": "user", "content": sys.stdin.read()}]
    while (said := ask(messages=messages, tools=tools)).get("tool_calls"):
        [call] = said["tool_calls"]
        result = tool("look_up", **json.loads(call["function"]["arguments"]))["content"][0]["text"]
        messages += [said, {"role": "tool", "tool_call_id": call["id"], "content": result}]
    print(said["content"])
"""


# It runs the model's commands itself, and logs the worker's key if it can see it.
_CODING_AGENT = f"""
    subprocess.Popen(["sleep", "600"], start_new_session=True)
    print(os.environ.get("{KEY}"), file=sys.stderr)
    tools = [dict(type="function", function=dict(name="bash", parameters=dict()))]
    messages = [dict(role="user", content=sys.stdin.read())]
    while (said := ask(messages=messages, tools=tools)).get("tool_calls"):
        [call] = said["tool_calls"]
        result = subprocess.getoutput(json.loads(call["function"]["arguments"])["command"])
        messages += [said, dict(role="tool", tool_call_id=call["id"], content=result)]
    print(said["content"])
"""
_WORKSPACE = {"tools": [], "workspace": "files", "state": {"files": {}}, "shell": True}


def _write_then_read(write, read):
    """The first result varies, and a replay must hide that. The second shows a doubled write."""

    def reply(request):
        if request.turn < 2:
            return (write, read)[request.turn]
        return text(f"The notes say: {results_in(request)[-1]}")

    return reply


_IN_THE_SHELL = _write_then_read(
    call("run_command", {"command": "sleep 600 & echo once >> notes; sleep 0.2; date +%s%N"}),
    call("run_command", {"command": "cat notes"}),
)
_ON_THE_SERVER = _write_then_read(
    evaluate("(print('once', file=open('notes', 'a'), flush=True), os.urandom(16).hex())[1]"),
    evaluate("open('notes').read()"),
)
# An agent's own tools are not journalled, so these results must not vary.
_IN_THE_WORKSPACE = _write_then_read(
    call("bash", {"command": "echo once in $(uname -n) >> notes; sleep 0.2"}),
    call("bash", {"command": "cat notes"}),
)

_SCORERS = f"""\
import os, time

def size(run):
    return len(run.reply) + int(run.task_id[1:])

def careless(run):
    raise RuntimeError("Refused: " + os.environ["{KEY}"])

def added(run):
    time.sleep(1)
    return len(run.tool_calls) / int(run.task_id[1:])
"""


def _with_scorers(folder, model):
    (folder / "scorers.py").write_text(_SCORERS)
    scorers = ["scorers.py:size", "scorers.py:careless", _TONE]
    return {"scorers": scorers, "task": {"min_scores": {"tone": 3}}}


def _rescore(spec, model):
    command = ("rescore", spec.parent.name, "--concurrency", 1)
    return [
        (*command, "--judge", json.dumps(model(SECOND_JUDGE)), "--adopt"),
        (*command, "--scorer", f"{spec.parent}/scorers.py:added"),
    ]


def _with_tool_faults(folder, model):
    number = int(folder.name.rpartition("-")[2])
    fault = {"kind": ("error", "truncated", "timeout", "empty")[number % 4], "rate": 0.6}
    return {"seed": number, "axes": {"tool_faults": {"flaky": fault}}}


def _write_for_improve(folder, provider, tasks, **fields):
    """Tasks that another search has tested on would need more evidence, so each has its own."""
    spec = write_stock_sweep(folder, provider, tasks, **fields)
    rows = folder / "tasks.jsonl"
    rows.write_text(rows.read_text().replace("there?", f"there in {folder.name}?"))
    return spec


def _improve(spec, model):
    options = ("--max-runs", 60, "--out", spec.parent / "out", "--json")
    return [("improve", spec, "--proposer", json.dumps(model(".proposer")), *options)]


def _improvable(request):
    """The first proposal is useless, and the second repairs the agent."""
    if request.model.endswith(".proposer"):
        return text(f"```\n{'Be brief.' if 'This is attempt 1.' in request.text else REPAIR}\n```")
    is_careless = request.turn == 0 and REPAIR not in request.text and request.item > 1
    return call("look_up", {"item": 0}) if is_careless else well_behaved(request)


def _domains_in(request):
    return request.messages[0]["content"].count("\n# ")


def _give_up_if(is_lost):
    return lambda request: text("I give up.") if is_lost(request) else well_behaved(request)


MIX = {
    "conversation": Work(
        fields=lambda _, model: {
            "user_model": model(".user"),
            "task": {"simulated_user": "Ask once whether the count is right."},
        },
        reply=_converse,
    ),
    "command": Work(fields=lambda folder, _: {"agents": [command_agent(folder, _AGENT)]}),
    "sandbox": Work(
        write=write_sweep,
        fields=lambda *_: {
            "domain": _WORKSPACE,
            "task": {"expected_tool_calls": None, "check_command": 'test "$(cat notes)" = once'},
        },
        reply=_IN_THE_SHELL,
    ),
    "coding": Work(
        write=write_sweep,
        fields=lambda folder, _: {
            "agents": [command_agent(folder, _CODING_AGENT, own_tools=True)],
            "domain": _WORKSPACE,
            "task": {
                "expected_tool_calls": None,
                "check_command": 'test "$(cat notes)" = "once in sandbox"',
            },
        },
        reply=_IN_THE_WORKSPACE,
    ),
    "mcp": Work(
        write=write_sweep,
        fields=lambda *_: {
            "domain": {"tools": [], "mcp": {"command": plain_server()}},
            "task": {"expected_tool_calls": None},
        },
        reply=_ON_THE_SERVER,
    ),
    "stream": Work(
        fields=lambda _, model: {
            "models": [model(stream=True)],
            "judge": model(".judge", stream=True, api="messages"),
        }
    ),
    "scorers": Work(fields=_with_scorers, scores_per_job=2),
    "stress": Work(fields=_with_tool_faults, reply=persistent),
    "race": Work(
        fields=lambda _, model: {"goal": "best", "models": [model(":weak"), model(":strong")]},
        reply=_give_up_if(lambda request: request.model.endswith(":weak")),
        tasks=20,
        jobs_per_task=2,
        is_judged=False,
        has_goal=True,
    ),
    "search": Work(
        fields=lambda *_: {"goal": {"breaking_point": 0.6}, "domain_counts": [1, 3, 7]},
        reply=_give_up_if(lambda request: _domains_in(request) >= 5),
        tasks=16,
        jobs_per_task=3,
        is_judged=False,
        cell_of=_domains_in,
        has_goal=True,
    ),
    "rescore": Work(
        fields=_with_scorers,
        tasks=8,
        scores_per_job=3,
        cell_of=lambda request: request.model.endswith(SECOND_JUDGE),
        commands=_rescore,
        calls_of_commands=14,
        is_preparation=lambda request: not request.model.endswith(SECOND_JUDGE),
    ),
    "improve": Work(
        write=_write_for_improve,
        reply=_improvable,
        tasks=20,
        jobs_per_task=None,
        is_judged=False,
        # A candidate's system prompt, or all that the proposer is asked.
        cell_of=lambda request: zlib.crc32(request.messages[0]["content"].encode()),
        commands=_improve,
        calls_of_commands=80,
    ),
}
PLAIN, POISON = "plain", "poison"
WORK = MIX | {
    PLAIN: Work(fields=lambda *_: {"tool": _ODD_TOOL}, reply=_odd_reply),
    POISON: Work(fields=lambda *_: {"tool": _KILLING_TOOL}, tasks=1),
}
