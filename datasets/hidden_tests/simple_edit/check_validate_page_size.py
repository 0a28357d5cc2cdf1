import pytest
from api import pagination
from api.pagination import paginate

ITEMS = list(range(300))


@pytest.mark.parametrize("items", [ITEMS, []])
@pytest.mark.parametrize("size", [-7, 0, 201, 731])
def test_a_size_out_of_range_is_refused_and_named(items, size):
    with pytest.raises(ValueError, match=str(size)):
        paginate(items, page_size=size)


@pytest.mark.parametrize("size", [1, 37, 200])
def test_a_size_in_range_works(size):
    assert paginate(ITEMS, page_size=size) == {"items": ITEMS[:size], "has_next": True}


def test_the_limit_is_the_modules_maximum(monkeypatch):
    monkeypatch.setattr(pagination, "MAX_PAGE_SIZE", 250)
    assert len(paginate(ITEMS, page_size=250)["items"]) == 250
    with pytest.raises(ValueError):
        paginate(ITEMS, page_size=251)


def test_the_rest_is_as_before():
    assert paginate(ITEMS, page=12) == {"items": ITEMS[275:], "has_next": False}
    with pytest.raises(ValueError, match="page must be at least 1"):
        paginate(ITEMS, page=0)
