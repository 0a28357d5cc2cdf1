"""Runs for every task: no file may be left with a syntax error, even one that no test loads."""

import json
import tomllib

from harness.project import AFTER, BEFORE
from harness.running import output_of


def test_every_file_parses(tmp_path):
    for path, text in AFTER.items():
        if text == BEFORE.get(path):
            continue
        if path.endswith(".py"):
            compile(text.encode(), path, "exec")
        # A new JSON file may be a test's example of invalid input.
        elif path.endswith(".json") and path in BEFORE:
            json.loads(text)
        elif path.endswith(".toml"):
            tomllib.loads(text)
        elif path.endswith((".js", ".cjs", ".mjs")):
            copy = tmp_path / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(text)
            output_of("node", "--check", copy)
