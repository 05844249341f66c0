"""A connection opens, in the era or eras that the server offers."""

from collections.abc import Iterator

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.hosts.mcp.client import OPEN
from hookproof.hosts.mcp.record import HANDSHAKES, STATELESS, ExchangeEnding, member
from hookproof.hosts.mcp.steps import Purpose
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import quoted
from hookproof_contracts.mcp.probed_server import ProbedServer, shown
from hookproof_contracts.mcp.shapes import CACHEABLE, DISCOVERED, INITIALIZED, complaints
from hookproof_contracts.mcp.suite import contract, specified

_STILL_ACCEPTED = ("2024-10-07",)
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
    elif wrong := complaints(INITIALIZED, result):
        message = f"answers `initialize` with a result that clients refuse: {wrong}."
        fix = "give `protocolVersion`, `capabilities`, and `serverInfo` with `name` and `version`"
        yield subject.finding(message, fix, "serverInfo", "protocolVersion")
    elif (version := result["protocolVersion"]) not in (*HANDSHAKES, *_STILL_ACCEPTED):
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
            elif opening.result and (wrong := complaints(DISCOVERED, opening.result)):
                fix = "give `supportedVersions` and `capabilities`, or else the error -32601"
                yield subject.finding(f"answers `server/discover` wrongly: {wrong}.", fix, *near)
            elif (
                opening.result and not record.version and STATELESS not in opening.result["supportedVersions"]
            ):
                message = f"offers only {shown(opening.result['supportedVersions'])}, which no client speaks."
                yield subject.finding(message, f"offer {STATELESS}", "supportedVersions")
    for record in (record for record in subject.records if record.is_stateless):
        for exchange in record.exchanges:
            if (result := exchange.result) is None or exchange.method == "initialize":
                continue
            if not isinstance(result.get("resultType"), str):
                message = f"gives a result with no `resultType`, though it offers {STATELESS}."
                yield subject.finding(message, 'add "resultType": "complete" to every result', *near)
            if exchange.method.endswith(("/discover", "/list")) and (wrong := complaints(CACHEABLE, result)):
                message = f"answers `{exchange.method}` in {STATELESS} wrongly: {wrong}."
                yield subject.finding(
                    message, 'add "ttlMs": 0 and "cacheScope": "private"', *quoted(exchange.method)
                )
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
