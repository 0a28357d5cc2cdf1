"""A domain with a shell, and a task with a bug in it that hidden tests find."""

import json

import yaml

BUGGY, FIXED = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
HIDDEN_TEST = "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"
DOMAIN = {"workspace": "files", "state": {"files": {}}, "shell": True}
TASK = {
    "task_id": "fix",
    "prompt": "Fix add.",
    "domains": ["project"],
    "state": {"files": {"calc.py": BUGGY, "test_visible.py": HIDDEN_TEST}},
    "check_command": "python -m pytest -q",
    "check_files": {"test_hidden.py": HIDDEN_TEST},
    "oracle_plan": [{"tool_name": "write", "arguments": {"path": "calc.py", "text": FIXED}}],
}
TOOLS = '''
def write(state: dict, path: str, text: str) -> None:
    """Write a file."""
    state["files"][path] = text


def read(state: dict, path: str) -> str:
    """Read a file."""
    return state["files"][path]
'''


def write_project(folder, task=None, domain=None, files=None, **settings):
    """Writes a spec with these changes to the task and the domain, and returns its path."""
    spec = {"models": ["sim/dry"], "datasets": ["tasks.jsonl"]} | settings
    contents = {
        "domains/project/domain.yaml": yaml.safe_dump(DOMAIN | (domain or {})),
        "domains/project/tools.py": TOOLS,
        "tasks.jsonl": json.dumps(TASK | (task or {})),
        "spec.yaml": yaml.safe_dump(spec),
    }
    for name, content in (contents | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "spec.yaml"
