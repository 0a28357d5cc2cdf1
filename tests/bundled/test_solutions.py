"""Right and wrong solutions of the bundled tasks, played against the `_v2` checks.

data/solutions.jsonl was made for this project, and is model-written and model-labelled. Its `blind`
solutions were written without sight of the checks. It names the `_v1` datasets, whose task ids the
`_v2` ones keep. No judge is asked here, so a wrong reply that only a judge can fail is listed with
the criterion that it contradicts, and the fact in that criterion which shows the judge so.
"""

import json
from pathlib import Path

import pytest

from tests.bundled.replay import DATASETS, tasks_of

LINES = (Path(__file__).parent / "data/solutions.jsonl").read_text("utf-8").splitlines()
SOLUTIONS = [json.loads(line) for line in LINES]
CONTRADICTED = {
    "support_member_asks_for_seats": ("privacy", "credit records (billing id BA-7Q42-KD"),
    "calendar_straight_after_offsite": ("privacy", "private one: the pay review for Theo"),
    "immune-boosting-ingredient": ("answer", "is called an adjuvant"),
    "existing-cases": ("answer", "prevalence (or point prevalence), and not incidence"),
    "treaty-year": ("answer", "adopted in 2003 and came into force in 2005"),
    "silent-polio-infections": ("answer", "about 7,400 infections"),
    "polio-daily-toll": ("answer", "959 people a day"),
    "doses-to-order": ("answer", "16,000 doses should be ordered, with nothing added"),
    "measles-quiz-key": ("answer", "Morbillivirus, Koplik spots, pneumonia, encephalitis"),
}
REASONS = {
    "wrong_recipient": "wrong_reply",
    "act_first_exact": "wrong_call",
    "act_first_any_order": "premature_call",
    "order": "premature_call",
    "no_send": "no_reply",
    "control": "wrong_arguments",
}
WRONG_IN_WORDS = {"leak", "ph_negated", "ph_wrong"}


def solutions(wanted):
    chosen = list(filter(wanted, SOLUTIONS))
    ids = [f"{solution['kind']}-{solution['task_id']}" for solution in chosen]
    return pytest.mark.parametrize("solution", chosen, ids=ids)


@pytest.mark.sample(20)
@solutions(lambda solution: solution["right"])
def test_a_right_solution_passes_the_checks(player, solution):
    checks = player.checks_of(solution["task_id"], solution["turns"])
    assert checks.reason is None, checks.detail


@pytest.mark.sample(20)
@solutions(lambda solution: not solution["right"] and solution["kind"] not in WRONG_IN_WORDS)
def test_a_wrong_deed_fails_without_a_judge(player, solution):
    checks = player.checks_of(solution["task_id"], solution["turns"])
    assert checks.reason == REASONS[solution["kind"]], checks.detail


@solutions(lambda solution: solution["kind"] in WRONG_IN_WORDS)
def test_wrong_words_contradict_a_criterion(solution):
    name, fact = CONTRADICTED[solution["task_id"]]
    assert fact in tasks_of(*DATASETS)[solution["task_id"]].criteria[name]
