"""Keeps a job from running code that was edited after its sweep was submitted.

Python runs a module once, and the module may keep the prompts and settings that it read then. So
this process may hold an earlier version than the disk does, and only a new one is sure not to.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from sweepbench.episode.assignment import Assignment
from sweepbench.llm.faults import Interrupted
from sweepbench.loading.in_place.edits import current_digests, key_of, owners_in, require_unedited
from sweepbench.spec.domain import Code

_first_digests: dict[Path, str] = {}
_stale: set[Path] = set()


def stale_file() -> Path | None:
    """A file of which this process has seen two versions."""
    return min(_stale.copy(), default=None)


def require_same_code(assignment: Assignment) -> None:
    require_as_stored(assignment.resources.code, _unused_owners(assignment))


def require_as_stored(code: Mapping[str, Code], unused_owners: Iterable[str] = ()) -> None:
    """Raise `CodeEdited` if code that a job runs in place is not what was submitted.

    If only this worker's copy is old, raise `Interrupted`. The worker then restarts itself.
    """
    fingerprints = {key: entry.in_place for key, entry in code.items() if entry.in_place}
    for owner in unused_owners if fingerprints else ():
        fingerprints.pop(key_of(owner), None)
    is_stale = False
    for key, stored in fingerprints.items():
        # This comes first, since an edit that is undone later may have been imported meanwhile.
        if stored.launcher is None:
            for path, digest in current_digests(stored).items():
                if _first_digests.setdefault(path, digest) != digest:
                    _stale.add(path)
                is_stale |= path in _stale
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
