"""What broke and what was mended between two checks."""

from collections.abc import Iterator

from hookproof.model.results import Report, Result
from hookproof.report.fingerprints import fingerprints
from hookproof.report.locations import Locator
from hookproof.report.summary import conclusion, place_of, worst_findings_first
from hookproof.report.terminal import Palette, visible
from hookproof.report.text import render_result


def render_changes(before: Report, now: Report, paint: Palette) -> str:
    old, new = _findings(before), _findings(now)
    passed = {(t.path, r.contract) for t in now.targets for r in t.results if r.status != "skip"}
    has_several = len({target.path for report in (before, now) for target in report.targets}) > 1

    def lines() -> Iterator[str]:
        for path, result in (found for key, found in new.items() if key not in old):
            yield f"{paint('fail', 'BROKE')}{f' in {visible(path)}' * has_several}"
            yield render_result(result, paint)
        for path, result in (found for key, found in old.items() if key not in new):
            # A plugin that no longer loads has lost its findings, and nothing is mended.
            word = paint("pass", "MENDED") if (path, result.contract) in passed else "NO LONGER TESTED"
            yield f"{word} {visible(f'{result.contract}  {place_of(result)}' + f'  in {path}' * has_several)}"
        if old.keys() == new.keys():
            yield "Nothing broke, and nothing was mended."
        word, detail = conclusion(now)
        yield f"{paint(now.verdict, word)}: {visible(detail)}"

    return "\n".join(lines()) + "\n"


def _findings(report: Report) -> dict[object, tuple[str, Result]]:
    """Each place by itself, and the same when its line moves."""
    found = [
        (target, member)
        for target, result in worst_findings_first(report)
        for member in result.members
        if result.status in ("fail", "warn", "blocked")
    ]
    keys = fingerprints(found, Locator())
    return {(key, r.status): (target.path, r) for key, (target, r) in zip(keys, found, strict=True)}
