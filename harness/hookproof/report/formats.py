"""The report formats by name."""

from hookproof.model.results import Report
from hookproof.report.cobertura import render_cobertura
from hookproof.report.github import render_github
from hookproof.report.html.page import render_html
from hookproof.report.json import render_json
from hookproof.report.junit import render_junit
from hookproof.report.sarif import render_sarif
from hookproof.report.terminal import Palette
from hookproof.report.text import render_text

_RENDERERS = {
    "json": render_json,
    "junit": render_junit,
    "sarif": render_sarif,
    "github": render_github,
    "html": render_html,
    "cobertura": render_cobertura,
}
FORMATS = ("text", *_RENDERERS)


def render(format: str, report: Report, *, verbose: bool = False, coloured: bool = False) -> str:
    if format == "text":
        return render_text(report, Palette(coloured), verbose=verbose)
    return _RENDERERS[format](report)
