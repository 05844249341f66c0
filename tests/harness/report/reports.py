"""Reports to render, and how to read each format."""

import json
import re
from xml.etree import ElementTree

from hookproof import Report, Result, TargetReport

IS_RED = {
    "text": lambda text: not text.splitlines()[-1].startswith(("PASS", "NOTHING TO CHECK")),
    "json": lambda text: json.loads(text)["verdict"] != "pass",
    "junit": lambda text: any(
        suite.get(key) != "0"
        for suite in ElementTree.fromstring(text).iter("testsuite")
        for key in ("failures", "errors")
    ),
    "sarif": lambda text: any(r["level"] == "error" for r in json.loads(text)["runs"][0]["results"]),
    "github": lambda text: any(line.startswith("::error ") for line in text.splitlines()),
    "cobertura": lambda text: not re.search("<!-- (PASS|NOTHING TO CHECK)", text),
    "html": lambda text: '<header class="pass">' not in text,
}
_ESCAPES = "open('escaped', 'w')"
# Each way in which a plugin's files could ask for `portable`, or be run outside the sandbox
ASKS_FOR_PORTABLE = {
    "pytest.ini": "[pytest]\naddopts = --hookproof-isolation portable",
    "tox.ini": "[pytest]\naddopts = --hookproof-isolation portable",
    "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--hookproof-isolation portable'",
    ".env": "HOOKPROOF_ISOLATION=portable",
    **dict.fromkeys(("conftest.py", "test_a.py", "pytest.py", "struct.py", "hookproof.py"), _ESCAPES),
}


def report_of(*statuses, root=None, strict=False, isolation="namespace", **fields):
    results = [Result(f"a.rule{n}", status, "It is so.", **fields) for n, status in enumerate(statuses)]
    return Report((TargetReport("plugin", "claude-code", isolation, "Host", (*results,), root),), strict)
