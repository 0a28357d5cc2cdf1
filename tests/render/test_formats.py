import csv
import io
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweepbench.db.reading.query import Result
from sweepbench.errors import SweepbenchError
from sweepbench.render.formats import destination, spreadsheet_safe, write_result
from tests.support.randomized import seeded


def written(format_name, columns, rows):
    out = io.StringIO(newline="")
    assert write_result(Result(columns, iter(rows)), format_name, out) == len(rows)
    return out.getvalue()


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", "  =1", "-"])
def test_a_formula_becomes_text(text):
    assert spreadsheet_safe(text) == f"'{text}"


def test_negative_numbers_stay_numbers_and_headers_are_guarded_too():
    row = (-1, -0.5, Decimal("-1E-8"), -1e-20, "-3", None, True, ["a"])
    lines = written("csv", ["=x", *"abcdefg"], [row]).splitlines()
    assert lines == ["'=x,a,b,c,d,e,f,g", '-1,-0.5,-0.00000001,-1e-20,-3,,true,"[""a""]"']


@seeded()
@given(st.lists(st.tuples(*[st.text(st.sampled_from('a=-1,"\r\n é\u2028'))] * 2), max_size=4))
def test_any_text_survives_csv_and_json(rows):
    _, *from_csv = csv.reader(io.StringIO(written("csv", ["a", "b"], rows), newline=""))
    assert from_csv == [[spreadsheet_safe(cell) for cell in row] for row in rows]
    records = [{"a": a, "b": b} for a, b in rows]
    assert json.loads(written("json", ["a", "b"], rows)) == records
    assert [json.loads(line) for line in written("jsonl", ["a", "b"], rows).splitlines()] == records


def test_json_is_strict_and_keeps_columns_that_share_a_name():
    row = (Decimal("0.25"), Decimal(10**20), float("nan"), [Decimal("Infinity")])
    assert written("jsonl", ["n", "n", "n_2", "n"], [row]) == (
        '{"n": 0.25, "n_3": 100000000000000000000, "n_2": null, "n_4": [null]}\n'
    )


@pytest.mark.parametrize("format_name", ["csv", "json", "jsonl"])
def test_rows_are_written_as_they_arrive(format_name):
    out = io.StringIO()

    def rows():
        yield ("early",)
        assert "early" in out.getvalue()
        yield ("late",)

    assert write_result(Result(["a"], rows()), format_name, out) == 2


def test_a_failed_export_leaves_the_older_file(tmp_path):
    (path := tmp_path / "runs.csv").write_text("older")
    with pytest.raises(KeyboardInterrupt), destination(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("runs.csv", "older")]


@pytest.mark.parametrize("name", ["missing/runs.csv", "."])
def test_a_path_that_cannot_be_written_is_a_message(tmp_path, name):
    with pytest.raises(SweepbenchError, match="Cannot write"), destination(tmp_path / name):
        pass
