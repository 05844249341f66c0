"""What the official clients refuse in a server's messages, and which contract says so."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from hookproof.common.schema import Schema, Violation
from hookproof.hosts.mcp.record import HANDSHAKES, STATELESS, Exchange, Json, Record
from hookproof_contracts.mcp.formats import OF_FIELDS
from hookproof_contracts.mcp.sdk_schemas import ENVELOPES, Kind, schema_for

Topic = Literal["handshake", "discovery", "ping", "call", "page", "entry"]

_TOPICS: dict[str, Topic] = {
    "initialize": "handshake",
    "server/discover": "discovery",
    "ping": "ping",
    "tools/call": "call",
}
_STATELESS_FIELDS = {"resultType", "ttlMs", "cacheScope"}


@dataclass(frozen=True)
class ResultFault:
    exchange: Exchange
    violation: Violation

    @property
    def topic(self) -> Topic:
        """One fault is one contract's finding."""
        if self.is_of_stateless_fields:
            return "discovery"
        is_entry = len(self.violation.pointer) > 1 and isinstance(self.violation.pointer[1], int)
        return _TOPICS.get(self.exchange.method, "entry" if is_entry else "page")

    @property
    def is_of_stateless_fields(self) -> bool:
        named = {*self.violation.pointer, *self.violation.missing}
        return bool(named) and named <= _STATELESS_FIELDS

    @property
    def field(self) -> str:
        """The innermost one that is wrong or missing."""
        return next((step for step in reversed(self.violation.path) if isinstance(step, str)), "")

    @property
    def entry(self) -> Any:
        """Of a list, where that is the topic."""
        key, index, *_ = self.violation.pointer
        return (self.exchange.result or {})[str(key)][index]

    @property
    def kind(self) -> tuple[object, ...]:
        """The same for the same field of each entry or block."""
        return self.exchange.method, *(step for step in self.violation.path if isinstance(step, str))

    @property
    def near(self) -> list[str]:
        """Patterns for where that field is written."""
        return [rf"""(["']|\b){re.escape(self.field)}["']?\s*[]:=]"""] if self.field else []


@cache
def _schema(kind: Kind, name: str, version: str) -> Schema:
    return Schema(schema_for(kind, name, version), OF_FIELDS)


def _version(record: Record, method: object) -> str:
    """The SDK has one set of types for all the revisions that have a handshake."""
    is_stateless = method == "server/discover" or (record.is_stateless and method != "initialize")
    return STATELESS if is_stateless else HANDSHAKES[-1]


def result_faults(record: Record) -> Iterator[ResultFault]:
    for exchange in record.exchanges:
        if (result := exchange.result) is not None:
            version = _version(record, exchange.method)
            is_interim = version == STATELESS and result.get("resultType") == "input_required"
            schema = _schema("input_required" if is_interim else "result", exchange.method, version)
            yield from (ResultFault(exchange, violation) for violation in schema.violations(result))


def is_usable_discovery(exchange: Exchange) -> bool:
    """Clients have defaults for the stateless fields in this one result. The Python one is the stricter."""
    from mcp_types import DiscoverResult
    from pydantic import ValidationError

    result = dict(exchange.result or {})
    if isinstance(age := result.get("ttlMs"), int | float) and age < 0:
        result["ttlMs"] = 0
    try:
        DiscoverResult.model_validate(result)
    except ValidationError:
        return False
    return True


def envelope_violations(message: Json) -> list[Violation]:
    """The `id` of an answer is judged against that of its request instead."""
    key = next(key for key in ENVELOPES if key in message)
    judged = {**message, "id": 0} if key in ("result", "error") else message
    return _schema("envelope", key, "").violations(judged)


def sent_violations(record: Record, message: Json) -> list[Violation]:
    """In a request or a notification from the server."""
    return _schema("sent", str(message["method"]), _version(record, None)).violations(message)


def one_of_each_kind(faults: Iterable[ResultFault]) -> list[ResultFault]:
    first: dict[object, ResultFault] = {}
    for fault in faults:
        first.setdefault(fault.kind, fault)
    return list(first.values())


def described(faults: Iterable[ResultFault]) -> str:
    return "; ".join(fault.violation.message for fault in one_of_each_kind(faults)[:3])
