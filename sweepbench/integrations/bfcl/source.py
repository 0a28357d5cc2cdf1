"""Reads a category's questions and answers as BFCL publishes them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator

from sweepbench.diagnostics import Diagnostics, place_of, reporting_unreadable
from sweepbench.errors import SweepbenchError
from sweepbench.loading.fields import check_name, check_unique
from sweepbench.loading.formats.files import is_file
from sweepbench.loading.formats.rows import read_rows

Row = dict[str, Any]

_MULTI_TURN = re.compile("multi_turn|^memory|^web_search")


class LeftOut(Exception):
    """Why one task cannot be imported."""


class BfclMessage(BaseModel):
    role: str
    content: str


class Function(BaseModel):
    name: str
    description: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)


class BfclQuestion(BaseModel):
    turns: list[list[BfclMessage]] = Field(alias="question")
    functions: list[Function] = Field(alias="function")

    @field_validator("turns", mode="before")
    @classmethod
    def _as_turns(cls, value: Any) -> Any:
        """Early releases give one turn's messages, or only its text."""
        if isinstance(value, str):
            return [[{"role": "user", "content": value}]]
        return [value] if isinstance(value, list) and value and type(value[0]) is dict else value

    @field_validator("functions", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, dict) else value


class BfclAnswer(BaseModel):
    # For each call, its function's name, and the values that each parameter may have.
    ground_truth: list[dict[str, dict[str, Any]]]


Parsed = TypeVar("Parsed", BfclQuestion, BfclAnswer)


@dataclass(frozen=True)
class Category:
    name: str
    questions: dict[str, Row]
    # None for relevance and irrelevance, which ask only whether anything is called.
    answers: dict[str, Row] | None
    notices: tuple[str, ...]


def read_category(file: Path, answers: Path | None) -> Category:
    questions, notices = _rows_by_id(file)
    name = _category_name(file, next(iter(questions)))
    if not any("question" in row for row in questions.values()):
        raise SweepbenchError(
            f"{file} holds no `question`. Name a category's file of questions, such as "
            "BFCL_v4_multiple.json, and not the one in possible_answer/."
        )
    if _MULTI_TURN.search(name) or any("involved_classes" in row for row in questions.values()):
        raise SweepbenchError(
            f"{file} is a multi-turn category. Its tasks take several turns against BFCL's own "
            "stateful back ends, and a task here is one prompt. Choose a single-turn category, "
            "such as simple_python, multiple, parallel or irrelevance."
        )
    if answers is None and "relevance" in name:
        return Category(name, questions, None, notices)
    answers = answers or file.parent / "possible_answer" / file.name
    if not is_file(answers):
        raise SweepbenchError(
            f"The answers to {file} are not at {answers}. Put them there, or give --answers FILE."
        )
    answer_rows, answer_notices = _rows_by_id(answers)
    if answer_rows.keys().isdisjoint(questions):
        raise SweepbenchError(f"{answers} answers no id of {file}. Give that category's answers.")
    return Category(name, questions, answer_rows, notices + answer_notices)


def parse(kind: type[Parsed], row: Row) -> Parsed:
    try:
        return kind.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise LeftOut(f"its {where} is not in BFCL's format: {first['msg']}.") from None


def _rows_by_id(file: Path) -> tuple[dict[str, Row], tuple[str, ...]]:
    """The rows, and the notices about the file."""
    rows, ids = {}, []
    with Diagnostics() as found:
        with reporting_unreadable():
            for row, place in read_rows(file):
                if not isinstance(row, dict) or not isinstance(row.get("id"), str | int):
                    place.report("this is not a BFCL entry: it has no `id`. Check the file.")
                    continue
                task_id = str(row["id"]).strip()
                check_name(task_id, place / "id")
                ids.append((task_id, place))
                rows[task_id] = row
        check_unique(ids, "id")
        if not rows and not found.count:
            place_of(file).report("the file is empty. Download it again.")
    return rows, found.notices


def _category_name(file: Path, first_id: str) -> str:
    """From the ids, such as live_simple_3-2-1, since the file may have been renamed."""
    numbered = re.fullmatch(r"([a-z_]+)_\d[\d-]*", first_id)
    return numbered[1] if numbered else re.sub(r"^BFCL_v\d+_", "", file.stem)
