"""A server takes each request, however it arrives, and answers `ping`."""

from collections.abc import Iterator

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.hosts.mcp.record import STATELESS, ExchangeEnding
from hookproof.hosts.mcp.steps import LONG_REQUEST, Purpose
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import quoted
from hookproof_contracts.mcp.probed_server import NOT_REACHED, ProbedServer, needing, shown
from hookproof_contracts.mcp.suite import contract, specified
from hookproof_contracts.mcp.violations import described

_READS = r"""\.on\(\s*["']data["']|\bos\.read\(|\.read1?\(|\bselect\(|\bstdin\b"""
_OCCASIONS = {
    Purpose.JOINED: "when two requests came in one read",
    Purpose.LONG: f"when a request of {LONG_REQUEST // 1000} KB came in more than one read",
}


@contract(
    "mcp.wire.lines",
    "A request is read up to its line end, whether it shares a read with another or spans several.",
    source=specified("stdio", "ordinary-input"),
)
@each_server
def lines(subject: ProbedServer) -> Iterator[Finding]:
    if subject.server.url:
        raise NotExercised("The server is not on stdio.")
    fix = "split stdin at line ends and keep the rest for the next read, as `readline` does"
    tried = [(record, exchange) for record in subject.opened for exchange in record.made_for(*_OCCASIONS)]
    for record, exchange in needing(tried, NOT_REACHED, CouldNotTest):
        occasion, answer = _OCCASIONS[Purpose(exchange.purpose)], exchange.response
        if answer is None and exchange.ending != ExchangeEnding.RUNAWAY:
            yield from subject.unanswered(record, exchange, occasion, fix, _READS)
            return
        if answer and answer.get("id") is None and exchange.error:
            yield subject.finding(f"gave {shown(exchange.error)} {occasion}.", fix, _READS)
            return


@contract(
    "mcp.wire.ping", f"Before {STATELESS}, `ping` gets a result.", source=specified("Ping", "handshake")
)
@each_server
def ping(subject: ProbedServer) -> Iterator[Finding]:
    fix, near = 'answer `ping` with "result": {}', (*quoted("ping"), *quoted("initialize"))
    for record, exchange in subject.made_for(Purpose.PING, f"The server was asked only in {STATELESS}."):
        yield from subject.unanswered(record, exchange, "when it got `ping`", fix, *near)
        if exchange.error is not None:
            message = f"refuses `ping`, by which hosts tell that it is alive: {shown(exchange.error)}."
            yield subject.finding(message, fix, *near, status="warn")
    if wrong := described(subject.faults_in("ping")):
        message = f"answers `ping` with a result that clients refuse: {wrong}."
        yield subject.finding(message, fix, *near, status="warn")
