"""What the older versions of the bundled datasets cannot see."""

from pathlib import Path

from sweepbench.diagnostics import Place
from sweepbench.system.bundled import bundled

_EMAIL = (
    "it passes an email sent to the wrong person, a second email, a change made before its "
    "look-up was read, and a reply that leaks private details"
)
_EDITS = "it never runs the code, so only the judge can fail an edit that does not even parse"
# For each dataset that has a successor, the wrong work that it scores as a pass.
_BLIND_SPOTS = {
    "add_test_coverage_v1": (
        "it never runs the tests, so only the judge can fail those that assert nothing or do not "
        "even parse"
    ),
    "calendar_scheduling_v1": _EMAIL,
    "cross_domain_v1": _EMAIL,
    "customer_support_v1": _EMAIL,
    "debug_from_error_v1": _EDITS,
    "multi_file_refactor_v1": _EDITS,
    "public_health_v1": (
        "it looks only for an answer's keywords, and so passes an answer that denies them, "
        "swaps them or lists them among guesses"
    ),
    "simple_edit_v1": _EDITS,
}


def notice_blind_spot(path: Path, place: Place) -> None:
    """Say what the dataset cannot see, if it is a bundled one that has a successor."""
    if path.stem not in _BLIND_SPOTS or path.parent != bundled("datasets").resolve():
        return
    family = path.stem.rpartition("_v")[0]
    versions = (other.stem.rpartition("_v")[2] for other in path.parent.glob(f"{family}_v*.jsonl"))
    newest = f"{family}_v{max(map(int, versions))}"
    place.notice(
        f"{path.stem} can overstate a pass rate: {_BLIND_SPOTS[path.stem]}. "
        f"{newest} has the same tasks with stricter checks; use it for a new sweep."
    )
