"""Which tasks and how many runs go to the search, and which to the test."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, cycle, islice

from sweepbench.errors import SweepbenchError
from sweepbench.spec.record import fingerprint
from sweepbench.spec.seeded import seeded_order
from sweepbench.spec.study import Dataset
from sweepbench.spec.task import Task
from sweepbench.stats.paired import tasks_needed
from sweepbench.stats.significance import ALPHA

# Each class's tasks are dealt to the parts in this order.
_DEAL = ("test", "train", "validation", "test", "train")
# What tells two tasks with one prompt apart. Their checks do not: an answer learnt fits both.
_SITUATION = {
    *("follow_ups", "simulated_user", "earlier_messages"),
    *("state", "workspace_files", "agent_inputs"),
}
_MOST_REPEATS = 5
_LARGEST_MINIBATCH = 8


@dataclass(frozen=True, eq=False)
class SplitTask:
    task: Task
    # Its dataset's name with its part, so that no report pools training and test runs.
    dataset: str
    # The same for a task's duplicates, which are one sample.
    group: str


@dataclass(frozen=True)
class Design:
    seed: int
    train: Sequence[SplitTask]
    validation: Sequence[SplitTask]
    test: Sequence[SplitTask]
    # Of each test task on each side. A budget may allow fewer.
    repeats: int
    # The agent is improved under load, so the test also runs each side once without it.
    has_control: bool
    search_runs: int

    def test_runs(self, repeats: int) -> int:
        return 2 * len(self.test) * (repeats + self.has_control)

    @property
    def minibatch(self) -> int:
        return max(1, min(_LARGEST_MINIBATCH, len(self.train), self.search_runs // 8))

    @property
    def sample(self) -> Sequence[SplitTask]:
        """Their runs show which texts a user's own agent sends."""
        return self.train[: min(3, self.minibatch)]

    @property
    def most_proposals(self) -> int:
        return self.search_runs // self.minibatch


def design_of(
    datasets: Iterable[Dataset], seed: int, max_runs: int, has_control: bool, earlier_tests: int = 0
) -> Design:
    """The test gets up to half the runs for its tasks, and up to two fifths with repeats.

    `earlier_tests` changes nothing but how few tasks or runs are refused.
    """
    parts = _split(datasets, seed)
    _require_enough(parts, max_runs, has_control, earlier_tests)
    per_task = 2 * (1 + has_control)
    sizes = accumulate(map(len, parts["test"]))
    test = _tasks(parts["test"][: sum(size * per_task <= max_runs // 2 for size in sizes)])
    repeats = max(1, min(_MOST_REPEATS, max_runs * 2 // 5 // (2 * len(test)) - has_control))
    search_runs = max_runs - 2 * len(test) * (repeats + has_control)
    validation = _tasks(parts["validation"])[: search_runs // 5]
    return Design(seed, _tasks(parts["train"]), validation, test, repeats, has_control, search_runs)


def significance_level(earlier_tests: int) -> float:
    """Two-sided, for the next test on the same tasks.

    The nth test is wrongly passed at most ALPHA / (n * (n + 1)) of the time. However many there
    are, that adds up to less than ALPHA.
    """
    return 2 * ALPHA / ((earlier_tests + 1) * (earlier_tests + 2))


def words_in(text: str) -> tuple[str, ...]:
    """An id, an amount or an address is one word."""
    return tuple(re.findall(r"\w+(?:[-.@/:]\w+)*", unicodedata.normalize("NFKC", text).casefold()))


def wordings_of(task: Task) -> list[str]:
    """A hash for each way in which the task is asked."""
    situation = task.model_dump(mode="json", include=_SITUATION, exclude_defaults=True)
    files = [attachment.sha256 for attachment in task.attachments]
    return [
        fingerprint([words_in(text), situation, files]) for text in (task.prompt, *task.paraphrases)
    ]


_Parts = dict[str, list[list[SplitTask]]]


def _split(datasets: Iterable[Dataset], seed: int) -> _Parts:
    """Each part's groups of duplicates, in a random order, so that the first few are a sample."""
    groups = _groups(datasets)
    by_class = sorted(
        seeded_order(groups, seed), key=lambda key: min(t.task_class for _, t in groups[key])
    )
    part_of = dict(zip(by_class, cycle(_DEAL)))
    parts: _Parts = {part: [] for part in _DEAL}
    for key in seeded_order(groups, f"{seed}:sample"):
        part = part_of[key]
        parts[part].append([SplitTask(task, f"{name}.{part}", key) for name, task in groups[key]])
    return parts


def _groups(datasets: Iterable[Dataset]) -> dict[str, list[tuple[str, Task]]]:
    """Tasks that share a wording, directly or through another task, with their datasets' names."""
    tasks = [(each.name, task, wordings_of(task)) for each in datasets for task in each.tasks]
    linked: dict[str, set[str]] = {}
    for *_, wordings in tasks:
        joined = set(wordings).union(*(linked.get(wording, ()) for wording in wordings))
        linked |= dict.fromkeys(joined, joined)
    groups: dict[str, list[tuple[str, Task]]] = {}
    for name, task, wordings in sorted(tasks, key=lambda each: (each[0], each[1].task_id)):
        groups.setdefault(min(linked[wordings[0]]), []).append((name, task))
    return groups


def _tasks(groups: Iterable[list[SplitTask]]) -> list[SplitTask]:
    return [task for group in groups for task in group]


def _require_enough(parts: _Parts, max_runs: int, has_control: bool, earlier_tests: int) -> None:
    needed = tasks_needed(significance_level(earlier_tests) / 2)
    why = f"With fewer than {needed} test tasks, even a perfect repair could be chance"
    why += ", since these have been used in a test before." if earlier_tests else "."
    if len(parts["test"]) < needed:
        total = next(n for n in count() if [*islice(cycle(_DEAL), n)].count("test") == needed)
        raise SweepbenchError(
            f"improve needs at least {total} different tasks, and the spec has "
            f"{sum(map(len, parts.values()))}. Two in five are kept for the test. {why} "
            "Add tasks: it takes about 120 to show a gain of 15 points."
        )
    if max_runs < (least := 4 * (1 + has_control) * len(_tasks(parts["test"][:needed]))):
        raise SweepbenchError(f"--max-runs is {max_runs}, but must be at least {least}. {why}")
