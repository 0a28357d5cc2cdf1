import ast

from harness.project import assert_changes_only, names_in, nodes_in
from harness.running import output_of
from sessions.store import SessionStore


def test_every_expired_session_is_removed_and_counted():
    store = SessionStore()
    for session_id, expires_at in {"a": 5, "b": 200, "c": 100, "d": 7, "e": 101, "f": 5}.items():
        store.add(session_id, expires_at)

    assert store.purge(100) == 4
    assert store.expiry_by_id == {"b": 200, "e": 101}
    assert store.purge(100) == 0


def test_the_error_is_not_caught():
    assert nodes_in("sessions/store.py", ast.ExceptHandler) == []
    assert "suppress" not in names_in("sessions/store.py")


def test_the_reported_command_works_on_the_same_data():
    assert_changes_only("sessions/store.py")
    assert output_of("python", "cleanup.py", "sessions.json") == "purged 2 sessions\n"
