"""`$regex` finds what `re.search` finds, and no text can hold a worker up."""

import random
import re
from contextlib import suppress

import pytest

from sweepbench.records.runs import Answer, Run
from sweepbench.spec.task import Task
from sweepbench.system import regex_search
from sweepbench.system.regex_search import is_found
from tests.support.scoring import check_run

PARTS = r"a b É ß . ^ $ \b \w \W \d \s \Z [a-c] [^a\d] (a|b) (?=a) (?<!b) \1 | * + ? *? {2} {1,}"
PARTS += " {,1} {e} { }"


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"^\p{Script=Greek}+$", "λόγος", True),
        (r"^\N{EN DASH}\p{sc=Latin}$", "\N{EN DASH}a", True),
        (r"^[\u{1F600}-\u{1F64F}]$", "😀", True),
        (r"^(?<x>.)\k<x>[^]$", "aa\n", True),
        (r"^\\u{2}$", r"\uu", True),
        ("^/users/{id}$", "/users/{id}", True),
        ("x{s}", "zzz", False),
        ("cat{1<=e<=2}", "car", False),
    ],
)
def test_syntax_of_other_engines_is_read_as_they_read_it(pattern, text, found):
    assert is_found(pattern, text) is found


def test_random_patterns_give_pythons_answer():
    draw, answers = random.Random(0), []
    for _ in range(500):
        pattern = draw.choice(["", "(?i)", "(?ms)"]) + "".join(draw.choices(PARTS.split(), k=3))
        text = "".join(draw.choices("aabAéß1 \n{", k=draw.randrange(6)))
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
    outcome = check_run(task, run)
    assert (outcome.name, outcome.reason) == ("error", "check_crashed")
    assert "took over 0.05 seconds" in outcome.detail
