"""Keeps a job from running code that was edited after its sweep was submitted."""

from collections.abc import Iterator

from sweepbench.episode.assignment import Assignment
from sweepbench.llm.faults import Interrupted
from sweepbench.loading.in_place.edits import current_digests, key_of, owners_in, require_unedited
from sweepbench.worker.stale_code import note_versions


def require_same_code(assignment: Assignment) -> None:
    """Raise `CodeEdited` if code that this job runs in place is not what was submitted.

    If only this worker's copy is old, raise `Interrupted`. The worker then restarts itself.
    """
    fingerprints = {k: c.in_place for k, c in assignment.resources.code.items() if c.in_place}
    for owner in _unused_owners(assignment) if fingerprints else ():
        fingerprints.pop(key_of(owner), None)
    is_stale = False
    for key, stored in fingerprints.items():
        # This comes first, since an edit that is undone later may have been imported meanwhile.
        if stored.launcher is None:
            is_stale |= note_versions(current_digests(stored))
        require_unedited(key, stored)
    if is_stale:
        raise Interrupted("this worker loaded the job's code before it was edited")


def _unused_owners(assignment: Assignment) -> Iterator[str]:
    own, domain_set = assignment.agent, assignment.domain_set
    for agent in assignment.sweep.agents:
        yield from {agent.files_key, agent.factory or ""} - {own.files_key, own.factory}
    used = {domain.name for domain in domain_set.domains + domain_set.helpers}
    for name in assignment.resources.domains.keys() - used:
        yield from owners_in(name)
