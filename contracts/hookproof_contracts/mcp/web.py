"""The rules that Streamable HTTP adds."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.hosts.mcp.record import STATELESS
from hookproof.hosts.mcp.steps import FOREIGN_ORIGIN, Purpose
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.framing import not_json
from hookproof_contracts.mcp.probed_server import ProbedServer, needing
from hookproof_contracts.mcp.suite import contract, specified

_SOURCE = specified("Streamable HTTP")
_NOT_HTTP = "The server is not on Streamable HTTP."
_TYPES = ("application/json", "text/event-stream")


@contract(
    "mcp.http.reply", "An HTTP answer is JSON or an event stream, and holds only messages.", source=_SOURCE
)
@each_server
def reply(subject: ProbedServer) -> Iterator[Finding]:
    for record in needing(
        [r for r in subject.opened if r.transport != "stdio"], "The server is not on HTTP."
    ):
        answered = record.exchanges if record.transport == "http" else []
        answers = [exchange.http for exchange in answered if exchange.http and exchange.result is not None]
        if wrong := next((http for http in answers if http.content_type not in _TYPES), None):
            message = f"answers with the Content-Type `{wrong.content_type}`, which clients refuse."
            yield subject.finding(message, f"send {' or '.join(_TYPES)}")
        if wrong := next((http for http in answers if http.status >= 300), None):
            yield subject.finding(
                f"sends a result with HTTP {wrong.status}, which clients discard.", "send 200"
            )
        for stray in record.strays:
            if stray.flaw:
                yield not_json(subject, record, stray)
                return
            if not stray.message and stray.during and stray.during.http and stray.during.http.status < 300:
                message = f"sends `{excerpt(stray.text, 80)}` where clients read a message."
                yield subject.finding(
                    message, "send only JSON-RPC; in an event stream, start a comment with `:`"
                )
                return


@contract(
    "mcp.http.origin",
    "A request from a foreign `Origin` is refused.",
    source=_SOURCE + " It is a MUST that the official example servers break, so it only warns.",
    level="warn",
)
@each_server
def origin(subject: ProbedServer) -> Iterator[Finding]:
    for _, exchange in subject.made_for(Purpose.ORIGIN, _NOT_HTTP):
        if exchange.http and exchange.http.status < 400:
            message = f"serves a request with the Origin {FOREIGN_ORIGIN}, so a web page may reach it."
            yield subject.finding(message, "answer 403 where Origin is present and not one of your own")


@contract("mcp.http.headers", f"In {STATELESS}, headers that contradict the body get 400.", source=_SOURCE)
@each_server
def headers(subject: ProbedServer) -> Iterator[Finding]:
    for _, exchange in subject.made_for(Purpose.HEADERS, f"The server does not speak {STATELESS} over HTTP."):
        if exchange.http and exchange.http.status != 400:
            wrong = (
                f"an `Mcp-Param-` header is not the argument of `{exchange.params['name']}`"
                if exchange.method == "tools/call"
                else "`Mcp-Method` is not the method"
            )
            message = f"answers HTTP {exchange.http.status} where {wrong} in the body."
            yield subject.finding(message, "answer 400 with the error -32020")
