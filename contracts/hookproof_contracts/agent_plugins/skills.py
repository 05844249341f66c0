"""Each skill loads, and has the files that it sends the model to."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from cortex_ref.agent_plugins.audit import audit
from cortex_ref.agent_plugins.diagnostics import printable, quoted
from cortex_ref.agent_plugins.skills import Skill
from hookproof import Finding, NotExercised
from hookproof.common.words import closest
from hookproof.model.results import Status
from hookproof_contracts.agent_plugins.evidence import PackageEvidence
from hookproof_contracts.agent_plugins.links import file_links
from hookproof_contracts.agent_plugins.names import specified
from hookproof_contracts.agent_plugins.suite import SUITE

_SOURCE = f"{specified('7.1')} The Agent Skills format."
_BUNDLED = ("references", "scripts", "assets")
_MOST_LINKS_REPORTED = 20  # for one skill


@SUITE.contract("agent-plugin.skill.valid", "Each skill follows the Agent Skills format.", source=_SOURCE)
def valid(evidence: PackageEvidence) -> list[Finding]:
    said = (each for each in evidence.package.diagnostics if each.scope == "entry")
    findings = [evidence.reported(each) for each in said if each.code.startswith("skill-")]
    return findings if findings or evidence.skills else []


@SUITE.contract(
    "agent-plugin.skill.fields",
    "A skill's frontmatter has only the fields of the format.",
    source=f"{_SOURCE} Its reference validator and HivemindOS refuse other fields.",
    level="warn",
    pedantic=True,
)
def fields(evidence: PackageEvidence) -> Iterator[Finding]:
    for finding in evidence.said("skill-field-ignored") if evidence.skills else ():
        yield replace(finding, message=f"{finding.message} Stricter clients skip the whole skill.")


@SUITE.contract(
    "agent-plugin.skill.links", "The links in a SKILL.md lead to files that it has.", source=_SOURCE
)
def links(evidence: PackageEvidence) -> Iterator[Finding]:
    linked = [(skill, [*file_links(skill.frontmatter.body)]) for skill in evidence.skills]
    if not any(paths for _, paths in linked):
        raise NotExercised("No skill links to a file.")
    shipped = {
        f"skills/{skill.name}/{file}".rstrip("/") for skill in evidence.skills for file in ("", *skill.files)
    }
    for skill, paths in linked:
        places = ((offset, path, posixpath.normpath(f"skills/{skill.name}/{path}")) for offset, path in paths)
        for offset, path, place in [each for each in places if each[2] not in shipped][:_MOST_LINKS_REPORTED]:
            what, fix, status = _why_broken(evidence, skill, path, place)
            message = printable(f"The skill `{skill.name}` links to {quoted(path)}, which {what}.")
            line = skill.frontmatter.body_line + offset
            yield Finding(message, printable(skill.file), line, printable(fix), status=status)


def _why_broken(evidence: PackageEvidence, skill: Skill, path: str, place: str) -> tuple[str, str, Status]:
    """`place` is relative to the package."""
    bring_in = "put the file in the skill's folder, or link to it by URL"
    own = posixpath.relpath(place, f"skills/{skill.name}")
    if place.partition("/")[0] == "..":
        return "lies outside the package, so a client denies it (§4.1)", bring_in, "fail"
    if own.partition("/")[0] == ".." and os.path.exists(evidence.root / place):
        return "is in no skill, so a client that copies skills leaves it behind (§7.1)", bring_in, "warn"
    near = closest(own, list(skill.files)[:1000], cutoff=0.85)
    top = own.partition("/")[0]
    is_bundled = near or top in (*_BUNDLED, "..") or top in skill.files
    # Otherwise it may be a sample of what the model should write, or a file in the user's project.
    is_surely_file = is_bundled or re.fullmatch(r"[^.][^/]*\.\w+|\w[\w/ -]*\.md", own)
    fix = f"write {near}" if near else "add the file or correct the link; put a sample link in a code block"
    return "the package does not hold (§7.1)", fix, "fail" if is_surely_file else "warn"


@SUITE.contract(
    "agent-plugin.skill.security",
    "Each skill passes the reference loader's security check.",
    source="HivemindOS's guide, Agent Plugins. The patterns are the reference loader's own.",
    level="warn",
)
def security(evidence: PackageEvidence) -> Iterator[Finding]:
    for skill in evidence.skills:
        try:
            objections = list(audit(skill.files))
        except OSError as error:
            message = f"The skill `{skill.name}` cannot be copied: {error}."
            yield Finding(printable(message), printable(skill.file), None, "make the file readable")
            continue
        for name, fault in objections:
            message = f"The reference loader does not import the skill `{skill.name}`: {fault.message}."
            yield Finding(printable(message), printable(f"skills/{skill.name}/{name}"), fault.line, fault.fix)
