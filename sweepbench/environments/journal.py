"""Shows the model the tool results that it saw before, so that its later calls replay unpaid.

A stored result may stand in for a new one only while the run cannot tell the difference. Where it
could, the model gets the new result and the calls after it are paid for again. With `--reuse` the
world may have changed since, so another sweep's result stands in only for noise of the run's own
making: see `_differs_only_in_noise`.
"""

import hashlib
import json
import logging
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from enum import Enum, auto
from typing import Any, TypeVar

from xxhash import xxh3_128_hexdigest

from sweepbench.db.storable import storable
from sweepbench.db.tool_journal import ToolEntry, ToolJournalStore
from sweepbench.environments.protocol import Environment, State, ToolResult
from sweepbench.environments.state import copy_of
from sweepbench.environments.state_changes import NO_CHANGES, changes_between, with_changes
from sweepbench.environments.varying import (
    ids_in,
    mentions_any,
    with_new_uuids_numbered,
    without_test_durations,
)
from sweepbench.errors import ToolUnavailable
from sweepbench.protocols.request import encode
from sweepbench.records.runs import Run
from sweepbench.spec.domain import Domain
from sweepbench.spec.task import Task

T = TypeVar("T")
log = logging.getLogger(__name__)
# The keys of two entries that are no calls.
_SETUP, _TEARDOWN = "setup", "teardown"
_ONLY_IN_THE_PROMPT = frozenset({"description", "instructions"})
_content_hashes: dict[int, str] = {}


class Recovery(Enum):
    # The call always gives the same result, so it is not journaled.
    NOT_NEEDED = auto()
    # The state is all that the call changes, so its changes are journaled and put back.
    RESTORE_STATE = auto()
    # It changes something private to the run, such as a folder, which only calls can rebuild.
    RUN_AGAIN = auto()
    # It changes something that outlives the run, so it must not be made twice.
    SKIP = auto()


class JournalMismatch(Exception):
    """The model used an id from a stored result, which the rebuilt environment does not have."""


class ToolJournal:
    """For one play of an episode. With `replays` false, only shared servers' results stand."""

    def __init__(self, store: ToolJournalStore, *, replays: bool = True) -> None:
        self._store, self._replays = store, replays
        self._own: dict[tuple[str, str], ToolEntry] = {}
        for entry in store.earlier_entries():
            if entry.key == _TEARDOWN:
                self._own = {key: e for key, e in self._own.items() if e.domain != entry.domain}
            else:
                self._own[entry.domain, entry.key] = entry
        self._borrowed = {(e.domain, e.key): e for e in store.borrowed_entries()}
        # By domain: the key of its last call, and its state after that call if it is known.
        self._last_keys: dict[str, str] = {}
        self._states: dict[str, State | None] = {}
        self._shared_calls: Counter[str] = Counter()
        # The ids that the model has been shown, and that the environments no longer know.
        self._lost_ids: set[str] = set()

    def leftover_setup(self, domain: Domain, start_state: State) -> State | None:
        """What `setup` left, if an earlier attempt ran it on a shared server and never undid it."""
        entry = self._own.get((domain.name, _SETUP))
        return with_changes(start_state, entry.changes) if entry and entry.changes else None

    def opened(self, domain: Domain, start_state: State, environment: Environment) -> None:
        self._states[domain.name] = start_state
        state_hash = xxh3_128_hexdigest(encode(start_state))
        self._last_keys[domain.name] = _hash(_content_hash(domain), state_hash)
        if domain.is_shared and domain.setup:
            # A secret in the state cannot be stored, and a new attempt then goes on without it.
            changes = changes_between(start_state, storable(environment.end_state()))
            entry = ToolEntry(domain.name, _SETUP, changes=changes or NO_CHANGES)
            self._store.add(entry, at_once=True)

    def closing(self, domain: Domain) -> None:
        if domain.is_shared and domain.teardown:
            # It undoes the run's calls, so a later attempt has to make them again.
            self._store.add(ToolEntry(domain.name, _TEARDOWN), at_once=True)

    def call(
        self,
        domain: Domain,
        call: tuple[str, dict[str, Any]],
        recovery: Recovery,
        environment: Environment,
        run: Callable[[], ToolResult],
    ) -> ToolResult:
        """The result to show for a tool's name and arguments. `run` really makes the call."""
        self._require_known_ids(call[1])
        if recovery is Recovery.NOT_NEEDED:
            return run()
        written = json.dumps(call, sort_keys=True)
        if recovery is Recovery.SKIP:
            entry = self._call_shared(domain.name, call[0], written, environment, run)
        else:
            entry = self._call_private(domain, written, recovery, environment, run)
        return ToolResult(entry.text, entry.failed, entry.latency_ms)

    def require_checkable(self, task: Task, run: Run) -> None:
        """A check in code may look for an id from the reply in what the run left."""
        if task.check or task.check_command or task.has_scoring_function:
            self._require_known_ids(run.reply)

    def _require_known_ids(self, said: object) -> None:
        if self._lost_ids and mentions_any(_text_of(said), self._lost_ids):
            raise JournalMismatch

    def _call_shared(
        self,
        domain: str,
        tool: str,
        call: str,
        environment: Environment,
        run: Callable[[], ToolResult],
    ) -> ToolEntry:
        # The order is no part of the key, since an agent's parallel calls may come in any.
        self._shared_calls[call] += 1
        key = _hash(call, self._shared_calls[call])
        if (entry := self._own.get((domain, key))) is None:
            with nullcontext() if tool in environment.repeatable else self._once(domain, tool, key):
                entry = ToolEntry(domain, key, **vars(run()))
            self._store.add(entry, at_once=True)
        return entry

    @contextmanager
    def _once(self, domain: str, tool: str, key: str) -> Iterator[None]:
        """Note a call before it is sent, so that no attempt after a crash sends it again."""
        sent = ToolEntry(domain, f"sent {key}")
        try:
            if self._own.get((domain, sent.key)) == sent:
                raise ToolUnavailable(
                    f"The job lost its worker during a call to {tool}, which may have taken effect "
                    f"on the MCP server of the domain {domain}. Undo it there if it did, and run "
                    "`sweepbench retry`, which makes the call again."
                )
            self._store.add(sent, at_once=True)
            yield
        except ToolUnavailable:
            # The job ends `error`, so the next attempt is one that the user has asked for.
            self._store.add(replace(sent, failed=True), at_once=True)
            raise

    def _call_private(
        self,
        domain: Domain,
        call: str,
        recovery: Recovery,
        environment: Environment,
        run: Callable[[], ToolResult],
    ) -> ToolEntry:
        name = domain.name
        key = self._last_keys[name] = _hash(self._last_keys[name], call)
        fresh = ToolEntry(name, key, **vars(run()))
        before = self._states[name] if recovery is Recovery.RESTORE_STATE else None
        if before is not None:
            fresh = replace(fresh, changes=changes_between(before, environment.end_state()))
        entry = self._stand_in_for(fresh, domain, call) or fresh
        after = None if before is None or not entry.changes else with_changes(before, entry.changes)
        self._states[name] = after
        if after is None:
            if entry.text != fresh.text:
                self._lost_ids |= ids_in(entry.text) - ids_in(fresh.text) - ids_in(call)
        elif entry.changes != fresh.changes:
            environment.end_state().clear()
            environment.end_state().update(copy_of(after))
        if entry is not self._own.get((name, key)):
            self._store.add(entry, at_once=recovery is Recovery.RUN_AGAIN)
        return entry

    def _stand_in_for(self, fresh: ToolEntry, domain: Domain, call: str) -> ToolEntry | None:
        place = (fresh.domain, fresh.key)
        stored = self._own.get(place) or self._borrowed.get(place)
        if not (self._replays and stored) or (stored.changes is None) != (fresh.changes is None):
            return None
        if place in self._own:
            return None if stored.failed != fresh.failed and fresh.changes is None else stored
        stored = replace(stored, latency_ms=fresh.latency_ms)
        if stored == fresh or stored.failed != fresh.failed:
            return None
        return stored if self._differs_only_in_noise(stored, fresh, domain, call) else None

    def _differs_only_in_noise(
        self, stored: ToolEntry, fresh: ToolEntry, domain: Domain, call: str
    ) -> bool:
        """Both come from the same domain, starting state and calls, since they have one key."""
        if domain.shell:
            return without_test_durations(stored.text) == without_test_durations(fresh.text)
        if not (stored.changes and fresh.changes and _makes_uuids(domain)):
            return False
        # The stored changes are put in the state, so the stored ids are then the true ones.
        earlier = f"{call} {self._states[domain.name]}"
        return with_new_uuids_numbered(
            stored.text, stored.changes, earlier
        ) == with_new_uuids_numbered(fresh.text, fresh.changes, earlier)


def with_tool_journal(store: ToolJournalStore, play: Callable[[ToolJournal], T]) -> T:
    """Play a run, and play it again on new results if the stored ones misled the model."""
    try:
        return play(ToolJournal(store))
    except JournalMismatch:
        log.info("a tool gave other ids than before, so the run goes on from its new results")
        return play(ToolJournal(store, replays=False))


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def _makes_uuids(domain: Domain) -> bool:
    return domain.code is not None and any(b"uuid4" in file for file in domain.code.files.values())


def _content_hash(domain: Domain) -> str:
    """Of all that shapes its tools' results. A worker holds few domains, each for many runs."""
    if id(domain) not in _content_hashes:
        _content_hashes[id(domain)] = domain.fingerprint(without=_ONLY_IN_THE_PROMPT)
        weakref.finalize(domain, _content_hashes.pop, id(domain), None)
    return _content_hashes[id(domain)]


def _text_of(said: object) -> str:
    """Unlike JSON, this does not join the `n` of a line break to the next word."""
    if isinstance(said, dict):
        said = [*said, *said.values()]
    return " ".join(map(_text_of, said)) if isinstance(said, list | tuple) else str(said)
