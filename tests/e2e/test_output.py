"""The command line's whole output. After a change that is meant, run this file with `--snapshot-update`."""

import re
import shlex
import subprocess
import sys

import pytest

from hookproof_fixtures.broken import examples_of
from support import hookproof, needs_bun, needs_namespace

pytestmark = needs_namespace

# The contract whose first example is checked, and whether that is its twin.
PLUGINS = {
    "claude-code-pass": ("claude.input.unknown-field", True),
    "claude-code-fail": ("claude.input.unknown-field", False),
    "claude-code-warn": ("claude.time.timeout-value", False),
    "claude-code-blocked": ("claude.env.missing-tool", False),
    "opencode-pass": ("opencode.run.throws", True),
    "opencode-fail": ("opencode.output.lost", False),
    "mcp-pass": ("mcp.errors.method", True),
    "mcp-fail": ("mcp.errors.method", False),
}
FORMS = {"text": [], "verbose": ["-v"], "json": ["--format=json"]}
# What differs between runs or machines.
MASKS = {
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}": "<uuid>",
    r"/[^\s\"]*?/hookproof-\w+/\d+/": "<sandbox>/",
    r"projects/-[^/]*-home-project": "projects/<project>",
    r"\b\d+(\.\d+)? m?s\b": "<time>",
    r'(?<=seconds": )[\d.e-]+': "<time>",
}


def case(name, *more):
    return pytest.param(name, *more, marks=[needs_bun] * name.startswith("opencode"))


@pytest.fixture
def output_of(tmp_path, monkeypatch):
    monkeypatch.delenv("HOOKPROOF_ISOLATION", raising=False)
    monkeypatch.setattr("tempfile.tempdir", "/tmp")  # `fire` leaves out a path that is long

    def run(name, *arguments):
        contract, fixed = PLUGINS[name]
        examples_of(contract)[0].write(tmp_path, fixed=fixed)
        ran = hookproof(*arguments, cwd=tmp_path)
        text = f"$ hookproof {shlex.join(arguments)}\n{ran.stdout}{ran.stderr}exit {ran.returncode}"
        for pattern, mask in MASKS.items():
            text = re.sub(pattern, mask, text)
        return text

    return run


@pytest.mark.parametrize(
    ("name", "form"),
    [
        *(case(name, "text") for name in PLUGINS),
        *(case(name, "verbose") for name in ("claude-code-warn", "opencode-pass", "mcp-fail")),
        *(case(name, "json") for name in ("claude-code-blocked", "opencode-fail", "mcp-pass")),
    ],
)
def test_check(name, form, output_of, snapshot):
    target = ["--mcp", "python3 sample/server.py"] if name.startswith("mcp") else ["sample"]
    assert output_of(name, "check", *target, *FORMS[form]) == snapshot


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize(
    ("name", "event"),
    [case("claude-code-fail", "SubagentStop"), case("opencode-pass", "tool.execute.after")],
)
def test_fire(name, event, form, output_of, snapshot):
    assert output_of(name, "fire", "sample", event, *FORMS[form]) == snapshot


def test_the_order_of_contracts_does_not_depend_on_what_was_imported_first():
    show = "from hookproof_contracts.mcp import SUITE; print([c.id for c in SUITE.load()])"
    orders = {
        subprocess.check_output([sys.executable, "-c", f"{first}{show}"])
        for first in ("", "import hookproof_contracts.mcp.schemas; ")
    }
    assert len(orders) == 1
