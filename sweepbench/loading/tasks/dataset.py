"""Finds the datasets that a spec names, and reads their tasks."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sweepbench.diagnostics import Place, place_of, problem_count, reporting_unreadable, shown
from sweepbench.loading.capture.references import References
from sweepbench.loading.domains.library import Library
from sweepbench.loading.fields import as_list, as_text, check_name, check_unique
from sweepbench.loading.formats.files import beside, is_file, names_beside
from sweepbench.loading.formats.rows import SUFFIXES, Row, read_rows, within_limit
from sweepbench.loading.formats.spreadsheet import Layout
from sweepbench.loading.mapping.field_map import FieldMap, read_field_map
from sweepbench.loading.mapping.proposal import with_our_names
from sweepbench.loading.mapping.published import published_rows
from sweepbench.loading.mapping.rows import mapped
from sweepbench.loading.tasks.calls import CallChecker
from sweepbench.loading.tasks.checks import check_task
from sweepbench.loading.tasks.scorers import read_scorers
from sweepbench.loading.tasks.task import complete_task, read_defaults, read_written_task
from sweepbench.loading.tasks.versions import notice_blind_spot
from sweepbench.spec.study import Dataset
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task
from sweepbench.system.bundled import bundled

_FROZEN_NAME = re.compile(r".*_v\d+")
_INLINE_NAME = "tasks"


@dataclass(frozen=True)
class DatasetEntry:
    name: str
    # Paths in its tasks start from this file's folder. For inline tasks there is no such file.
    path: Path
    layout: Layout
    defaults: dict[str, Any]
    place: Place
    # The entry as the spec has it.
    written: dict[str, Any]
    # The tasks, if the entry holds them itself.
    inline: list[Any] | None = None

    @property
    def tasks_place(self) -> Place:
        return place_of(self.path) if self.inline is None else self.place / "tasks"


def read_entry(folder: Path, value: Any, place: Place) -> DatasetEntry | None:
    """A bundled name, a path, or a mapping with either or with `tasks`, and with defaults."""
    fields = dict(value) if isinstance(value, dict) else {"path": value}
    name = as_text(fields.pop("name", None), place / "name")
    before = problem_count()
    inline = _inline_tasks(fields, place)
    written = fields.pop("path", name) if inline is None else _INLINE_NAME
    field_map = read_field_map(fields.pop("fields", None), place / "fields")
    sheet = as_text(fields.pop("sheet", None), place / "sheet")
    if not isinstance(sheet, str | None):
        (place / "sheet").report(f"found {shown(sheet)}, but it must be a sheet's name.")
    if problem_count() > before:
        return None
    defaults = read_defaults(fields, place, folder)
    if not isinstance(written, str) or not isinstance(name, str | None):
        place.report("a dataset is a bundled name, a path, or {path: ..., name: ...}.")
        return None
    path = _find(written, folder, place) if inline is None else folder / written
    if path is None:
        return None
    name = path.stem if name is None else name
    check_name(name, place)
    notice_blind_spot(path, place)
    entry = {"path": written} | (value if isinstance(value, dict) else {})
    return DatasetEntry(name, path, Layout(field_map, sheet), defaults, place, entry, inline)


def _inline_tasks(fields: dict[str, Any], place: Place) -> list[Any] | None:
    """Takes `tasks` out of an entry's fields."""
    if "tasks" not in fields:
        return None
    for key in ("path", "sheet"):
        if key in fields:
            what = f"`tasks` lists the tasks here, and `{key}` is for a file. Keep one of them."
            (place / key).report(what)
    tasks = as_list(fields.pop("tasks"))
    if not tasks or isinstance(tasks[0], str):
        what = "this must list tasks, each a mapping with a `prompt`. A file goes under `path`."
        (place / "tasks").report(what)
    return list(tasks)


def _find(written: str, folder: Path, place: Place) -> Path | None:
    path = beside(folder, written)
    candidates = [path, bundled("datasets") / f"{written}.jsonl"]
    candidates += [Path(f"{path}{suffix}") for suffix in SUFFIXES]
    candidates += [path / "tasks.jsonl", bundled("datasets") / written]
    if found := next(filter(is_file, candidates), None):
        return found.parent.resolve() / found.name
    known = [other.stem for other in bundled("datasets").glob("*.jsonl")]
    known += [name for name in names_beside(path) if name.endswith(SUFFIXES)]
    what = f"there is no bundled dataset or file {shown(written)}."
    place.report_unknown(what, path.name, known, "Paths start from the spec's folder.")
    return None


def read_dataset(
    entry: DatasetEntry, spec: SweepSpec, library: Library, references: References
) -> Dataset:
    """The dataset's valid tasks. The others' mistakes are reported."""
    before = problem_count()
    defaults = dict(entry.defaults)
    if "check" in defaults:
        defaults["check"] = references.add_check(defaults["check"], entry.place / "check")
    by_default = read_scorers(defaults.get("scorers", ()), references, entry.place / "scorers")
    # A mistake in the defaults is reported once, where it stands, not on every task.
    library.with_helpers(defaults.get("domains", ()), entry.place / "domains")
    defaults_are_valid = problem_count() == before
    any_tool = any(agent.own_tools for agent in spec.agents)
    checkers: dict[tuple[str, ...], CallChecker | None] = {}
    as_written, tasks, ids, folder = [], [], [], entry.path.parent
    with reporting_unreadable():
        for row, place in _rows(entry):
            if place.has_too_many_problems:
                break
            written, is_valid = read_written_task(row, place, folder, defaults)
            if written.task_id:
                ids.append((written.task_id, place))
            task = complete_task(written, defaults, entry.name)
            if written.check:
                key = references.add_check(written.check, place / "check", folder)
                task = task.model_copy(update={"check": key})
            if task.scorers or spec.scorers:
                own = by_default
                if "scorers" in written.model_fields_set:
                    own = read_scorers(written.scorers, references, place / "scorers", folder)
                task = task.model_copy(update={"scorers": tuple(dict.fromkeys(spec.scorers + own))})
            if is_valid:
                check_task(task, place)
            if defaults_are_valid and task.domains not in checkers:
                domains = library.with_helpers(task.domains, place / "domains")
                checkers[task.domains] = None if domains is None else CallChecker(domains, any_tool)
            if checker := checkers.get(task.domains):
                given = written.expected_tool_calls is not None or "expected_tool_calls" in defaults
                task = checker.check(task, place, calls_given=given)
            as_written.append(written)
            tasks.append(task)
    check_unique(ids, "task id")
    _notice_similar_labels(tasks, entry.tasks_place)
    if not tasks and problem_count() == before:
        place_of(entry.path).report("the file holds no task. Add one.")
    is_frozen = _FROZEN_NAME.fullmatch(entry.name) and problem_count() == before
    return Dataset(entry.name, tuple(tasks), _fingerprint(as_written) if is_frozen else None)


def _rows(entry: DatasetEntry) -> Iterable[Row]:
    if entry.inline is None:
        rows = read_rows(entry.path, entry.layout)
        rows = within_limit(published_rows(rows, entry.layout.field_map))
    else:
        rows = ((task, entry.tasks_place / index) for index, task in enumerate(entry.inline))
    if entry.layout.field_map:
        return mapped(rows, entry.layout.field_map)
    # `with_our_names` proposes an entry with a path, which inline tasks do not have.
    if entry.inline is not None:
        return rows
    return with_our_names(rows, entry.written, partial(_try_mapping, entry))


def _try_mapping(entry: DatasetEntry, field_map: FieldMap) -> None:
    """Reports what would be wrong with the tasks, whatever else the spec holds."""
    entry, ids = replace(entry, layout=replace(entry.layout, field_map=field_map)), []
    for row, place in _rows(entry):
        written, _ = read_written_task(row, place, entry.path.parent, entry.defaults)
        check_task(complete_task(written, entry.defaults, entry.name), place)
        ids.append((written.task_id, place / "task_id"))
    check_unique(ids, "task id")


def _notice_similar_labels(tasks: Sequence[Task], place: Place) -> None:
    """`Billing` and `billing` would be two rows of a report, each with part of the tasks."""
    for field, labels in (
        ("task_class", {task.task_class for task in tasks}),
        ("task_type", {task.task_type for task in tasks if task.task_type}),
        ("tags", {tag for task in tasks for tag in task.tags}),
    ):
        first: dict[str, str] = {}
        for label in sorted(labels):
            plain = unicodedata.normalize("NFKC", label).casefold().strip(" .")
            if (other := first.setdefault(plain, label)) != label:
                what = f"{shown(other)} and {shown(label)} are separate groups in results."
                (place / field).notice(f"{what} If they are one, spell them alike.")


def _fingerprint(tasks: Iterable[Task]) -> str:
    """Neither the file's format nor the order of its rows changes it."""
    hashes = sorted(task.fingerprint() for task in tasks)
    return hashlib.sha256("".join(hashes).encode()).hexdigest()
