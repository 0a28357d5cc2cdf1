"""Reads the recipients of an email, however an agent writes them."""

from email.errors import NonASCIILocalPartDefect, ObsoleteHeaderDefect
from email.headerregistry import AddressHeader, HeaderRegistry
from typing import Any

_HEADERS = HeaderRegistry()
# Mail is still delivered with these, as for `J. Smith <j@example.com>` or a trailing comma.
_HARMLESS = (ObsoleteHeaderDefect, NonASCIILocalPartDefect)
# The parser takes quadratic time, and no list of recipients is this long.
_LONGEST_LIST = 5000


def addresses_in(value: Any) -> frozenset[str] | None:
    """The addresses of a text or a list of texts, in lower case. None if it holds anything else."""
    texts = [] if value is None else value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(text, str) for text in texts):
        return None
    # Outlook separates recipients by semicolons.
    written = ", ".join(text.strip() for text in texts).replace(";", ",")
    if len(written) > _LONGEST_LIST:
        return None
    if not written.strip(", "):
        return frozenset()
    try:
        header = _HEADERS("to", written)
    except Exception:
        # On malformed text, the standard parser raises errors of many kinds.
        return None
    assert isinstance(header, AddressHeader)
    # The bare word in `Smith, Jo <jo@example.com>` is part of a name, and reaches nobody.
    found = frozenset(one.addr_spec.lower() for one in header.addresses if one.domain)
    has_bare_word = any(not one.domain for one in header.addresses)
    is_sound = all(isinstance(defect, _HARMLESS) for defect in header.defects)
    # Every @ must be accounted for, or an address that the parser skipped would go unnoticed.
    read = sum(bool(one.domain) + one.display_name.count("@") for one in header.addresses)
    is_named = has_bare_word and written.rstrip(", ").endswith(">")
    return found if found and (is_sound or is_named) and read == written.count("@") else None
