"""Matches the calls that an agent made against those that its task expects."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from sweepbench.diagnostics import listing
from sweepbench.records.runs import ToolCall
from sweepbench.scorers.matching.bipartite import pair_up
from sweepbench.scorers.matching.matchers import arguments_match, arguments_mismatch, shown
from sweepbench.spec.task import ExpectedCall, MatchMode, Prerequisite

# A run's `reason`, and its `detail`.
Failure = tuple[str, str]


def fits(wanted: ExpectedCall | Prerequisite, call: ToolCall, by_name: bool = False) -> bool:
    """A call whose tool raised was still the right call to make."""
    has_run = call.name == wanted.name and call.status in ("ok", "failed")
    return has_run and (by_name or arguments_match(wanted.args, call.arguments))


class CallPairing:
    """Pairs the agent's calls with the task's expected calls, which are called entries here.

    Both are referred to by position. Entries are sorted so that the required ones come first.
    `numbers` are what messages call the calls, where some of the run's were left out. `may_pair`
    is a further condition on an entry and the place of a call.
    """

    def __init__(
        self,
        expected: Sequence[ExpectedCall],
        calls: Sequence[ToolCall],
        match: MatchMode,
        numbers: Sequence[int] | None = None,
        may_pair: Callable[[ExpectedCall, int], bool] = lambda entry, place: True,
    ) -> None:
        self._match = match
        self._calls = calls
        self._numbers = numbers or range(1, len(calls) + 1)
        self._entries = sorted(expected, key=lambda entry: entry.optional)
        self._required = range(sum(not entry.optional for entry in expected))
        by_name = match == "advisory"
        self._calls_for = [
            [p for p, call in enumerate(calls) if fits(entry, call, by_name) and may_pair(entry, p)]
            for entry in self._entries
        ]
        # This pairing ignores order. `pair_up` favours earlier entries, so the required ones.
        self._call_of = pair_up(self._calls_for)
        self.correct_calls = len(self._call_of)
        self.required_calls_made = sum(entry in self._call_of for entry in self._required)

    def passes(self) -> bool:
        return self._match == "advisory" or (self._all_paired() and self._out_of_order() is None)

    def failure(self) -> Failure | None:
        if self._match == "advisory":
            return None
        if not self._all_paired():
            return self._wrong_names() or ("wrong_arguments", self._wrong_arguments())
        detail = self._out_of_order()
        return ("wrong_call", detail) if detail else None

    def _all_paired(self) -> bool:
        return self.required_calls_made == len(self._required) and not self._unpaired_calls()

    def _out_of_order(self) -> str | None:
        if self._match == "any_order":
            return None
        if misplaced := self._misplaced(self._calls_for):
            return misplaced
        if self._match == "exact" and not self._has_exact_pairing():
            return f"The required calls are out of order. {self._both_orders()}"
        return None

    def _unpaired_calls(self) -> list[int]:
        if self._match == "in_order":
            return []
        paired = set(self._call_of.values())
        return [place for place in range(len(self._calls)) if place not in paired]

    def _has_exact_pairing(self) -> bool:
        """Whether some calls are the required ones in order, and all the others optional.

        The search is over which call stands for each required entry. It runs only when every
        call has an entry, so the task's size bounds it, however long the run.
        """
        count = len(self._required)
        if len(self._calls) == count:
            return True
        entries_for: list[list[int]] = [[] for _ in self._calls]
        for entry, places in enumerate(self._calls_for):
            for place in places:
                entries_for[place].append(entry)
        optional_for = [tuple(e for e in entries if e >= count) for entries in entries_for]

        # The next entry, the first call still free, and what each call passed over could be.
        open_ends: list[tuple[int, int, tuple[tuple[int, ...], ...]]] = [(0, 0, ())]
        seen = set(open_ends)
        while open_ends:
            entry, start, passed_over = open_ends.pop()
            ahead = [[e for e in entries if e >= entry] for entries in entries_for[start:]]
            if len(pair_up([*passed_over, *ahead])) < len(passed_over) + len(ahead):
                continue
            if entry == count:
                return True
            for place in reversed(self._calls_for[entry]):
                if (
                    place < start
                    or self._first_unmatched_in_order(self._calls_for, entry + 1, place) is not None
                ):
                    continue
                skipped = tuple(sorted((*passed_over, *optional_for[start:place])))
                if (step := (entry + 1, place + 1, skipped)) not in seen:
                    seen.add(step)
                    open_ends.append(step)
        return False

    def _first_unmatched_in_order(
        self, calls_for: list[list[int]], first: int = 0, after: int = -1
    ) -> int | None:
        """Give each required entry its earliest call in order; return the first that has none."""
        for entry in self._required[first:]:
            if calls_for[entry]:
                after = next((place for place in calls_for[entry] if place > after), -1)
                if after < 0:
                    return entry
        return None

    def _misplaced(self, calls_for: list[list[int]]) -> str | None:
        entry = self._first_unmatched_in_order(calls_for)
        if entry is None:
            return None
        before = next(earlier for earlier in reversed(range(entry)) if calls_for[earlier])
        early = self._name_call(calls_for[entry][-1])
        return f"{early} should come after {self._name_entry(before)}. {self._both_orders()}"

    def _wrong_names(self) -> Failure | None:
        """The failure that shows in the tools' names alone, if there is one."""
        made = [call.name for call in self._calls]
        required = [self._entries[entry].name for entry in self._required]
        lacking = Counter(required) - Counter(made)
        surplus = Counter(made) - Counter(entry.name for entry in self._entries)
        missing = self._first_unpaired_entry(lambda e: not e.optional and e.name in lacking)
        extra = next((place for place in self._unpaired_calls() if made[place] in surplus), None)
        if missing is not None and extra is not None:
            wanted = self._name_entry(missing)
            return "wrong_call", f"{self._name_call(extra)} was made, and {wanted} was not."
        present = len(required) - lacking.total()
        if self._match != "any_order" and _longest_common(required, made) < present:
            by_name = [[p for p, name in enumerate(made) if name == wanted] for wanted in required]
            return "wrong_call", self._misplaced(by_name) or self._both_orders()
        if missing is not None:
            wanted = self._name_entry(missing)
            return "missing_call", f"The expected call {wanted} is missing. {self._both_orders()}"
        if extra is not None:
            known = any(entry.name == made[extra] for entry in self._entries)
            fault = "is one more than the task allows" if known else "was not expected"
            return "extra_call", f"{self._name_call(extra)} {fault}."
        return None

    def _wrong_arguments(self) -> str:
        """Describe a mismatch between an unpaired entry or call and one of the same name."""
        entry = self._first_unpaired_entry(lambda e: not e.optional)
        if entry is None:
            place = self._unpaired_calls()[0]
            entry = self._first_unpaired_entry(lambda e: e.name == self._calls[place].name)
            assert entry is not None
        else:
            place = self._nearest_call(self._entries[entry])
        call = self._calls[place]
        if call.status == "invalid":
            return f"{self._name_call(place)} broke the tool's schema: {shown(call.result)}."
        difference = arguments_mismatch(self._entries[entry].args, call.arguments)
        return f"In call {self._numbers[place]} ({call.name}), {difference}."

    def _nearest_call(self, entry: ExpectedCall) -> int:
        taken = {self._call_of.get(other) for other in self._required}
        paired = set(self._call_of.values())

        def distance(place: int) -> tuple[int, bool]:
            given = self._calls[place].arguments
            wrong = sum(not arguments_match({k: v}, given) for k, v in entry.args.items())
            return wrong, place in paired

        namesakes = (place for place, call in enumerate(self._calls) if call.name == entry.name)
        return min((place for place in namesakes if place not in taken), key=distance)

    def _first_unpaired_entry(self, wanted: Callable[[ExpectedCall], bool]) -> int | None:
        entries = enumerate(self._entries)
        return next((i for i, entry in entries if i not in self._call_of and wanted(entry)), None)

    def _name_call(self, place: int) -> str:
        call = self._calls[place]
        arguments = shown(call.arguments) if call.arguments else ""
        return f"Call {self._numbers[place]}, {call.name}({arguments}),"

    def _name_entry(self, position: int) -> str:
        entry = self._entries[position]
        return f"{entry.name}({shown(entry.args) if entry.args else ''})"

    def _both_orders(self) -> str:
        required = listing((self._entries[entry].name for entry in self._required), 12)
        made = listing((call.name for call in self._calls), 12)
        return f"Required: {required or 'no call'}. Made: {made or 'no call'}."


def _longest_common(first: list[str], second: list[str]) -> int:
    """The length of the longest common subsequence."""
    row = [0] * (len(second) + 1)
    for name in first:
        above, row = row, [0]
        for other, (diagonal, up) in zip(second, pairwise(above), strict=True):
            row.append(diagonal + 1 if name == other else max(up, row[-1]))
    return row[-1]
