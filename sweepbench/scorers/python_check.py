"""Scores a run by what a Python function makes of it, such as the task's `check`."""

from collections.abc import Callable

from sweepbench.llm.faults import Interrupted
from sweepbench.records.runs import Score
from sweepbench.scorers.scorer import CheckCrashed


def score_by_function(name: str, subject: str, call: Callable[[], object]) -> Score:
    """`subject` is what messages call the function, as in "The check checks.py:kept"."""
    try:
        result = call()
    except AssertionError as error:
        result = str(error) or f"{subject} failed an assertion."
    except Interrupted:
        raise
    except Exception as error:
        raise CheckCrashed(f"{subject} raised {type(error).__name__}: {error}") from error
    if result is True or result is None:
        return Score(name, True)
    if result is False or isinstance(result, str):
        return Score(name, False, result or f"{subject} returned {result!r}.", "check")
    raise CheckCrashed(
        f"{subject} returned a value of type {type(result).__name__}. "
        "Return True or None to pass, and False or the reason as text to fail."
    )
