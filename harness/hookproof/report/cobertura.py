"""Line coverage as Cobertura XML, which code hosts and coverage services read."""

import re
import time
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from hookproof.model.coverage import Coverage
from hookproof.model.results import Report
from hookproof.report.coverage import coverage_of
from hookproof.report.locations import Locator
from hookproof.report.summary import UNCONFINED, conclusion, is_unconfined
from hookproof.report.terminal import visible

_NO_BRANCHES = {"branch-rate": "0", "complexity": "0"}


def render_cobertura(report: Report) -> str:
    """Files that could not be measured are left out, and so is the rate if none could."""
    coverage, base = coverage_of(report.targets), Locator().base
    ran, lines = coverage.counts
    totals = {
        "lines-covered": str(ran),
        "lines-valid": str(lines),
        "branches-covered": "0",
        "branches-valid": "0",
    }
    stamp = {"version": f"hookproof {version('hookproof')}", "timestamp": str(int(time.time() * 1000))}
    top = Element("coverage", stamp | totals | _rates(coverage, list(coverage.lines)))
    said = " ".join([": ".join(conclusion(report)), *[UNCONFINED] * is_unconfined(report)])
    top.append(Comment(f" {re.sub('-+', '-', visible(said))} "))  # a comment cannot hold two dashes
    SubElement(SubElement(top, "sources"), "source").text = visible(str(base))
    packages = SubElement(top, "packages")
    measured = sorted(
        (Path(file) for file in coverage.lines if coverage.lines[file]), key=lambda p: (p.parent, p)
    )
    for folder, group in groupby(measured, lambda path: path.parent):
        files = [str(path) for path in group]
        package = SubElement(packages, "package", {"name": _named(folder, base), **_rates(coverage, files)})
        SubElement(package, "classes").extend([_class(coverage, file, base) for file in files])
    indent(top)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(top, "us-ascii").decode()}\n'


def _class(coverage: Coverage, file: str, base: Path) -> Element:
    names = {"name": visible(Path(file).name), "filename": _named(Path(file), base)}
    element = Element("class", names | _rates(coverage, [file]))
    SubElement(element, "methods")
    lines, ran = SubElement(element, "lines"), set(coverage.ran(file))
    for number in sorted(coverage.lines[file]):
        SubElement(lines, "line", number=str(number), hits=str(int(number in ran)))
    return element


def _rates(coverage: Coverage, files: list[str]) -> dict[str, str]:
    ran, lines = (
        sum(len(coverage.ran(file)) for file in files),
        sum(len(coverage.lines[file]) for file in files),
    )
    return {"line-rate": f"{ran / lines:.4g}", **_NO_BRANCHES} if lines else {}


def _named(path: Path, base: Path) -> str:
    return visible((path.relative_to(base) if path.is_relative_to(base) else path).as_posix())
