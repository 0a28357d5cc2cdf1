"""What a sweep is to find out. With a goal, only the jobs that the answer needs are run."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic_core import PydanticCustomError

from sweepbench.spec.record import Record


class BreakingPoint(Record):
    breaking_point: float = Field(gt=0, lt=1)
    """Find the first domain count with a pass rate under this."""


def _goal(value: Any) -> Any:
    """One message for a bad goal, where the union would give one for each of its members."""
    if value == "best" or isinstance(value, BreakingPoint):
        return value
    if isinstance(value, dict) and list(value) == ["breaking_point"]:
        rate = value["breaking_point"]
        if isinstance(rate, float) and 0 < rate < 1:
            return value
    raise PydanticCustomError(
        "goal", "'best', or {breaking_point: 0.6} with a pass rate above 0 and below 1"
    )


Goal = Annotated[Literal["best"] | BreakingPoint, BeforeValidator(_goal)]
