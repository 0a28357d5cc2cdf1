"""Keeps a job from running code that was edited after its sweep was submitted."""

from collections.abc import Iterator

from sweepbench.episode.assignment import Assignment
from sweepbench.loading.in_place.edits import owners_in, require_unedited


def require_same_code(assignment: Assignment) -> None:
    """Raise `CodeEdited` if code that this job runs in place is not what was submitted."""
    require_unedited(assignment.resources.code, _unused_owners(assignment))


def _unused_owners(assignment: Assignment) -> Iterator[str]:
    own, domain_set = assignment.agent, assignment.domain_set
    for agent in assignment.sweep.agents:
        yield from {agent.files_key, agent.factory or ""} - {own.files_key, own.factory}
    used = {domain.name for domain in domain_set.domains + domain_set.helpers}
    for name in assignment.resources.domains.keys() - used:
        yield from owners_in(name)
