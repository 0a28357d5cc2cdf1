"""Reads and writes the files in `recorded/`."""

import hashlib
import json
import lzma
from pathlib import Path

import psycopg

FOLDER = Path(__file__).parent / "recorded"
# Stands for the provider's address, whose port differs on each run.
PROVIDER_URL = "PROVIDER_URL"
# Release 1 left these out of a model's fingerprint.
_ADJUSTABLE = {
    *("api_key_env", "limits", "price", "max_tools", "context_tokens"),
    *("timeout_seconds", "max_retries", "check_prompt_tokens"),
}


def read(name):
    content = (FOLDER / name).read_bytes()
    text = (lzma.decompress(content) if name.endswith(".xz") else content).decode()
    return json.loads(text) if ".json" in name else text


def write(name, value):
    if ".json" in name:
        # One entry on each line is short and still easy to search.
        entries = (f"{json.dumps(key)}: {json.dumps(item)}" for key, item in value.items())
        value = "{\n" + ",\n".join(entries) + "\n}\n"
    content = value.encode()
    (FOLDER / name).write_bytes(lzma.compress(content) if name.endswith(".xz") else content)


def restore_database(database_url, provider_url):
    """Fill an empty database as release 1 would have left it with a provider at this address."""
    with psycopg.connect(database_url) as connection:
        connection.execute(read("database.sql.xz").replace(PROVIDER_URL, provider_url))
        # A model's fingerprint covers its address. These are release 1's tables, not today's.
        for model_id, spec in connection.execute("SELECT id, spec FROM store.models").fetchall():
            kept = {key: value for key, value in json.loads(spec).items() if key not in _ADJUSTABLE}
            fingerprint = hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()
            connection.execute(
                "UPDATE store.models SET fingerprint = %s WHERE id = %s", (fingerprint, model_id)
            )
