"""A client takes mcp.json and each of its entries, and they mean what they seem to."""

import re
from collections.abc import Iterator
from typing import Any

from cortex_ref.agent_plugins.diagnostics import Pointer
from hookproof import Finding, NotExercised
from hookproof_contracts.agent_plugins.evidence import PackageEvidence
from hookproof_contracts.agent_plugins.names import specified
from hookproof_contracts.agent_plugins.suite import SUITE

_PLACEHOLDER = re.compile(
    r"\$\{[A-Za-z_][^{}]{0,80}\}|\$PLUGIN_(ROOT|DATA)\b|^\$[A-Z_][A-Z0-9_]*$|(?<=^Bearer )\$\w+$"
)
_EXPANDED = ("${PLUGIN_ROOT}", "${PLUGIN_DATA}")
_SHELL_OPTION = re.compile(r"-\w*c")


@SUITE.contract(
    "agent-plugin.mcp.config", "A client accepts mcp.json.", source=specified("7.2.1", "7.2.2", "10.1")
)
def config(evidence: PackageEvidence) -> list[Finding]:
    evidence.require_accepted()
    findings = list(evidence.said("mcp-json-invalid", "mcp-schema-unsupported", "mcp-top-level-invalid"))
    if not findings and evidence.package.entries is None:
        raise NotExercised("The package has no mcp.json.")
    return findings


@SUITE.contract(
    "agent-plugin.mcp.entry",
    "A client accepts each server's command, working folder, variables, URL and headers.",
    source=specified("4.1", "7.2.1", "9.2"),
)
def entry(evidence: PackageEvidence) -> list[Finding]:
    return (
        list(evidence.said("mcp-server-schema-invalid", "mcp-server-semantics-invalid"))
        if evidence.entries
        else []
    )


@SUITE.contract(
    "agent-plugin.mcp.transport",
    "No server uses legacy SSE, which a client need not support.",
    source=specified("7.2.1", "7.2.2"),
    level="warn",
)
def transport(evidence: PackageEvidence) -> list[Finding]:
    return list(evidence.said("mcp-transport-unsupported")) if evidence.entries else []


@SUITE.contract(
    "agent-plugin.mcp.placeholders",
    "No placeholder stands where a client leaves it as it is.",
    source=specified("7.2.1", "9.2"),
    level="warn",
)
def placeholders(evidence: PackageEvidence) -> Iterator[Finding]:
    for name, declared in evidence.entries.items():
        for at, text in texts(declared, "args", "env", "cwd", "url", "headers"):
            before = (
                declared["args"][at[1] - 1] if at[0] == "args" and isinstance(at[1], int) and at[1] else ""
            )
            if _SHELL_OPTION.fullmatch(str(before)):
                continue  # a script, whose shell expands it
            is_expanded = at[0] in ("args", "env", "cwd")
            found = (match[0] for match in _PLACEHOLDER.finditer(text))
            if word := next((word for word in found if not (is_expanded and word in _EXPANDED)), None):
                fix = (
                    "write ${PLUGIN_ROOT}, ${PLUGIN_DATA} or the value itself"
                    if is_expanded
                    else "write the value out"
                )
                shown = re.sub(r":-.*", ":-...}", word)  # its default may be a secret
                message = f"has `{shown}` in `{at[0]}`, which no client expands there (§9.2)."
                yield evidence.about_server(name, at, message, fix)


def texts(declared: dict[str, Any], *fields: str) -> Iterator[tuple[Pointer, str]]:
    """The strings in some fields of an entry, which may be invalid."""
    for field in fields:
        value = declared.get(field)
        if isinstance(value, str) and field in ("cwd", "url"):
            yield (field,), value
        elif isinstance(value, list if field == "args" else dict):
            members = enumerate(value) if isinstance(value, list) else value.items()
            yield from (((field, key), text) for key, text in members if isinstance(text, str))
