"""Writes traces as a dataset, its domains and a spec."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile

from sweepbench.errors import SweepbenchError
from sweepbench.integrations.names import safe_name
from sweepbench.integrations.output import as_yaml, refuse_existing, write_new
from sweepbench.integrations.traces.joining.conversations import Conversation, Joiner
from sweepbench.integrations.traces.readers.json_stream import Damage
from sweepbench.integrations.traces.readers.registry import read_file
from sweepbench.integrations.traces.spool import Spool
from sweepbench.integrations.traces.writing.domains import Domains
from sweepbench.integrations.traces.writing.secrets import Secrets
from sweepbench.integrations.traces.writing.suite import Entry, Suite, sample_of
from sweepbench.integrations.traces.writing.task import draft_task
from sweepbench.protocols.completion import encodable

TASKS, REVIEW, LEFT_OUT_FILE, SPEC = "tasks.jsonl", "review.jsonl", "left_out.txt", "spec.yaml"
# Conversations are scanned and spooled in batches, which is much faster than one by one.
_BATCH = 100
_SPEC = """\
# This model is simulated. To measure a real one, run with --model provider/model --fresh.
models:
  - {name: dry, provider: sim, simulate: {pass_rate: 0.85}}
datasets:
  - tasks.jsonl
agents:
  # Gets the recorded system prompt and tools. The tools answer as they did in the trace.
  - react
  # Your own agent, on the same tasks. Its own tools run for real, so point them at test data.
  # - {name: mine, command: [python, agent.py], own_tools: true}
# Each further domain is a distractor.
domain_counts: [1]
"""
_JUDGE = """\
# No tool was recorded, so a judge must compare the replies. Name it here, or with --judge.
# judge: provider/model
"""
# Why a trace did not become a task, in the words of the summary.
FOR_REVIEW = {
    "error": "an error was recorded",
    "bad_feedback": "the feedback is bad",
    "unclear_feedback": "the feedback is neutral, or its scale or meaning is unknown",
    "bad_call": "a call does not fit its tool",
    "incomplete": "the recording is incomplete",
    "contradicted": "as many or more recordings of the same request made other calls",
    "media": "the user sent an image or a file, which the task lacks",
    "called_by_code": "the program called the tools, and the model did not",
    "no_tools": "no tool was offered, so only the reply can be checked",
}
LEFT_OUT = {
    "not_sampled": "not in the sample",
    "no_content": "the messages were not recorded",
    "no_start": "the user's first message is not in these files",
    "no_model_call": "no call to a model",
    "side_call": "only a router's, a guard's or another side call",
}
HOW_TO_RECORD_CONTENT = """\
To record messages, set what your instrumentation reads, and export new traces:
  OpenTelemetry GenAI: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only
  OpenInference: OPENINFERENCE_HIDE_INPUTS=false and OPENINFERENCE_HIDE_OUTPUTS=false
  OpenLLMetry: TRACELOOP_TRACE_CONTENT=true
  Google ADK: ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true
  LangSmith: LANGSMITH_HIDE_INPUTS=false and LANGSMITH_HIDE_OUTPUTS=false
  pydantic-ai: include_content=True
  Langfuse: export the observations, with their input and output"""


@dataclass
class ImportedTraces:
    # How many traces had each outcome: "task", or a key of FOR_REVIEW or LEFT_OUT.
    outcomes: Counter[str] = field(default_factory=Counter)
    conversations: int = 0
    side_conversations: int = 0
    tasks: int = 0
    # The conversations that those tasks stand for.
    merged: int = 0
    kinds: int = 0
    for_review: int = 0
    domains: int = 0
    has_inferred_tools: bool = False
    needs_judge: bool = False
    secrets: int = 0
    # Each record that could not be read, with its place.
    damage: list[str] = field(default_factory=list)


def import_traces(
    files: Sequence[Path], out: Path, *, sample: int | None = None, seed: int = 0
) -> ImportedTraces:
    refuse_existing(out, (TASKS, REVIEW, LEFT_OUT_FILE, SPEC))
    result = ImportedTraces()
    with TemporaryFile() as file:
        spool = Spool(file)
        joiner, domains, suite = Joiner(spool), Domains(spool), Suite(spool)
        for place, found in chain.from_iterable(map(read_file, dict.fromkeys(files))):
            if isinstance(found, Damage):
                result.damage.append(f"{place}: {found.what}")
            else:
                joiner.add(found)
        batches = list(_observed(joiner.conversations(), domains, spool, result))
        outcomes, result.side_conversations = joiner.traces, joiner.side_conversations
        del joiner
        result.needs_judge = not domains.have_tools
        for conversation in chain.from_iterable(map(spool.get, batches)):
            domain, tools = domains.of(conversation)
            draft = draft_task(conversation, domain, tools)
            if result.needs_judge:
                draft.checks["acceptance_criteria"] = _agreement(draft.replies)
            elif not tools.definitions:
                draft.doubt = draft.doubt or ("no_tools", "")
            suite.add(draft, conversation.trace_ids)
        if not (entries := suite.entries()):
            raise SweepbenchError(_why_nothing(Counter(outcomes.values()), result.damage))
        tasks = sample_of([entry for entry in entries if not entry.doubt], sample, seed)
        review = sample_of([entry for entry in entries if entry.doubt], sample, seed)
        outcomes.update(_outcomes(entries, review, tasks))
        names = dict.fromkeys(entry.domain for entry in (*tasks, *review))
        name = as_yaml({"name": safe_name(out.resolve().name)})
        written: dict[str, Iterable[str]] = {
            TASKS: suite.lines(tasks, FOR_REVIEW),
            SPEC: name + _SPEC + (_JUDGE if result.needs_judge else ""),
            **{f"domains/{name}/domain.yaml": domains.file(name) for name in names},
        }
        if review:
            written[REVIEW] = suite.lines(review, FOR_REVIEW)
        if result.damage or not LEFT_OUT.keys().isdisjoint(outcomes.values()):
            lost = (f"{id_}: {LEFT_OUT[why]}" for id_, why in outcomes.items() if why in LEFT_OUT)
            written[LEFT_OUT_FILE] = (f"{encodable(one)}\n" for one in chain(result.damage, lost))
        write_new(out, written)
    result.outcomes.update(outcomes.values())
    result.tasks, result.merged = len(tasks), sum(entry.count for entry in tasks)
    result.kinds, result.for_review = len({entry.kind for entry in tasks}), len(review)
    result.domains = len(names)
    result.has_inferred_tools = any(map(domains.has_inferred_tools, names))
    return result


def _observed(
    conversations: Iterator[Conversation], domains: Domains, spool: Spool, result: ImportedTraces
) -> Iterator[int]:
    """Each batch's place in the spool, where it has no credentials."""
    secrets, batches = Secrets(), []
    while batch := list(islice(conversations, _BATCH)):
        secrets.find_in(batch)
        batches.append(spool.put(batch))
        result.conversations += len(batch)
    for batch in map(spool.get, batches):
        secrets.strike_from(batch)
        for conversation in batch:
            domains.observe(conversation)
        yield spool.put(batch)
    result.secrets = len(secrets.found)


def _agreement(replies: list[str]) -> dict[str, str]:
    last = "".join(replies[-1:])
    return {"agrees": f"In any words, the last reply agrees with this one in substance:\n{last}"}


def _outcomes(
    entries: list[Entry], review: list[Entry], tasks: list[Entry]
) -> Iterator[tuple[str, str]]:
    """A trace may hold several conversations. The last outcome that is given counts."""
    yield from ((id_, "not_sampled") for entry in entries for id_ in entry.trace_ids)
    for entry in (*review, *tasks):
        yield from ((id_, entry.doubt[0] if entry.doubt else "task") for id_ in entry.trace_ids)


def _why_nothing(outcomes: Counter[str], damage: list[str]) -> str:
    lines = [f"  {count:,}: {LEFT_OUT[why]}" for why, count in outcomes.most_common()]
    lines += [f"  {one}" for one in damage[:3]] or ([] if lines else ["  The files are empty."])
    if outcomes["no_content"] or outcomes["no_model_call"]:
        lines.append(HOW_TO_RECORD_CONTENT)
    return "\n".join(["No trace can become a task, so nothing was written.", *lines])
