"""One run: the reference gate, then the fixtures that hang on timing. Prints each contract's verdict."""

import argparse
import json
import tempfile
from collections.abc import Sequence
from fnmatch import fnmatchcase
from importlib.resources import files
from pathlib import Path
from typing import Any

from hookproof import check
from hookproof.model.results import Report
from hookproof_fixtures.broken import Example, examples

TIMED = (
    *("claude.time.hang", "claude.service.*", "claude.limits.leftover"),
    *("opencode.run.hangs", "opencode.service.*"),
    *("*.state.lost-update", "*.state.stale-lock", "*.state.two-servers", "*.cost.sleep"),
    *("mcp.exit.*", "mcp.start", "sdk.tool.limits", "sdk.native.concurrent", "prism.plugin.runs"),
)
_IN_REFERENCE = "reference:"  # then a path in the reference package, wherever this run has that


def label_of(target: str) -> str:
    """The same for every copy of the package."""
    _, is_reference, rest = target.rpartition("/cortex_ref/")
    return _IN_REFERENCE + rest if is_reference else target


def _located(label: str) -> str:
    is_reference = label.startswith(_IN_REFERENCE)
    return str(files("cortex_ref") / label.removeprefix(_IN_REFERENCE)) if is_reference else label


def _verdicts(report: Report, label: str = "", due: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for target in report.targets:
        for result in target.results:
            name = f"{label or label_of(target.path)} [{target.surface}] {result.contract}"
            verdict = found.setdefault(name, {"statuses": [], "messages": [], "due": due})
            verdict["statuses"] = sorted({*verdict["statuses"], result.status})
            verdict["messages"] += [result.message] * (result.status != "pass")
    return found


def _of_fixture(example: Example, *, fixed: bool, **options: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        report = check([example.write(Path(folder), fixed=fixed)], only=[example.contract], **options)
    label = f"{example.name} ({'twin' if fixed else 'broken'})"
    return _verdicts(report, label, example.twin if fixed else example.status)


def run(targets: Sequence[str], fixtures: Sequence[str], **options: Any) -> dict[str, Any]:
    found = _verdicts(check([*map(_located, targets)], **options)) if targets else {}
    for example in examples():
        if any(fnmatchcase(example.contract, glob) for glob in fixtures):
            for fixed in (False, True):
                found |= _of_fixture(example, fixed=fixed, **options)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--target", dest="targets", action="append", default=[])
    parser.add_argument("--fixtures", action="append", default=[])
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--isolation")
    print(json.dumps(run(**vars(parser.parse_args()))))
