"""The small study that `init` writes."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from sweepbench.errors import SweepbenchError, did_you_mean
from sweepbench.integrations.output import write_new
from sweepbench.loading.editor_schemas import FOLDER as SCHEMAS
from sweepbench.system.bundled import bundled

_TEMPLATES = Path(__file__).parent / "templates"
_FILES = ("spec.yaml", "tasks.yaml", "domains/shop/domain.yaml", "domains/shop/tools.py")
_TASK_LIST = {"type": "array", "items": {"$ref": "task.schema.json"}}


@dataclass(frozen=True)
class ExampleAgent:
    # Its folder in examples/agents.
    name: str
    # What pip must install for it.
    packages: tuple[str, ...] = ()
    file: str = "agent.py"
    # How a spec names it.
    entry: str = "command: [python, agent.py]"


EXAMPLE_AGENTS = (
    ExampleAgent("openai", ("openai", "mcp")),
    ExampleAgent("openai-agents", ("openai-agents",)),
    ExampleAgent("pydantic-ai", ("pydantic-ai-slim[openai,mcp]",)),
    ExampleAgent("anthropic", ("anthropic", "mcp")),
    ExampleAgent("node", file="agent.mjs", entry="command: [node, agent.mjs]"),
    ExampleAgent("langgraph", entry="factory: agent.py:build"),
)


def example_named(name: str) -> ExampleAgent:
    examples = {example.name: example for example in EXAMPLE_AGENTS}
    if name not in examples:
        fix = f"{did_you_mean(name, list(examples))} They are {', '.join(examples)}."
        raise SweepbenchError(f"There is no example agent {name!r}.{fix}")
    return examples[name]


def write_starter(folder: Path, example: ExampleAgent | None = None) -> list[Path]:
    files = {name: (_TEMPLATES / name).read_text(encoding="utf-8") for name in _FILES}
    # Sweeps share one database, so the sweep is named after its folder.
    name = re.sub(r"[^\w.]+", "-", folder.resolve().name)[:100].strip("-") or "starter"
    files["spec.yaml"] = files["spec.yaml"].replace("SWEEP_NAME", f'"{name}"')
    if example:
        source = bundled("examples") / "agents" / example.name / example.file
        files[example.file] = source.read_text(encoding="utf-8")
        files["spec.yaml"] = _with_agent(files["spec.yaml"], example)
    written = [folder / name for name in (*files, ".schemas")]
    # Copies, so that an editor finds them offline and on every machine that has the folder.
    for schema in sorted(SCHEMAS.glob("*.json")):
        files[f".schemas/{schema.name}"] = schema.read_text(encoding="utf-8")
    files[".schemas/tasks.schema.json"] = json.dumps(_TASK_LIST, indent=2) + "\n"
    write_new(folder, files)
    return written


def _with_agent(spec: str, example: ExampleAgent) -> str:
    agents = (
        "# Your agent, beside the built-in one.\n"
        f"agents:\n  - {{name: mine, {example.entry}}}\n  - react\n"
    )
    spec = re.sub(r"(#.*\n)+agents:\n  - react\n", agents, spec)
    # A program takes a second or two to start for each run.
    return spec.replace("repeats: 3", "repeats: 1")
