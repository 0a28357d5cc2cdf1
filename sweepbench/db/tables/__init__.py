"""The private tables, in the schema `store`. Users read the views, never these.

Migrations own the schema; a test holds that their result equals what is declared here.
"""

from sweepbench.db.tables.columns import metadata
from sweepbench.db.tables.content import attachments, frozen_datasets, provenances, snapshots, tasks
from sweepbench.db.tables.experiments import cells, jobs, models, rescorings, reuse, sweeps
from sweepbench.db.tables.ledger import calls
from sweepbench.db.tables.outcomes import judgements, results

__all__ = [
    "attachments",
    "calls",
    "cells",
    "frozen_datasets",
    "jobs",
    "judgements",
    "metadata",
    "models",
    "provenances",
    "rescorings",
    "results",
    "reuse",
    "snapshots",
    "sweeps",
    "tasks",
]
