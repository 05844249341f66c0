"""Fields that a hook reads and the host never sends."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from hookproof import Finding
from hookproof.hosts.opencode import HOST, facts
from hookproof.hosts.opencode.scenario import SuppliedField
from hookproof.hosts.opencode.trace import Note, OpenCodeTrace
from hookproof.model.results import Status
from hookproof.source.comparisons import FUNCTIONS, reads_at
from hookproof.source.syntax import Script, ancestors, field, text
from hookproof_contracts.findings import first_at_each_place
from hookproof_contracts.opencode.dependence import acts_differently, start_comparison
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.sent_fields import Path, fields_at, meant_by
from hookproof_contracts.opencode.suite import contract, recorded

MOST_EXPERIMENTS = 6


class Site(NamedTuple):
    hook: str
    path: Path
    file: str
    line: int


@dataclass(frozen=True)
class UnsentRead:
    site: Site
    traces: list[OpenCodeTrace]  # in which it was made
    read: Note
    abouts: set[str]  # the tools or event types
    line: int
    meant: Path | None
    reads_meant_too: bool


def _unsent_reads(evidence: OpenCodeEvidence) -> Iterator[UnsentRead]:
    """Less those where the tracer saw a field that is sent take its place."""
    evidence.loaded()
    sites: dict[Site, list[tuple[OpenCodeTrace, Note]]] = defaultdict(list)
    for trace, read in evidence.noted("read"):
        if read.call:
            sites[Site(read.call.hook, tuple(read["path"]), *read.frames[0])].append((trace, read))
    found = {site for site, reads in sites.items() if any(read["found"] for _, read in reads)}
    for site, reads in sites.items():
        read, abouts = reads[0][1], {read.call.about for _, read in reads if read.call}
        known = fields_at(site.hook, site.path[:-1], abouts)
        if site in found or known is None or site.path[-1] in known:
            continue
        script = evidence.plugin.scripts.get(site.file)
        nodes = reads_at(script, site.line, read["column"], site.path[-1]) if script else []
        if not _is_meant_to_be_there(evidence, site, read) or _has_fallback(site, nodes, found):
            continue
        meant = meant_by(site.hook, site.path, abouts)
        reads_meant_too = any((other.hook, other.path) == (site.hook, meant) for other in sites)
        if site.path[1] == "metadata" and len(abouts) > 1:
            meant = None
        if meant or not (reads_meant_too or _is_open(site.path, abouts)):
            traces = list(dict.fromkeys(trace for trace, _ in reads))
            line = nodes[0].end_point[0] + 1 if nodes else site.line
            yield UnsentRead(site, traces, read, abouts, line, meant, reads_meant_too)


def _experiments(evidence: OpenCodeEvidence) -> list[tuple[UnsentRead, list[list[Future[OpenCodeTrace]]]]]:
    """Each read, with its comparisons. Those that look like a slip come first."""
    reads = sorted(_unsent_reads(evidence), key=lambda read: not read.meant)
    fields = {read.site[:2]: SuppliedField(*read.site[:2], read.meant or ()) for read in reads}
    tried = dict(list(fields.items())[:MOST_EXPERIMENTS])
    return [
        (
            read,
            [start_comparison(evidence, trace.scenario, given) for trace in read.traces[:2]]
            if (given := tried.get(read.site[:2]))
            else [],
        )
        for read in reads
    ]


@contract(
    "opencode.input.unknown-field",
    "A hook does not depend on a field that the host never sends.",
    source=recorded("The arguments of each hook", "wrong-input"),
    prepare=_experiments,
)
def unknown_field(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    return first_at_each_place(_unknown_fields(evidence))


def _unknown_fields(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    for unsent, comparisons in _experiments(evidence):
        site, meant = unsent.site, unsent.meant
        depends = any(acts_differently(each, counts_lines=not unsent.reads_meant_too) for each in comparisons)
        said = _said(site, unsent.abouts) + (" It acts differently when that is there." if depends else "")
        if meant and (depends or not unsent.reads_meant_too):
            fix = f"read `{_shown(meant)}`"
        elif depends:
            known = sorted(fields_at(site.hook, site.path[:-1], unsent.abouts) or ())
            fix = f"the fields are {', '.join(f'`{name}`' for name in known[:12])}"
        else:
            continue
        # With nothing to read in its place, the field may be one that only another version sends.
        status: Status | None = None if meant and depends else "warn"
        place = [(site.file, unsent.line)]
        yield evidence.finding(
            unsent.traces[0], unsent.read.call, said, fix, place, status, _shown(site.path)
        )


def _is_open(path: Path, abouts: Collection[str]) -> bool:
    """Other tools have other fields."""
    return path[1:-1] == ("metadata",) or (path[1:-1] == ("args",) and not all(map(facts.TOOLS.get, abouts)))


def _said(site: Site, abouts: Collection[str]) -> str:
    is_about_one = (
        len(abouts) == 1 and site.path[0] in ("input", "output") and re.match(r"event|tool\.", site.hook)
    )
    reader = {"factory": "The plugin's function", "execute": "The tool"}.get(site.hook, f"`{site.hook}`")
    where = f" for `{min(abouts)}`" if is_about_one else ""
    return f"{reader} reads `{_shown(site.path)}`, which {HOST} never sends{where}."


def _shown(path: Path) -> str:
    return ".".join(path[1:] if path[1:2] == ("event",) and len(path) > 2 else path)


def _is_meant_to_be_there(evidence: OpenCodeEvidence, site: Site, read: Note) -> bool:
    """Not a key from a list of guesses, a field that the hook sets, or a helper's own argument."""
    assert read.call
    key = re.escape(site.path[-1])
    near = _function_at(evidence.plugin.scripts.get(site.file), site.line)
    if not re.search(rf"""(?<![\w$"'`]){key}(?![\w$"'`])|[\w)\].]\[["']{key}["']\]""", near):
        return False
    if site.path[0] == "output" and re.search(rf"\.{key}\s*(\?\?|\|\||\+)?=(?!=)", near):
        return False
    origin = (read.call.file, read.call.name)
    returned = (
        note["keys"] for note in evidence.everyday.noted("plugin") if (note["file"], note["name"]) == origin
    )
    return site.hook != "factory" or any(keys.keys() & {*facts.HOOKS, "tool"} for keys in returned)


def _function_at(script: Script | None, line: int) -> str:
    """The text of the innermost function that spans more than this line."""
    spans = (
        f
        for f in (script.nodes(*FUNCTIONS) if script else ())
        if f.start_point[0] < line <= f.end_point[0] + 1
    )
    longer = [function for function in spans if function.end_point[0] > function.start_point[0]]
    return text(longer[-1]) if longer else script.code if script else ""


def _is_a_choice(node: Node) -> bool:
    return node.type == "ternary_expression" or field(node, "operator") in ("||", "??")


def _has_fallback(site: Site, nodes: list[Node], found: set[Site]) -> bool:
    """Another branch of the same `||`, `??` or `?:` read something that the host does send."""
    for node in nodes:
        for choice in filter(_is_a_choice, ancestors(node)):
            lines = range(choice.start_point[0] + 1, choice.end_point[0] + 2)
            beside = (o.path for o in found if (o.hook, o.file) == (site.hook, site.file) and o.line in lines)
            if any(path != site.path[: len(path)] and path[-1] not in ("tool", "type") for path in beside):
                return True
    return False
