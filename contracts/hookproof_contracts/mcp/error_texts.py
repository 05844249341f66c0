"""An error tells the model what went wrong, so that it can try something else."""

import re
from collections import defaultdict
from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import bug_in, last_words, undefined_in
from hookproof.hosts.mcp.record import Exchange, Record, member
from hookproof.hosts.mcp.steps import Purpose
from hookproof_contracts.mcp.calls import call_shown
from hookproof_contracts.mcp.causes import masked
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import handling, wording
from hookproof_contracts.mcp.probed_server import ProbedServer, needing, shown
from hookproof_contracts.mcp.suite import contract, specified

_INVALID_PARAMS = -32602
_NAMES_THE_INPUT = re.compile(
    r"arg|param|input|valid|requir|missing|schema|must|expect(?!ed error)|field", re.I
)
_EMPTY_WORDS = re.compile(
    r"\b(an?|the|tool|call(ing)?|request|operation|server|mcp|internal(ly)?|unknown|unexpected|error|exception"
    r"|fail(ed|ure)|occurred|execut\w+|something|went|wrong|please|try|again|later|while|object|undefined|none)\b",
    re.I,
)


def _refusals(subject: ProbedServer, *purposes: Purpose) -> list[tuple[Record, Exchange]]:
    return [(r, e) for r in subject.opened for e in r.made_for(*purposes) if e.is_refused]


def _cause(exchange: Exchange) -> object:
    """Two refusals that differ in this had different reasons."""
    if exchange.purpose == Purpose.ARGUMENTS:
        return exchange.params["name"], bool(exchange.params["arguments"])
    return "".join(re.findall(r"\w+Error\b", exchange.stderr)[-1:])


def _hides_its_cause(subject: ProbedServer, exchange: Exchange, text: str) -> bool:
    name = exchange.params["name"]
    if member(exchange.response, "error").get("code") == _INVALID_PARAMS:
        return False
    if not re.search(r"[^\W\d]", _EMPTY_WORDS.sub("", text)):
        return True
    # Any other text may be the true cause, such as a missing key, unless the tool works on good input.
    calls = (
        e for record in subject.opened for e in record.made_for(Purpose.CALL) if e.params["name"] == name
    )
    fields = member(subject.tools.get(name, {}).get("inputSchema"), "properties")
    is_specific = _NAMES_THE_INPUT.search(text) or bug_in(text) or any(field in text for field in fields)
    works = any(call.response and not call.is_refused for call in calls)
    return exchange.purpose == Purpose.ARGUMENTS and works and not is_specific


def _one_text(subject: ProbedServer) -> Iterator[Finding]:
    by_text: dict[str, dict[object, Exchange]] = defaultdict(dict)
    # `mcp.tools.call` reports those that break on good input too.
    calls = (exchange for _, exchange in _refusals(subject, Purpose.CALL))
    broken = {call.params["name"] for call in calls if bug_in(last_words(call.stderr))}
    for record, exchange in _refusals(subject, Purpose.ARGUMENTS, Purpose.CALL):
        if not exchange.text or exchange.params["name"] in broken:
            continue
        text = masked(exchange.text, record).replace(exchange.params["name"], "")
        if not member(exchange.response, "error").get("data") and _hides_its_cause(subject, exchange, text):
            by_text[text].setdefault(_cause(exchange), exchange)
    for first, *others in (list(causes.values()) for causes in by_text.values()):
        if others:
            message = (
                f"answers {call_shown(first)} and {call_shown(others[0])} with the same error, "
                f"{shown(first.text)}, so the model cannot tell what to change."
            )
            fix = "pass on the cause, and name the argument that is missing or wrong"
            yield subject.finding(message, fix, *wording(first.text), status="warn")
            return


def _own_bugs(subject: ProbedServer) -> Iterator[Finding]:
    """Those that only a bad request reaches. `mcp.tools.call` has the others."""
    known = {name for _, e in _refusals(subject, Purpose.CALL) for name in undefined_in(e.text + e.stderr)}
    for record, exchange in _refusals(subject, Purpose.ARGUMENTS, Purpose.TOOL):
        bug = bug_in(exchange.text) or bug_in(last_words(exchange.stderr))
        names = undefined_in(bug)
        is_new = not any(name in known or name in shown(exchange.params, 10_000) for name in names)
        if names and is_new and patterns.SURE_BUG.search(bug):
            message = (
                f"breaks while it refuses {call_shown(exchange)}, and its own bug takes the place of "
                f"the real error: {excerpt(masked(bug, record))}"
            )
            near = (rf"\b{re.escape(names[0])}\b", *handling(exchange.params["name"]))
            place = subject.places.of_error(exchange.stderr, record) or subject.places.of_pattern(*near)
            yield subject.finding_at(place, message, "mend the code that handles the error")
            return


@contract(
    "mcp.errors.cause",
    "An error gives its own cause: not one text for everything, and not a bug of the code that reports it.",
    source=specified("Tools: error handling", "hidden-error"),
)
@each_server
def cause(subject: ProbedServer) -> Iterator[Finding]:
    needing(_refusals(subject, Purpose.CALL, Purpose.ARGUMENTS, Purpose.TOOL), "No call was refused.")
    yield from _own_bugs(subject)
    yield from _one_text(subject)
