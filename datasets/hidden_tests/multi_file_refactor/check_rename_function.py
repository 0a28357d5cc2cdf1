import re

import pytest
from accounts import invites, login, store
from harness.project import AFTER, BEFORE, names_in, text_of


def test_the_old_name_is_gone():
    assert [path for path in BEFORE if re.search(r"\bget_user\b", text_of(path))] == []
    assert [path for path in AFTER if path.endswith(".py") and "get_user" in names_in(path)] == []
    assert not hasattr(store, "get_user")


def test_the_docs_say_the_same_under_the_new_name():
    renamed = re.sub(r"\bget_user\b", "find_user_by_email", BEFORE["docs/accounts.md"])
    assert text_of("docs/accounts.md").split() == renamed.split()


def test_the_store_works_as_before():
    assert store.find_user_by_email("ADA@example.com")["id"] == 1
    assert store.find_user_by_email("bo@example.com") is None
    assert store.get_user_roles("ada@example.com") == ["admin"]
    assert store.get_user_roles("bo@example.com") == []


def test_the_callers_work_as_before():
    assert login.start_session("ada@example.com") == {"user_id": 1, "roles": ["admin"]}
    with pytest.raises(LookupError):
        login.start_session("bo@example.com")
    assert invites.can_invite("bo@example.com")
    assert not invites.can_invite("Ada@example.com")
