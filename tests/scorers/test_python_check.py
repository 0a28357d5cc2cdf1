import json
import re
import sqlite3
from contextlib import closing
from decimal import Decimal
from functools import partial
from types import SimpleNamespace

import jsonschema
import numpy
import pytest

from sweepbench.scorers.python_check import score_by_function
from sweepbench.scorers.scorer import CheckCrashed
from tests.support.scoring import run_replying

RIGHT, WRONG = '{"total": 42}', "I could not find it."


def outcome(function, reply):
    try:
        return score_by_function("c", "c", partial(function, run_replying(reply)), function).value
    except CheckCrashed:
        return "error"


def searches(run):
    return re.search(r"\b42\b", run.reply)


def forgets_to_fail(run):  # noqa: RET503
    if "42" in run.reply:
        return True


def only_asserts(run):
    def has(text):
        return text in run.reply

    assert has("42")


def only_gives_reasons(run):  # noqa: RET503
    if "42" not in run.reply:
        return f"No total in {run.reply}"


def parses(run):
    data = json.loads(
        run.reply,
    )
    return data["total"] == 42


def reads_a_group(run):
    found = re.search(r"\d+", run.reply)
    return int(found.group()) == 42


def last_number(run):
    return [int(word) for word in re.findall(r"\d+", run.reply)][-1]


def uses_a_helper(run):
    return last_number(run) == 42


@pytest.mark.parametrize(
    "check",
    [
        *(searches, forgets_to_fail, only_asserts, only_gives_reasons),
        *(parses, reads_a_group, uses_a_helper, partial(searches)),
        lambda run: numpy.bool_("42" in run.reply),
        lambda run: run.reply.count("42"),
        lambda run: re.findall("42", run.reply),
        lambda run: float(run.reply.split(":")[1].strip("}")) == 42,
    ],
)
def test_a_check_passes_the_right_reply_and_fails_the_wrong_one(check):
    assert (outcome(check, RIGHT), outcome(check, WRONG)) == (True, False)


@pytest.mark.parametrize("reply", ["{}", "[]", "7", "null", '"total"'])
def test_json_of_another_shape_fails(reply):
    assert outcome(parses, reply) is False


def validates(run):
    jsonschema.validate(json.loads(run.reply), {"required": ["total"]})


def runs_a_query(run):
    with closing(sqlite3.connect(":memory:")) as connection:
        return connection.execute(run.reply).fetchall() == [(42,)]


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        (validates, RIGHT, "{}"),
        (runs_a_query, "SELECT 42", "SELEC 42"),
        (lambda run: re.fullmatch(run.reply, "42"), r"\d+", "(4"),
        (lambda run: 4 / len(run.reply.split()) > 1, RIGHT, ""),
    ],
)
def test_a_reply_that_another_parser_rejects_fails(check, right, wrong):
    assert (outcome(check, right), outcome(check, wrong)) == (True, False)


@pytest.mark.parametrize(
    "wrapped",
    [
        lambda ok: (ok, "why"),
        lambda ok: (float(ok), "why"),
        lambda ok: [numpy.bool_(ok)],
        lambda ok: {"score": int(ok)},
        lambda ok: SimpleNamespace(passed=ok),
    ],
)
def test_a_wrapped_verdict_is_an_error_either_way_so_that_no_rate_is_of_passes_alone(wrapped):
    outcomes = {outcome(lambda run: wrapped("42" in run.reply), reply) for reply in (RIGHT, WRONG)}
    assert outcomes == {"error"}


def test_a_call_that_was_never_made_fails():
    assert outcome(lambda run: run.tool_calls[0].name == "look", RIGHT) is False


async def never_awaited(run):
    return False


@pytest.mark.parametrize(
    "check",
    [
        never_awaited,
        lambda run: (False, "no total"),
        lambda run: {"passed": False},
        lambda run: (word == "42" for word in run.reply),
        lambda run: 0.2,
        lambda run: Decimal("0.2"),
        lambda run: numpy.float32(0.2),
        lambda run: run.reply.find("43"),
        lambda run: [re.search(word, run.reply) for word in ("42", "43")],
        lambda run: float("nan"),
        lambda run: run.reply.isdigit,
        lambda run: run.reply.lowr() == "42",
        lambda run: run.reply == run.metadata["misspelt"],
        lambda run: json.loads("its own bad data"),
    ],
)
def test_a_mistake_of_the_check_is_no_verdict(check):
    assert outcome(check, RIGHT) == "error"
