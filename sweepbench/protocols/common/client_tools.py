"""The tools that a client runs and its provider's models know by heart, written as functions.

Any other model needs to be told what they do and take.
"""

from typing import Any

from sweepbench.protocols.completion import RequestedCall

_TEXT: dict[str, Any] = {"type": "string"}
_NUMBER = {"type": "integer"}
_TEXTS = {"type": "array", "items": _TEXT}
_EDITS = {
    **dict.fromkeys(("path", "file_text", "old_str", "new_str", "insert_text"), _TEXT),
    "insert_line": _NUMBER,
    "view_range": {"type": "array", "items": _NUMBER},
}
_EDITING = (
    "view shows a folder, or a file's lines in view_range. create writes file_text. str_replace "
    "replaces old_str, which must be unique, by new_str. insert adds insert_text at insert_line."
)
_COMMANDS = ["view", "create", "str_replace", "insert"]


def _function(description: str, *required: str, **properties: Any) -> dict[str, Any]:
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"description": description, "parameters": schema}


def _one_of(*values: str) -> dict[str, Any]:
    return _TEXT | {"enum": list(values)}


# By type, without Anthropic's date.
BUILT_IN = {
    "bash": _function(
        "Run a command in a bash session that lasts between calls, or restart the session.",
        command=_TEXT,
        restart={"type": "boolean"},
    ),
    "text_editor": _function(
        f"View and edit files. {_EDITING}", "command", "path", command=_one_of(*_COMMANDS), **_EDITS
    ),
    "memory": _function(
        f"Keep notes as files under /memories. {_EDITING} rename moves old_path to new_path.",
        "command",
        command=_one_of(*_COMMANDS, "delete", "rename"),
        old_path=_TEXT,
        new_path=_TEXT,
        **_EDITS,
    ),
    "apply_patch": _function(
        "Create, update or delete one file. Each line of the diff starts with +, - or a space, and "
        "each change in an existing file starts with a line @@.",
        "type",
        "path",
        type=_one_of("create_file", "update_file", "delete_file"),
        path=_TEXT,
        diff=_TEXT,
    ),
    "shell": _function(
        "Run shell commands, in order.", "commands", commands=_TEXTS, timeout_ms=_NUMBER
    ),
    "local_shell": _function(
        "Run a program with its arguments.",
        "type",
        "command",
        type=_one_of("exec"),
        command=_TEXTS,
        working_directory=_TEXT,
    ),
}


def custom_parameters(tool: dict[str, Any]) -> dict[str, Any]:
    """One of OpenAI's custom tools takes free text, which may have to follow a grammar."""
    text = dict(_TEXT)
    match tool.get("format"):
        case {"definition": str(grammar)} | {"grammar": {"definition": str(grammar)}}:
            text["description"] = f"It must follow this grammar:\n{grammar}"
    return {"type": "object", "properties": {"input": text}, "required": ["input"]}


def custom_input(call: RequestedCall) -> str:
    text = (call.arguments or {}).get("input")
    return text if isinstance(text, str) else call.raw_arguments
