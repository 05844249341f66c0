"""A fault that is the same on several hosts is one finding: it stays with the first, and names the others."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from hookproof.engine.comparing import by_plugin
from hookproof.model.results import Result, TargetReport

_NO_HOSTS_OWN = ("gate", "scenario", "waiver")  # prefixes of ids whose fix is the same for any fault


def with_each_fault_once(reports: Sequence[TargetReport]) -> list[TargetReport]:
    merged = {
        id(old): new for hosts in by_plugin(reports) for old, new in zip(hosts, _merged(hosts), strict=True)
    }
    return [merged.get(id(report), report) for report in reports]


def _merged(hosts: Sequence[TargetReport]) -> Iterator[TargetReport]:
    having: dict[Hashable, list[str]] = {}
    for report in hosts:
        for fault in {
            _fault(place) for result in filter(_is_a_fault, report.results) for place in result.members
        }:
            having.setdefault(fault, []).append(report.surface)

    def naming_hosts(result: Result, places: Sequence[Result]) -> Result:
        surfaces = [r.surface for r in hosts if any(r.surface in having[_fault(place)] for place in places)]
        if len(places) < len(result.members):
            result = replace(places[0], places=tuple(places) if places[1:] else ())
        return replace(result, hosts=tuple(surfaces) if surfaces[1:] else ())

    for report in hosts:
        kept, told = [], []
        for result in report.results:
            if not _is_a_fault(result):
                kept.append(result)
            elif new := [place for place in result.members if having[_fault(place)][0] == report.surface]:
                kept.append(naming_hosts(result, new))
            else:
                told.append(naming_hosts(result, result.members))
        yield replace(report, results=tuple(kept), told_elsewhere=tuple(told))


def _is_a_fault(result: Result) -> bool:
    return result.status not in ("pass", "skip")


def _fault(place: Result) -> Hashable:
    """One rule, broken on one line and mended in one way. The message would name the host and its event."""
    prefix, _, rule = place.contract.partition(".")
    wording = place.message if prefix in _NO_HOSTS_OWN or not place.file else None
    return rule, place.status, place.file, place.line, place.fix, wording
