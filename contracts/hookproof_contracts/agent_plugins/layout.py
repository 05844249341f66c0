"""Components lie where a client looks for them, and inside the package."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from cortex_ref.agent_plugins.diagnostics import printable
from hookproof import Finding
from hookproof_contracts.agent_plugins.evidence import PackageEvidence
from hookproof_contracts.agent_plugins.names import CONFIG, specified
from hookproof_contracts.agent_plugins.suite import SUITE

_MOVE = "move it to skills/NAME/SKILL.md"


@SUITE.contract(
    "agent-plugin.layout.paths",
    "`skills` is a folder, mcp.json is a file, and nothing that a client reads leads out of the package.",
    source=specified("4.1", "6.2"),
)
def paths(evidence: PackageEvidence) -> Iterator[Finding]:
    evidence.require_accepted()
    yield from evidence.said("skills-location-invalid", "mcp-location-invalid", "skill-resource-denied")
    for finding in evidence.said(
        *(f"skill-resource-{kind}" for kind in ("special", "cycle-skipped", "unreadable"))
    ):
        yield replace(finding, status="warn")


@SUITE.contract(
    "agent-plugin.layout.misplaced",
    "No skill or MCP configuration lies where a client does not look.",
    source=specified("6.1", "7.1", "7.2.1"),
    level="warn",
)
def misplaced(evidence: PackageEvidence) -> Iterator[Finding]:
    evidence.require_accepted()
    for file, fix in _strays(evidence):
        yield Finding(
            printable(f"No portable client reads {file} (§6.1)."), printable(file), None, fix, group=fix
        )


def _strays(evidence: PackageEvidence) -> Iterator[tuple[str, str]]:
    def listing(folder: str) -> list[str]:
        with suppress(OSError):
            return sorted(os.listdir(f"{evidence.root}/{folder}"))
        return []

    top = listing("")
    for name in top:
        if name.lower() in (CONFIG, ".mcp.json") and CONFIG not in top:
            yield name, "declare the servers in mcp.json, with `$schema` and a `type` for each"
        elif name.lower() in ("skills", "skill", "skill.md") and "skills" not in top:
            yield name, "put each skill at skills/NAME/SKILL.md"
    if any(each.code == "skills-location-invalid" for each in evidence.package.diagnostics):
        return
    seen = {skill.name for skill in evidence.package.skills}
    seen.update(each.subject for each in evidence.package.diagnostics if each.code.startswith("skill-"))
    for name in (name for name in listing("skills") if name not in seen):
        folder = f"skills/{name}"
        if (
            name.lower().endswith(".md")
            and name.lower() != "readme.md"
            and _has_frontmatter(evidence, folder)
        ):
            yield folder, _MOVE
        for child in listing(folder):
            if child.lower() in ("skill.md", "skills.md"):
                yield f"{folder}/{child}", "name it SKILL.md"
            elif "SKILL.md" in listing(f"{folder}/{child}"):
                yield f"{folder}/{child}/SKILL.md", _MOVE


def _has_frontmatter(evidence: PackageEvidence, file: str) -> bool:
    with suppress(OSError):
        if (evidence.root / file).is_file():
            with (evidence.root / file).open("rb") as opened:
                return opened.read(3) == b"---"
    return False
