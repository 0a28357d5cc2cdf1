from inspect import signature
from types import SimpleNamespace

import toml

from tau2.data_model.message import Message
from tau2.domains.telecom.tools import Desk, DeskDB, Lock, LockDB
from tau2.utils import DATA_DIR

FOLDER = DATA_DIR / "tau2" / "domains" / "telecom"


class Hire:
    def __init__(self, db, user_db):
        self.tools, self.user_tools = Desk(db), Lock(user_db)

    def get_policy(self):
        parts = ("main_policy.md", "tech_support_manual.md")
        return " ".join((FOLDER / part).read_text().strip() for part in parts)

    def get_tools(self):
        return _described(self.tools)

    def get_user_tools(self):
        return _described(self.user_tools)

    def sync_tools(self):
        self.user_tools.db.released = self.tools.db.bikes["b1"].rider is not None

    def set_state(self, data, actions, history):
        if data:
            self.tools.db = DeskDB(**self.tools.db.model_dump() | data["agent_data"])
        for call in [*(actions or ()), *(c for m in history for c in m.tool_calls or ())]:
            self.make_tool_call(call.name, call.requestor, **call.arguments)
        self.sync_tools()

    def make_tool_call(self, name, requestor, **arguments):
        if not self._side(requestor).has_tool(name):
            raise ValueError(f"Nobody here can {name}")
        return getattr(self._side(requestor), name)(**arguments)

    def get_response(self, call):
        try:
            said = self.make_tool_call(call.name, call.requestor, **call.arguments)
        except Exception as error:
            return Message(role="tool", content=f"Oops: {error}", error=True)
        return Message(role="tool", content=said)

    def run_env_assertion(self, wanted, raise_assertion_error):
        found = getattr(self._side(wanted.env_type), wanted.func_name)(**wanted.arguments)
        return found == wanted.assert_value

    def _side(self, name):
        return self.user_tools if name == "user" else self.tools


def _described(toolkit):
    tools = []
    for name in toolkit.reads + toolkit.writes:
        arguments = list(signature(getattr(toolkit, name)).parameters)
        properties = {argument: {"type": "string"} for argument in arguments}
        parameters = {"type": "object", "properties": properties, "required": arguments}
        function = {"name": name, "description": f"Does {name}.", "parameters": parameters}
        tools.append(SimpleNamespace(openai_schema={"type": "function", "function": function}))
    return tools


def get_environment(db=None, user_db=None):
    return Hire(
        db or DeskDB(**toml.load(FOLDER / "db.toml")),
        user_db or LockDB(**toml.load(FOLDER / "user_db.toml")),
    )
