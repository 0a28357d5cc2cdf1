"""Gives a restored sweep what its archive has no columns for, as a migration does a database."""

from sweepbench.db import parents, searches
from sweepbench.db.connection import Transaction
from sweepbench.db.inputs.stored_study import StoredStudy
from sweepbench.search.driver import assign_searches
from sweepbench.search.registry import policy_of
from sweepbench.spec.grid.arm import ARM
from sweepbench.spec.study import Parent


def upgrade_searches(tx: Transaction, sweep_id: int, archived_name: str) -> None:
    study = StoredStudy.load(tx, sweep_id)
    if policy_of(study) and not searches.has_any(tx, sweep_id):
        assign_searches(tx, study)
        if ARM in study.spec.axes:
            # Its search stays open, since it may have been left between two stages.
            parents.link(tx, sweep_id, Parent(archived_name.rpartition("-ablation-")[0]))
        else:
            searches.end_if_finished(tx, sweep_id)
    # A link without a cell is completed from the ablation's name, once its parent is stored too.
    for child_id, name, parent_id, parent in parents.links_without_a_cell(tx):
        for stored in searches.cells_of(tx, parent_id):
            if parents.name_for(tx, parent, "ablation", stored.cell) == name:
                parents.link(tx, child_id, Parent(parent, stored.cell))
