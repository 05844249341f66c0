"""A server stays within bounds, and all of it ends when its client does."""

from collections.abc import Iterator

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof.hosts.mcp.record import ExchangeEnding, Record, Shutdown
from hookproof.hosts.mcp.steps import Purpose
from hookproof.hosts.mcp.transport import LARGEST_MESSAGE, MIB, MOST_BYTES
from hookproof.model.results import Status
from hookproof.sandbox.supervise import PROCESS_LIMIT
from hookproof_contracts.mcp.causes import masked
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import handling
from hookproof_contracts.mcp.probed_server import ProbedServer, needing
from hookproof_contracts.mcp.suite import contract, specified

_SOURCE = specified("stdio: shutdown", "no-shutdown")
_SPAWNS = r"\b(Popen|spawn|fork|execFile|Process)\(|\b(nohup|setsid)\b|(?m:(?<![&>])&\s*$)"
_LINGERS = r"\bsetInterval\(|\bThread\(|\.listen\(|while True|\bsleep\b"
_ENDLESS = r"\b(setInterval|Thread|Worker|watch|watchFile|listen)\("
_TIMEOUT = r"\b(setTimeout|Timer)\("


def _shutdowns(subject: ProbedServer, *, signalled: bool) -> list[tuple[Record, Shutdown]]:
    if subject.server.url:
        raise NotExercised("hookproof did not start the server.")
    found = [(r, r.shutdown) for r in subject.opened and subject.records if r.shutdown]
    return needing(
        [pair for pair in found if pair[1].signalled == signalled],
        "The server had ended already.",
        CouldNotTest,
    )


def _leftovers(subject: ProbedServer, record: Record, shutdown: Shutdown, occasion: str) -> Finding:
    process = excerpt(masked(" ".join(shutdown.survivors[0].argv), record), 160)
    origin = ", which a tool started," if shutdown.from_tools else ""
    message = f"exits {occasion}, and leaves `{process}`{origin} running."
    status: Status | None = "warn" if shutdown.from_tools else None
    return subject.finding(message, "end its children before it exits", _SPAWNS, status=status)


def _kept_alive_by_use(subject: ProbedServer, record: Record) -> Finding:
    called = ", ".join(dict.fromkeys(f"`{call.params['name']}`" for call in record.made_for(Purpose.CALL)))
    message = (
        f"goes on running when its input ends after calls to {excerpt(called, 120)}, so it outlives a client "
        "that is killed. Unused, it exits."
    )
    fix = "exit when stdin reaches its end, or `unref()` the timer, or make the thread a daemon"
    # A timeout that was never cleared holds it for a while only.
    may_pass = subject.places.find(_TIMEOUT) and not subject.places.find(_ENDLESS)
    return subject.finding(message, fix, _ENDLESS, _TIMEOUT, _LINGERS, status="warn" if may_pass else None)


@contract("mcp.exit.eof", "The whole process tree exits at the end of its input.", source=_SOURCE)
@each_server
def end_of_input(subject: ProbedServer) -> Iterator[Finding]:
    shutdowns = _shutdowns(subject, signalled=False)
    leaves_when_unused = any(shutdown.exited and not record.exchanges for record, shutdown in shutdowns)
    for record, shutdown in shutdowns:
        occasion = "when its input ends" + ("" if record.exchanges else " before any message")
        if not shutdown.exited and leaves_when_unused:
            yield _kept_alive_by_use(subject, record)
        elif not shutdown.exited:
            message = f"goes on running {occasion}, so it outlives a client that is killed."
            yield subject.finding(message, "exit when stdin reaches its end", _LINGERS)
            return
        elif shutdown.survivors:
            yield _leftovers(subject, record, shutdown, occasion)


@contract("mcp.exit.sigterm", "The whole process tree exits on SIGTERM.", source=_SOURCE)
@each_server
def sigterm(subject: ProbedServer) -> Iterator[Finding]:
    for record, shutdown in _shutdowns(subject, signalled=True):
        if not shutdown.exited:
            message = "goes on running after SIGTERM, so a host must wait and then kill it."
            yield subject.finding(message, "exit at the end of the signal's handler", r"SIGTERM|\btrap\b")
        elif shutdown.survivors:
            yield _leftovers(subject, record, shutdown, "on SIGTERM")


@contract(
    "mcp.limits.runaway",
    f"A server sends at most {LARGEST_MESSAGE // MIB} MiB in a message and {MOST_BYTES // MIB} MiB on a "
    f"connection, and has at most {PROCESS_LIMIT} processes.",
    source="The TypeScript SDK's limit on a message, and hookproof's own. Fault kind: hang-timeout.",
)
@each_server
def runaway(subject: ProbedServer) -> Iterator[Finding]:
    stopped = [(r, e) for r in subject.records for e in r.exchanges if e.ending == ExchangeEnding.RUNAWAY]
    for record, exchange in stopped[:1]:
        name = exchange.params.get("name", exchange.method)
        fix = "return a part and a way to ask for more; start few processes at a time"
        near = [*[r"\b(Popen|spawn|fork|execFile)\("] * ("processes" in record.closed), *handling(name)]
        yield subject.finding(f"{record.closed} during `{name}`, and was cut off.", fix, *near)
    if not stopped and not subject.records[0].version:
        raise CouldNotTest("No connection opened.")
