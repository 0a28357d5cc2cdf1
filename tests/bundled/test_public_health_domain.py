import json
import math
import runpy
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.scorers.matching.ranking import keywords
from tests.support.randomized import seeded

ROOT = Path(__file__).parents[2]
DOMAIN = ROOT / "domains/public_health"
DOCUMENTS = {path.stem: path.read_text("utf-8") for path in sorted(DOMAIN.glob("documents/*.md"))}
DATASET = (ROOT / "datasets/public_health_v1.jsonl").read_text("utf-8")
TASKS = [json.loads(line) for line in DATASET.splitlines()]

tools = SimpleNamespace(**runpy.run_path(str(DOMAIN / "tools.py")))


def calculate(expression):
    return tools.calculator({}, expression)["result"]


def test_the_library_is_substantial():
    assert len(DOCUMENTS) >= 12
    for name, text in DOCUMENTS.items():
        assert text.startswith("# "), name
        assert len(text.replace("#", "").split()) >= 450, name


def test_search_finds_each_document_by_its_title():
    for name, text in DOCUMENTS.items():
        title = text.splitlines()[0].removeprefix("# ")
        best = tools.web_search({}, title)[0]
        assert (best["document_id"], best["title"]) == (name, title)


def test_a_snippet_is_the_sentence_that_fits_the_query():
    [result] = tools.web_search({}, "Who traced cholera to a pump?", max_results=1)
    assert result["snippet"] == (
        "In 1854 John Snow traced an outbreak of cholera in Soho, London, "
        "to the water pump on Broad Street."
    )


def test_search_keeps_to_max_results_and_may_find_nothing():
    assert len(tools.web_search({}, "vaccine")) == 3
    assert len(tools.web_search({}, "vaccine", max_results=7)) == 7
    assert tools.web_search({}, "saxophone") == []


def test_extractor_returns_a_whole_document_or_one_section():
    assert tools.content_extractor({}, "measles")["text"] == DOCUMENTS["measles"]
    section = tools.content_extractor({}, "measles", "signs and course")
    assert section["section"] == "Signs and course"
    assert f"## Signs and course\n\n{section['text']}\n\n## Complications" in DOCUMENTS["measles"]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_quiz_blanks_true_sentences_and_is_always_the_same(name):
    questions = tools.quiz_generator({}, name, 5)["questions"]
    assert len({item["answer"] for item in questions}) == 5
    assert tools.quiz_generator({}, name, 2)["questions"] == questions[:2]
    for item in questions:
        assert item["question"].replace("_____", f"**{item['answer']}**") in DOCUMENTS[name]
        assert item["answer"].casefold() not in item["question"].casefold()
        assert len(set(item["options"])) == 4
        assert item["answer"] in item["options"]


def test_the_right_option_has_no_fixed_place():
    questions = [item for name in DOCUMENTS for item in tools.quiz_generator({}, name)["questions"]]
    assert {item["options"].index(item["answer"]) for item in questions} == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("web_search", [" "], "query is empty"),
        ("web_search", ["polio", 0], "from 1 to 10"),
        ("content_extractor", ["mumps"], "The ids: .*measles"),
        ("content_extractor", ["../documents/measles"], "no document"),
        ("content_extractor", ["measles", "Cost"], "Its sections: Transmission; "),
        ("quiz_generator", ["measles", 0], "from 1 to 6"),
        ("quiz_generator", ["measles", 7], "from 1 to 6"),
    ],
)
def test_a_bad_call_says_what_would_work(tool, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(tools, tool)({}, *arguments)


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        (" (1 - 1/4)\n * 100", 75),
        ("1 + 2^3 * 2", 17),
        ("-2**2", -4),
        ("2**-2", 0.25),
        ("2**64", 18446744073709551616),
        ("0.1 + 0.2", 0.3),
        ("ceil(100 * 0.07)", 7),
        ("floor(1 / 49 * 49)", 1),
        ("2 / 3", 0.666666666667),
        ("round(2.5) + round(-0.125, 2)", 2.87),
        ("sqrt(16) + ln(e) + log10(1e3) + log(8, 2)", 11),
        ("max(1, abs(-3), min(2, 9))", 3),
        ("round(1.0001 ** 10000, 4)", 2.7181),
        ("-" * 198 + "1", 1),
    ],
)
def test_calculator(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("9**9**9", "too large"),
        ("(10**99) * (10**99)", "too large"),
        ("exp(1000)", "too large"),
        ("1e999", "too large"),
        ("1+" * 200 + "1", "over 200 characters"),
        ("1 / (2 - 2)", "divides by zero"),
        ("sqrt(-1)", "not defined"),
        ("(-8) ** 0.5", "not defined"),
        ("sqrt()", "not defined"),
        ("round(1, 10**50)", "not defined"),
        ("", "Cannot read"),
        ("(" * 200, "Cannot read"),
        ("~" * 199 + "1", "Cannot work out"),
        ("50% + 3", "Write 5% as 0.05"),
        ("1,000 * 2", "1,000 as 1000"),
        ("len('abc')", "Cannot work out"),
        ("(1).real", "Cannot work out"),
        ("'a' * 3", "Cannot work out"),
        ("True + 1", "Cannot work out"),
        ("2j", "Cannot work out"),
    ],
)
def test_calculator_refuses(expression, message):
    with pytest.raises(ValueError, match=message):
        calculate(expression)


def combine(left, right):
    (left_text, a), (right_text, b) = left, right
    values = {"+": a + b, "-": a - b, "*": a * b} | ({"/": a / b} if b else {})
    return st.sampled_from(
        [(f"({left_text} {sign} {right_text})", value) for sign, value in values.items()]
    )


sums = st.recursive(
    st.decimals(-999, 999, places=2).map(lambda number: (str(number), Fraction(number))),
    lambda parts: st.tuples(parts, parts).flatmap(lambda pair: combine(*pair)),
    max_leaves=8,
)


@seeded(150)
@given(sums)
def test_calculator_agrees_with_exact_arithmetic(case):
    expression, value = case
    assert math.isclose(calculate(expression), value, rel_tol=1e-11)


wild = st.recursive(
    st.sampled_from(["0", "9", "(-9)", "0.5", "1e99", "1e-300", "pi", "x", "()"]),
    lambda parts: st.builds(
        str.format,
        st.sampled_from(["({}**{})", "({}/{})", "({}*{})", "round({},{})", "log({},{})", "{}{}"]),
        parts,
        parts,
    ),
    max_leaves=8,
)


@seeded(150)
@given(wild | st.text(max_size=20))
@pytest.mark.slow
def test_any_expression_gives_a_bounded_number_or_a_value_error(expression):
    try:
        result = calculate(expression)
    except ValueError:
        return
    assert abs(result) <= 1e100


@pytest.mark.parametrize(
    "task", [task for task in TASKS if task["oracle_plan"]], ids=lambda task: task["task_id"]
)
def test_the_oracle_plan_finds_the_gold_answer(task):
    calls = task["oracle_plan"]
    *_, last = (getattr(tools, call["tool_name"])({}, **call["arguments"]) for call in calls)
    gold = keywords(task["gold_end_state"])
    if calls[-1]["tool_name"] == "calculator":
        [number] = gold
        assert round(last["result"], len(number.partition(".")[2])) == float(number)
    elif calls[-1]["tool_name"] == "quiz_generator":
        assert keywords(" ".join(item["answer"] for item in last["questions"])) == gold
    else:
        assert set(gold) <= set(keywords(str(last)))


def test_each_reference_reply_gives_a_gold_answer_that_its_question_does_not():
    answerable = [task for task in TASKS if task["task_type"] != "adversarial"]
    assert (len(TASKS), len(answerable)) == (40, 34)
    for task in answerable:
        gold = set(keywords(task["gold_end_state"])) - set(keywords(task["prompt"]))
        assert gold, task["task_id"]
        assert gold <= set(keywords(task["reference_reply"])), task["task_id"]
