"""Task files as other tools publish them: rows under a key, and checks in those tools' terms."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from sweepbench.diagnostics import Place, Unreadable, listing, shown
from sweepbench.loading.fields import as_list
from sweepbench.loading.formats.rows import Row
from sweepbench.loading.mapping.adk import adk_task, is_adk_case
from sweepbench.loading.mapping.field_map import PROMPT_COLUMNS, FieldMap
from sweepbench.loading.tasks.field_names import field_of, plain_key

_KEYS_OF_ROWS = (
    *("tasks", "examples", "cases", "eval_cases", "evalCases", "tests", "test_cases", "samples"),
    *("questions", "data", "rows", "records", "items", "instances"),
)
# Beside the rows, these describe the set, and are not meant for its tasks.
_DESCRIPTIVE = (None, "task_id", "task_class", "task_type", "tags", "metadata")
# These evaluators of pydantic-evals ask nothing of a reply's text that the row does not.
_NO_FURTHER_CHECK = ("EqualsExpected", "IsInstance", "MaxDuration")


def published_rows(rows: Iterator[Row], field_map: FieldMap | None) -> Iterator[Row]:
    head, shared = list(islice(rows, 2)), dict[str, Any]()
    if len(head) == 1 and (found := _rows_under_key(*head[0], field_map)):
        (shared, place), head = head[0], found
        if ours := [key for key in shared if field_of(key) not in _DESCRIPTIVE]:
            what = f"{listing(ours)} beside the list of tasks would have no effect."
            raise Unreadable(place, f"{what} Move it to the dataset's entry in the spec.")
        if "prompts" in shared:
            (place / "prompts").notice("the templates are not used; only `vars` are.")
    for row, place in chain(head, rows):
        try:
            yield _converted(row, shared, place) if isinstance(row, dict) else row, place
        except Unreadable as error:
            error.place.report(error.what)


def _rows_under_key(value: Any, place: Place, field_map: FieldMap | None) -> list[Row]:
    """Empty if the value is a task itself."""
    if not isinstance(value, dict) or is_adk_case(value):
        return []
    mapped = {plain_key(c.partition(".")[0]) for c in field_map.fields} if field_map else set()
    prompts = {*PROMPT_COLUMNS, *mapped} - {"name", "task", "id", "description"}
    if any(field_of(k) in ("prompt", "simulated_user") or plain_key(k) in prompts for k in value):
        return []
    lists = [
        key
        for key, items in value.items()
        if isinstance(items, list) and items and isinstance(items[0], dict)
        if not field_of(key) and items[0].keys().isdisjoint(("role", "from"))
    ]
    if len(keys := [key for key in _KEYS_OF_ROWS if key in lists][:1] or lists) > 1:
        what = f"each of {listing(map(shown, keys))} may hold the tasks."
        raise Unreadable(place, f"{what} Save each list that does as a file of its own.")
    if keys:
        return [(row, place / keys[0] / index) for index, row in enumerate(value[keys[0]])]
    inner = next((key for key in _KEYS_OF_ROWS if isinstance(value.get(key), dict)), None)
    return _rows_under_key(value[inner], place / inner, field_map) if inner else []


def _converted(row: dict[str, Any], shared: dict[str, Any], place: Place) -> dict[str, Any]:
    if is_adk_case(row):
        return adk_task(row, place)
    if "inputs" in row and ("evaluators" in row or "evaluators" in shared):
        evaluators = [*as_list(row.get("evaluators")), *as_list(shared.get("evaluators"))]
        checks = _pydantic_checks(evaluators, row, place / "evaluators")
        return {key: value for key, value in row.items() if key != "evaluators"} | checks
    # promptfoo's assertions for all tests.
    if isinstance(default := shared.get("defaultTest"), dict) and "assert" in default:
        return row | {"assert": [*as_list(default["assert"]), *as_list(row.get("assert"))]}
    if "examples" in shared and isinstance(row.get("input"), str):
        return _big_bench_row(row, shared)
    return row


def _big_bench_row(row: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    row = row | {"input": f"{shared.get('task_prefix') or ''}{row['input']}"}
    scores = row.get("target_scores")
    if isinstance(scores, dict) and "target" not in row:
        right = [choice for choice, score in scores.items() if score == 1]
        del row["target_scores"]
        row |= {"choices": list(scores), "target": right}
    return row


def _pydantic_checks(evaluators: list[Any], row: dict[str, Any], place: Place) -> dict[str, Any]:
    """Each is a name, or maps its name to its first argument or to all of them."""
    criteria, matchers = [], list[Any]()
    for evaluator in evaluators:
        name, given = (
            next(iter(evaluator.items()), ("", None))
            if isinstance(evaluator, dict)
            else (evaluator, None)
        )
        options = given if isinstance(given, dict) else {"rubric": given, "value": given}
        value = options.get("value")
        if name == "LLMJudge":
            criteria.append(options.get("rubric"))
            if options.get("include_expected_output") and "expected_output" in row:
                criteria[-1] = f"{criteria[-1]} (The expected output: {row['expected_output']})"
        elif name == "Equals" and isinstance(value, str | int | float):
            matchers.append(str(value))
        elif name == "Contains" and isinstance(value, str | int | float):
            flags = "" if options.get("case_sensitive", True) else "(?i)"
            matchers.append({"$regex": flags + re.escape(str(value))})
        elif name not in _NO_FURTHER_CHECK:
            fix = "Remove it, and check the same with a Python `check` or a criterion."
            raise Unreadable(place, f"the evaluator {shown(name)} has no counterpart here. {fix}")
    checks = {"acceptance_criteria": criteria, "reply_matches": matchers and {"$all_of": matchers}}
    return {field: check for field, check in checks.items() if check}
