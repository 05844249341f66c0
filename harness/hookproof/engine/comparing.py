"""The table of a plugin's handlers against its hosts."""

from collections.abc import Hashable, Iterator, Sequence

from hookproof.engine.registry import hosts_of_command_hooks
from hookproof.model.comparison import EFFECTS, Cell, Comparison, HandlerSummary, Row
from hookproof.model.results import Result, TargetReport


def by_plugin(reports: Sequence[TargetReport]) -> list[list[TargetReport]]:
    """Each plugin or project that was checked on several hosts, as its report for each."""
    plugins: dict[Hashable, list[TargetReport]] = {}
    for report in (report for report in reports if report.surface in hosts_of_command_hooks()):
        plugins.setdefault((report.root, bool(report.entry)), []).append(report)
    return [hosts for hosts in plugins.values() if hosts[1:]]


def comparisons(reports: Sequence[TargetReport]) -> Iterator[Comparison]:
    for all_hosts in by_plugin(reports):
        hosts = [report for report in all_hosts if report.handlers is not None]
        names = dict.fromkeys((h.event, h.name) for report in hosts for h in report.handlers or ())
        if hosts[1:] and names:
            rows = [Row(*name, dict(_cells(name, hosts))) for name in names]
            yield Comparison(hosts[0].path, [report.surface for report in hosts], rows)


def _cells(name: tuple[str, str], hosts: Sequence[TargetReport]) -> Iterator[tuple[str, Cell]]:
    each = [next((h for h in report.handlers or () if (h.event, h.name) == name), None) for report in hosts]
    fired = [own for own in each if own and own.effects and not own.untested]
    for report, own in zip(hosts, each, strict=True):
        if own and own.untested:
            yield report.surface, Cell("untested", own.untested)
        elif not (own and own.effects):
            yield report.surface, Cell("never fires", "no event matches it" if own else "it is not loaded")
        elif how := list(_differences(min(fired, key=_has_errors), own)):
            yield report.surface, Cell("differs", "; ".join(how))
        elif failed := dict.fromkeys(r.contract for r in report.results if _blames(r, own, report)):
            yield report.surface, Cell("fails", f"see {', '.join(failed)}")
        else:
            yield report.surface, Cell("works")


def _has_errors(own: HandlerSummary) -> bool:
    return any("error" in effects for effects in own.effects.values())


def _differences(first: HandlerSummary, own: HandlerSummary) -> Iterator[str]:
    """Only on inputs that both got, since a host may lack a tool, and a budget may end earlier."""
    if missed := [tool for tool, fired in first.tools.items() if fired and own.tools.get(tool) is False]:
        yield f"it does not fire for {', '.join(missed)}"
    shared = [name for name in first.effects if name in own.effects]
    for effect, sentences in EFFECTS.items():
        for sentence, having, lacking in zip(sentences, (own, first), (first, own), strict=True):
            if inputs := [name for name in shared if effect in having.effects[name] - lacking.effects[name]]:
                is_always = all(name in inputs for name in shared if effect in having.effects[name])
                yield sentence if is_always else f"{sentence} on {inputs[0]}"


def _blames(result: Result, own: HandlerSummary, report: TargetReport) -> bool:
    """A line of a script that several handlers share is the fault of those that ran it, if any did."""

    def is_own(file: str, line: int) -> bool:
        runners = [h for h in report.handlers or () if line in h.covered.get(file, ())]
        return line in own.declared.get(file, ()) or (own in runners if runners else file in own.covered)

    return result.status == "fail" and any(is_own(m.file or "", m.line or 0) for m in result.members)
