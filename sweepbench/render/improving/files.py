"""The files that `improve` writes. It replaces none."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sweepbench.integrations.output import as_yaml, write_new
from sweepbench.records.improvement import Improvement
from sweepbench.render.improving.sentences import diff_of
from sweepbench.scheduler.improving.experiment import agent_settings
from sweepbench.spec.grid.axes import TOOL_DESCRIPTIONS

COMPARE_SPEC = "compare.yaml"


def write_files(
    found: Improvement, spec: Mapping[str, Any], spec_folder: Path, out: Path | None
) -> Path:
    """Returns the folder that holds them: one inside `out` if other files are in the way."""
    out = out or Path(_file_name(found.sweep))
    for folder in (out, out / _file_name(found.sweep)):
        files = _files(found, spec, spec_folder, folder.resolve())
        new = {name: text for name, text in files.items() if not _holds(folder / name, text)}
        if not any(os.path.lexists(folder / name) for name in new):
            break
    write_new(folder, new)
    return folder


def _files(
    found: Improvement, spec: Mapping[str, Any], spec_folder: Path, out: Path
) -> dict[str, str]:
    names = {name: f"{_file_name(name)}.md" for name in found.edits}
    paths = {name: os.path.relpath(out / file, spec_folder) for name, file in names.items()}
    written = spec.get("agents", "react")
    [agent] = written if isinstance(written, list | tuple) else [written]
    original: dict[str, Any] = {"kind": agent} if isinstance(agent, str) else dict(agent)
    edited = original | {"name": "edited"}
    for key, path in agent_settings(paths).items():
        if isinstance(path, str):
            edited[key] = {"file": path}
        else:
            files = {tool: {"file": file} for tool, file in path.items()}
            edited[key] = {**(original.get(TOOL_DESCRIPTIONS) or {}), **files}
    name = f"{found.sweep}-compare"
    compared = {"name": "", "paths_from": ""} | {
        k: v for k, v in spec.items() if k not in ("goal", "stop_below")
    }
    compared |= {"name": name, "paths_from": os.path.relpath(spec_folder, out)}
    compared["agents"] = [original | {"name": "original"}, edited]
    heading = (
        f"# The original and the edited agent, on all tasks. The test's verdict: {found.verdict}.\n"
        "# The edits were made from some of these tasks, so this flatters them.\n#\n"
        f"#   sweepbench run {COMPARE_SPEC}\n"
    )
    texts = {names[name]: f"{text}\n" for name, text in found.edits.items()}
    return texts | {"edits.diff": diff_of(found), COMPARE_SPEC: heading + as_yaml(compared)}


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name)


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()
