"""Lists come whole, and each tool has a name of its own."""

import re
from collections import Counter
from collections.abc import Iterator

from hookproof import Finding
from hookproof.hosts.mcp.client import MOST_PAGES
from hookproof.hosts.mcp.record import ExchangeEnding, Listing, Record
from hookproof_contracts.mcp.causes import outside_cause
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import quoted
from hookproof_contracts.mcp.probed_server import ProbedServer, needing, shown
from hookproof_contracts.mcp.suite import contract, specified
from hookproof_contracts.mcp.violations import ResultFault, described, one_of_each_kind

_LONGEST_NAME = 128
_PAGES_OF_A_CLIENT = 64  # the default limit of the official TypeScript client


@contract(
    "mcp.list.pages",
    "What a server declares it can list, and following `nextCursor` comes to an end.",
    source=specified("Pagination; Tools", "tool-schema"),
)
@each_server
def pages(subject: ProbedServer) -> Iterator[Finding]:
    listings = [
        (record, listing)
        for record in subject.opened
        for listing in record.listings
        if not record.dies_of_initialized
        and (
            listing.key in record.capabilities
            or listing.items
            or listing.pages[-1].ending == ExchangeEnding.CLOSED
        )
    ]
    by_fix: dict[object, Finding] = {}
    for record, listing in needing(listings, "The server declares nothing to list."):
        for finding in _faults(subject, record, listing):
            by_fix.setdefault((listing.key, finding.fix), finding)
    yield from by_fix.values()


def _faults(subject: ProbedServer, record: Record, listing: Listing) -> Iterator[Finding]:
    method, key, last = listing.method, listing.key, listing.pages[-1]
    near = ["[cC]ursor"] if len(listing.pages) > 1 else quoted(method)
    page = f"page {len(listing.pages)} of `{method}`" if len(listing.pages) > 1 else f"`{method}`"
    cursor = (last.result or {}).get("nextCursor", "")
    if last.result is None and (cause := outside_cause(record.outside_hosts, "") or subject.excuse(last)):
        yield subject.finding(f"fails at {page}. It {cause.message}", cause.fix, status="skip")
    elif last.response is None:
        yield from subject.unanswered(record, last, f"when asked for {page}", f"answer `{method}`", *near)
    elif last.result is None:
        # Resources and prompts often lie behind a service, or a credential.
        message = f"declares `{key}`, and refuses {page}: {shown(last.error)}."
        fix = (
            "accept each cursor that you give out"
            if len(listing.pages) > 1
            else "answer it, or drop the capability"
        )
        yield subject.finding(message, fix, *near, status=None if key == "tools" or listing.items else "warn")
    elif faults := [fault for fault in subject.faults_in("page") if fault.exchange.method == method]:
        message = f"answers `{method}` with a result that clients refuse: {described(faults)}."
        fix = f'give {{"{key}": [...]}}, with a string in `nextCursor` on each page but the last'
        yield subject.finding(message, fix, *(faults[0].near if faults[0].field != key else ()), *near)
    elif key not in record.capabilities:
        message = f"has {key} and does not declare them, so hosts never ask for the list."
        yield subject.finding(message, f'add "{key}": {{}} to `capabilities`', "capabilities")
    elif listing.repeats_a_page and cursor == "":
        # The official TypeScript client stops at a page that comes twice.
        message = f"ends `{method}` with an empty `nextCursor`, which clients take for a further page."
        yield subject.finding(message, "leave `nextCursor` out of the last page", "nextCursor", status="warn")
    elif listing.is_cut and _is_circular(listing):
        message = (
            f"never ends `{method}`: after {len(listing.pages)} pages it gives the cursor {shown(cursor)}."
        )
        yield subject.finding(
            message, "honour `cursor`, and leave `nextCursor` out of the last page", "nextCursor"
        )
    elif len(listing.pages) > _PAGES_OF_A_CLIENT:
        message = f"spreads `{method}` over more than {_PAGES_OF_A_CLIENT} pages, where some clients give up."
        yield subject.finding(message, "put more on each page", "nextCursor", status="warn")


def _is_circular(listing: Listing) -> bool:
    cursor = (listing.pages[-1].result or {}).get("nextCursor")
    return len(listing.pages) >= MOST_PAGES or any(
        page.params.get("cursor") == cursor for page in listing.pages
    )


@contract(
    "mcp.list.entries",
    "Each tool, resource and prompt that is listed has the form that the official clients accept.",
    source=specified("Schema reference", "tool-schema"),
)
@each_server
def entries(subject: ProbedServer) -> Iterator[Finding]:
    needing(
        [listing for record in subject.opened for listing in record.listings if listing.items],
        "The server lists nothing.",
    )
    for fault in one_of_each_kind(
        f for f in subject.faults_in("entry") if not _has_its_own_contract(subject, f)
    ):
        key, entry = fault.violation.pointer[0], fault.entry
        name = entry.get("name", entry.get("uri")) if isinstance(entry, dict) else entry
        wrong = fault.violation.message
        yield subject.finding(
            f"lists {shown(name, 60)} in a form for which clients refuse all its {key}: {wrong}.",
            "correct that, and leave out an optional field that has no value",
            *(() if fault.violation.missing else fault.near),
            *quoted(name),
        )


def _has_its_own_contract(subject: ProbedServer, fault: ResultFault) -> bool:
    """A tool's name and its schemas do, in the first list that the server gave."""
    key, _, *inside = fault.violation.path
    is_of_those = not inside or inside[0] in ("name", "inputSchema", "outputSchema")
    return key == "tools" and is_of_those and fault.entry in subject.listed


@contract(
    "mcp.tools.name",
    "Each tool has a valid name, which no other tool has.",
    source=specified("Tool names", "tool-schema"),
)
@each_server
def names(subject: ProbedServer) -> Iterator[Finding]:
    found = [tool.get("name") if isinstance(tool, dict) else None for tool in subject.listed]
    for tool, name in zip(subject.listed, found, strict=True):
        if not isinstance(name, str) or not name:
            yield subject.finding(
                f"lists a tool with no name: {shown(tool)}.", "give it a `name`", "inputSchema"
            )
    counts = Counter(name for name in found if isinstance(name, str) and name)
    repeats_pages = any(listing.is_cut for listing in subject.opened[0].listings if listing.key == "tools")
    as_hosts_spell: dict[str, str] = {}
    for name, count in counts.items():
        twin = as_hosts_spell.setdefault(re.sub(r"[^A-Za-z0-9_-]", "_", name), name)
        if count > 1 and not repeats_pages:
            message = f"lists {count} tools named `{name}`, and a host keeps only one."
            yield subject.finding(message, "give each tool its own name", *quoted(name))
        elif not re.fullmatch(rf"[A-Za-z0-9_.-]{{1,{_LONGEST_NAME}}}", name):
            message = f"has a tool named {shown(name)}, which hosts rename or drop."
            fix = f"use up to {_LONGEST_NAME} ASCII letters, digits, `_`, `-` and `.`"
            yield subject.finding(message, fix, *quoted(name), status="warn")
        elif twin != name:
            message = f"has tools named `{twin}` and `{name}`. Claude Code spells them alike, and keeps one."
            yield subject.finding(message, "rename one", *quoted(name), status="warn")
