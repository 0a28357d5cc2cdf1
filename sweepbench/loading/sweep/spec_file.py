"""The keys of a spec file: the sweep's settings, and those that say where its inputs are."""

from typing import Annotated, Any

from pydantic import create_model

from sweepbench.loading.tasks.field_names import DEFAULTABLE
from sweepbench.spec.record import Record, Written
from sweepbench.spec.sweep import SweepSpec
from sweepbench.spec.task import Task


class DatasetLocation(Record):
    path: Annotated[str, Written(bare=True, inferred=True)]
    """A bundled dataset's name, or a path from the spec's folder."""
    name: Annotated[str, Written(inferred=True)]
    """Its label in results."""
    fields: dict[str, str | list[str]] | None = None
    """The file's own columns, each with the task field that it is."""
    sheet: str | None = None
    """The workbook's sheet that holds the tasks."""
    tasks: tuple[dict[str, Any], ...] | None = None
    """The tasks themselves, as in a file, in place of `path`."""


_TASK_DEFAULTS: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in Task.model_fields.items()
    if name in DEFAULTABLE
}
WrittenDataset = create_model(
    "WrittenDataset",
    __base__=DatasetLocation,
    __doc__="Keys other than path, name, fields, sheet and tasks are defaults for its tasks.",
    **_TASK_DEFAULTS,
)


class SpecFile(SweepSpec):
    """The models, tasks and axes of one sweep."""

    datasets: tuple[WrittenDataset, ...]
    paths_from: str | None = None
    """The folder that stands for the spec's own, in all its paths."""
    domain_paths: tuple[str, ...] | None = None
    """Folders of domains, from the spec's folder."""
    distractors: tuple[str, ...] | None = None
    """Domains, or the name of a file that lists them."""
