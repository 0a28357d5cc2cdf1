"""What every treatment provides."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from sweepbench.episode.assignment import Assignment
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.request import Request
from sweepbench.spec.grid.faults import ToolFault


class Treatment(ABC):
    # What a run's record calls it.
    name: ClassVar[str]

    @classmethod
    @abstractmethod
    def of(cls, assignment: Assignment) -> Self | None:
        """The treatment for one run, or None if the run's cell does not have it."""

    @abstractmethod
    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        """The request as the model is to get it, or None if the treatment does not reach it.

        `is_swept` is false for a call to one of the spec's `other_models`.
        """

    def fault_for(self, call: RequestedCall) -> ToolFault | None:
        """What is to become of a tool's result. It is asked once for each valid call, in order."""
        return None

    def why_undelivered(self, *, was_carried: bool) -> str | None:
        """After the run: what did not arrive, and what to change. Such a run is never scored.

        `was_carried` says whether `apply` reached any call to the swept model.
        """
        return None

    def named_tools(self) -> dict[str, str | None]:
        """Each tool that it names, with what to change, or None once a request has held it.

        Only the trial can tell a wrong name from a tool that one run did not reach.
        """
        return {}
