"""A tool's description, and its arguments' descriptions, from a Google or NumPy docstring."""

import inspect
import re
from contextlib import suppress

from docstring_parser import DocstringMeta, DocstringParam, ParseError
from docstring_parser.google import GoogleParser, Section, SectionType
from docstring_parser.numpydoc import NumpydocParser
from docstring_parser.numpydoc import Section as NumpySection

# The model needs notes and examples, so they stay in the description.
_PROSE = ("Notes", "Note", "Warnings", "Warning", "Examples", "Example", "See Also")
_ARGUMENTS = ("Args", "Arguments", "Parameters")
_LEFT_OUT = ("Returns", "Return", "Yields", "Yield", "Raises")

_GOOGLE = GoogleParser(
    [Section(title, "param", SectionType.MULTIPLE) for title in _ARGUMENTS]
    + [Section(title, "returns", SectionType.SINGULAR) for title in _LEFT_OUT]
)
_NUMPY = NumpydocParser()
for _title in _PROSE:
    _NUMPY.add_section(NumpySection(_title, _title))


def read_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """The tool's description, and each argument's description by name."""
    numpy = _NUMPY.parse(docstring)
    if numpy.params or numpy.many_returns or numpy.raises:
        parts = numpy.meta
        notes = [f"{p.args[0]}: {p.description or ''}" for p in parts if p.args[0] in _PROSE]
        description = "\n\n".join([(numpy.description or "").strip(), *notes])
    else:
        description, parts = _parse_google_style(docstring)
    arguments = {
        name.strip(): " ".join((part.description or "").split())
        for part in parts
        if isinstance(part, DocstringParam)
        # `x, y : float` describes two arguments.
        for name in part.arg_name.split(",")
    }
    # Line breaks that only wrap a sentence would cost tokens in every request.
    return re.sub(r"(?<=\S)\n(?=[^\s*-])", " ", description.strip()), arguments


def _parse_google_style(docstring: str) -> tuple[str, list[DocstringMeta]]:
    """The library drops any text after a section, so it is given one section at a time."""
    description, parts = "", []
    for block in re.split(r"(?m)^(?=\S)", inspect.cleandoc(docstring)):
        with suppress(ParseError):
            # After a blank first line, the library leaves the section's indentation as it is.
            if found := _GOOGLE.parse(f"\n{block}").meta:
                parts += found
                continue
        description += block
    return description, parts
