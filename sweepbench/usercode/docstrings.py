"""A tool's description, and its arguments' descriptions, from its docstring.

docstring-parser reads NumPy style. Other docstrings follow release 1's rules, because the text
reaches prompts and stored hashes and so must not change. The library's Google and Sphinx parsers
would change it: they drop text after a section, and take examples and `:param` lines out.
"""

import inspect
import re

from docstring_parser import DocstringParam
from docstring_parser.numpydoc import NumpydocParser, Section

_ARGUMENTS_HEADING = re.compile(r"(?:Args|Arguments|Parameters):")
_OTHER_HEADING = re.compile(r"(?:Returns?|Yields?|Raises):")
_ARGUMENT_ENTRY = re.compile(r"(\w+)(?: \(.*?\))?:(.*)")
# NumPy sections that stay in the description, as their Google-style counterparts do.
_PROSE_SECTIONS = ("Notes", "Note", "Warnings", "Warning", "Examples", "Example", "See Also")

_NUMPY = NumpydocParser()
for _title in _PROSE_SECTIONS:
    _NUMPY.add_section(Section(_title, _title))


def read_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """The tool's description, and each argument's description by name."""
    numpy = _NUMPY.parse(docstring)
    if not (numpy.params or numpy.many_returns or numpy.raises):
        return _read_google_style(inspect.cleandoc(docstring))
    paragraphs = [numpy.description or ""]
    arguments: dict[str, str] = {}
    for part in numpy.meta:
        if isinstance(part, DocstringParam):
            # `x, y : float` describes two arguments.
            names = (name.strip() for name in part.arg_name.split(","))
            arguments |= dict.fromkeys(names, " ".join((part.description or "").split()))
        elif part.args[0] in _PROSE_SECTIONS and part.description:
            paragraphs.append(f"{part.args[0]}: {part.description}")
    description, others = _read_google_style("\n\n".join(text.strip() for text in paragraphs))
    return description, others | arguments


def _read_google_style(docstring: str) -> tuple[str, dict[str, str]]:
    """Take out the Args, Returns, Yields and Raises sections. All else is the description."""
    description: list[str] = []
    notes: dict[str, str] = {}
    section, name, entry_indent = "description", "", 0
    for line in docstring.split("\n"):
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if _ARGUMENTS_HEADING.fullmatch(text):
            section, name = "arguments", ""
        elif not indent and _OTHER_HEADING.match(text):
            section = "other"
        elif section == "description" or (
            text and not indent and (entry_indent or section == "other")
        ):
            section = "description"
            description.append(line)
        elif section == "arguments" and text:
            entry = _ARGUMENT_ENTRY.fullmatch(text)
            if entry and (not name or indent <= entry_indent):
                name, entry_indent, notes[entry[1]] = entry[1], indent, entry[2].strip()
            elif name:
                notes[name] = f"{notes[name]} {text}".strip()
    # Line breaks that only wrap a sentence would cost tokens in every request.
    return re.sub(r"(?<=\S)\n(?=[^\s*-])", " ", "\n".join(description).strip()), notes
