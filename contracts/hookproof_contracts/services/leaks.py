"""Text that the user marks as private does not leave an OpenCode plugin, by any way out."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from hookproof import CouldNotTest, Finding
from hookproof.fakes.http import Reply
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof.model.activity import Request
from hookproof_contracts.services import ports, spans
from hookproof_contracts.services.opencode import OpenCodeCase, OpenCodeRules
from hookproof_contracts.services.secrets import Haystack
from hookproof_contracts.services.suite import OPENCODE_SUITE

OPENCODE_SUITE.contracts += ports.CONTRACTS

REDACTING = r"(?i)\[REDACTED\]|redact|<\\?/?{tag}"


def with_spans(evidence: OpenCodeRules[Any]) -> list[OpenCodeCase]:
    """A plugin that cannot deliver a text may log it, or keep it for later."""
    steps = list(spans.steps(evidence.tag))
    return [
        OpenCodeCase("private spans in every text", steps, keeps_files=True),
        OpenCodeCase("private spans and the service down", steps, keeps_files=True, is_down=True),
        OpenCodeCase(
            "private spans and a service that refuses them", steps, keeps_files=True, tamper=_refusing_texts
        ),
    ]


def _refusing_texts(request: Request) -> Reply | None:
    return Reply(500, b'{"error":"refused"}') if b"before" in request.body else None


def _ways_out(trace: OpenCodeTrace) -> Iterator[tuple[str, bytes]]:
    for request in trace.requests:
        yield "a URL", request.target.encode()
        yield "a header", json.dumps(request.headers).encode()
        yield "a request's body", request.body
    yield "a host name", json.dumps([note["host"] for note in trace.noted("connect")]).encode()
    started = [note["argv"] for note in trace.noted("spawn")] + [call.argv for call in trace.programs.calls]
    yield "a program's arguments", json.dumps(started).encode()
    yield "a program's input", json.dumps([call.stdin for call in trace.programs.calls]).encode()
    yield "the log", json.dumps(trace.logged()).encode()
    for path, content in trace.files.items():
        yield "a file's name", path.encode(errors="replace")
        yield f"the file {trace.masked(path)}", content


@OPENCODE_SUITE.contract(
    "privacy.nothing-leaves",
    "No text inside the private tag reaches a request, a program, the log or a file.",
    source="The [privacy] table of hookproof.toml, or for Cortex its plugin specification.",
    prepare=lambda evidence: evidence.start(with_spans(evidence)),
)
def nothing_leaves(evidence: OpenCodeRules[Any]) -> Iterable[Finding]:
    findings: dict[str, Finding] = {}
    any_text_leaves = False
    for played in map(evidence.played, with_spans(evidence)):
        for way, data in _ways_out(played.trace):
            haystack = Haystack(data)
            any_text_leaves |= b"before" in data or b"[REDACTED]" in data
            for planted in (p for p in spans.EVERY_PLANTED if len(data) > 8 and p.secret in haystack):
                message = f"In {planted.place}, the text of {planted.shape} goes into {way}."
                fix = (
                    "redact the joined text first, counting nested tags and hiding all after an unclosed one"
                )
                findings.setdefault(
                    planted.shape, evidence.finding(message, fix, REDACTING.format(tag=evidence.tag))
                )
    if not findings and not any_text_leaves:
        raise CouldNotTest("No text of the user's was seen to leave the plugin.")
    # Where even the simplest span leaks, the others say nothing new.
    return list(findings.values())[: 1 if spans.SIMPLEST in findings else None]
