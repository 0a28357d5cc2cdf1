import pytest

from sweepbench.usercode.docstrings import read_docstring

NUMPY = """Move a pin
    on the map.

    It stays there.

    Parameters
    ----------
    x, y : float
        Where to,
        in metres.
    label : str, optional
        Its text.

    Returns
    -------
    bool
        Whether it moved.

    Notes
    -----
    Ask first.
    """


def test_numpy_style():
    where = "Where to, in metres."
    assert read_docstring(NUMPY) == (
        "Move a pin on the map.\n\nIt stays there.\n\nNotes: Ask first.",
        {"x": where, "y": where, "label": "Its text."},
    )


@pytest.mark.parametrize(
    ("docstring", "description", "arguments"),
    [
        ("", "", {}),
        ("Pay.\nTwice:\n- now\n- later", "Pay. Twice:\n- now\n- later", {}),
        ("Pay.\n\nNotes\n-----\nAsk.", "Pay.\n\nNotes\n----- Ask.", {}),
        ("Pay.\n\n:param a: Sum.\n:returns: Id.", "Pay.\n\n:param a: Sum. :returns: Id.", {}),
        ("Pay.\n\nArgs:\n  a (int): Sum,\n    net.\n\nAsk.", "Pay.\n\nAsk.", {"a": "Sum, net."}),
        ("Pay.\n\nArgs:\na: Sum.\nb: Day.", "Pay.\n\nArgs: a: Sum. b: Day.", {}),
        ("Pay.\n\nArgs:\n  a - Sum.", "Pay.\n\nArgs:\n  a - Sum.", {}),
        ("Pay.\n\nArgs:\n  a: Sum.\n  **more: Rest.", "Pay.", {"a": "Sum.", "**more": "Rest."}),
        ("Pay.\n\nReturns:\n  Id.\n\nExample:\n  pay(1)", "Pay.\n\nExample:\n  pay(1)", {}),
    ],
)
def test_no_text_for_the_model_is_lost(docstring, description, arguments):
    assert read_docstring(docstring) == (description, arguments)
