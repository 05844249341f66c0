"""A tool's schemas are valid, and work beyond the most lenient clients."""

import re
from collections.abc import Iterator
from typing import Any

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.hosts.mcp.inputs import follow
from hookproof.hosts.mcp.record import STATELESS, Json, member
from hookproof_contracts.mcp.dialects import flaw_in, flaw_in_newest, why_uncompilable
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import quoted
from hookproof_contracts.mcp.probed_server import ProbedServer, shown
from hookproof_contracts.mcp.schema_parts import is_plain, parts_of
from hookproof_contracts.mcp.suite import contract, specified

_PORTABLE_KEY = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_LONGEST_PORTABLE_NAME = 64


def schema_flaw(schema: Any, *, of_an_object: bool) -> str | None:
    """Completes "The schema ..."."""
    if not isinstance(schema, dict):
        return "is missing" if schema is None else f"is {shown(schema)}, not an object"
    if of_an_object and schema.get("type") != "object":
        return 'lacks "type": "object" at its root'
    if not is_plain(schema) and (flaw := flaw_in(schema)):
        return f"is not valid JSON Schema: {flaw}"
    parts = [part for _, part in parts_of(schema)]
    # An inner `$id` moves the root that references start from.
    for reference in () if any("$id" in part for part in parts[1:]) else (part.get("$ref") for part in parts):
        if isinstance(reference, str) and reference.startswith("#/") and follow(schema, reference) is None:
            return f"has the `$ref` {shown(reference)}, which leads nowhere"
    return None


@contract(
    "mcp.tools.schema",
    "Each tool's `inputSchema`, and any `outputSchema`, is a valid JSON Schema of an object.",
    source=specified("Tools; JSON Schema usage", "tool-schema"),
)
@each_server
def schema(subject: ProbedServer) -> Iterator[Finding]:
    flaws: dict[tuple[str, str], str] = {}
    fix = 'write {"type": "object", "properties": {...}, "required": [...]} in JSON Schema 2020-12'
    for name, tool in subject.tools.items():
        for key in ("inputSchema", *(["outputSchema"] if tool.get("outputSchema") is not None else [])):
            if flaw := schema_flaw(tool.get(key), of_an_object=key == "inputSchema"):
                flaws[name, key] = flaw
            elif key == "outputSchema" and (flaw := why_uncompilable(tool[key])):
                message = f"has a tool `{name}` whose `{key}` {flaw}, so clients refuse every call."
                yield subject.finding(message, "correct the schema, in JSON Schema 2020-12", *quoted(name))
    for fault in subject.faults_in("entry"):
        for key in {"inputSchema", "outputSchema"}.intersection(map(str, fault.violation.path[2:3])):
            if fault.entry in subject.tools.values():
                flaws.setdefault((fault.entry["name"], key), f"has the wrong form: {fault.violation.message}")
    for (name, key), flaw in flaws.items():
        message = f"has a tool `{name}` whose `{key}` {flaw}. Hosts drop the tool, or the whole list."
        yield subject.finding(message, fix, *quoted(name))
    yield from _wrong_headers(subject)


def _wrong_headers(subject: ProbedServer) -> Iterator[Finding]:
    listings = (listing for record in subject.opened if record.is_stateless for listing in record.listings)
    for tool in next((listing.items for listing in listings if listing.key == "tools"), ()):
        inputs = member(tool, "inputSchema")
        if any("x-mcp-header" in part for _, part in parts_of(inputs)):
            from mcp.shared.inbound import find_invalid_x_mcp_header  # it loads the whole SDK

            if reason := find_invalid_x_mcp_header(inputs):
                yield subject.finding(
                    f"has a tool `{tool.get('name')}` that clients of {STATELESS} drop: {excerpt(reason)}.",
                    "give `x-mcp-header` a unique header name, on a string, integer or boolean property",
                    "x-mcp-header",
                    *quoted(tool.get("name")),
                )


@contract(
    "mcp.tools.portable",
    "A tool uses nothing that stricter clients and model APIs refuse.",
    source="Reported faults, and tools that Claude Code drops. Fault kind: tool-schema.",
    level="warn",
)
@each_server
def portable(subject: ProbedServer) -> Iterator[Finding]:
    for name, tool in subject.tools.items():
        for problem, fix in _unportable(name, tool):
            yield subject.finding(f"has a tool `{name}` {problem}.", fix, *quoted(name))


def _unportable(name: str, tool: Json) -> Iterator[tuple[str, str]]:
    inputs = member(tool, "inputSchema")
    if len(name) > _LONGEST_PORTABLE_NAME:
        yield f"whose name is over {_LONGEST_PORTABLE_NAME} characters", "shorten it: hosts add a prefix too"
    if combined := [key for key in ("anyOf", "oneOf", "allOf") if key in inputs]:
        yield (
            f"with `{combined[0]}` at the root of its input",
            "list all properties, and check their mix in the tool",
        )
    if not is_plain(inputs) and (flaw := flaw_in_newest(inputs)) and not flaw_in(inputs):
        yield f"whose input is not valid in JSON Schema 2020-12: {flaw}", "write it in 2020-12"
    for key, value in member(inputs, "properties").items():
        if not _PORTABLE_KEY.fullmatch(key):
            yield (
                f"with a property {shown(key)}, for which Claude Code drops it",
                "use up to 64 of A-Z a-z 0-9 _ . -",
            )
        if isinstance(value, bool):
            yield f"whose property `{key}` has the schema {shown(value)}", "give it an object with a `type`"
    for path, part in parts_of(inputs):
        if part.get("type") == "array" and not part.keys() & {"items", "prefixItems"}:
            yield f"with an array that has no `items`, at `{path}`", "add `items`"
        if isinstance(reference := part.get("$ref"), str) and not reference.startswith("#"):
            yield f"with a `$ref` to {shown(reference)}, which clients do not fetch", "put it under `$defs`"
    required = inputs.get("required")
    for key in required if isinstance(required, list) and not combined else ():
        if str(key) not in member(inputs, "properties"):
            yield (
                f"that requires {shown(key)} and has no such property",
                "add the property, or correct the name",
            )
