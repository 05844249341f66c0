"""A package as the command line shows it."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from cortex_ref.agent_plugins.diagnostics import Diagnostic, printable, quoted
from cortex_ref.agent_plugins.package import Package

Json = dict[str, Any]

FORMAT = 1


def describe(package: Package) -> Json:
    """`inspect --format json`. A load adds to each skill and server what became of it."""
    return {
        "format": FORMAT,
        "root": str(package.root),
        "name": package.manifest and package.manifest["name"],
        "rejected": _rejection(package),
        "skills": [{"name": skill.name, "status": "valid"} for skill in package.skills],
        "servers": [
            {"name": name, "type": entry["type"], "status": "valid"}
            for name, entry in package.servers.items()
        ],
        "diagnostics": [*map(asdict, package.diagnostics)],
    }


def adapter_report(package: Package) -> Json:
    """The report that the `apconform` kit asks of an adapter."""
    said = package.diagnostics
    skipped = {_what(each): each.message for each in reversed(said) if each.scope in ("type", "entry")}
    reported = (each for each in said if each.code in ("manifest-field-ignored", "extensions-field-ignored"))
    return {
        "rejected": _rejection(package),
        "loaded": {"skills": [skill.name for skill in package.skills], "mcpServers": [*package.servers]},
        "skipped": [{"what": what, "reason": reason} for what, reason in sorted(skipped.items())],
        "reported": [{"field": each.subject} for each in reported],
    }


def as_text(report: Json) -> str:
    return "\n".join(map(printable, _lines(report)))


def sentence(diagnostic: Diagnostic) -> str:
    """What happens, why, and the section that says so."""
    is_mcp, name = diagnostic.file == "mcp.json", quoted(diagnostic.subject)
    outcome = {
        "package": "The package is rejected",
        "type": "MCP is disabled" if is_mcp else "Skills are disabled",
        "entry": f"The {'server' if is_mcp else 'skill'} {name} is skipped",
        "path": "A file is left out",
        "ignored": "Ignored",
    }[diagnostic.scope]
    return printable(
        f"{outcome}: {diagnostic.message}{f' (§{diagnostic.section})' if diagnostic.section else ''}."
    )


def _rejection(package: Package) -> str | None:
    return "; ".join(each.message for each in package.diagnostics if each.scope == "package") or None


def _what(diagnostic: Diagnostic) -> str:
    if diagnostic.scope == "type":
        return diagnostic.file
    return f"{'mcp.json#' if diagnostic.file == 'mcp.json' else 'skills/'}{diagnostic.subject}"


def _lines(report: Json) -> Iterator[str]:
    yield f"{report['name'] or 'rejected'}  {report['root']}"
    for kind in ("skill", "server"):
        for part in report[f"{kind}s"]:
            detail = part.get("path") or ", ".join(part.get("tools", ()))
            yield f"  {kind:6}  {part['name']}  {part['status']}  {detail}".rstrip()
            if "\n" in (reason := part.get("reason", "")):
                yield from (f"    {line}".expandtabs() for line in reason.splitlines())
    if not (report["rejected"] or report["skills"] or report["servers"]):
        yield "  The manifest is valid, and there is no skill or MCP server to load."
    for each in (Diagnostic(**fields) for fields in report["diagnostics"]):
        yield f"{each.file}{f':{each.line}' if each.line else ''}  {each.code}"
        yield f"  {sentence(each)}"
        yield f"  fix  {each.fix}"
