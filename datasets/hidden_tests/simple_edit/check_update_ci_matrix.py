"""The sandbox has no YAML parser, so the matrix is cut out and the rest is compared by line."""

import re

from harness.project import BEFORE, text_of

PATH = ".github/workflows/ci.yml"
# The list may be written in brackets, or with a line for each item.
MATRIX = re.compile(r"(?m)^( {7,})python:(?:\s+\[([^]]*)\]$|((?:\n\1 *- .*)+))")


def without_comments(text):
    lines = (re.sub(r"(^|\s)#.*", "", line).rstrip() for line in text.splitlines())
    return "\n".join(filter(None, lines))


def test_the_matrix_runs_from_3_10_to_3_13():
    matrix = MATRIX.search(without_comments(text_of(PATH)))
    assert matrix, "The test job's matrix has no list called python."
    items = matrix[2].split(",") if matrix[2] else re.split(r"\n *- ", matrix[3] or "")
    written = [item.strip() for item in items if item.strip()]

    versions = [re.sub(r"""^(["'])(.*)\1$""", r"\2", item) for item in written]

    assert sorted(versions) == ["3.10", "3.11", "3.12", "3.13"]
    assert "3.10" not in written, "Without quotes, YAML reads 3.10 as 3.1."


def test_the_rest_is_as_before():
    after, before = (
        MATRIX.sub("the matrix", without_comments(text)).replace("'", '"').splitlines()
        for text in (text_of(PATH), BEFORE[PATH])
    )
    assert after == before
