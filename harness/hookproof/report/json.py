"""The report for programs. Its schema is `schemas/report.json` in the fixtures."""

import json
from dataclasses import asdict

from hookproof.model.results import Report, TargetReport

FORMAT = 1


def render_json(report: Report) -> str:
    note = {"note": report.note} if report.note else {}
    targets = [_target(target) for target in report.targets]
    return as_document({"format": FORMAT, "verdict": report.verdict, **note, "targets": targets})


def _target(target: TargetReport) -> dict[str, object]:
    results = [
        {
            key: value
            for key, value in asdict(result).items()
            if value or key not in ("reason", "cause", "group", "also")
        }
        for result in target.results
    ]
    return {key: getattr(target, key) for key in ("path", "surface", "isolation", "host")} | {
        "results": results
    }


def as_document(value: object) -> str:
    """In ASCII, and without the `##[` that GitHub's runner would obey in a log."""
    return json.dumps(value, indent=1).replace("##[", "##\\u005b") + "\n"
