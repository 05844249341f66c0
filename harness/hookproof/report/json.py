"""The report for programs. Its schema is `schemas/report.json` in the fixtures."""

import json
from dataclasses import asdict

from hookproof.model.cost import MEASURES
from hookproof.model.coverage import Coverage
from hookproof.model.results import Report, Result, TargetReport

FORMAT = 1
_ALWAYS = ("contract", "status", "message", "file", "line", "fix", "rerun")


def render_json(report: Report) -> str:
    note = {"note": report.note} if report.note else {}
    targets = [_target(target) for target in report.targets]
    tables = {"comparisons": [*map(asdict, report.comparisons)]} if report.comparisons else {}
    return as_document({"format": FORMAT, "verdict": report.verdict, **note, "targets": targets, **tables})


def _target(target: TargetReport) -> dict[str, object]:
    unmeasured = sorted(target.coverage.unmeasured.items())
    return {key: getattr(target, key) for key in ("path", "surface", "isolation", "host")} | {
        "results": [_result(result) for result in target.results],
        "untested": [
            {key: getattr(part, key) for key in ("what", "why", "file", "line")} for part in target.untested
        ],
        "coverage": _coverage(target.coverage),
        "unmeasured": [{"file": file, "why": why} for file, why in unmeasured],
        "cost": {
            moment: {measure: round(getattr(cost, measure), 3) for measure in MEASURES}
            for moment, cost in target.cost.items()
        }
        or None,
        "cut_short": target.is_cut_short,
    }


def _result(result: Result) -> dict[str, object]:
    places = [{"file": member.file, "line": member.line} for member in result.places]
    optional = {
        "reason": result.reason,
        "cause": result.cause,
        "places": places,
        "hosts": result.hosts,
        "fixable": bool(result.all_edits),
    }
    return {key: getattr(result, key) for key in _ALWAYS} | {
        key: value for key, value in optional.items() if value
    }


def _coverage(coverage: Coverage) -> dict[str, object] | None:
    ran, lines = coverage.counts
    files = {
        file: {"covered": coverage.ran(file), "missed": coverage.missed(file)}
        for file in sorted(coverage.lines)
    }
    return {"lines": lines, "covered": ran, "files": files} if lines else None


def as_document(value: object) -> str:
    """In ASCII, and without the `##[` that GitHub's runner would obey in a log."""
    return json.dumps(value, indent=1).replace("##[", "##\\u005b") + "\n"
