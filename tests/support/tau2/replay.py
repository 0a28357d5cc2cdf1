"""A provider's script that plays both sides of the conversations in a tau2 results file."""

import gzip
import json
import os
from pathlib import Path

import yaml

from tests.support.replies import Reply, error, text, verdicts

STAND_IN = Path(__file__).with_name("checkout")
CHECKOUT = os.environ.get("SWEEPBENCH_TEST_TAU2")
RECORDINGS = Path(
    os.environ.get("SWEEPBENCH_TEST_TAU2_RECORDINGS")
    or Path(__file__).parents[4] / "shared" / "data" / "tau2"
)
_MARK = "~"


def read_results(path):
    content = path.read_bytes()
    return json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)


def task_id_of(simulation):
    """Each trial is a task of its own here. The first keeps tau2's id."""
    trial = simulation.get("trial")
    return f"{simulation['task_id']}/{trial}" if trial else simulation["task_id"]


class Replay:
    """The model `agent` plays the agent, and `user` the user.

    A request must hold exactly what that side had seen in the recording, tool results included.
    One that does not is refused, and noted in `departures`.
    """

    def __init__(self, simulations):
        self.simulations, self.departures = simulations, []

    def prepare(self, folder, provider, **settings):
        """Points an imported spec at the provider, with one task for each conversation.

        Tasks can open with the very same requests. So each greeting gets a number of marks, which
        tells the script which conversation a request belongs to.
        """
        lines = (folder / "tasks.jsonl").read_text().splitlines()
        tasks = {task["task_id"]: task for task in map(json.loads, lines)}
        with (folder / "tasks.jsonl").open("w") as file:
            for number, simulation in enumerate(self.simulations):
                task = tasks[simulation["task_id"]]
                greeting = task["agent_greeting"] + _MARK * number
                marked = {"task_id": task_id_of(simulation), "agent_greeting": greeting}
                print(json.dumps(task | marked), file=file)
        spec = yaml.safe_load((folder / "spec.yaml").read_text())
        spec |= {"models": [provider.model("agent")], "user_model": provider.model("user")}
        spec |= {"judge": provider.model("judge")} if "judge" in spec else {}
        (folder / "spec.yaml").write_text(yaml.safe_dump(spec | settings))
        return folder / "spec.yaml"

    def __call__(self, request):
        if request.role == "probe":
            return text()
        if request.role == "judge":
            return verdicts(True)
        _, greeting, *rest = request.messages
        plain = greeting["content"].rstrip(_MARK)
        number = len(greeting["content"]) - len(plain)
        sent = [_essence(message) for message in (greeting | {"content": plain}, *rest)]
        side = "user" if request.model == "user" else "assistant"
        recorded = _as_seen_by(side, self.simulations[number]["messages"])
        if sent != recorded[: len(sent)] or len(sent) == len(recorded):
            pairs = zip(sent, recorded, strict=False)
            first = next((pair for pair in pairs if pair[0] != pair[1]), "one request too many")
            self.departures.append((number, side, first))
            return error(400, "This request is not in the recording.")
        _, content, calls = recorded[len(sent)]
        return Reply(text=content or None, calls=tuple(calls))


def _essence(message):
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    calls = [(function["name"], json.loads(function["arguments"])) for function in functions]
    return message["role"], message.get("content") or "", calls


def _as_seen_by(side, messages):
    """Each side is the assistant in its own history, and sees none of the other's calls."""
    seen = []
    for message in messages:
        content = message.get("content") or ""
        calls = [(call["name"], call["arguments"]) for call in message.get("tool_calls") or ()]
        if message["role"] == side:
            seen.append(("assistant", content, calls))
        elif message["role"] == "tool":
            if message.get("requestor", "assistant") == side:
                seen.append(("tool", content, []))
        elif not calls:
            seen.append(("user", content, []))
    return seen
