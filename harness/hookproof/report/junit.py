"""JUnit XML: a suite for each target, and a case for each contract, as under pytest."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hookproof.model.results import Report, Result, TargetReport
from hookproof.report.locations import Locator
from hookproof.report.summary import UNCONFINED, conclusion, is_red_without_cause, is_unconfined, worst_first
from hookproof.report.terminal import Palette, visible
from hookproof.report.text import render_result

_COUNTS = {"tests": ".//testcase", "failures": ".//failure", "errors": ".//error", "skipped": ".//skipped"}


def render_junit(report: Report) -> str:
    top, locator = Element("testsuites", name="hookproof"), Locator()
    for target in report.targets:
        suite = SubElement(top, "testsuite", name=visible(f"{target.path} ({target.surface})"))
        by_contract: dict[str, list[Result]] = {}
        for result in target.results:
            by_contract.setdefault(result.contract, []).append(result)
        suite.extend(_case(report, target, worst_first(results), locator) for results in by_contract.values())
        if is_unconfined(report):
            suite.insert(0, properties := Element("properties"))
            SubElement(properties, "property", name="isolation", value=target.isolation)
            SubElement(suite, "system-out").text = UNCONFINED
    if (is_red := is_red_without_cause(report)) or report.note:
        top.append(suite_for_the_run("error" if is_red else "skipped", ": ".join(conclusion(report))))
    for element in (top, *top):
        element.attrib |= {name: str(len(element.findall(path))) for name, path in _COUNTS.items()}
    indent(top)
    # ASCII, so that it is right in whatever encoding it is printed.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(top, "us-ascii").decode()}\n'


def suite_for_the_run(outcome: str, message: str) -> Element:
    """For what no contract's case shows."""
    suite = Element("testsuite", name="hookproof")
    case = SubElement(suite, "testcase", classname="hookproof", name="run")
    SubElement(case, outcome, message=visible(message))
    return suite


def _case(report: Report, target: TargetReport, results: Sequence[Result], locator: Locator) -> Element:
    worst = results[0]
    classname = visible(f"{target.path} ({target.surface})")
    case = Element("testcase", classname=classname, name=visible(worst.contract))
    said = [result for result in results if result.status != "pass"]
    text = "\n\n".join(render_result(result, Palette()) for result in said)
    if worst.file:
        location = locator.locate(target, worst)
        case.attrib |= {"file": visible(location.path.as_posix()), "line": str(location.line)}
    if report.is_red(worst):
        tag = "error" if worst.status == "blocked" else "failure"
        SubElement(case, tag, type=worst.status, message=visible(worst.message)).text = text
    elif worst.status == "waived" or all(result.status == "skip" for result in results):
        message = f"Waived: {worst.reason}" if worst.reason else worst.message
        SubElement(case, "skipped", message=visible(message)).text = text
    elif text:
        SubElement(case, "system-out").text = text
    return case
