"""Workbooks, and files in the shapes of other evaluation tools."""

import json
import random
import zipfile
from datetime import date, datetime

import pytest
import yaml
from openpyxl import Workbook

from tests.support.spec_folder import spec_folder  # noqa: F401

HEADER = ["Task ID", "Prompt", "Category", "Gold end state"]
ROW = [7, "Capital of France?", "maps", "Paris"]
QA = {"question": "prompt", "answer": "gold_end_state"}


def workbook(folder, change=None, entry=None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(folder.path / "t.xlsx")
    folder.spec(datasets=[{"path": "t.xlsx"} | (entry or {})])
    return folder


def edit_sheet(folder, old, new):
    path = folder.path / "t.xlsx"
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(old, new))


def jsonl(folder, rows, fields=None):
    folder.write("t.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    folder.spec(datasets=[{"path": "t.jsonl", "fields": fields}])
    return folder


def tasks(folder):
    return folder.load().datasets[0].tasks


def paste_the_proposal(folder):
    problem = folder.problem()
    folder.spec(datasets=[yaml.safe_load(problem[problem.index("{path:") :])])
    return folder


def test_a_workbook_as_people_save_it(folder):
    def decorate(book):
        sheet = book["Tasks"]
        for cells in ("A1:D1", "C4:C6"):
            sheet.merge_cells(cells)
        sheet["A6"].number_format = "000"
        sheet["H9000"].number_format = "0.00"
        book["Old"].sheet_state = "hidden"

    rows = [["Our tasks"], [], HEADER, ROW, [], [8.0, "When?_x000D_\nSay.", None, date(2027, 3, 8)]]
    notes = [["prompt", "What is asked"]]
    workbook(
        folder, decorate, Notes=notes, Tasks=[*rows, [None] * 5 + ["ask Jo"]], Old=[HEADER, ROW]
    )
    assert [(t.task_id, t.prompt, t.task_class, t.gold_end_state) for t in tasks(folder)] == [
        ("7", "Capital of France?", "maps", "Paris"),
        ("008", "When?\nSay.", "maps", "2027-03-08"),
    ]
    assert "t.xlsx: read the sheet 'Tasks', and not 'Notes', 'Old'." in folder.load().notices


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1e20, "General", "100000000000000000000"),
        (0.125, "0.0%", "12.5%"),
        (datetime(2027, 3, 8, 9, 30), "d/m/yy h:mm", "2027-03-08T09:30:00"),
    ],
)
def test_a_cell_reads_as_its_author_means_it(folder, value, number_format, text):
    def formatted(book):
        book["Tasks"]["D2"].number_format = number_format

    assert (
        workbook(folder, formatted, Tasks=[HEADER, [*ROW[:3], value]]).task().gold_end_state == text
    )


def test_a_formula_gives_its_result_and_never_its_text(folder):
    workbook(folder, Tasks=[HEADER, [*ROW[:3], "=6*7"]])
    assert "t.xlsx:2: gold_end_state: this formula has never been calculated" in folder.problem()
    edit_sheet(folder, b"</f><v />", b"</f><v>42</v>")
    assert folder.task().gold_end_state == "42"


def test_formatting_far_below_the_table_does_not_count_as_cells(folder):
    def format_far_cell(book):
        book["Tasks"]["ZZ100000"].number_format = "0.00"

    assert workbook(folder, format_far_cell, Tasks=[HEADER, ROW]).task().task_id == "7"


def test_several_sheets_of_tasks_need_a_choice(folder):
    sheets = {"A": [HEADER, ROW], "B": [HEADER, [9, *ROW[1:]]]}
    assert "'A', 'B' all hold tasks. Add `sheet: NAME`" in workbook(folder, **sheets).problem()
    assert workbook(folder, entry={"sheet": "B"}, **sheets).task().task_id == "9"
    assert "Name one of 'A', 'B'" in workbook(folder, entry={"sheet": "C"}, **sheets).problem()


def test_a_workbook_that_unpacks_past_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr("sweepbench.loading.formats.workbook.MAX_UNPACKED_BYTES", 1_000_000)
    edit_sheet(workbook(folder, A=[HEADER, ROW]), b"<sheetData>", b"<sheetData>" + b" " * 3_000_000)
    assert "it unpacks to 3 MB, and the limit is 1 MB" in folder.problem()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.xls", b"\xd0\xcf\x11\xe0", ".xls workbooks cannot be read. Save it as .xlsx"),
        ("t.ods", b"PK\x03\x04", ".ods workbooks cannot be read"),
        ("t.xlsx", b"\xd0\xcf\x11\xe0", "it has a password"),
        ("t.xlsx", b"id,prompt", "not an Excel workbook"),
    ],
)
def test_other_workbooks_are_refused(folder, name, content, message):
    folder.write(name, content)
    folder.spec(datasets=[name])
    assert message in folder.problem()


def test_a_workbook_under_another_suffix_is_not_read_as_text(folder):
    (workbook(folder, A=[HEADER, ROW]).path / "t.xlsx").rename("t.csv")
    folder.spec(datasets=["t.csv"])
    assert "spreadsheetml" in folder.problem()


def test_the_proposal_for_a_workbook_works_as_pasted(folder):
    workbook(folder, A=[["Quiz"], ["Question", "Expected answer"], ["Capital of France?", "Paris"]])
    task = paste_the_proposal(folder).task()
    assert (task.prompt, task.expected_answer.value) == ("Capital of France?", ("Paris",))


def test_openai_evals(folder):
    system, user = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Where?"}
    earlier = [user, {"role": "assistant", "content": [{"type": "text", "text": "Here."}]}, user]
    rows = [{"input": [system, user], "ideal": ["Rome"]}, {"input": earlier, "ideal": ["Oslo", 7]}]
    assert [
        (t.prompt, t.expected_answer.value) for t in tasks(paste_the_proposal(jsonl(folder, rows)))
    ] == [
        ("Be brief.\n\nWhere?", ("Rome",)),
        ("user: Where?\n\nassistant: Here.\n\nuser: Where?", ("Oslo", "7")),
    ]


def test_inspect_with_choices(folder):
    row = {
        "id": 3,
        "input": "Which?",
        "choices": ["Oslo", "Rome"],
        "target": "B",
        "metadata": {"a": 1},
    }
    task = paste_the_proposal(jsonl(folder, [row])).task()
    assert (task.task_id, task.prompt, task.metadata) == (
        "3",
        "Which?\n\nA) Oslo\nB) Rome",
        {"a": 1},
    )
    assert task.expected_answer.value == ("B",)


def test_promptfoo(folder):
    text = (
        "query,__expected1,__expected2\n"
        "Where?,contains: New York,llm-rubric: Is polite\nWhat?,python,\n"
    )
    folder.write("t.csv", text)
    folder.spec(datasets=["t.csv"])
    found = tasks(paste_the_proposal(folder))
    assert [(t.gold_end_state, t.min_overlap, list(t.criteria)) for t in found] == [
        ("New York", 1, ["Is polite"]),
        ("python", 0.5, []),
    ]
    folder.write("t.csv", text + "How?,is-json,\n")
    assert "t.csv:4: expected1: the assertion 'is-json' has no counterpart" in folder.problem()


@pytest.mark.parametrize("fields", [QA, {field: column for column, field in QA.items()}])
def test_either_direction_and_any_format_give_the_same_task(folder, fields):
    task = jsonl(folder, [{"question": "Six sevens?", "answer": 42}], fields).task()
    folder.write("t.csv", "Quiz\nQuestion;Answer\nSix sevens?;42\n")
    folder.spec(datasets=[{"path": "t.csv", "fields": fields}])
    assert folder.task() == task
    assert task.gold_end_state == "42"


def test_ids_survive_moves_corrections_and_duplicates(folder):
    rows = [{"question": f"Question {n % 4}?", "answer": f"word{n}"} for n in range(6)]

    def ids():
        return {task.gold_end_state: task.task_id for task in tasks(jsonl(folder, rows, QA))}

    before = ids()
    assert len(set(before.values())) == 6
    assert sum("asks the same as" in notice for notice in folder.load().notices) == 2
    for seed in range(5):
        random.Random(seed).shuffle(rows)
        assert ids() == before
    rows = [{"question": "Question 3?", "answer": "corrected"}]
    assert ids() == {"corrected": before["word3"]}


def test_a_prompt_that_looks_like_a_list_stays_as_written(folder):
    assert jsonl(folder, [{"question": "[1, 2]", "answer": "sum"}], QA).task().prompt == "[1, 2]"


def test_an_id_ignores_spacing_and_the_form_of_accents(folder):
    rows = ({"question": q, "answer": "yes7"} for q in ("Café now?", " Cafe\u0301\xa0now?"))
    assert len({jsonl(folder, [row], QA).task().task_id for row in rows}) == 1


def test_nested_and_clashing_columns(folder):
    row = {"vars": {"q": "Capital?"}, "prompt": "{{q}}", "state": "Ohio", "answer": "Columbus"}
    fields = {"vars.q": "prompt", "state": "metadata", "answer": "gold_end_state"}
    task = jsonl(folder, [row], fields).task()
    assert (task.prompt, task.state, task.metadata["state"]) == ("Capital?", {}, "Ohio")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"question": "promt"}, "Did you mean 'prompt'?"),
        (QA | {"anser": "reference_reply"}, "has a value for 'anser'. Its columns are 'question'"),
        ({"question": "task_id", "answer": "id"}, "two columns are mapped to task_id"),
        (["question"], "as in {question: prompt}"),
    ],
)
def test_a_wrong_mapping_is_explained(folder, fields, message):
    assert message in jsonl(folder, [{"question": "Where?", "answer": "Rome"}], fields).problem()


def multiple_choice(folder, answers, choices=("Oslo", "Rome", "Bern"), column="label"):
    rows = [{"q": f"Question {n}?", "choices": choices, column: a} for n, a in enumerate(answers)]
    return jsonl(folder, rows, {"q": "prompt", "choices": "prompt", column: "acceptance_criteria"})


@pytest.mark.parametrize("answers", [(0, 2), (1, 3), (["0"], 2.0)])
def test_an_answer_that_counts_to_a_choice_becomes_that_choice(folder, answers):
    assert [list(task.criteria) for task in tasks(multiple_choice(folder, answers))] == [
        ['The reply\'s answer agrees with "A) Oslo".'],
        ['The reply\'s answer agrees with "C) Bern".'],
    ]


def test_numbers_that_could_count_from_either_end_are_refused(folder):
    assert "count from 0 or 1" in multiple_choice(folder, (1, 2)).problem()


def test_numbers_that_are_the_choices_stay(folder):
    found = tasks(multiple_choice(folder, (1, 3), choices=(3, 1, 9), column="answer"))
    assert [list(task.criteria) for task in found] == [
        ['The reply\'s answer agrees with "1".'],
        ['The reply\'s answer agrees with "3".'],
    ]


def test_the_working_before_a_final_answer_is_not_the_answer(folder):
    row = {"question": "What does she earn?", "answer": "She sells 9 eggs at $2.\n#### 18"}
    assert jsonl(folder, [row], QA).task().gold_end_state == "18"


def test_short_answers_are_proposed_as_final_ones_and_long_ones_for_overlap(folder):
    row = {
        "question": "She has 2 of 4. How many are gone?",
        "answer": "4 - 2 = 2 are gone.\n#### 2",
    }
    assert paste_the_proposal(jsonl(folder, [row])).task().expected_answer.value == ("2",)
    assert jsonl(folder, [row], QA).task().gold_end_state == "2"
    row = {"question": "Why?", "expected_answer": "Air scatters blue light more than it does red."}
    assert paste_the_proposal(jsonl(folder, [row])).task().gold_end_state == row["expected_answer"]
