"""A connection opens, in the era or eras that the server offers."""

from collections.abc import Iterator

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.hosts.mcp.client import OPEN
from hookproof.hosts.mcp.record import HANDSHAKES, STATELESS, ExchangeEnding, member
from hookproof.hosts.mcp.steps import Purpose
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import quoted
from hookproof_contracts.mcp.probed_server import ProbedServer, shown
from hookproof_contracts.mcp.suite import contract, specified
from hookproof_contracts.mcp.violations import described, is_usable_discovery

_UNSUPPORTED_VERSION = -32022


@contract(
    "mcp.open.handshake",
    "`initialize` gives a known revision, the server's name and version, and its capabilities.",
    source=specified("Lifecycle", "handshake"),
)
@each_server
def handshake(subject: ProbedServer) -> Iterator[Finding]:
    record = subject.records[0]
    opening = record.exchanges[0]
    if opening.result is None and any(exchange.result for exchange in record.made_for(OPEN)):
        raise NotExercised(f"The server speaks only {STATELESS}.")
    if opening.response is None:
        raise CouldNotTest("No answer came.")
    if (result := opening.result) is None:
        message = f"refuses `initialize` at {HANDSHAKES[-1]}: {shown(opening.error or opening.response)}."
        fix = "answer with the newest revision that you support, whichever the client asks for"
        yield subject.finding(message, fix, *quoted("initialize"))
    elif faults := subject.faults_in("handshake"):
        message = f"answers `initialize` with a result that clients refuse: {described(faults)}."
        fix = "correct that; `protocolVersion`, `capabilities` and `serverInfo` are required"
        near = faults[0].near if not faults[0].violation.missing else []
        yield subject.finding(message, fix, *near, "serverInfo", "protocolVersion")
    elif (version := result["protocolVersion"]) not in HANDSHAKES:
        message = f"answers `initialize` with the revision {shown(version)}, so clients disconnect."
        yield subject.finding(
            message, f"give one of {', '.join(HANDSHAKES)}", *quoted(version)[2:], "protocolVersion"
        )


@contract(
    "mcp.open.discovery",
    f"`server/discover` is refused, or else the server keeps the rules of {STATELESS}.",
    source=specified(f"Discovery, versioning and caching in {STATELESS}", "handshake"),
)
@each_server
def discovery(subject: ProbedServer) -> Iterator[Finding]:
    near = quoted("server/discover")
    if not any(exchange.result for record in subject.records for exchange in record.made_for(OPEN)):
        raise CouldNotTest("No connection opened.")
    for record in subject.records:
        for opening in (e for e in record.made_for(OPEN) if e.method == "server/discover"):
            if opening.ending == ExchangeEnding.CLOSED:
                occasion = "when its first request was `server/discover`, as it is from newer clients"
                fix = "answer an unknown method with the error -32601; if an SDK does this, upgrade it"
                yield from subject.unanswered(record, opening, occasion, fix, status="warn")
            elif opening.result and not record.version:
                offered = opening.result.get("supportedVersions")
                if isinstance(offered, list) and STATELESS not in offered:
                    message = f"offers only {shown(offered)}, which no client speaks."
                    yield subject.finding(message, f"offer {STATELESS}", "supportedVersions")
    yield from _malformed(subject)
    for record in (record for record in subject.records if record.is_stateless):
        for asked in (message for message in record.from_server if "id" in message):
            message = f"sends the request {shown(asked['method'])}, which {STATELESS} forbids."
            yield subject.finding(message, "return `inputRequests` in the result", *quoted(asked["method"]))
        for exchange in record.made_for(Purpose.VERSION):
            if (
                exchange.result
                or member(exchange.response, "error").get("code", _UNSUPPORTED_VERSION)
                != _UNSUPPORTED_VERSION
            ):
                message = (
                    "does not refuse a revision that it cannot know, so a newer client cannot step down."
                )
                fix = f"answer with the error {_UNSUPPORTED_VERSION}, and list `data.supported`"
                yield subject.finding(message, fix, *near, status="warn")


def _malformed(subject: ProbedServer) -> Iterator[Finding]:
    faults = subject.faults_in("discovery")
    # An empty result is how some servers answer any unknown method, which has its own contract.
    own = [fault for fault in faults if fault.exchange.method == "server/discover" and fault.exchange.result]
    if wrong := [fault for fault in own if not fault.is_of_stateless_fields]:
        fix = "give `supportedVersions` and `capabilities` as the protocol has them, or else the error -32601"
        yield subject.finding(
            f"answers `server/discover` wrongly: {described(wrong)}.", fix, *quoted("server/discover")
        )
    elif any(record.is_stateless for record in subject.records):
        refused = [fault for fault in faults if fault not in own or not is_usable_discovery(fault.exchange)]
        for fault in (refused or own)[:1]:
            method = fault.exchange.method
            wrong = [other for other in faults if other.exchange is fault.exchange]
            yield subject.finding(
                f"answers `{method}` in {STATELESS} wrongly: {described(wrong)}.",
                'give "resultType": "complete", and with a list "ttlMs": 0 and "cacheScope": "private"',
                *quoted(method),
                status=None if refused else "warn",
            )
