"""Tools answer inputs made from their own schemas, with results that clients accept."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import bug_in, last_words, undefined_in
from hookproof.hosts.mcp.record import Exchange, ExchangeEnding, Record, member
from hookproof.hosts.mcp.steps import UNKNOWN_NAME, Purpose
from hookproof_contracts.mcp.causes import masked, outside_cause
from hookproof_contracts.mcp.evidence import each_server
from hookproof_contracts.mcp.locations import handling
from hookproof_contracts.mcp.probed_server import NOT_CALLED, ProbedServer, shown
from hookproof_contracts.mcp.schemas import schema_flaw
from hookproof_contracts.mcp.suite import contract, specified
from hookproof_contracts.mcp.violations import described

_STOPS = re.compile(r"shut.?down|stop|exit|quit|restart", re.I)


def call_shown(exchange: Exchange) -> str:
    return f"`{exchange.params['name']}` with {shown(exchange.params['arguments'])}"


def _is_complete(exchange: Exchange) -> bool:
    return exchange.result is not None and exchange.result.get("resultType", "complete") == "complete"


@contract(
    "mcp.tools.call",
    "A tool answers an input made from its schema, and its result is a list of content blocks.",
    source=specified("Tools", "output-rejected"),
)
@each_server
def call(subject: ProbedServer) -> Iterator[Finding]:
    by_tool: dict[str, Finding] = {}
    for name, finding in _malformed(subject):
        if name != UNKNOWN_NAME or not by_tool:
            by_tool.setdefault(name, finding)
    try:
        calls = subject.made_for(Purpose.CALL, NOT_CALLED) if subject.listed else []
    except NotExercised:
        if not by_tool:
            raise
        calls = []
    for record, exchange in calls:
        for finding in _faults(subject, record, exchange):
            by_tool.setdefault(exchange.params["name"], finding)
    for record in subject.opened:
        for exchange in () if _was_told_to_stop(record) else record.made_for(Purpose.AFTERMATH):
            finding, name = _aftermath(subject, record, exchange)
            by_tool.setdefault(name, finding)
    yield from by_tool.values()
    if not by_tool and not any(
        exchange.result is not None and not exchange.is_refused for _, exchange in calls
    ):
        record, first = calls[0]
        said = f": {shown(masked(first.text, record))}" if first.text else ""
        raise CouldNotTest(f"{subject.title} gave no call a result. The first was {call_shown(first)}{said}.")


def _faults(subject: ProbedServer, record: Record, exchange: Exchange) -> Iterator[Finding]:
    near, called = handling(exchange.params["name"]), call_shown(exchange)
    if exchange.response is None and subject.excuse(exchange):
        return
    if exchange.ending == ExchangeEnding.SILENT:
        # A tool may wait on purpose, and nothing tells how long its host would.
        fix = "answer every call; if it is slow on purpose, raise `call_limit` under [mcp] in hookproof.toml"
        yield from subject.unanswered(record, exchange, f"to {called}", fix, *near, status="warn")
    elif exchange.response is None:
        fix = "catch the error, and return it as a result with `isError`"
        yield from subject.unanswered(record, exchange, f"on {called}", fix, *near)
    elif member(exchange.response, "error").get("code") == -32601:
        message = f"lists `{exchange.params['name']}`, and does not know it: {shown(exchange.text)}."
        yield subject.finding(
            message, "handle it in `tools/call`, or take it off the list", *near, status="warn"
        )
    elif exchange.is_refused and (bug := _bug_behind(subject, exchange)):
        message = f"answers {called} with an error that reads like a bug: {excerpt(masked(bug, record))}"
        place = subject.places.of_error(exchange.stderr, record) or subject.places.of_pattern(*near)
        fix = "mend the tool; if the input is at fault, say in the error what is wrong with it"
        found = subject.finding_at(place, message, fix, None if patterns.SURE_BUG.search(bug) else "warn")
        yield replace(found, group=f"{subject.title} {masked(bug, record)}")


def _malformed(subject: ProbedServer) -> Iterator[tuple[str, Finding]]:
    """With the tool's name. A result that reports an error must have the right form too."""
    for _, of_one_call in groupby(subject.faults_in("call"), lambda fault: id(fault.exchange)):
        faults = list(of_one_call)
        exchange, wrong = faults[0].exchange, described(faults)
        message = f"answers {call_shown(exchange)} with a result that clients refuse: {wrong}."
        fix = (
            'return {"content": [{"type": "text", "text": "..."}]}'
            if faults[0].field == "content"
            else "correct that, and leave out an optional field that has no value"
        )
        found = subject.finding(message, fix, *handling(name := exchange.params["name"]), *faults[0].near)
        yield name, replace(found, group=f"{subject.title} {wrong}")


def _bug_behind(subject: ProbedServer, refused: Exchange) -> str:
    """An SDK may keep the cause from the client, and log it."""
    bug = bug_in(refused.text) or bug_in(last_words(refused.stderr))
    # A tool that evaluates its input says the same of a made-up word.
    is_of_input = any(word in shown(refused.params["arguments"], 10_000) for word in undefined_in(bug))
    return "" if not bug or is_of_input or subject.excuse(refused) else bug


def _was_told_to_stop(record: Record) -> bool:
    names = (exchange.params["name"] for exchange in record.made_for(Purpose.CALL))
    return record.exit == 0 and any(map(_STOPS.search, names))


def _aftermath(subject: ProbedServer, record: Record, after: Exchange) -> tuple[Finding, str]:
    called = record.made_for(Purpose.CALL, Purpose.ARGUMENTS)[-1]
    name, said = called.params["name"], last_words(masked(record.stderr, record)) if record.exit else ""
    message = f"{record.closed} soon after it answered {call_shown(called)}{f': {said}' if said else '.'}"
    place = subject.places.of_error(record.stderr, record) or subject.places.of_pattern(*handling(name))
    # A clean exit may be what the tool is for.
    is_sure = record.exit and not outside_cause(record.outside_hosts, after.stderr)
    fix = "catch errors in work that goes on after the answer, in this tool or one called before it"
    return subject.finding_at(place, message, fix, None if is_sure else "warn"), name


@contract(
    "mcp.tools.output",
    "A tool with an `outputSchema` returns `structuredContent` that fits it.",
    source=specified("Tools: output schema", "output-rejected"),
)
@each_server
def output(subject: ProbedServer) -> Iterator[Finding]:
    tools, is_exercised = subject.tools, False
    malformed = {id(fault.exchange) for fault in subject.faults_in("call")}
    for _, exchange in subject.made_for(Purpose.CALL, NOT_CALLED):
        name, result = exchange.params["name"], exchange.result or {}
        schema: Any = tools.get(name, {}).get("outputSchema")
        is_a_success = _is_complete(exchange) and not exchange.is_refused and id(exchange) not in malformed
        if not is_a_success or schema_flaw(schema, of_an_object=False):
            continue
        from hookproof_contracts.mcp.dialects import misfit

        with suppress(LookupError):
            wrong = (
                misfit(result["structuredContent"], schema)
                if "structuredContent" in result
                else "there is none"
            )
            is_exercised = True
            if wrong:
                message = f"answers {call_shown(exchange)} without `structuredContent` that fits: {wrong}."
                fix = "return what `outputSchema` describes, or correct the schema; clients reject the result"
                yield subject.finding(message, fix, *handling(name))
    if not is_exercised:
        if any("outputSchema" in tool for tool in tools.values()):
            raise CouldNotTest("No tool with an `outputSchema` succeeded.")
        raise NotExercised("No tool has an `outputSchema`.")
