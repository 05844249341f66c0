"""A finding's edits, as SARIF's `fixes`. It has no way to say that a file gets its run bit."""

from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hookproof.model.edit import Edit
from hookproof.model.results import Result, TargetReport
from hookproof.report.locations import Locator

Json = dict[str, Any]


def fixes_of(
    target: TargetReport, result: Result, artifact: Callable[[Path], Json], locator: Locator
) -> Json:
    by_file: dict[Path, list[Json]] = {}
    # Last first, so that each region is right whether or not the earlier replacements have been made.
    for edit in sorted(result.all_edits, key=lambda edit: (edit.start, edit.end), reverse=True):
        if target.root and not edit.sets_run_bit:
            by_file.setdefault(locator.at(target.root / edit.file, 1).path, []).append(_replacement(edit))
    changes = [{"artifactLocation": artifact(path), "replacements": own} for path, own in by_file.items()]
    return {"fixes": [{"artifactChanges": changes}]} if changes else {}


def _replacement(edit: Edit) -> Json:
    region = {"byteOffset": edit.start, "byteLength": edit.end - edit.start}
    start, end = ((edit.was or b"")[:at].decode("utf-8-sig", "replace") for at in (edit.start, edit.end))
    if start != end or edit.start == edit.end:  # a byte order mark lies in no column
        for name, before in (("start", start), ("end", end)):
            region |= {
                f"{name}Line": before.count("\n") + 1,
                f"{name}Column": len(before) - before.rfind("\n"),
            }
    inserted = {"text": edit.new.decode(errors="replace"), "binary": b64encode(edit.new).decode()}
    return {"deletedRegion": region, "insertedContent": inserted}
