"""What was recorded of each release, and how to read it back."""

import hashlib
import json
import lzma
from dataclasses import dataclass
from pathlib import Path

import psycopg

# Stands for the provider's address, whose port differs on each run.
PROVIDER_URL = "PROVIDER_URL"
# The releases left these out of a model's fingerprint.
_ADJUSTABLE = {
    *("api_key_env", "limits", "price", "max_tools", "context_tokens"),
    *("timeout_seconds", "max_retries", "check_prompt_tokens", "stream", "max_outage_seconds"),
}


@dataclass(frozen=True, eq=False)
class Release:
    number: int
    commit: str
    # Each sweep's name, with the arguments that `run` or `submit` got besides `--name`.
    finished: dict[str, str]
    stopped: dict[str, str]
    # Each command with its exit code.
    json_commands: dict[str, int]
    # The specs whose tasks' fingerprints are held.
    task_specs: tuple[str, ...]

    def __str__(self):
        return f"release{self.number}"

    def path(self, name):
        return Path(__file__).parent / "recorded" / str(self.number) / name

    def read(self, name):
        content = self.path(name).read_bytes()
        text = (lzma.decompress(content) if name.endswith(".xz") else content).decode()
        return json.loads(text) if ".json" in name else text

    def write(self, name, value):
        if ".json" in name:
            # One entry on each line is short and still easy to search.
            entries = (f"{json.dumps(key)}: {json.dumps(item)}" for key, item in value.items())
            value = "{\n" + ",\n".join(entries) + "\n}\n"
        content = value.encode()
        self.path(name).write_bytes(lzma.compress(content) if name.endswith(".xz") else content)

    def restore_database(self, database_url, provider_url, dump="database.sql.xz"):
        """Fill an empty database as the release would have, with a provider at this address."""
        with psycopg.connect(database_url) as connection:
            connection.execute(self.read(dump).replace(PROVIDER_URL, provider_url))
            # A model's fingerprint covers its address. These are the release's tables, not today's.
            for id_, spec in connection.execute("SELECT id, spec FROM store.models").fetchall():
                kept = {k: value for k, value in json.loads(spec).items() if k not in _ADJUSTABLE}
                fingerprint = hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()
                connection.execute(
                    "UPDATE store.models SET fingerprint = %s WHERE id = %s", (fingerprint, id_)
                )


RELEASE_1 = Release(
    number=1,
    commit="e7244dd",
    finished={
        "finished": "finished.yaml",
        # It holds every bundled domain, and has frozen every `_v1` dataset.
        "bundled": "bundled.yaml --max-tasks 1",
        "baseline": "half-judged.yaml",
    },
    stopped={
        f"{spec}-then-{way}": f"{spec}.yaml"
        for way in ("resume", "run")
        for spec in ("paused", "half-judged")
    },
    json_commands={
        "plan finished.yaml --json": 0,
        "status --json": 0,
        "status finished --json": 0,
        "audit impossible.yaml --json": 1,
        "show 1 --json": 0,
        "compare finished --model-a chat --model-b lazy --json": 0,
        "check finished --min-pass-rate 0.9 --baseline baseline --json": 1,
        "export finished --format json": 0,
    },
    task_specs=("bundled.yaml", "every-key.yaml"),
)
RELEASE_2 = Release(
    number=2,
    commit="b2253a3",
    finished={
        "finished": "finished.yaml",
        "bundled": "bundled-v2.yaml --max-tasks 1",
        "baseline": "half-judged.yaml",
        "reused": "half-judged.yaml --reuse baseline",
        "axes": "axes.yaml --max-tasks 1",
        "conversation": "conversation.yaml",
        "program": "program.yaml --max-tasks 2",
        "breaking": "breaking.yaml",
        "race": "race.yaml",
        "misled": "misled.yaml",
    },
    stopped={
        "paused-then-resume": "paused.yaml",
        "half-judged-then-run": "half-judged.yaml",
        "conversation-then-resume": "conversation.yaml",
        "program-then-resume": "program.yaml --max-tasks 2",
        "program-then-run": "program.yaml --max-tasks 2",
        "breaking-then-resume": "breaking.yaml",
        "reused-then-resume": "half-judged.yaml --reuse baseline",
    },
    json_commands=RELEASE_1.json_commands
    | {
        "plan breaking.yaml --name next --reuse breaking --json": 0,
        "list --json": 0,
        "history finished --json": 0,
        "explain misled --json": 0,
    },
    task_specs=("bundled-v2.yaml", "conversation.yaml"),
)
RELEASES = (RELEASE_1, RELEASE_2)
