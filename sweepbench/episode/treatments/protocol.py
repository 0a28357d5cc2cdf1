"""What every treatment provides."""

from typing import ClassVar, Protocol, Self, runtime_checkable

from sweepbench.episode.assignment import Assignment
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.request import Request
from sweepbench.spec.grid.faults import ToolFault


class Treatment(Protocol):
    # What a run's record calls it.
    name: ClassVar[str]

    @classmethod
    def of(cls, assignment: Assignment) -> Self | None:
        """The treatment for one run, or None if the run's cell does not have it."""

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        """The request as the model is to get it, or None if the treatment does not reach it.

        `is_swept` is false for a call to one of the spec's `other_models`.
        """

    def why_undelivered(self, *, was_carried: bool) -> str | None:
        """After the run: what did not arrive, and what to change. Such a run is never scored.

        `was_carried` says whether `apply` reached any call to the swept model.
        """


@runtime_checkable
class NamesTools(Protocol):
    """A treatment that names tools, which a run's model may never get as far as being offered."""

    def named_tools(self) -> dict[str, str | None]:
        """Each name, with None once a request has held it, and until then what to change."""


@runtime_checkable
class TreatsResults(Protocol):
    """A treatment that also changes tools' results."""

    def fault_for(self, call: RequestedCall) -> ToolFault | None:
        """What is to become of the result. It is asked once for each valid call, in their order."""
