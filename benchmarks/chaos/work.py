"""The kinds of work that go through the faults: how each is written, and how its models reply.

A sweep is named `KIND` or `KIND-SOMETHING`, and its models `SWEEP`, `SWEEP:VARIANT` or
`SWEEP.ROLE`. So each request in the provider's log says which job it belongs to.
"""

from collections.abc import Callable
from dataclasses import dataclass

from sweepbench.loading.load import load_study
from sweepbench.scheduler.planning.plan import make_plan
from tests.support.commands import command_agent
from tests.support.live import evaluate, plain_server, results_in
from tests.support.provider import well_behaved, write_sweep
from tests.support.replies import call, text, verdicts
from tests.support.trial import PRICED, write_stock_sweep

# Each worker process has its own, so the provider's log shows who sent what.
KEY = "CHAOS_KEY"
# Longer than any freeze or cut, after which a reply must still be read.
_TIMEOUT_SECONDS = 45


@dataclass(frozen=True, kw_only=True)
class Work:
    # Takes a folder, a provider, a number of tasks and the spec's fields. Returns the spec's path.
    write: Callable = write_stock_sweep
    # Takes the sweep's folder and a function that makes its models. Returns fields for `write`.
    fields: Callable = lambda folder, model: {}
    # The reply to any request but a judge's or a probe. It must depend on the request alone.
    reply: Callable = well_behaved
    tasks: int = 3
    jobs_per_task: int = 1
    # Tells apart the jobs that give one task to one model.
    cell_of: Callable = lambda request: None
    # A goal skips jobs and gives an answer. Its tasks have no judge.
    has_goal: bool = False


def _odd_reply(request):
    item = request.item
    if request.turn == 0 and item % 7 == 0:
        return call("look_up", {"item": -1})
    if request.turn == 1 and item % 50 == 1:
        return text("There are\0 3\ud800.")
    if request.turn == 1 and item % 1000 == 2:
        return text("x" * 4_000_000)
    return well_behaved(request)


_ODD_TOOL = """
    if item % 50 == 3: raise RuntimeError("The shelf is stuck.")
    if item % 50 == 4: return {"odd\\0": float("nan")}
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
            "domain": {"tools": [], "workspace": "files", "state": {"files": {}}, "shell": True},
            "task": {"expected_tool_calls": None, "check_command": 'test "$(cat notes)" = once'},
        },
        reply=_IN_THE_SHELL,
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
    "race": Work(
        fields=lambda _, model: {"goal": "best", "models": [model(":weak"), model(":strong")]},
        reply=_give_up_if(lambda request: request.model.endswith(":weak")),
        tasks=20,
        jobs_per_task=2,
        has_goal=True,
    ),
    "search": Work(
        fields=lambda *_: {"goal": {"breaking_point": 0.6}, "domain_counts": [1, 3, 7]},
        reply=_give_up_if(lambda request: _domains_in(request) >= 5),
        tasks=16,
        jobs_per_task=3,
        cell_of=_domains_in,
        has_goal=True,
    ),
}
PLAIN, POISON = "plain", "poison"
WORK = MIX | {
    PLAIN: Work(fields=lambda *_: {"tool": _ODD_TOOL}, reply=_odd_reply),
    POISON: Work(fields=lambda *_: {"tool": _KILLING_TOOL}, tasks=1),
}


def kind_of(name):
    """`name` is a sweep's or a model's."""
    return name.partition(".")[0].partition("-")[0]


def plan_of(name, logs, provider, tasks=None):
    def model(suffix="", **settings):
        settings |= PRICED | {"api_key_env": KEY, "timeout_seconds": _TIMEOUT_SECONDS}
        # Each worker has a key of its own, which would otherwise give it a limit group of its own.
        settings |= {"limits": {"group": name + suffix}}
        return provider.model(name + suffix, **settings)

    work, folder = WORK[kind_of(name)], logs / "sweeps" / name
    fields = {"models": [model()], "budget_usd": 10_000}
    fields |= {} if work.has_goal else {"judged": True, "judge": model(".judge")}
    fields |= work.fields(folder, model)
    return make_plan(load_study(work.write(folder, provider, tasks or work.tasks, **fields)))


def reply_to(request):
    if request.role == "probe":
        return well_behaved(request)
    if request.role == "judge":
        return verdicts(request.item % 3 > 0)
    return WORK[kind_of(request.model)].reply(request)


def job_of(request):
    cell = WORK[kind_of(request.model)].cell_of(request) if request.item else None
    return request.model.partition(".")[0], request.item, cell


def call_of(request):
    """Two requests with one value are a repeated call."""
    return job_of(request), request.model, request.role, request.turn
