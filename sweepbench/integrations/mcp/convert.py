"""Writes a domain for each server, under names that clash with nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import shorten

from sweepbench.credentials.keys import REDACTED
from sweepbench.diagnostics import Unreadable, place_of
from sweepbench.errors import SweepbenchError
from sweepbench.integrations.mcp.listing import Listing, read_listing
from sweepbench.integrations.mcp.live import live_settings, refused_if_not_live
from sweepbench.integrations.mcp.secrets import Secrets
from sweepbench.integrations.mcp.sources import McpServer, Unavailable
from sweepbench.integrations.names import free_name, safe_name
from sweepbench.integrations.output import as_yaml, write_new
from sweepbench.loading.domains.domain import FixedTool, domain_file, read_domain
from sweepbench.loading.domains.live import usable_schema
from sweepbench.spec.domain import STUB_ANSWER, Tool
from sweepbench.system.bundled import bundled

_HEADING = """\
# Imported from an MCP server, which no run contacts: each tool answers with its `returns`.
# That is enough for a distractor. For tasks, edit the answers or move tools to tools.py.
"""
_LIVE_HEADING = """\
# Runs call this MCP server for real. Its tools are listed whenever a spec that uses it is read.
"""


@dataclass
class ImportedDomains:
    tool_counts: dict[Path, int] = field(default_factory=dict)
    # The value for a spec's `distractors`.
    distractors: str = ""
    # What was renamed, redacted or left out.
    notes: list[str] = field(default_factory=list)
    # The servers that could not be read.
    failures: list[str] = field(default_factory=list)


def import_mcp(
    servers: Sequence[McpServer], out: Path, timeout_seconds: float, *, live: bool = False
) -> ImportedDomains:
    folder = out if out.name == "domains" else out / "domains"
    imported = ImportedDomains()
    listings = _listings(
        list(map(refused_if_not_live, servers)) if live else servers, timeout_seconds, imported
    )
    if not listings:
        raise SweepbenchError("\n".join(imported.failures))
    owners = _tool_owners(bundled("domains")) | _tool_owners(folder)
    files = {}
    for name, (server, listing) in listings.items():
        imported.notes += [f"{name}: {warning}" for warning in listing.warnings]
        usable = _usable(name, listing.tools, imported.notes)
        tools = _renamed(name, usable, owners, imported.notes)
        keys: dict[str, object] = {
            "description": _description(name, listing, tools),
            "instructions": listing.instructions,
        }
        if live:
            names = {old.name: new.name for old, new in zip(usable, tools, strict=True)}
            keys["mcp"] = live_settings(name, server, names, imported.notes)
        else:
            keys["tools"] = [tool.model_dump(include=set(FixedTool.model_fields)) for tool in tools]
        text = as_yaml(keys)
        if REDACTED in text:
            imported.notes.append(f"{name}: it repeated a value it was given, now {REDACTED}.")
        files[f"{name}/domain.yaml"] = (_LIVE_HEADING if live else _HEADING) + text
        imported.tool_counts[folder / name] = len(tools)
    if len(listings) == 1:
        imported.distractors = f"[{next(iter(listings))}]"
    else:
        imported.distractors = free_name("mcp_servers", [p.stem for p in folder.glob("*.txt")])
        files[f"{imported.distractors}.txt"] = "".join(f"{name}\n" for name in listings)
    write_new(folder, files)
    return imported


def _listings(
    servers: Sequence[McpServer], timeout_seconds: float, imported: ImportedDomains
) -> dict[str, tuple[McpServer, Listing]]:
    """By the name of the domain that each will become."""
    secrets = Secrets(servers)
    listings: dict[str, tuple[McpServer, Listing]] = {}
    for server in servers:
        try:
            if server.problem:
                raise Unavailable(server.problem)
            listing = read_listing(server.connection, secrets, timeout_seconds)
        except Unavailable as why:
            imported.failures.append(f"Could not read {server.name or 'the server'}: {why}")
            continue
        written = server.name or listing.name or "mcp_server"
        # Lower case, since some file systems take two spellings for one folder.
        name = safe_name(written).lower()
        # A domain named like a bundled one would shadow it.
        suffix = "_mcp" if (bundled("domains") / name).exists() else ""
        name = free_name(name, listings, suffix)
        if name != written:
            imported.notes.append(f"The server {written!r} became the domain {name}.")
        listings[name] = server, listing
    return listings


def _tool_owners(folder: Path) -> dict[str, str]:
    """The domain that has each tool. `plan` sees to invalid domains and to live servers' tools."""
    owners: dict[str, str] = {}
    for file in filter(None, map(domain_file, sorted(folder.glob("*/")))):
        with suppress(Unreadable):
            if read := read_domain(file, live=False):
                owners |= {tool.name: read[0].name for tool in read[0].tools}
    return owners


def _usable(domain: str, tools: list[Tool], notes: list[str]) -> list[Tool]:
    usable: dict[str, Tool] = {}
    for tool in tools:
        try:
            schema, problems = usable_schema(tool, place_of(domain)), []
        except Unreadable as error:
            problems = [error.what]
        if tool.name in usable:
            notes.append(f"{domain}: left out a second tool called {tool.name!r}.")
        elif problems:
            notes.append(f"{domain}: left out {tool.name!r}. In its schema, {problems[0]}")
        else:
            usable[tool.name] = tool.model_copy(
                update={"parameters": schema, "returns": STUB_ANSWER}
            )
    return list(usable.values())


def _renamed(
    domain: str, tools: list[Tool], owners: dict[str, str], notes: list[str]
) -> list[Tool]:
    """Adds the tools to `owners`."""
    names = {}
    # A name that needs no change has the first claim to it.
    for written in sorted((tool.name for tool in tools), key=lambda name: safe_name(name) != name):
        name, why = safe_name(written), "providers refuse that name"
        if name in owners:
            why = f"{owners[name]} has a tool {name}"
            name = free_name(name if owners[name] == domain else f"{domain}_{name}", owners)
        if name != written:
            notes.append(f"{domain}: renamed {written!r} to {name}, since {why}.")
        names[written], owners[name] = name, domain
    return [tool.model_copy(update={"name": names[tool.name]}) for tool in tools]


def _description(name: str, listing: Listing, tools: list[Tool]) -> str:
    """The server's description, or else a list of its tools, since routers see nothing else."""
    offered = f"The {name} server: {', '.join(tool.name for tool in tools) or 'no tools'}."
    return shorten(listing.description or offered, 300, placeholder=" ...")
