"""Third-party coding agents, unchanged, on a bundled task. The sandbox gives them no network."""

import json
import os

import pytest
import yaml

from sweepbench.loading.load import load_study
from sweepbench.scheduler.planning.plan import make_plan
from sweepbench.scheduler.planning.submit import submit
from sweepbench.system.bundled import bundled
from tests.support.one_thread import runtime_fixture, sweep_fixture  # noqa: F401
from tests.support.replies import Reply, call, text
from tests.support.third_party import from_npm, from_pip

pytestmark = pytest.mark.slow
EDIT = "sed -i 's/^READ_TIMEOUT_SECONDS = 10/READ_TIMEOUT_SECONDS = {}/' exporter/settings.py"
EDIT += " && python -m pytest --version"
CUSTOM_CALL = {"type": "custom_tool_call", "id": "ctc_1", "call_id": "call_1", "name": "exec"}
AGENTS = {
    "mini": {
        "install": lambda: [from_pip("mini-swe-agent==2.4.6")],
        "command": "mini --yolo --exit-immediately --model openai/swept --task {prompt}",
        "api": "chat",
        "run": lambda line: call("bash", {"command": line}),
        "finish": call("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"}),
    },
    "claude": {
        "install": lambda: from_npm("@anthropic-ai/claude-code@2.1.358"),
        "command": "claude -p --dangerously-skip-permissions",
        "api": "messages",
        "run": lambda line: call("Bash", {"command": line}),
        "finish": text("Done."),
    },
    "codex": {
        "install": lambda: from_npm("@openai/codex@0.177.4"),
        "command": "codex exec --skip-git-repo-check",
        "api": "responses",
        "run": lambda line: Reply(leading_items=(CUSTOM_CALL | in_javascript(line),)),
        "finish": text("Done."),
    },
}
AGENTS["codex on another protocol"] = AGENTS["codex"] | {
    "api": "chat",
    "run": lambda line: call("exec", in_javascript(line)),
}


def in_javascript(line):
    """Codex has one tool for all work, which takes a script."""
    return {"input": f"text(await tools.exec_command({json.dumps({'cmd': line})}))"}


@pytest.fixture(params=AGENTS)
def agent(request, monkeypatch):
    folders = [*map(str, AGENTS[request.param]["install"]()), os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    return AGENTS[request.param]


def write_spec(sweep, agent):
    """With one bundled task, which asks for a read time-out of 45 seconds."""
    datasets = bundled("datasets")
    task = json.loads((datasets / "simple_edit_v2.jsonl").read_text().splitlines()[0])
    task["check_files"] = [
        str(datasets / each) if isinstance(each, str) else each for each in task["check_files"]
    ]
    # The scripted provider does not count the tools that Codex sends among its input.
    model = {"api": agent["api"], "check_prompt_tokens": False}
    spec = {
        "name": sweep.name,
        "models": [sweep.provider.model(name, **model) for name in ("right", "wrong")],
        "agents": [{"name": "theirs", "command": agent["command"], "own_tools": True}],
        "datasets": [{"tasks": [task]}],
    }
    sweep.folder.mkdir()
    (sweep.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    return sweep.folder / "spec.yaml"


def test_a_right_edit_passes_and_a_wrong_one_fails(sweep, agent):
    def script(request):
        seconds = 45 if request.model == "right" else 54
        has_run = b"pytest --version" in request.raw
        return agent["finish"] if has_run else agent["run"](EDIT.format(seconds))

    sweep.script(script)
    sweep.id = submit(sweep.db, make_plan(load_study(write_spec(sweep, agent)))).sweep_id
    sweep.probe()
    while jobs := sweep.queue():
        for job in jobs:
            sweep.attempt(job)

    right, wrong = sweep.rows("runs", "model")
    assert (right.outcome, right.detail) == ("passed", None), right.log
    assert (wrong.outcome, wrong.reason) == ("failed", "tests"), wrong.log
    assert "+READ_TIMEOUT_SECONDS = 45\n" in right.diff
    assert right.diff.count("+++") == 1
    first, second = sweep.provider.seen(role="agent", model="right")
    assert "Large exports keep timing out." in first.text
    # The model's commands have the task's Python, whichever one the agent runs in.
    assert f"pytest {pytest.__version__}".encode() in second.raw
