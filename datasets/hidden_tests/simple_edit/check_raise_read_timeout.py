import sys
from unittest.mock import MagicMock

from exporter import settings
from harness.running import import_afresh


def test_only_the_read_timeout_changes():
    assert settings.READ_TIMEOUT_SECONDS == 45
    assert settings.CONNECT_TIMEOUT_SECONDS == 10
    assert settings.DATABASE_READ_TIMEOUT_SECONDS == 10
    assert settings.MAX_RETRIES == 3


def test_the_client_uses_it(monkeypatch):
    requests = MagicMock()
    monkeypatch.setitem(sys.modules, "requests", requests)
    [client] = import_afresh("exporter.client")

    assert client.download(7) is requests.get.return_value.content
    requests.get.assert_called_once_with("https://api.example.com/v2/exports/7", timeout=(10, 45))
    requests.get.return_value.raise_for_status.assert_called_once()
