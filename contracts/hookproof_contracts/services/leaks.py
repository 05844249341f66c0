"""Text that the user marks as private does not leave an OpenCode plugin, by any way out."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from hookproof import CouldNotTest, Finding
from hookproof.fakes.http import Reply
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof.model.activity import Request
from hookproof_contracts.services import opencode_fields, ports, spans
from hookproof_contracts.services.opencode import OpenCodeCase, OpenCodeRules
from hookproof_contracts.services.planting import Planter, Secret, without_paths
from hookproof_contracts.services.secrets import Haystack, sent_in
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


def _sent_away(trace: OpenCodeTrace) -> Iterator[tuple[str, bytes]]:
    yield from sent_in(trace.requests)
    yield "a host name", json.dumps([note["host"] for note in trace.noted("connect")]).encode()
    fakes = {fake.name for fake in trace.scenario.world.binaries}
    for call in (call for call in trace.programs.calls if call.argv[0] in fakes):
        yield f"the arguments of `{call.argv[0]}`", json.dumps(without_paths(call.argv, trace)).encode()


def _in_names_and_fields(evidence: OpenCodeRules[Any]) -> Iterator[tuple[Secret, str]]:
    planter = Planter(evidence.tag)
    for played in map(evidence.played, opencode_fields.cases(planter)):
        for ways, with_names in ((_sent_away, True), (_ways_out, False)):
            for way, data in ways(played.trace):
                yield from ((secret, way) for secret in planter.found_in(data, with_names=with_names))


def _ways_out(trace: OpenCodeTrace) -> Iterator[tuple[str, bytes]]:
    yield from _sent_away(trace)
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
    prepare=lambda evidence: evidence.start(
        [*with_spans(evidence), *opencode_fields.cases(Planter(evidence.tag))]
    ),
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
    for secret, way in _in_names_and_fields(evidence):
        # Where open spans leak from every text, a name adds nothing.
        if secret.shape == spans.SIMPLEST or secret.shape not in findings:
            message = f"In {secret.place}, the text of {secret.shape} goes into {way}."
            findings.setdefault(secret.fix, evidence.finding(message, secret.fix, *secret.near))
    if not findings and not any_text_leaves:
        raise CouldNotTest("No text of the user's was seen to leave the plugin.")
    # Where even the simplest span leaks, the others say nothing new.
    return list(findings.values())[: 1 if spans.SIMPLEST in findings else None]
