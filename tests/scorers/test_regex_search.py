"""`$regex` finds what `re.search` finds, and no text can hold a worker up."""

import random
import re
from contextlib import suppress

import pytest

from sweepbench.records.runs import Answer, Run
from sweepbench.scorers.checks import CheckCrashed, check_run
from sweepbench.scorers.matching import regex_search
from sweepbench.scorers.matching.regex_search import is_found
from sweepbench.spec.task import Task

PARTS = r"a b É ß . ^ $ \b \w \W \d \s \Z [a-c] [^a\d] (a|b) (?=a) (?<!b) \1 | * + ? *? {2} {1,}"


@pytest.mark.filterwarnings("ignore:Possible nested set")
@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"^\w+$", "m²"),
        (r"\bcafe\b", "cafe\u0301"),
        (r"\s", "\x1c"),
        ("[[:alpha:]]", "b"),
        ("cat{e<=1}", "car"),
        ("(?i)i", "\u0131"),
    ],
)
def test_where_the_engines_differ_pythons_own_decides(pattern, text):
    assert is_found(pattern, text) == bool(re.search(pattern, text))


def test_random_patterns_give_pythons_answer():
    draw, answers = random.Random(0), []
    for _ in range(500):
        pattern = draw.choice(["", "(?i)", "(?ms)"]) + "".join(draw.choices(PARTS.split(), k=3))
        text = "".join(draw.choices("aabAéß1 \n", k=draw.randrange(6)))
        with suppress(re.error):
            answers.append(bool(re.search(pattern, text)))
            assert is_found(pattern, text) == answers[-1], (pattern, text)
    assert 30 < sum(answers) < len(answers) - 30


def test_a_search_without_end_is_the_checks_fault(monkeypatch):
    monkeypatch.setattr(regex_search, "LIMIT_SECONDS", 0.05)
    wanted = {"note": {"$regex": "(a|aa)+$"}}
    task = Task(task_id="t", task_class="c", prompt="Hi.", expected_state=wanted)
    states = {"notes": {"note": "a" * 80 + "!"}}
    run = Run(task_id="t", prompt="Hi.", steps=(), answer=Answer("Done."), states=states)
    with pytest.raises(CheckCrashed, match=r"\$regex .* took over 0.05 seconds"):
        check_run(task, run)
