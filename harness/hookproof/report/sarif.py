"""SARIF 2.1.0, within what GitHub's code scanning reads and accepts."""

import gzip
import os
import re
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hookproof.common.words import ends_of, excerpt
from hookproof.model.errors import Exit
from hookproof.model.results import Report, Result, TargetReport
from hookproof.report.fingerprints import fingerprints
from hookproof.report.json import as_document
from hookproof.report.locations import Location, Locator
from hookproof.report.sarif_fixes import fixes_of
from hookproof.report.summary import (
    UNCONFINED,
    conclusion,
    is_red_without_cause,
    is_unconfined,
    other_places_of,
    worst_findings_first,
)
from hookproof.report.terminal import visible, visible_command, visible_lines

# Code scanning refuses a file with more.
MOST_RESULTS = 25_000
LARGEST_UPLOAD = 10_000_000  # bytes, after gzip
_LONGEST_DESCRIPTION = 1024
_MOST_LOCATIONS = 100  # of one result, that it shows

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_BASE = "%SRCROOT%"
_RUN = "hookproof.run"
_RUN_RULE = ("The run reaches its end, and tests something.", "hookproof: not tested is not passed.")
_LONGEST_MESSAGE = 4000

Json = dict[str, Any]


def render_sarif(report: Report) -> str:
    locator, findings = Locator(), worst_findings_first(report)
    # Every result becomes an open alert, even a suppressed one, so the others are notifications.
    alerts = [finding for finding in findings if finding[1].status not in ("waived", "skip")]
    notes = [_note(*finding, locator) for finding in findings[len(alerts) :]]
    results = [
        _result(report, *alert, locator) | {"partialFingerprints": {"primaryLocationLineHash": fingerprint}}
        for alert, fingerprint in zip(alerts, fingerprints(alerts, locator), strict=True)
    ]
    # Code scanning looks at results alone, and would take a run without any for a clean one.
    if is_red_without_cause(report):
        results.insert(0, _result_for_the_run(report, locator))
    room = MOST_RESULTS
    while True:
        document = _document(report, results, notes, room, locator)
        if len(gzip.compress(document.encode(), 1)) <= LARGEST_UPLOAD or room <= 1:
            return document
        room = min(room, max(len(results), len(notes))) // 2


def _document(report: Report, results: list[Json], notes: list[Json], room: int, locator: Locator) -> str:
    left_out, results = len(results[room:]) + len(notes[room:]), results[:room]
    indexes = {id: index for index, id in enumerate(dict.fromkeys(result["ruleId"] for result in results))}
    rules = {visible(id): rule for id, rule in {**report.rules, _RUN: _RUN_RULE}.items()}
    is_complete = report.exit_code in (Exit.PASS, Exit.FAIL) and not report.counts["blocked"]
    said = [("note" if is_complete else "error", ": ".join(conclusion(report)))]
    said += [("warning", UNCONFINED)] * is_unconfined(report)
    said += [("warning", f"{left_out} more findings do not fit in an upload.")] * bool(left_out)
    notifications = [{"level": level, "message": _message(text)} for level, text in said]
    run = {
        "tool": {
            "driver": {
                "name": "hookproof",
                "version": version("hookproof"),
                "rules": [_rule(id, *rules.get(id, ("", ""))) for id in indexes],
            }
        },
        "invocations": [
            {
                "executionSuccessful": is_complete,
                "exitCode": int(report.exit_code),
                "toolExecutionNotifications": notifications + notes[:room],
            }
        ],
        "originalUriBaseIds": {_BASE: {"uri": locator.base.as_uri().rstrip("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [result | {"ruleIndex": indexes[result["ruleId"]]} for result in results],
    }
    return as_document({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _result(report: Report, target: TargetReport, result: Result, locator: Locator) -> Json:
    level = "error" if report.is_red(result) else "warning"
    found = _finding(target, result, locator) | fixes_of(target, result, _artifact, locator)
    return {"ruleId": visible(result.contract), "level": level, **found}


def _note(target: TargetReport, result: Result, locator: Locator) -> Json:
    rule = {"id": visible(result.contract)}
    return {"associatedRule": rule, "level": "note", **_finding(target, result, locator)}


def _finding(target: TargetReport, result: Result, locator: Locator) -> Json:
    others = (
        locator.locate(target, replace(result, file=file, line=line)) for file, line in result.other_places
    )
    related = [
        found
        for location in list(dict.fromkeys(others))[:_MOST_LOCATIONS]
        for found in _locations(location, locator)
    ]
    return {
        "message": _message(_text(result)),
        **({"relatedLocations": related} if related else {}),
        "locations": _locations(locator.locate(target, result), locator),
        "properties": {"status": result.status, "target": visible(target.path), "surface": target.surface},
    }


def _result_for_the_run(report: Report, locator: Locator) -> Json:
    return {
        "ruleId": _RUN,
        "level": "error",
        "message": _message(": ".join(conclusion(report))),
        "locations": _locations(locator.anchor(locator.base), locator),
        "partialFingerprints": {"primaryLocationLineHash": f"{_RUN}:1"},
    }


def _text(result: Result) -> str:
    label = "" if result.status in ("fail", "warn") else f"{result.status.upper()}: "
    reason = f"\nReason: {result.reason}" if result.reason else ""
    fix = f"\nFix: {result.fix}" if result.fix else ""
    rerun = f"\nRerun: {visible_command(result.rerun)}" if result.rerun else ""
    others = f"\nAlso at: {other_places_of(result)}" if result.other_places else ""
    return ends_of(f"{label}{result.message}{others}{reason}{fix}{rerun}", _LONGEST_MESSAGE)


def _message(text: str) -> Json:
    """In a plain SARIF message, square brackets make links and braces hold placeholders."""
    return {
        "text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"(\\*)([\[\]])", r"\1\1\\\2", visible_lines(text)))
    }


def _rule(id: str, rule: str, source: str) -> Json:
    rule = rule.strip() or id  # code scanning takes no empty description
    description = {"text": excerpt(visible(rule), _LONGEST_DESCRIPTION)}
    return {
        "id": id,
        "shortDescription": description,
        "fullDescription": description,
        "help": {"text": visible(f"{rule} Source: {source}" if source else rule)},
    }


def _artifact(path: Path) -> Json:
    relative = {"uri": quote(os.fsencode(path.as_posix())), "uriBaseId": _BASE}
    return {"uri": path.as_uri()} if path.is_absolute() else relative


def _locations(location: Location, locator: Locator) -> list[Json]:
    artifact, line = _artifact(location.path), location.line
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": locator.width(location) + 1}
    return [{"physicalLocation": {"artifactLocation": artifact, "region": region}}]
