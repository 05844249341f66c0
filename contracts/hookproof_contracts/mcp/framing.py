"""What goes over the wire is JSON-RPC, and each answer belongs to one request."""

from collections.abc import Iterator
from itertools import takewhile

from hookproof import Finding, NotExercised
from hookproof.common.schema import Violation
from hookproof.common.words import excerpt
from hookproof.hosts.mcp.client import OPEN
from hookproof.hosts.mcp.record import Json, Record, Stray
from hookproof.hosts.mcp.rpc import same_id
from hookproof.hosts.mcp.steps import Purpose
from hookproof_contracts.mcp.causes import masked
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import Place, handling, quoted, wording
from hookproof_contracts.mcp.probed_server import ProbedServer, needing, shown
from hookproof_contracts.mcp.suite import contract, specified
from hookproof_contracts.mcp.violations import envelope_violations, sent_violations

_PRINTS = r"console\.(log|info|debug)\(|\bprint\((?![^\n]*(stderr|dumps))|(Handler\(|stream=)sys\.stdout"
_READS_ID = r"""["']id["']|\.id\b|\bid\b"""


def _heard(subject: ProbedServer) -> list[Record]:
    spoke = [r for r in subject.records if r.strays or any(exchange.response for exchange in r.exchanges)]
    return needing(spoke, "The server wrote nothing.")


@contract(
    "mcp.wire.stdout",
    "Every line on stdout is one JSON-RPC message.",
    source=specified("stdio", "stdout-noise"),
)
@each_server
def stdout(subject: ProbedServer) -> Iterator[Finding]:
    if subject.server.url:
        raise NotExercised("The server is not on stdio.")
    for record in _heard(subject):
        noise = [stray for stray in record.strays if stray.message is None]
        if not record.version and any(
            s.text.strip() == "{" or s.text.startswith("Content-Length") for s in noise
        ):
            fix = "write each message as one line, with no indentation and no header"
            yield subject.finding(
                "spreads a message over several lines.", fix, r"indent\s*=|null, 2|Content-Length"
            )
            return
        if spoilt := next((stray for stray in noise if stray.flaw), None):
            yield not_json(subject, record, spoilt)
        places: dict[Place, Stray] = {}
        for stray in (stray for stray in noise if not stray.flaw):
            places.setdefault(subject.places.of_pattern(*wording(stray.text), _PRINTS), stray)
        for place, stray in places.items():
            message = (
                f"writes `{excerpt(masked(stray.text, record), 80)}` on stdout, where clients read messages."
            )
            yield subject.finding_at(
                place, message, "write logs to stderr, and end each message with a newline"
            )
        if noise:
            return


def not_json(subject: ProbedServer, record: Record, stray: Stray) -> Finding:
    asked = stray.during.params.get("name", stray.during.method) if stray.during else None
    what = f"answers `{asked}` with" if asked else "sends"
    message = f"{what} a message that is not JSON, so clients drop it: {masked(excerpt(stray.flaw), record)}."
    if stray.flaw.startswith(("NaN", "Infinity", "-Infinity")):
        fix = "send null or a string, since JSON has no NaN or Infinity"
        return subject.finding(message, fix, r"(?i)\b(nan|inf|infinity)\b", *handling(asked))
    fix = "write each message with a JSON library, in UTF-8, on a line of its own"
    return subject.finding(message, fix, *handling(asked))


def _flaws(record: Record, message: Json) -> list[Violation]:
    is_answer = bool(message.keys() & {"result", "error"})
    if message.keys() >= {"result", "error"} or not (is_answer or "method" in message):
        return [Violation((), "it must have either `result` or `error`")]
    return envelope_violations(message) or ([] if is_answer else sent_violations(record, message))


@contract(
    "mcp.wire.message",
    "An answer has `jsonrpc`, and either a `result` object or an `error` with a code and a message.",
    source=specified("Messages", "handshake"),
)
@each_server
def message(subject: ProbedServer) -> Iterator[Finding]:
    findings: dict[object, Finding] = {}
    for record in _heard(subject):
        answers = [
            e.response for e in record.exchanges if e.response and not (e.http and e.http.status >= 400)
        ]
        strays = [stray.message for stray in record.strays if stray.message]
        for sent in (*answers, *record.from_server, *strays):
            for flaw in _flaws(record, sent)[:1]:
                if flaw.path not in findings:
                    findings[flaw.path] = _refused(subject, sent, flaw)
    yield from findings.values()


def _refused(subject: ProbedServer, sent: Json, flaw: Violation) -> Finding:
    if "method" in sent and not sent.keys() & {"result", "error"} and flaw.path != ("jsonrpc",):
        # Clients pass over it, and no request is left waiting.
        message = f"sends {shown(sent['method'])} in a form that clients drop: {flaw.message}."
        return subject.finding(message, "correct that", *quoted(sent["method"]), status="warn")
    fix = (
        'send only "jsonrpc": "2.0", the `id`, and "result": {...} or "error": {"code": ..., "message": ...}'
    )
    near = [r"""["']?error["']?\s*:"""] if "error" in sent else []
    message = f"sends a message that clients refuse: {flaw.message}."
    message += f" It is {shown(sent)}" if shown(sent, 60) not in message else ""
    return subject.finding(message, fix, *near, "jsonrpc", "result")


def _unasked(record: Record) -> list[Stray]:
    """Answers to nothing. One with no id may rightly follow a malformed line, so those do not count."""
    before = list(takewhile(lambda e: not e or e.purpose != Purpose.MALFORMED, [*record.exchanges, None]))
    return [s for s in record.strays if s.message and any(s.during is exchange for exchange in before)]


@contract(
    "mcp.wire.notification",
    "A notification gets no reply. Over Streamable HTTP it gets 202 with no body.",
    source=specified("Messages; Streamable HTTP", "handshake"),
)
@each_server
def notification(subject: ProbedServer) -> Iterator[Finding]:
    fix, near = "send nothing for a message that has no `id`", (r"notifications/", "-32601", _READS_ID)
    for record in subject.opened:
        sent = [e for e in record.exchanges if e.id is None and e.purpose != Purpose.MALFORMED]
        ids = [exchange.id for exchange in record.exchanges if exchange.id]
        replies = [
            s
            for s in _unasked(record)
            if s.message and not any(str(s.message.get("id")) == str(i) for i in ids)
        ]
        if sent and replies:
            message = (
                f"replies to a notification, so strict clients disconnect: {excerpt(replies[0].text, 120)}"
            )
            yield subject.finding(message, fix, *near)
            return
        for exchange in sent if record.transport == "http" else ():
            reply = exchange.http
            may_refuse = reply and reply.status >= 400 and exchange.purpose != OPEN
            if reply and not may_refuse and (reply.status != 202 or reply.body.strip()):
                body = f" and `{excerpt(reply.body, 80)}`" if reply.body.strip() else ""
                message = f"answers `{exchange.method}` with HTTP {reply.status or 'nothing'}{body}."
                yield subject.finding(message, "answer a message that has no `id` with 202 and no body")
                return
        for exchange in (e for e in record.made_for(Purpose.NOTIFICATION) if e.id is not None):
            occasion = "after a notification that it does not know"
            yield from subject.unanswered(record, exchange, occasion, "ignore such a notification", *near)
        if record.dies_of_initialized:
            yield from subject.unanswered(
                record, record.exchanges[-1], "after `notifications/initialized`", fix, *near
            )
            return


@contract(
    "mcp.wire.id",
    "Each request gets one answer, with its id exactly as it was sent.",
    source=specified("Messages", "handshake"),
)
@each_server
def ids(subject: ProbedServer) -> Iterator[Finding]:
    fix = "copy the request's `id` unchanged: it may be 0, or a string"
    for record in subject.opened:
        for exchange in record.exchanges:
            is_rejected = exchange.purpose in (Purpose.JOINED, Purpose.LONG) or (
                exchange.http and exchange.http.status >= 400
            )
            if (
                exchange.response
                and not is_rejected
                and not same_id(got := exchange.response.get("id"), exchange.id)
            ):
                message = (
                    f"answers the id {shown(exchange.id)} with {shown(got)}, so the client goes on waiting."
                )
                yield subject.finding(message, fix, _READS_ID)
                return
        for exchange in record.made_for(Purpose.ID):
            yield from subject.unanswered(record, exchange, f"to the id {shown(exchange.id)}", fix, _READS_ID)
        for stray in record.strays:
            twice = (
                e for e in record.exchanges if e.response and same_id((stray.message or {}).get("id"), e.id)
            )
            if asked := next(twice, None):
                message = f"answers one `{asked.method}` request twice."
                yield subject.finding(message, "send one answer for each request", *quoted(asked.method))
                return
