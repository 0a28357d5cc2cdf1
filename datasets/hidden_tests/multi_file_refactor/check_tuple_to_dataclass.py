import dataclasses

import pytest
from harness.project import names_in
from logs.errors import server_errors_by_path
from logs.parser import Request, parse_line
from logs.slow import slow_requests

LINES = ["GET /a 500 12.5ms", "POST /a 503 900ms", "GET /b 499 100ms", "PUT /c 502 100.5ms"]


def test_a_line_becomes_a_frozen_request():
    request = parse_line("POST /a 503 900ms")

    assert (type(request), Request.__module__) == (Request, "logs.parser")
    fields = {"method": "POST", "path": "/a", "status": 503, "duration_ms": 900.0}
    assert dataclasses.asdict(request) == fields
    assert (type(request.status), type(request.duration_ms)) == (int, float)
    with pytest.raises(dataclasses.FrozenInstanceError):
        request.status = 200


def test_the_callers_read_the_fields_by_name(monkeypatch):
    for method in ("__iter__", "__getitem__"):
        monkeypatch.setattr(Request, method, None, raising=False)

    assert server_errors_by_path(LINES) == {"/a": 2, "/c": 1}
    assert list(slow_requests(LINES, 100)) == ["POST /a", "PUT /c"]
    assert "astuple" not in names_in("logs/errors.py") | names_in("logs/slow.py")
