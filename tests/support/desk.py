"""A help desk with accounts and a reply tool, and studies of one made-up task in it."""

import json
from textwrap import dedent

import yaml

from sweepbench.loading.load import load_study

DOMAIN = {
    "instructions": "Look an account up before you change it, and reply last.",
    "reply_tool": "send",
    "reply_argument": "body",
    "state": {"seats": {"a": 1, "b": 1}, "outbox": []},
}
TOOLS = '''
    def look(state: dict, account: str) -> int:
        """Say how many seats an account has."""
        if account not in state["seats"]:
            raise ValueError("No such account.")
        return state["seats"][account]


    def set_seats(state: dict, account: str, seats: int) -> str:
        """Set an account's seats."""
        if seats < 1:
            raise ValueError("Too few.")
        state["seats"][account] = seats
        if seats > 100:
            raise ValueError("Billing failed.")
        return "Set."


    def forward(state: dict, to: str) -> str:
        """Forward the request."""
        state["outbox"].append({"to": to, "body": "Forwarded."})
        return "Forwarded."


    def send(state: dict, to: list[str], body: str, cc: str = "") -> str:
        """Send the reply."""
        if not body:
            raise ValueError("The body is empty.")
        state["outbox"].append({"to": to, "body": body})
        return "Sent."
'''
LOOK = {"name": "look", "args": {"account": "a"}}
SET = {"name": "set_seats", "args": {"account": "a", "seats": 5}}
TO_ANN = {"to": {"$email": "ann@example.com"}, "cc": {"$email": []}}


def write_desk(folder, task, **settings):
    row = {"task_id": "t", "prompt": "Give me five seats.", "domains": ["desk"]} | task
    spec = {"models": ["sim/dry"], "judge": "sim/judge", "datasets": ["tasks.jsonl"]} | settings
    files = {
        "domains/desk/domain.yaml": yaml.safe_dump(DOMAIN),
        "domains/desk/tools.py": dedent(TOOLS),
        "tasks.jsonl": json.dumps(row),
        "spec.yaml": yaml.safe_dump(spec),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder / "spec.yaml"


def desk_study(folder, task, **settings):
    return load_study(write_desk(folder, task, **settings))
