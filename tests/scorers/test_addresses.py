import random

import pytest

from sweepbench.scorers.matching.matchers import (
    arguments_match,
    example,
    matcher_problems,
    matches,
)

ANN = {"$email": "ann@example.com"}


@pytest.mark.parametrize(
    "written",
    [
        "ann@example.com",
        " Ann@Example.COM ",
        "<ann@example.com>",
        "Ann Lee <ann@example.com>",
        "Dr. Ann O'Lee <ann@example.com>",
        "Siobhán 李 <ann@example.com>",
        '"Lee, Ann" <ann@example.com>',
        "Lee, Ann <ann@example.com>",
        "Ann Lee (Sales) <ann@example.com>",
        '"ann@example.com" <ann@example.com>',
        "ann@example.com (Ann Lee)",
        "ann@example.com;",
        "ann@example.com, ANN@example.com",
        ["Ann <ann@example.com>"],
    ],
)
def test_the_right_recipient_is_accepted_however_written(written):
    assert matches(ANN, written)


@pytest.mark.parametrize(
    "written",
    [
        "eve@example.com",
        "joann@example.com",
        "ann@example.com.evil.example",
        "ann@example.com, eve@example.com",
        "ann@example.com; eve@example.com",
        "ann@example.com eve@example.com",
        "ann@example.com\nBcc: eve@example.com",
        "ann@example.com <eve@example.com>",
        '"ann@example.com" <eve@example.com>',
        "eve@example.com <ann@example.com>",
        "<ann@example.com> <eve@example.com>",
        "ann@example.com, everyone",
        ["ann@example.com", "eve@example.com"],
        ["ann@example.com", 7],
        "Ann Lee",
        "",
        None,
    ],
)
def test_anyone_else_is_refused(written):
    assert not matches(ANN, written)


def test_a_list_is_matched_in_any_order_and_an_empty_one_means_nobody():
    both = {"$email": ["ann@example.com", "bo@example.com"]}
    assert matches(both, "Bo <bo@example.com>; ann@example.com")
    assert matches(both, example(both))
    assert not matches(both, "ann@example.com")
    nobody = {"cc": {"$email": []}}
    assert all(arguments_match(nobody, given) for given in ({}, {"cc": ""}, {"cc": []}))
    assert not arguments_match(nobody, {"cc": "everyone"})


def test_an_operand_that_is_no_address_is_a_problem():
    [problem] = matcher_problems({"to": {"$email": "Ann"}})
    assert problem == 'At to: $email takes an email address, or a list of them, not "Ann".'


def test_no_punctuation_lets_a_stranger_in():
    dice = random.Random(0)
    for _ in range(1500):
        parts = ["ann@example.com", "eve@example.com", *dice.choices(" ,;:<>()[]\\\n.@", k=4)]
        dice.shuffle(parts)
        assert not matches(ANN, "".join(parts)), parts
