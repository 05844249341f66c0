"""The report for programs. Its schema is `schemas/report.json` in the fixtures."""

import json
from dataclasses import asdict

from hookproof.core.results import Report

FORMAT = 1


def render_json(report: Report) -> str:
    targets = [asdict(target) for target in report.targets]
    return json.dumps({"format": FORMAT, "verdict": report.verdict, "targets": targets}, indent=1) + "\n"
