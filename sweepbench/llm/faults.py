"""The ways in which a model call can go wrong. Each leads to its own outcome."""

from typing import Literal, Protocol

from sweepbench.credentials.keys import redact
from sweepbench.records.runs import Ending

_PASSING = ("provider_error", "connection", "timeout", "rate_limit", "server_full")


class Fault(Exception):
    """The provider failed for good. The job ends `error`, or `unjudged` if this was the judge."""

    def __init__(
        self, message: str, *, reason: str = "provider_error", maybe_billed: bool = False
    ) -> None:
        super().__init__(redact(message))
        self.reason = reason
        self.maybe_billed = maybe_billed
        # The provider's HTTP status, if it answered with an error.
        self.status: int | None = None

    @property
    def may_pass(self) -> bool:
        """Whether it is of a kind that time can cure, even if this call has used up its tries."""
        return self.reason in _PASSING

    @property
    def is_forbidden(self) -> bool:
        """A bare 403, which may concern the key or only what this one request holds."""
        return self.status == 403 and self.reason == "request_refused"


class TransientFault(Fault):
    """Worth another try."""

    def __init__(
        self,
        message: str,
        *,
        reason: str = "provider_error",
        retry_after: float | None = None,
        maybe_billed: bool = False,
    ) -> None:
        super().__init__(message, reason=reason, maybe_billed=maybe_billed)
        self.retry_after = retry_after


class TooLarge(Fault):
    """The model can never take the request, so it is never tried again."""

    def __init__(
        self, message: str, limit: Literal["tools", "context", "token_limit", "attachments"]
    ) -> None:
        super().__init__(message, reason=limit)


class ModelFailure(Fault):
    """The model's own failure, reported as an error. A retry would inflate its pass rate."""

    def __init__(self, message: str, ending: Ending, *, maybe_billed: bool = False) -> None:
        super().__init__(message, reason=ending, maybe_billed=maybe_billed)
        self.ending = ending


class Interrupted(Exception):
    """The work must stop for now. The job gets no outcome, and resumes from its journal."""


class Blocked(Interrupted):
    """No call to this model can succeed until the user acts, so the model is paused."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class StopSignal(Protocol):
    """Tells a caller when to stop. A thread cannot be killed, so it must check as it waits."""

    def wait(self, seconds: float = 0) -> None:
        """Sleep, but raise `Interrupted` as soon as the work must stop."""
