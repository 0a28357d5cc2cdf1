"""The treatments, and the one place that applies them."""

from xxhash import xxh3_128_hexdigest

from sweepbench.episode.assignment import Assignment
from sweepbench.episode.treatments.distractors import Distractors
from sweepbench.episode.treatments.params import Params
from sweepbench.episode.treatments.protocol import Treatment
from sweepbench.episode.treatments.system_prompt import SystemPrompt
from sweepbench.episode.treatments.tool_descriptions import ToolDescriptions
from sweepbench.protocols.request import Request, encode

# In the order in which they are applied: distractors go around the prompt that is being tried.
TREATMENTS: tuple[type[Treatment], ...] = (SystemPrompt, Distractors, ToolDescriptions, Params)


class Treatments:
    """Those of one run."""

    def __init__(self, assignment: Assignment) -> None:
        self._all = [treatment for kind in TREATMENTS if (treatment := kind.of(assignment))]
        self._carried: set[str] = set()
        # Other cells differ in what we ourselves put in their requests.
        self._is_hashed = assignment.agent.is_own or bool(assignment.sweep.axes)
        self._params = assignment.variant.params if assignment.variant else {}
        self._hashes: list[str] = []

    @property
    def names(self) -> list[str]:
        return [treatment.name for treatment in self._all]

    def apply(self, request: Request, *, is_swept: bool) -> tuple[Request, list[str]]:
        """The request to send, and the names of the treatments that it carries."""
        delivered = []
        for treatment in self._all:
            if (treated := treatment.apply(request, is_swept=is_swept)) is not None:
                request = treated
                delivered.append(treatment.name)
        self._carried.update(delivered if is_swept else ())
        if self._is_hashed:
            self._hashes.append(_hash_of(request, is_first=not self._hashes))
        return request, delivered

    @property
    def requests_hash(self) -> str | None:
        """Equal for two runs whose models were asked the same, in whatever order."""
        parts = [self._params, sorted(self._hashes)]
        return xxh3_128_hexdigest(encode(parts)) if self._hashes else None

    def undelivered(self) -> list[str]:
        """A message for each treatment that did not reach the swept model."""
        found = (each.why_undelivered(was_carried=each.name in self._carried) for each in self._all)
        return list(filter(None, found))


def _hash_of(request: Request, *, is_first: bool) -> str:
    """It leaves out the model's own earlier turns, which vary by chance."""
    messages = [
        (message.role, message.text, [part.block for part in message.other_parts])
        for message in request.messages
        if is_first or message.role != "assistant"
    ]
    settings = (request.tool_choice, request.response_format, request.max_output_tokens)
    rest = repr((request.tools.hash, request.params, request.stop, settings))
    return xxh3_128_hexdigest(encode([messages, rest]))
