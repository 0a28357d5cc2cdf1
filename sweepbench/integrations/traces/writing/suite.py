"""Merges duplicate tasks, sets aside those that need a person, and samples the rest."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from sweepbench.integrations.names import digest
from sweepbench.integrations.traces.spool import Spool
from sweepbench.integrations.traces.writing.task import Draft
from sweepbench.protocols.completion import encodable
from sweepbench.spec.seeded import seeded_order

_TRACES_NAMED = 20
_LONGEST_DETAIL = 300


@dataclass(slots=True, eq=False)
class Entry:
    """A task whose draft is in the spool."""

    task_id: str
    place: int
    request_key: str
    kind: str
    domain: str
    doubt: tuple[str, str] | None
    count: int = 0
    trace_ids: list[str] = field(default_factory=list)


class Suite:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._entries: dict[str, Entry] = {}

    def add(self, draft: Draft, trace_ids: list[str]) -> None:
        doubt = draft.doubt and (draft.doubt[0], draft.doubt[1][:_LONGEST_DETAIL])
        task_id = "t" + digest(draft.request_key, draft.behaviour_key, doubt[0] if doubt else "")
        if task_id not in self._entries:
            [domain], place = draft.request["domains"], self._spool.put(draft)
            entry = Entry(task_id, place, draft.request_key, draft.kind, domain, doubt)
            self._entries[task_id] = entry
        self._entries[task_id].count += 1
        self._entries[task_id].trace_ids += trace_ids

    def entries(self) -> list[Entry]:
        rivals: dict[str, list[Entry]] = defaultdict(list)
        for entry in self._entries.values():
            if not entry.doubt:
                rivals[entry.request_key].append(entry)
        for group in rivals.values():
            if len(group) > 1:
                self._doubt_contradictions(group)
        return list(self._entries.values())

    def _doubt_contradictions(self, group: list[Entry]) -> None:
        """No agent could pass two tasks that ask for other calls after the same results."""
        decided: dict[int, tuple[int, str]] = {}
        for entry in sorted(group, key=lambda entry: -entry.count):
            decisions = self._spool.get(entry.place).decisions.items()
            others = (decided[s][1] for s, did in decisions if decided.get(s, (did,))[0] != did)
            if other := next(others, None):
                entry.doubt = "contradicted", f"see the task {other}"
            else:
                decided |= {seen: (did, entry.task_id) for seen, did in decisions}

    def lines(self, entries: Iterable[Entry], reasons: dict[str, str]) -> Iterator[str]:
        for entry in entries:
            draft: Draft = self._spool.get(entry.place)
            metadata = {"trace_ids": entry.trace_ids[:_TRACES_NAMED], "count": entry.count}
            if entry.doubt:
                why = ": ".join(filter(None, (reasons[entry.doubt[0]], entry.doubt[1])))
                metadata |= {"review": why, "recorded_replies": draft.replies}
            checks = {} if entry.doubt else {"task_class": entry.kind} | draft.checks
            fields = {"task_id": entry.task_id} | draft.request | checks | {"metadata": metadata}
            # The recorded results are long, and so come after what a person wants to read.
            if "recorded_calls" in fields:
                fields["recorded_calls"] = fields.pop("recorded_calls")
            yield encodable(json.dumps(fields, ensure_ascii=False)) + "\n"


def sample_of(entries: list[Entry], size: int | None, seed: int) -> list[Entry]:
    """One of each kind in turn, the commonest kinds first. A larger sample holds a smaller one."""
    if size is None:
        return entries
    by_id = {entry.task_id: entry for entry in entries}
    kinds: dict[str, list[Entry]] = defaultdict(list)
    for task_id in seeded_order(by_id, seed):
        kinds[by_id[task_id].kind].append(by_id[task_id])
    commonest = sorted(kinds.values(), key=lambda kind: -sum(entry.count for entry in kind))
    return [entry for turn in zip_longest(*commonest) for entry in turn if entry][:size]
