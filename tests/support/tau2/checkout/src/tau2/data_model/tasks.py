from pydantic import BaseModel

from .message import Message, ToolCall


class Action(ToolCall):
    compare_args: list[str] | None = None


class EnvAssertion(BaseModel):
    env_type: str
    func_name: str
    arguments: dict = {}
    assert_value: bool = True


class EvaluationCriteria(BaseModel):
    actions: list[Action] | None = None
    env_assertions: list[EnvAssertion] | None = None
    communicate_info: list[str] | None = None
    nl_assertions: list[str] | None = None
    reward_basis: list[str] = ["DB", "COMMUNICATE"]


class InitialState(BaseModel):
    initialization_data: dict | None = None
    initialization_actions: list[ToolCall] | None = None
    message_history: list[Message] | None = None


class Task(BaseModel):
    id: str
    user_scenario: str
    initial_state: InitialState | None = None
    evaluation_criteria: EvaluationCriteria | None = None
    user_tools: list[str] | None = None
