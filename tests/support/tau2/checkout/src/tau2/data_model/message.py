from pydantic import BaseModel


class ToolCall(BaseModel):
    id: str = ""
    name: str
    arguments: dict = {}
    requestor: str = "assistant"


class Message(BaseModel):
    role: str
    content: str | None = None
    tool_calls: list[ToolCall] | None = None
    id: str | None = None
    requestor: str | None = None
    error: bool = False
