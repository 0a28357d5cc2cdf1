"""A small domain with state, and studies of made-up tasks in it."""

import json
from textwrap import dedent

import yaml

DOMAIN = {"instructions": "Check the stock before you order.", "state": {"orders": []}}
TOOLS = '''
    def stock(state: dict, item: str) -> int:
        """Say how many of an item there are."""
        return 3


    def order(state: dict, item: str, count: int) -> str:
        """Order some of an item."""
        if count > 100:
            raise ValueError("That is too many.")
        state["orders"].append({"item": item, "count": count})
        return "Ordered."
'''
CHECKS = """
    def ordered(run):
        return bool(run.state["orders"])


    def broken(run):
        return run.state["order"]
"""
STOCK = {"name": "stock", "args": {"item": "nails"}}
ORDER = {"name": "order", "args": {"item": "nails", "count": 5}}


def write_shop(folder, tasks, **settings):
    """Writes a spec for these tasks, which are given by id, and returns its path."""
    defaults = {"prompt": "Order five nails.", "domains": ["shop"]}
    rows = [json.dumps(defaults | task | {"task_id": name}) for name, task in tasks.items()]
    spec = {"models": ["sim/dry"], "judge": "sim/judge", "datasets": ["tasks.jsonl"]} | settings
    files = {
        "domains/shop/domain.yaml": yaml.safe_dump(DOMAIN),
        "domains/shop/tools.py": dedent(TOOLS),
        "checks.py": dedent(CHECKS),
        "tasks.jsonl": "\n".join(rows),
        "spec.yaml": yaml.safe_dump(spec),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder / "spec.yaml"


def plan(*calls):
    return [{"tool_name": call["name"], "arguments": call["args"]} for call in calls]
