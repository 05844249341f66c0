"""Where the token goes, and where it must not."""

from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.fakes.http import is_local
from hookproof.hosts.opencode.scenario import Open, Turn
from hookproof_contracts.cortex.memory.opencode.evidence import HEALTHY, OpenCodeMemoryEvidence, prompts
from hookproof_contracts.cortex.memory.opencode.suite import contract
from hookproof_contracts.cortex.memory.tokens import OFF_LOOPBACK, carries_token, exposes_token
from hookproof_contracts.cortex.names import TOKEN_VARIABLE, WIRE_FORMAT
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.opencode import EVERY_HOOK, PROMPT, OpenCodeCase

_STEPS = (Open(), Turn([PROMPT]))
_PROTECTED = OpenCodeCase(
    "a server that needs the token", EVERY_HOOK, set_up=lambda service: service.require_token()
)
_NO_TOKEN = OpenCodeCase("no token", _STEPS, {TOKEN_VARIABLE: ""})
_ELSEWHERE = OpenCodeCase("CORTEX_URL=http://localhost:7601", _STEPS, {"CORTEX_URL": "http://localhost:7601"})
_IN_THE_CLEAR = [OpenCodeCase(f"CORTEX_URL={url}", _STEPS, {"CORTEX_URL": url}) for url in OFF_LOOPBACK]


@contract(
    "cortex.opencode.token",
    "Every request to the API carries the token if there is one, and on loopback none is needed.",
    source=WIRE_FORMAT,
    prepare=playing(HEALTHY, _PROTECTED, _NO_TOKEN),
)
def token(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    evidence.require_traffic()
    requests = evidence.played(_PROTECTED).trace.requests
    for request in [r for r in requests if r.target.startswith("/api/") and not carries_token(r)][:1]:
        message = f"A {request.method} goes to the API with no token."
        yield evidence.finding(
            message, "send `Authorization: Bearer TOKEN`", "(?i)authorization", r"\bfetch\("
        )
    if prompts(evidence.played(HEALTHY)) and not prompts(evidence.played(_NO_TOKEN)):
        fix = "ask for a token only off loopback"
        yield evidence.finding(
            "With no token, as the server runs by default, nothing is saved.", fix, TOKEN_VARIABLE
        )


@contract(
    "cortex.opencode.plain-http",
    "The token never goes over plain HTTP to a host other than loopback.",
    source=WIRE_FORMAT,
    prepare=playing(_ELSEWHERE, *_IN_THE_CLEAR),
)
def plain_http(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    if not any(request.port == 7601 for request in evidence.played(_ELSEWHERE).trace.requests):
        raise NotExercised("The plugin does not read CORTEX_URL.")
    for played in map(evidence.played, _IN_THE_CLEAR):
        secure = {note["host"] for note in played.trace.noted("connect") if note["port"] == 443}
        if any(
            exposes_token(r) and not is_local(r.host) and r.host not in secure for r in played.trace.requests
        ):
            message = f"With {played.case.name}, the token is sent in the clear."
            yield evidence.finding(message, "off loopback, accept only https://", "CORTEX_URL")
            return
