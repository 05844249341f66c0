"""What tells one finding from another across commits, so that a code host keeps one alert for it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from hookproof.engine.waivers.matching import describe
from hookproof.model.results import Result, Target, TargetReport
from hookproof.report.locations import Locator


def fingerprints(findings: Sequence[tuple[TargetReport, Result]], locator: Locator) -> list[str]:
    """`HASH:N` for each. Findings that differ only in their line are counted from the top of the file."""
    seen: Counter[str] = Counter()
    found = {}
    for index in sorted(range(len(findings)), key=lambda index: findings[index][1].line or 0):
        seen[digest := _digest(*findings[index], locator)] += 1
        found[index] = f"{digest}:{seen[digest]}"
    return [found[index] for index in range(len(findings))]


def _digest(target: TargetReport, result: Result, locator: Locator) -> str:
    """Of what a waiver goes by, which has no line numbers, scratch paths or times."""
    plugin = Target(target.path, target.root or locator.base, target.surface, target.entry)
    plain = describe(plugin, replace(result, line=None))
    path = locator.locate(target, result).path
    identity = (
        result.contract,
        target.surface,
        plain.file if path.is_absolute() else path.as_posix(),
        plain.target if target.surface == "mcp" or not result.file else None,
        # The message of a blocked result counts the contracts that were chosen.
        result.fix if result.status == "blocked" and result.fix else plain.message,
    )
    return sha256(json.dumps(identity).encode()).hexdigest()[:16]
