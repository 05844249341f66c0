"""The table of a plugin's handlers against its hosts."""

from collections.abc import Hashable, Iterator, Sequence

from hookproof.engine.registry import hosts_of_command_hooks
from hookproof.model.comparison import EFFECTS, Cell, Comparison, HandlerSummary, Row
from hookproof.model.results import GATE, Result, TargetReport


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
    each = [(next((h for h in r.handlers or () if (h.event, h.name) == name), None), r) for r in hosts]
    fired = [(own, report) for own, report in each if own and own.effects and not own.untested]
    files = {file for own, _ in each if own for file in own.declared}
    for own, report in each:
        if not own:
            read = {file for other in report.handlers or () for file in other.declared}
            is_left_out = read and read.isdisjoint(files)
            yield report.surface, Cell("not declared" if is_left_out else "never fires")
        elif own.untested:
            yield report.surface, Cell("untested", own.untested)
        elif not own.effects:
            yield report.surface, Cell("never fires", "no event matches it")
        else:
            yield report.surface, _cell(own, report, *min(fired, key=lambda pair: _has_errors(pair[0])))


def _cell(
    own: HandlerSummary, report: TargetReport, first: HandlerSummary, first_report: TargetReport
) -> Cell:
    if how := list(_differences(first, own)):
        return Cell("differs", "; ".join(how))
    # A finding knows of more than the effects do: of made-up worlds, files and requests.
    found, known = _findings(own, report), _findings(first, first_report)
    if new := [result.contract for rule, result in found.items() if rule not in known]:
        return Cell("differs", f"see {', '.join(new)}")
    if failed := [result.contract for result in found.values() if result.status == "fail"]:
        return Cell("fails", f"see {', '.join(failed)}")
    return Cell("works")


def _findings(own: HandlerSummary, report: TargetReport) -> dict[str, Result]:
    """The worst for each contract, by its id without the host's prefix."""
    found = (r for status in ("warn", "fail") for r in report.results if r.status == status)
    blaming = (r for r in found if not r.contract.startswith(f"{GATE}.") and _blames(r, own, report))
    return {result.contract.partition(".")[2]: result for result in blaming}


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

    return any(is_own(m.file or "", m.line or 0) for m in result.members)
