"""The journal's form of a model's failure that came as an error, and so has no reply to keep."""

from typing import Any

from sweepbench.llm.faults import ModelFailure
from sweepbench.protocols.request import encode

_KEY = "sweepbench_model_failure"


def as_stored(failure: ModelFailure) -> bytes:
    return encode({_KEY: [str(failure), failure.ending, failure.maybe_billed]})


def failure_in(body: Any) -> ModelFailure | None:
    """`body` is a journal entry's parsed response."""
    if not (isinstance(body, dict) and body.keys() == {_KEY}):
        return None
    message, ending, maybe_billed = body[_KEY]
    return ModelFailure(message, ending, maybe_billed=maybe_billed)
