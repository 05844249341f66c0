"""From what the parts did to whether the release may go."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from hookproof.model.errors import Exit

Status = Literal["pass", "fail", "blocked"]
EXITS = {"pass": Exit.PASS, "fail": Exit.FAIL, "blocked": Exit.BLOCKED}


@dataclass(frozen=True)
class Part:
    name: str
    status: Status
    detail: str


def verdict_of(parts: Iterable[Part]) -> Status:
    statuses = {part.status for part in parts}
    return "fail" if "fail" in statuses else "pass" if statuses == {"pass"} else "blocked"


def part_of_tests(name: str, code: int, junit: Path) -> Part:
    """A test that was skipped is not passed, and nor is a run without tests."""
    try:
        cases = list(ElementTree.parse(junit).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        cases = []
    if failed := [
        case for case in cases if case.find("failure") is not None or case.find("error") is not None
    ]:
        return Part(
            name, "fail", f"{len(failed)} of {len(cases)} tests failed, such as {failed[0].get('name')}"
        )
    if not cases:
        return Part(name, "blocked", f"no test ran (exit {code})")
    if code not in (Exit.PASS, Exit.BLOCKED):
        return Part(name, "fail", f"it exited {code} after {len(cases)} tests")
    if skips := [
        skip for case in cases for skip in case.iter("skipped") if skip.get("type") != "pytest.xfail"
    ]:
        return Part(
            name, "blocked", f"{len(skips)} of {len(cases)} tests were skipped: {skips[0].get('message')}"
        )
    if code:
        return Part(name, "blocked", f"it exited {code} after {len(cases)} tests")
    return Part(name, "pass", f"{len(cases)} tests passed")
