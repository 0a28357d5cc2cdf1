"""The small study that `init` writes."""

import json
import re
from pathlib import Path

from sweepbench.importers.output import write_new
from sweepbench.loading.editor_schemas import FOLDER as SCHEMAS

_TEMPLATES = Path(__file__).parent / "templates"
_FILES = ("spec.yaml", "tasks.yaml", "domains/shop/domain.yaml", "domains/shop/tools.py")
_TASK_LIST = {"type": "array", "items": {"$ref": "task.schema.json"}}


def write_starter(folder: Path) -> list[Path]:
    files = {name: (_TEMPLATES / name).read_text(encoding="utf-8") for name in _FILES}
    # Sweeps share one database, so the sweep is named after its folder.
    name = re.sub(r"[^\w.]+", "-", folder.resolve().name)[:100].strip("-") or "starter"
    files["spec.yaml"] = files["spec.yaml"].replace("SWEEP_NAME", f'"{name}"')
    # Copies, so that an editor finds them offline and on every machine that has the folder.
    for schema in sorted(SCHEMAS.glob("*.json")):
        files[f".schemas/{schema.name}"] = schema.read_text(encoding="utf-8")
    files[".schemas/tasks.schema.json"] = json.dumps(_TASK_LIST, indent=2) + "\n"
    write_new(folder, files)
    return [folder / name for name in (*_FILES, ".schemas")]
