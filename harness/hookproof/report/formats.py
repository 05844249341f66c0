"""The report formats by name. Each is imported when it is first used."""

from hookproof.core.lazy import late
from hookproof.core.results import Report
from hookproof.report.terminal import Palette
from hookproof.report.text import render_text

_RENDERERS = {
    "json": late("hookproof.report.json:render_json"),
    "junit": late("hookproof.report.junit:render_junit"),
    "sarif": late("hookproof.report.sarif:render_sarif"),
    "github": late("hookproof.report.github:render_github"),
    "html": late("hookproof.report.html.page:render_html"),
}
FORMATS = ("text", *_RENDERERS)


def render(format: str, report: Report, *, verbose: bool = False, coloured: bool = False) -> str:
    if format == "text":
        return render_text(report, Palette(coloured), verbose=verbose)
    return str(_RENDERERS[format](report))
