"""Reads tau2's tasks: a domain's own, an array of them, or those that a results file embeds."""

import gzip
import json
import zlib
from collections import Counter
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Unreadable, listing
from sweepbench.errors import SweepbenchError, did_you_mean
from sweepbench.integrations.tau2.checkout import Checkout
from sweepbench.loading.formats.files import MAX_DATASET_BYTES, MEGABYTE, read_bytes
from sweepbench.protocols.common.lenient import as_object

_DEFAULT_SPLIT = "base"
_GZIP_SIGNATURE = b"\x1f\x8b"


@dataclass(frozen=True)
class TaskFile:
    path: Path
    tasks: list[dict[str, Any]]
    # The settings that a results file was recorded with. Other files have none.
    info: dict[str, Any]

    @property
    def environment(self) -> dict[str, Any]:
        return as_object(self.info.get("environment_info"))


def read_tasks(checkout: Checkout, domain: str, file: Path | None, split: str | None) -> TaskFile:
    folder = checkout.root / "data" / "tau2" / "domains" / domain
    path, splits = file or folder / "tasks.json", folder / "split_tasks.json"
    if file is None and not path.exists():
        raise SweepbenchError(f"{path} is missing. Restore it with git, or give --tasks FILE.")
    content = _read_json(path)
    tasks = content.get("tasks") if isinstance(content, dict) else content
    if not (isinstance(tasks, list) and tasks):
        raise SweepbenchError(
            f"{path} holds no tasks. Give a JSON array of tau2 tasks, or a results file of tau2."
        )
    _check_ids(tasks, path)
    # Early versions have no splits, and their tasks.json is the whole benchmark.
    if split is None and file is None and (checkout.is_current or splits.exists()):
        split = _DEFAULT_SPLIT
    if split is not None:
        wanted = _ids_of(split, splits)
        if not (tasks := [task for task in tasks if task["id"] in wanted]):
            raise SweepbenchError(f"No task of {path} is in the split {split!r}. Choose another.")
    return TaskFile(path, tasks, as_object(as_object(content).get("info")))


def _check_ids(tasks: list[Any], path: Path) -> None:
    for number, task in enumerate(tasks, 1):
        if not (isinstance(task, dict) and isinstance(task.get("id"), str)):
            raise SweepbenchError(
                f"{path}: entry {number} is not a tau2 task. It needs an `id` that is text."
            )
    if repeated := [name for name, n in Counter(task["id"] for task in tasks).items() if n > 1]:
        raise SweepbenchError(f"{path}: several tasks have the id {listing(repeated)}. Keep one.")


def _ids_of(split: str, path: Path) -> set[str]:
    splits = _read_json(path)
    if not (isinstance(splits, dict) and all(isinstance(ids, list) for ids in splits.values())):
        raise SweepbenchError(f"{path} does not map splits to task ids. Restore it with git.")
    if split not in splits:
        raise SweepbenchError(
            f"{path} has no split {split!r}.{did_you_mean(split, splits)} "
            f"Choose from {listing(splits)}."
        )
    return set(map(str, splits[split]))


def _read_json(path: Path) -> Any:
    try:
        content = read_bytes(path, MAX_DATASET_BYTES)
        if content.startswith(_GZIP_SIGNATURE):
            content = gzip.GzipFile(fileobj=BytesIO(content)).read(MAX_DATASET_BYTES + 1)
        if len(content) > MAX_DATASET_BYTES:
            raise SweepbenchError(
                f"{path} unpacks to more than the limit of {MAX_DATASET_BYTES // MEGABYTE} MB. "
                "Save its `tasks` as a file of their own."
            )
        return json.loads(content)
    except Unreadable as error:
        raise SweepbenchError(f"{path}: {error.what}") from None
    except (OSError, EOFError, zlib.error, ValueError, RecursionError) as error:
        raise SweepbenchError(
            f"{path} cannot be read as JSON: {error}. Save or download it again."
        ) from None
