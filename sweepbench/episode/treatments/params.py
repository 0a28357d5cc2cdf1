"""The values of the `params.NAME` axes, which an agent's own request must not undo."""

from dataclasses import dataclass, replace
from typing import Any, Self

from sweepbench.episode.assignment import Assignment
from sweepbench.episode.treatments.treatment import Treatment
from sweepbench.protocols.request import Request
from sweepbench.spec.grid.axes import with_value

# The params under this key are sent as if they stood beside it, and replace those that do.
_EXTRA = "extra_body"


@dataclass(frozen=True)
class Params(Treatment):
    """The cell's model has the values already, since the budget and the limiter read them there."""

    name = "params"
    values: dict[str, Any]

    @classmethod
    def of(cls, assignment: Assignment) -> Self | None:
        values = assignment.variant.params if assignment.variant else None
        return cls(values) if values else None

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        if not is_swept:
            return None
        params = dict(request.params)
        for name, value in self.values.items():
            path = name.split(".")
            if path[0] in params:
                params = with_value(params, path, value)
            if path[0] in (params.get(_EXTRA) or ()):
                params = with_value(params, [_EXTRA, *path], value)
        return replace(request, params=params) if request.params else request
