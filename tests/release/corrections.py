"""Where release 1 sent something wrong, and what is sent in its place. All else must be equal."""

import hashlib
import json

# Release 1 did not know NumPy-style docstrings, so their underlines reached the model.
_DESCRIPTION = (
    "Convert a price.\n\nParameters\n---------- amount : float\n    The price in euros. "
    "currency : str\n    A three-letter code.",
    "Convert a price.",
)
_PARAMETERS = (
    '{"amount":{"type":"number"},"currency":{"type":"string"}}',
    '{"amount":{"type":"number","description":"The price in euros."},'
    '"currency":{"type":"string","description":"A three-letter code."}}',
)


def corrected(request):
    path, sha256, body = request
    assert hashlib.sha256(body.encode()).hexdigest() == sha256
    # `text_react` has the schema inside its system prompt, and so inside a JSON string.
    for old, new in (map(_escaped, _DESCRIPTION), _PARAMETERS, map(_escaped, _PARAMETERS)):
        body = body.replace(old, new)
    return path, hashlib.sha256(body.encode()).hexdigest(), body


def _escaped(text):
    return json.dumps(text)[1:-1]
