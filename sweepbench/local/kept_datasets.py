"""Keeps a sweep of a bundled example on the datasets that it began with.

An upgrade may move an example to newer versions of its datasets. Its user changed nothing, and
runs it again to resume. Submitting it as it now stands would add every cell again, and pay for it.
"""

from dataclasses import replace

from sweepbench.db.connection import Database
from sweepbench.db.inputs import datasets
from sweepbench.loading.load import load_study
from sweepbench.loading.versions import version_among
from sweepbench.options import Overrides
from sweepbench.spec.study import Study


def with_stored_datasets(db: Database, study: Study, overrides: Overrides) -> Study:
    """The study itself, unless it is an example whose stored sweep uses other versions."""
    if study.example is None:
        return study
    stored = datasets.names_in(db, study.spec.name)
    named = [dataset.name for dataset in study.datasets]
    kept = [version_among(name, stored) for name in named]
    if kept == named:
        return study
    old, new = zip(*((a, b) for a, b in zip(kept, named, strict=True) if a != b), strict=True)
    notice = (
        f"The sweep {study.spec.name!r} began on {', '.join(old)}, and stays there. The example "
        f"now uses {', '.join(new)}; --fresh starts a new sweep that does."
    )
    resumed = load_study(study.example, overrides, datasets=kept)
    return replace(resumed, notices=(notice, *resumed.notices))
