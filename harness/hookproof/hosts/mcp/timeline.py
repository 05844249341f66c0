"""The connections to one server as a timeline."""

from collections.abc import Iterator, Sequence

from hookproof.common.words import as_json
from hookproof.hosts.mcp.record import Exchange, Record
from hookproof.model.timeline import Handling, Moment, Timeline

_NO_ANSWER = "it answers no request"


def timeline_of(name: str, records: Sequence[Record]) -> Timeline:
    return Timeline(name, [moment for record in records for moment in _moments(record)])


def _moments(record: Record) -> Iterator[Moment]:
    yield from (_moment(record, exchange) for exchange in record.exchanges)
    ending = "closed" if record.exit is None else f"exit {record.exit}"
    went_wrong = bool(record.closed)
    note = f"The server {record.closed}." if went_wrong else ""
    yield Moment(
        "the connection ends",
        handlers=[Handling("the server", ending, went_wrong, "", _masked(record, record.stderr), note)],
        network=[f"tried {host}" for host in record.outside_hosts],
        dropped=[(_masked(record, stray.text), _NO_ANSWER) for stray in record.strays if not stray.during],
    )


def _moment(record: Record, exchange: Exchange) -> Moment:
    is_call = exchange.method == "tools/call"
    is_lost = exchange.id is not None and exchange.response is None
    ending = "sent" if exchange.id is None else "refused" if exchange.is_refused else exchange.ending
    handling = Handling(
        "the server",
        f"{ending}, HTTP {exchange.http.status}" if exchange.http and exchange.http.status else ending,
        is_lost,
        _masked(record, as_json(exchange.response)) if exchange.response else "",
        _masked(record, exchange.stderr),
        seconds=exchange.seconds,
    )
    strays = (stray for stray in record.strays if stray.during is exchange)
    return Moment(
        f"{exchange.method} {exchange.params.get('name', '')}".rstrip() if is_call else exchange.method,
        as_json(exchange.params) if exchange.params else "",
        [handling],
        model=[_masked(record, exchange.text)] if is_call and exchange.text else [],
        network=[f"tried {host}" for host in exchange.outside_hosts],
        dropped=[(_masked(record, stray.text), stray.flaw or _NO_ANSWER) for stray in strays],
    )


def _masked(record: Record, text: str) -> str:
    for path, stand_in in ((record.install, "<plugin>"), (record.world, "<scratch>")):
        text = text.replace(str(path), stand_in) if path else text
    return text
