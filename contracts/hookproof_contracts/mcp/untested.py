"""What of a server went untested."""

from collections import defaultdict
from collections.abc import Iterator

from hookproof import UntestedPart
from hookproof.common.words import excerpt
from hookproof.hosts.mcp.record import Exchange, Record
from hookproof.hosts.mcp.steps import Purpose
from hookproof_contracts.mcp.causes import Diagnosis, declared_url_problem, masked
from hookproof_contracts.mcp.locations import handling
from hookproof_contracts.mcp.probed_server import ProbedServer
from hookproof_contracts.mcp.variables import has_failed

_NOT_READ_ONLY = "unconfined, only read-only tools are called; name those that are safe with --mcp-call"
_OVER_A_LIMIT = "a limit on tools, output or failed calls was reached"


def untested_parts(subject: ProbedServer) -> Iterator[UntestedPart]:
    server, name = subject.server, "the" + subject.title.removeprefix("The")

    def whole(why: str, *, is_reported: bool = False) -> UntestedPart:
        return UntestedPart(name, why, *subject.places.declaration, is_reported)

    if server.untested:
        yield whole(server.untested)
    elif not subject.is_started:
        why = "it is remote, and a URL in a manifest is never contacted"
        yield whole(why, is_reported=bool(declared_url_problem(server.url or "")))
    elif cause := subject.cause:
        yield whole(_why(cause, subject), is_reported=subject.is_blocked or subject.is_faulted_elsewhere)
    elif not subject.records[0].version:
        yield whole("it does not start", is_reported=True)
    else:
        lists = (each.pages[-1] for each in subject.records[0].listings if each.key == "tools")
        if cause := next(filter(None, (subject.excuse(page) for page in lists if not page.result)), None):
            yield UntestedPart(f"the tools of {name}", _why(cause, subject), *subject.places.declaration)
        for why, tools in _untested_tools(subject).items():
            listed = excerpt(", ".join(f"`{tool}`" for tool in tools), 200)
            what = f"the tool{'s' * (len(tools) > 1)} {listed} of {name}"
            is_misnamed = len(subject.listed) > len(subject.tools)  # mcp.tools.name says so
            yield UntestedPart(what, why, *subject.places.of_pattern(*handling(tools[0])), is_misnamed)


def _why(cause: Diagnosis, subject: ProbedServer) -> str:
    said = cause.message.removeprefix(f"{subject.title} ").replace(", so it is not judged", "").rstrip(".")
    return f"it {said}; {cause.fix}" if said[0].islower() else said


def _untested_tools(subject: ProbedServer) -> dict[str, list[str]]:
    """By the reason."""
    calls: dict[str, list[tuple[Record, Exchange]]] = defaultdict(list)
    for record in subject.opened:
        for exchange in record.made_for(Purpose.CALL):
            calls[exchange.params["name"]].append((record, exchange))
    made = [exchange for pairs in calls.values() for _, exchange in pairs]
    is_each_refused = all(exchange.is_refused and not has_failed(exchange) for exchange in made)
    found = defaultdict(list)
    for name, tool in subject.tools.items() if subject.has_tools else ():
        if name not in calls:
            found[_OVER_A_LIMIT if subject.probe.may_call(tool) else _NOT_READ_ONLY].append(name)
        elif any(exchange.result and not exchange.is_refused for _, exchange in calls[name]):
            continue
        elif cause := subject.excuse(calls[name][0][1]):
            found[_why(cause, subject)].append(name)
        elif is_each_refused:
            record, first = next(iter(calls.values()))[0]
            said = excerpt(masked(first.text, record), 100)
            fix = "set what it needs under [mcp.env], or put `examples` in the schemas"
            found[f'every call was refused, the first with "{said}"; {fix}'].append(name)
    return found
