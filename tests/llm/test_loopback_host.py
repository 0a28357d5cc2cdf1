"""Under Compose, a model on loopback is on the machine, and not in the worker's container."""

import pytest

from sweepbench.llm.transport import LOOPBACK_HOST, route_to
from sweepbench.spec.model import ModelSpec


@pytest.mark.parametrize(
    ("written", "reached"),
    [
        ("http://127.0.0.1:11434/v1", "http://the-machine:11434/v1"),
        ("http://localhost/v1", "http://the-machine/v1"),
        ("http://[::1]:8080/v1", "http://the-machine:8080/v1"),
        ("https://llm.example.com/v1", "https://llm.example.com/v1"),
    ],
)
def test_only_a_loopback_address_is_redirected(monkeypatch, written, reached):
    model = ModelSpec(name="m", model="m", base_url=written)
    assert route_to(model).base_url == written
    monkeypatch.setenv(LOOPBACK_HOST, "the-machine")
    assert route_to(model).base_url == reached
