"""Says how requests differ from release 1's."""

import difflib
import json
from collections import Counter

import pytest


def assert_same_requests(sent, released):
    """Each request is its path, the SHA-256 of its body, and the body."""
    assert released
    sent, released = Counter(map(tuple, sent)), Counter(map(tuple, released))
    extra, missing = list(sent - released), list(released - sent)
    if not (extra or missing):
        return
    heading = f"{len(extra)} requests are new or repeated, and {len(missing)} were not sent."
    if not (extra and missing):
        pytest.fail("\n".join([heading, *_lines((extra or missing)[0])]))
    # The shortest is the earliest turn, where the difference began.
    new = _lines(min(extra, key=lambda request: len(request[2])))
    old = min(map(_lines, missing), key=lambda lines: len(set(lines) ^ set(new)))
    diff = difflib.unified_diff(old, new, "release 1", "now", lineterm="")
    pytest.fail("\n".join([heading, *diff]))


def _lines(request):
    path, sha256, body = request
    # If only the hash differs, the same JSON was spelled in another way.
    return [path, sha256, *json.dumps(json.loads(body), indent=1, ensure_ascii=False).split("\n")]
