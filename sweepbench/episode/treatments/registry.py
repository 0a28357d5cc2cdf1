"""The treatments, and the one place that applies them."""

from sweepbench.episode.assignment import Assignment
from sweepbench.episode.treatments.distractors import Distractors
from sweepbench.episode.treatments.params import Params
from sweepbench.episode.treatments.protocol import Treatment
from sweepbench.episode.treatments.system_prompt import SystemPrompt
from sweepbench.episode.treatments.tool_descriptions import ToolDescriptions
from sweepbench.protocols.request import Request

# In the order in which they are applied: distractors go around the prompt that is being tried.
TREATMENTS: tuple[type[Treatment], ...] = (SystemPrompt, Distractors, ToolDescriptions, Params)


class Treatments:
    """Those of one run."""

    def __init__(self, assignment: Assignment) -> None:
        self._all = [treatment for kind in TREATMENTS if (treatment := kind.of(assignment))]

    def apply(self, request: Request, *, is_swept: bool) -> tuple[Request, list[str]]:
        """The request to send, and the names of the treatments that it carries."""
        delivered = []
        for treatment in self._all:
            if (treated := treatment.apply(request, is_swept=is_swept)) is not None:
                request = treated
                delivered.append(treatment.name)
        return request, delivered
