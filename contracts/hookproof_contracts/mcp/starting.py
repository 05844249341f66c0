"""A server starts and answers, or its URL is well formed."""

from collections.abc import Iterator

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import last_words
from hookproof.hosts.mcp.record import ExchangeEnding, Record
from hookproof_contracts.mcp.causes import declared_url_problem, masked
from hookproof_contracts.mcp.evidence import McpEvidence, each_server
from hookproof_contracts.mcp.probed_server import ProbedServer, what_happened
from hookproof_contracts.mcp.suite import contract, specified


def _prepare(evidence: McpEvidence) -> Iterator[None]:
    evidence.reports_starts = True
    return evidence.gather()


@contract(
    "mcp.start",
    "A server starts, and answers its first request.",
    source=specified("Transports", "launch-path"),
    prepare=_prepare,
)
@each_server
def start(subject: ProbedServer) -> Iterator[Finding]:
    if subject.server.untested:
        raise CouldNotTest(f"{subject.title} is not started: {subject.server.untested}.")
    if subject.is_blocked and (cause := subject.cause):
        yield Finding(cause.message, *subject.places.declaration, cause.fix, status="blocked")
        return
    record = subject.records[0]
    first = record.exchanges[0]
    if any(each.held_back for each in subject.records):
        message = "answered only when its input was closed, so a client waits in vain."
        fix = "read one line at a time, and flush stdout after each message"
        yield subject.finding(message, fix, r"stdin\.read(lines)?\(\)", r"stdout\.write|\bprint\(")
    elif first.ending == ExchangeEnding.RUNAWAY:
        raise CouldNotTest(f"The server {record.closed}.")
    elif not any(exchange.response for exchange in record.exchanges):
        said = last_words(masked(record.stderr, record))
        if said.startswith("cannot start "):
            message = f"could not be started as the program {said.removeprefix('cannot start ')}"
        else:
            occasion = "before it answered" if record.exit is not None else "when it got"
            message = f"{what_happened(record, first)} {occasion} `initialize`{f': {said}' if said else '.'}"
        place = subject.places.of_error(record.stderr, record) or subject.places.declaration
        yield subject.finding_at(place, message, _remedy(subject, record))


def _remedy(subject: ProbedServer, record: Record) -> str:
    if subject.server.url:
        return "check the URL's path, which is often /mcp or /sse"
    if record.exit is None and record.closed and " " in subject.server.argv[0]:
        return "name only the program in `command`, and each argument in `args`: no shell splits it"
    if record.exit is None and record.closed:
        return "name a program that exists and can be run, and give each of its arguments separately"
    if patterns.LOST_CODE.search(record.stderr):
        return "correct the path, or build and ship what is missing"
    if record.closed:
        return (
            "make it keep running, and read requests from stdin, from a clean home folder and environment; "
            "if it needs a variable, give it a made-up value under [mcp.env] in hookproof.toml"
        )
    return (
        "answer on stdout, one JSON message a line, and flush; give --mcp the URL of an HTTP server; "
        "raise `start_limit` under [mcp] in hookproof.toml for one that is slow"
    )


@contract(
    "mcp.remote.url",
    "The URL of a declared server is well formed. It is never contacted.",
    source=specified("Transports", "config-rejected"),
)
@each_server
def remote_url(subject: ProbedServer) -> Iterator[Finding]:
    url = subject.server.url
    if url is None or not subject.server.is_declared:
        raise NotExercised("No manifest declares a URL.")
    if problem := declared_url_problem(url):
        yield subject.finding(f"has the URL `{url}`, which {problem}.", "write https://HOST/PATH")
    else:
        raise CouldNotTest(f"{subject.title} is remote, and a URL in a manifest is never contacted.")
