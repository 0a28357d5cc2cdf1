"""Another wording of the task's prompt."""

from dataclasses import dataclass
from typing import Self

from sweepbench.episode.assignment import Assignment
from sweepbench.episode.treatments.treatment import Treatment
from sweepbench.protocols.request import Request


@dataclass(frozen=True)
class Paraphrase(Treatment):
    """The agent is asked the wording in place of the prompt, so this only records its passing.

    No run is left out for lack of it, since an agent may put a task to its model in its own words.
    """

    name = "paraphrase"
    text: str

    @classmethod
    def of(cls, assignment: Assignment) -> Self | None:
        is_reworded = assignment.variant and assignment.variant.wording
        return cls(assignment.task.prompt.strip()) if is_reworded else None

    def apply(self, request: Request, *, is_swept: bool) -> Request | None:
        return request if any(self.text in text for text in request.texts) else None
