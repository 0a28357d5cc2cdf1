from textwrap import dedent, indent

import pytest

from sweepbench.loading.load import load_study
from tests.agents.factory.shapes import HEAD
from tests.support.episodes import (
    assign,
)
from tests.support.shop import ORDER, STOCK, write_shop


@pytest.fixture
def job(tmp_path):
    def make(body, task=None, is_async=False, extras="", agent=None, **spec):
        head = HEAD.replace("def build", "async def build") if is_async else HEAD
        head = head.replace("system_prompt):", f"system_prompt{extras}):")
        (tmp_path / "agent.py").write_text(head + indent(dedent(body).strip(), "    "))
        tasks = {"t": {"expected_tool_calls": [STOCK, ORDER]} | (task or {})}
        agents = [{"name": "mine", "factory": "agent.py:build"} | (agent or {}), "react"]
        return load_study(write_shop(tmp_path, tasks, agents=agents, **spec))

    return lambda *args, **options: assign(make(*args, **options))
