"""Finds out whether a worker has what some tasks need, before any money is spent on them."""

from collections.abc import Collection, Iterable

from sweepbench import extras
from sweepbench.episode.sandbox.readiness import require_sandbox
from sweepbench.spec.domain import Domain
from sweepbench.spec.task import Task


def require_ready(domains: Collection[Domain], tasks: Iterable[Task]) -> None:
    """Raise `MissingExtra` or `SandboxUnavailable` if this machine cannot run these."""
    if any(domain.tau2 for domain in domains):
        extras.TAU2.require()
    require_sandbox(domains, tasks)
