"""The treatments, and the one place that applies them."""

from xxhash import xxh3_128_hexdigest

from sweepbench.environments.environment_set import EnvironmentSet
from sweepbench.episode.assignment import Assignment
from sweepbench.episode.treatments.distractors import Distractors
from sweepbench.episode.treatments.params import Params
from sweepbench.episode.treatments.paraphrase import Paraphrase
from sweepbench.episode.treatments.system_prompt import SystemPrompt
from sweepbench.episode.treatments.tool_descriptions import ToolDescriptions
from sweepbench.episode.treatments.tool_faults import ToolFaults, step_with
from sweepbench.episode.treatments.treatment import Treatment
from sweepbench.protocols.completion import RequestedCall
from sweepbench.protocols.request import Request, encode
from sweepbench.records.runs import ToolCall
from sweepbench.spec.grid.faults import ToolFault

# In the order in which they are applied: distractors go around the prompt that is being tried.
TREATMENTS: tuple[type[Treatment], ...] = (
    SystemPrompt,
    Distractors,
    ToolDescriptions,
    ToolFaults,
    Paraphrase,
    Params,
)
# Many clients put a new id in these for each session. The model never sees them.
_LABELS = {"user", "metadata", "client_metadata", "prompt_cache_key", "safety_identifier", "labels"}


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

    def fault_for(self, call: RequestedCall) -> ToolFault | None:
        return next(filter(None, (each.fault_for(call) for each in self._all)), None)

    def call_tool(self, call: RequestedCall, environments: EnvironmentSet) -> ToolCall:
        """Call a domain's tool. No fault hides the model's own mistake in the arguments."""
        name, arguments = call.name, call.arguments or {}
        if rejection := environments.rejection(name, arguments):
            return rejection
        if (fault := self.fault_for(call)) is None:
            return environments.run(name, arguments)
        if fault.fails:
            return step_with(fault, environments.step(name, arguments), has_run=False)
        return step_with(fault, environments.run(name, arguments, watch=fault.kind != "text"))

    @property
    def requests_hash(self) -> str | None:
        """Equal for two runs whose models were asked the same, in whatever order."""
        parts = [self._params, sorted(self._hashes)]
        return xxh3_128_hexdigest(encode(parts)) if self._hashes else None

    def named_tools(self) -> dict[str, str | None]:
        return {name: why for each in self._all for name, why in each.named_tools().items()}

    def undelivered(self) -> dict[str, str]:
        """A message for each treatment that did not reach the swept model, by its name."""
        return {
            each.name: why
            for each in self._all
            if (why := each.why_undelivered(was_carried=each.name in self._carried))
        }


def _hash_of(request: Request, *, is_first: bool) -> str:
    """It leaves out the model's own earlier turns, which vary by chance."""
    messages = [
        (message.role, message.text, [part.block for part in message.other_parts])
        for message in request.messages
        if is_first or message.role != "assistant"
    ]
    settings = (request.tool_choice, request.response_format, request.max_output_tokens)
    params = {name: value for name, value in request.params.items() if name not in _LABELS}
    hosted_tools = request.source.hosted_tools if request.source else {}
    rest = repr((request.tools.hash, hosted_tools, params, request.stop, settings))
    return xxh3_128_hexdigest(encode([messages, rest]))
