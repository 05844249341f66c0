"""The cortex-memory suite passes the reference, and fails each mutant by the contract meant for it."""

import shutil
from pathlib import Path

import pytest
import yaml

import cortex_ref
from contracts.cortex.memory.redaction_uses import STRICT
from hookproof import check
from hookproof_contracts.cortex.memory.claude_code import SUITE
from support import ISOLATIONS, hookproof, needs_namespace, path_without, plugin_with, problems

REFERENCE = Path(cortex_ref.__file__).with_name("plugins") / "claude-code"
MUTANTS = yaml.safe_load(Path(__file__).with_name("cortex_mutants.yaml").read_text())


@pytest.fixture
def plugin(tmp_path):
    return shutil.copytree(REFERENCE, tmp_path / "plugin")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.thorough  # the gate runs it too
@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_the_reference_passes_every_contract(isolation):
    report = check([REFERENCE], suites=["cortex-memory"], isolation=isolation, pedantic=True)
    assert problems(report) == []
    assert report.counts == {"pass": len(SUITE.load())}


def test_every_contract_has_a_mutant():
    assert {mutant["contract"] for mutant in MUTANTS} | STRICT == {contract.id for contract in SUITE.load()}


@needs_namespace
@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: f"{mutant['contract']}: {mutant['name']}")
def test_each_mutant_is_caught(mutant, plugin):
    file = mutant["file"]
    edit(plugin / (file[1:] if file.startswith("/") else f"scripts/{file}"), mutant["old"], mutant["new"])
    found = problems(check([plugin], only=[mutant["contract"]]))

    assert {result.status for result in found} == {mutant.get("status", "fail")}
    assert all(result.fix and (plugin / result.file).exists() for result in found)


def test_it_applies_by_the_plugins_name_or_on_request(plugin):
    edit(plugin / ".claude-plugin/plugin.json", '"cortex"', '"notes"')
    edit(plugin / "scripts/capture.jq", ".last_assistant_message", ".stdout")
    only = ["claude.load.manifest", "cortex.capture.saved"]

    assert [result.contract for result in check([plugin], only=only).targets[0].results] == only[:1]
    [result] = problems(check([plugin], suites=["cortex-memory"], only=only[1:]))
    assert "--suite cortex-memory" in result.rerun


@pytest.mark.parametrize("program", ["bash", "jq", "python3", "timeout"])
def test_a_missing_program_blocks_the_suite(program, tmp_path):
    checked = hookproof(
        "check",
        REFERENCE,
        "--suite",
        "cortex-memory",
        "--pedantic",
        env=path_without(tmp_path / "bin", program),
    )
    assert checked.returncode == 127 and f"install `{program}`" in checked.stdout
    assert f"BLOCKED: {len(SUITE.load())} blocked, 1 skipped" in checked.stdout


def test_the_life_of_a_snapshot(plugin):
    def run(*options):
        return hookproof("check", plugin, "--only", "cortex.text.snapshot", *options)

    nudge = plugin / "__snapshots__/cortex-memory/nudge.txt"
    nudge.write_bytes(b"\xef\xbb\xbf" + nudge.read_bytes().replace(b"\n", b"\r\n"))
    assert run("--strict").returncode == 0

    edit(plugin / "scripts/_protocol.sh", "Memory reminder", "Psst")
    changed = run()
    assert changed.returncode == 1
    assert "\n  -Memory reminder: nothing" in changed.stdout and "\n  +Psst: nothing" in changed.stdout
    assert (run("--update-snapshots").returncode, run("--strict").returncode) == (0, 0)

    nudge.unlink()
    assert "There is no snapshot of the nudge" in run().stdout and not nudge.exists()


NOTES_HOOK = """#!/usr/bin/env python3
import json, os, re, sys, urllib.request
port = os.environ.get("NOTES_PORT", "")
text = re.sub(r"(?is)<secret>.*?</secret>", "[REDACTED]", json.load(sys.stdin)["prompt"])
urllib.request.urlopen(f"http://127.0.0.1:{port if port.isdigit() else 9123}/notes", text.encode(), 2)
"""
NOTES_CONFIG = (
    '[port]\nvariable = "NOTES_PORT"\ndefault = 9123\nignored = ["PORT"]\n[privacy]\ntag = "secret"\n'
)


@pytest.mark.parametrize(
    ("old", "new", "contracts"),
    [
        ("", "", []),
        ("9123", "9124", ["port.default", "port.ignored"]),
        ('"NOTES_PORT"', '"PORT"', ["port.variable", "port.ignored"]),
        ("(?is)", "(?i)", ["privacy.private-span"]),
        (
            're.sub(r"(?is)<secret>.*?</secret>", "[REDACTED]", ',
            "(lambda t: __import__('base64').b64encode(t.encode()).decode())(",
            ["privacy.private-span"],
        ),
    ],
)
def test_any_plugin_can_name_its_own_port_and_tag(old, new, contracts, tmp_path):
    files = {"hook.py": NOTES_HOOK.replace(old, new), "hookproof.toml": NOTES_CONFIG}
    root = plugin_with(tmp_path, {"UserPromptSubmit": '"$CLAUDE_PLUGIN_ROOT/hook.py"'}, files)
    report = check([root], only=["port.*", "privacy.*"])
    assert [result.contract for result in problems(report)] == contracts and not report.counts["skip"]


@needs_namespace
def test_a_client_that_cannot_be_steered_is_still_served(tmp_path):
    files = {"hook.py": NOTES_HOOK, "hookproof.toml": NOTES_CONFIG}
    root = plugin_with(tmp_path, {"UserPromptSubmit": 'python3 -I "$CLAUDE_PLUGIN_ROOT/hook.py"'}, files)
    assert check([root], only=["port.*", "privacy.*"]).counts == {"pass": 5}


def test_with_no_traffic_port_and_privacy_are_skipped(tmp_path):
    root = plugin_with(tmp_path, {"Stop": ":"}, {"hookproof.toml": NOTES_CONFIG})
    assert check([root], only=["port.*", "privacy.*"]).counts == {"skip": 5}
