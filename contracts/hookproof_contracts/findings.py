"""Keep a report short: one fault is one finding, however many cases met it."""

from collections.abc import Iterable

from hookproof import Finding


def once_per_script(findings: Iterable[Finding]) -> Iterable[Finding]:
    chosen: dict[object, Finding] = {}
    for finding in findings:
        chosen.setdefault((finding.file, finding.fix), finding)
    return chosen.values()
