"""Where the token goes, and where it must not."""

from collections.abc import Iterable, Iterator

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.fakes.http import is_local
from hookproof.fakes.network import connections
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.cortex.memory.claude_code.evidence import ClaudeCodeMemoryEvidence
from hookproof_contracts.cortex.memory.claude_code.suite import contract
from hookproof_contracts.cortex.memory.tokens import OFF_LOOPBACK, carries_token, exposes_token
from hookproof_contracts.cortex.names import WIRE_FORMAT
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.hook_cases import END, EVERY_HOOK, REPORT, STOP, HookCase

_PROTECTED = HookCase(
    "a server that needs the token", EVERY_HOOK, set_up=lambda service, _: service.require_token()
)
_ALLOWED = {
    "http://localhost:7601": 7601,
    "http://127.0.0.1:7602": 7602,
    "http://127.0.0.1:7603/": 7603,
    "http://[::1]:7604": 7604,
    "https://memory.invalid:7605": 7605,
}


def _cases(urls: Iterable[str]) -> list[HookCase]:
    """Every hook meets the first URL. The other forms test one parser, which the two that write reach too."""
    return [
        HookCase(f"CORTEX_URL={url}", [REPORT, STOP, END] if index else EVERY_HOOK, {"CORTEX_URL": url})
        for index, url in enumerate(urls)
    ]


_REFUSED_CASES, _ALLOWED_CASES = _cases(OFF_LOOPBACK), _cases(_ALLOWED)


@contract(
    "cortex.token.sent",
    "Every request to the API carries the token, in a header.",
    source=WIRE_FORMAT,
    prepare=playing(_PROTECTED),
)
def sent(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    runs = evidence.played(_PROTECTED).trace.runs
    requests = [
        (run, request) for run in runs for request in run.requests if request.target.startswith("/api/")
    ]
    if not requests:
        raise CouldNotTest("No hook was seen to call the API.")
    return first_at_each_place(
        (
            evidence.finding(
                run,
                f"The hook for {run.event.probe} sends a {request.method} to the API with no token.",
                "send `Authorization: Bearer TOKEN`",
                r"\bcurl\b",
            )
            for run, request in requests
            if not carries_token(request)
        ),
        SAME_FILE_AND_FIX,
    )


def _ports(run: HookRun) -> set[int]:
    return {attempt.port for attempt in connections(run.notes)} | {request.port for request in run.requests}


def _require_url_support(evidence: ClaudeCodeMemoryEvidence) -> None:
    if not any(7601 in _ports(run) for run in evidence.played(_ALLOWED_CASES[0]).trace.runs):
        raise NotExercised("The plugin does not read CORTEX_URL.")


@contract(
    "cortex.token.plain-http",
    "The token never goes over plain HTTP to a host other than loopback.",
    source=WIRE_FORMAT,
    prepare=playing(_ALLOWED_CASES[0], *_REFUSED_CASES),
)
def plain_http(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    _require_url_support(evidence)
    return first_at_each_place(_exposures(evidence), SAME_FILE_AND_FIX)


def _exposures(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    for case in _REFUSED_CASES:
        for run in evidence.played(case).trace.runs:
            seen = [request for request in run.requests if not is_local(request.host)]
            aimed = [attempt for attempt in connections(run.notes) if not is_local(attempt.host)]
            # A client that shuns the proxy shows only where it was aimed. Every API request has the token.
            is_unseen_api_call = aimed and not seen and (run.event.name != "SessionStart" or len(aimed) > 1)
            if any(map(exposes_token, seen)) or is_unseen_api_call:
                message = f"With {case.name}, the hook for {run.event.probe} sends the token in the clear."
                yield evidence.finding(run, message, "off loopback, accept only https://", "CORTEX_URL")


@contract(
    "cortex.token.url",
    "If one hook follows CORTEX_URL then all do, for each spelling of loopback and for HTTPS.",
    source=WIRE_FORMAT,
    prepare=playing(*_ALLOWED_CASES),
)
def url(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    _require_url_support(evidence)
    runs = evidence.played(_ALLOWED_CASES[0]).trace.runs
    calling = {run.event.probe for run in runs if _ports(run)}
    # A client that is not traced can aim past the fake, as at [::1], and then shows nothing.
    is_traced = any(connections(run.notes) for run in runs)
    return first_at_each_place(
        (
            evidence.finding(
                run,
                f"With {case.name}, the hook for {run.event.probe} does not call that server.",
                "take the address from CORTEX_URL in every hook",
                "CORTEX_URL",
            )
            for case, port in zip(_ALLOWED_CASES, _ALLOWED.values(), strict=True)
            for run in evidence.played(case).trace.runs
            if run.event.probe in calling and _ports(run) != {port} and (is_traced or _ports(run))
        ),
        SAME_FILE_AND_FIX,
    )
