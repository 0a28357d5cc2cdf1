"""Scores a run by what a Python function makes of it, such as the task's `check`."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from numbers import Real

from sweepbench.llm.faults import Interrupted
from sweepbench.records.runs import Score
from sweepbench.scorers.check_source import passes_by_ending, raised_on_agents_output
from sweepbench.scorers.scorer import CheckCrashed

_VERDICT_FIELDS = ("pass", "passed", "score", "ok")


def score_by_function(
    name: str, subject: str, call: Callable[[], object], source: Callable[..., object] | None = None
) -> Score:
    """`subject` is what messages call the function, as in "The check checks.py:kept".

    `source` is the user's function that `call` runs. One of ours returns None or a reason.
    """
    try:
        result = call()
        failure = _failure(result, subject, source)
    except AssertionError as error:
        failure = str(error) or f"{subject} failed an assertion."
    except (Interrupted, CheckCrashed):
        raise
    except Exception as error:
        raised = f"{type(error).__name__}: {error}"
        if not (source and raised_on_agents_output(error, source)):
            raise CheckCrashed(f"{subject} raised {raised}") from error
        failure = f"{subject} could not read what the agent gave. {raised}"
    return Score.of_check(name, "check", failure)


def _failure(result: object, subject: str, source: Callable[..., object] | None) -> str | None:
    if result is None and (source is None or passes_by_ending(source)):
        return None
    if isinstance(result, str) and result:
        return result
    if _is_true_by_accident(result):
        if inspect.iscoroutine(result):
            result.close()
        raise CheckCrashed(
            f"{subject} returned {result!r:.80}, which is neither a pass nor a failure. "
            "Return True to pass, and False or the reason as text to fail."
        )
    return None if result else f"{subject} returned {result!r:.80}."


def _is_true_by_accident(result: object) -> bool:
    """Such as `(False, "why")`, a score of 0.2, or work that was never done.

    `(True, "why")` counts too. If only the failures were errors, the pass rate would be 100%.
    """
    if isinstance(result, Mapping):
        return any(key in _VERDICT_FIELDS or _is_truth_value(v) for key, v in result.items())
    if isinstance(result, tuple | list):
        is_explained = len(result) == 2 and isinstance(result[0], Real) and type(result[1]) is str
        return is_explained or any(item is None or _is_truth_value(item) for item in result)
    if isinstance(result, Real | Decimal):
        return result != 0 and not float(result) >= 1
    if not hasattr(result, "__bool__") and any(hasattr(result, name) for name in _VERDICT_FIELDS):
        return True
    is_pending = inspect.isawaitable(result) or inspect.isasyncgen(result) or callable(result)
    return is_pending or isinstance(result, Iterator | BaseException)


def _is_truth_value(item: object) -> bool:
    # NumPy's type is no subclass of bool, but has its name.
    return type(item).__name__ in ("bool", "bool_")
