"""Fresh traces, which the real instrumentation packages record of a scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sweepbench.errors import SweepbenchError
from tests.support.episodes import provider_saying
from tests.support.fleet import PATIENCE_SECONDS
from tests.support.third_party import from_pip
from tests.support.trace_sink import trace_sink
from tests.support.traces import assert_tells_right_from_wrong, refund, replies_of

pytestmark = pytest.mark.slow
PINS = (
    "opentelemetry-instrumentation-genai-openai==1.3b0",
    "opentelemetry-exporter-otlp-json-file==0.66b1",
    "openinference-instrumentation-openai==0.1.81",
    "openinference-instrumentation-anthropic==3.1.0",
    "openinference-instrumentation-langchain==0.1.90",
    *("openai==3.76.1", "anthropic==2.25.0", "pydantic-ai-slim[openai]==2.85.0"),
    *("langchain==1.7.1", "langchain-openai==1.8.11"),
)


@pytest.fixture(scope="module")
def python():
    """These packages need an older OpenTelemetry than ours, and so a Python of their own."""
    return from_pip(*PINS) / "python"


def record(python, kind, destination):
    asked = [message["content"] for message in refund() if message["role"] == "user"]
    with provider_saying(*replies_of(refund())) as provider:
        variables = {"PATH": os.environ["PATH"], "OPENAI_BASE_URL": provider.url}
        variables |= {"ANTHROPIC_BASE_URL": provider.url.removesuffix("/v1")}
        variables |= dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "none")
        command = [python, Path(__file__).with_name("recorded_agent.py"), kind, destination, *asked]
        subprocess.run(command, env=variables, check=True, timeout=PATIENCE_SECONDS)


@pytest.mark.parametrize(
    "kind",
    ["genai", "openinference", "openinference-anthropic", "openinference-langchain", "pydantic-ai"],
)
def test_opentelemetry(python, imported, tmp_path, kind):
    record(python, kind, tmp_path / "spans.jsonl")
    found = imported(files=[tmp_path / "spans.jsonl"])
    assert (found.summary.conversations, found.summary.has_inferred_tools) == (1, False)
    assert_tells_right_from_wrong(found)


def test_the_default_setting_records_no_content(python, imported, tmp_path):
    record(python, "genai-default", tmp_path / "spans.jsonl")
    with pytest.raises(SweepbenchError, match=r"(?s)4: the messages were not.*CONTENT=span_only"):
        imported(files=[tmp_path / "spans.jsonl"])


@pytest.mark.parametrize("kind", ["langsmith-langchain", "langsmith-openai"])
def test_langsmith(imported, kind):
    with trace_sink() as (address, received):
        record(sys.executable, kind, address)
    # A run is posted when it starts and patched when it ends, and the server puts the two together.
    runs, rest = {}, received.decode()
    while (start := rest.find("{")) >= 0:
        part, end = json.JSONDecoder().raw_decode(rest, start)
        runs.setdefault(part["id"], {}).update({k: v for k, v in part.items() if v is not None})
        rest = rest[end:]
    found = imported(runs.values())
    assert (found.summary.conversations, found.summary.has_inferred_tools) == (1, False)
    assert_tells_right_from_wrong(found)
