"""What a server cannot do, it refuses with an error, and it lives on."""

from collections.abc import Iterator

from hookproof import CouldNotTest, Finding
from hookproof.common.words import excerpt
from hookproof.hosts.mcp.record import Exchange, ExchangeEnding
from hookproof.hosts.mcp.steps import Purpose
from hookproof_contracts.mcp.calls import call_shown
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import handling, quoted
from hookproof_contracts.mcp.probed_server import NOT_REACHED, ProbedServer, needing, shown
from hookproof_contracts.mcp.suite import contract, specified

_SOURCE = specified("Messages; Tools: error handling", "ordinary-input")
_STOPS = r"if (not |\(!)\w*line\b"


@contract("mcp.errors.method", "An unknown method gets a JSON-RPC error.", source=_SOURCE)
@each_server
def method(subject: ProbedServer) -> Iterator[Finding]:
    fix, near = "answer any method that you do not know with the error -32601", ("-32601", r"\bmethod\b")
    for record, exchange in subject.made_for(Purpose.METHOD, NOT_REACHED):
        yield from subject.unanswered(record, exchange, "when it got an unknown method", fix, *near)
        if exchange.response and exchange.error is None:
            yield subject.finding(
                f"answers an unknown method as a success: {shown(exchange.result)}.", fix, *near
            )


@contract("mcp.errors.tool", "A call to an unknown tool gets an error.", source=_SOURCE)
@each_server
def tool(subject: ProbedServer) -> Iterator[Finding]:
    fix, near = "answer with the error -32602, or a result with `isError`", quoted("tools/call")
    for record, exchange in subject.made_for(Purpose.TOOL, "The server declares no tools."):
        yield from subject.unanswered(record, exchange, "when an unknown tool was called", fix, *near)
        if exchange.response and not exchange.is_refused:
            message = f"tells the model that a call to an unknown tool succeeded: {shown(exchange.text)}."
            yield subject.finding(message, fix, "(?i)unknown tool", *near, status="warn")


@contract(
    "mcp.errors.arguments", "A call with missing or wrongly typed arguments gets an error.", source=_SOURCE
)
@each_server
def arguments(subject: ProbedServer) -> Iterator[Finding]:
    fix = "check the arguments, and return a result with `isError`"
    calls = [exchange for record in subject.opened for exchange in record.made_for(Purpose.CALL)]
    # A tool that fails on good input too is reported once, for that.
    broken = {exchange.params["name"] for exchange in calls if exchange.response is None}
    tried = subject.made_for(Purpose.ARGUMENTS, "No tool that may be called takes arguments.")
    tried = [(record, exchange) for record, exchange in tried if exchange.params["name"] not in broken]
    accepted: dict[str, Exchange] = {}
    for record, exchange in needing(tried, "No tool that takes arguments answers.", CouldNotTest):
        name, called = exchange.params["name"], call_shown(exchange)
        if exchange.response is None and name not in broken and not subject.excuse(exchange):
            broken.add(name)
            yield from subject.unanswered(record, exchange, f"on {called}", fix, *handling(name))
        elif exchange.response and not exchange.is_refused:
            accepted.setdefault(name, exchange)
    if accepted:
        first, *others = accepted
        more = f" So do: {excerpt(', '.join(others), 120)}." if others else ""
        message = f"takes {call_shown(accepted[first])} as a success, against its schema.{more}"
        yield subject.finding(message, fix, *handling(first), status="warn")


@contract(
    "mcp.errors.malformed", "A line that is not a JSON-RPC message does not end the server.", source=_SOURCE
)
@each_server
def malformed(subject: ProbedServer) -> Iterator[Finding]:
    fix, near = "catch the error, answer with -32700 or -32600, and read on", r"json\.loads|JSON\.parse"
    exchanges = subject.made_for(Purpose.MALFORMED, NOT_REACHED)
    for (record, line), (_, after) in zip(exchanges[::2], exchanges[1::2], strict=True):
        if after.response is None and after.ending != ExchangeEnding.RUNAWAY:
            if line.method:
                yield from subject.unanswered(record, after, f"after the line `{line.method}`", fix, near)
            else:
                fix = "pass over an empty line; only a read that gives nothing at all is the end of input"
                yield from subject.unanswered(record, after, "after an empty line", fix, _STOPS, near)
            return
        if line.http and not 200 <= line.http.status < 500:
            message = f"answers the body `{line.method}` with HTTP {line.http.status or 'nothing'}."
            yield subject.finding(message, "answer with 400", status="warn")
            return
