"""A plugin for several hosts: which of them judge which file, and that a sound one passes on all."""

import json

import pytest

from hookproof import check
from hookproof.engine.plan import plan
from support import needs_namespace, unsound

MANIFEST = '{"name": "sample", "version": "1.0.0"}'
HOOK = """#!/usr/bin/env python3
import json, os, sys

event, host, job = json.loads(sys.stdin.buffer.read()), sys.argv[1], sys.argv[2]
if job == "start":
    context = {"additionalContext": "Use tabs."}
    nested = {"hookSpecificOutput": {"hookEventName": "SessionStart", **context}}
    print(json.dumps(context if host == "copilot" else nested))
    sys.exit()
given = event.get("tool_input") or event.get("toolArgs")
lines = given.get("command", "").splitlines()
files = [given.get("file_path") or given.get("path") or ""]
files += [line.partition(" File: ")[2] for line in lines if line.startswith("*** ")]
if any(os.path.basename(file) == ".env" for file in files):
    denial = {"permissionDecision": "deny", "permissionDecisionReason": "Leave .env alone."}
    forms = {"copilot": denial, "gemini": {"decision": "deny", "reason": "Leave .env alone."}}
    print(json.dumps(forms.get(host, {"hookSpecificOutput": {"hookEventName": "PreToolUse", **denial}})))
"""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text if isinstance(text, str) else json.dumps(text, indent=1))
    return root


def hooks(host, root, start, guard, matcher):
    def group(job):
        return {"hooks": [{"type": "command", "command": f'python3 "{root}/hook.py" {host} {job}'}]}

    return {"hooks": {start: [group("start")], guard: [{"matcher": matcher, **group("guard")}]}}


def sound_plugin(root):
    return write(
        root,
        {
            "hook.py": HOOK,
            ".codex-plugin/plugin.json": {"name": "sample", "hooks": "./codex.json"},
            "codex.json": hooks("codex", "${PLUGIN_ROOT}", "SessionStart", "PreToolUse", "Write|Edit"),
            ".github/plugin/plugin.json": {"name": "sample", "hooks": "copilot.json"},
            "copilot.json": hooks("copilot", ".", "sessionStart", "preToolUse", "create|edit"),
            "gemini-extension.json": MANIFEST,
            "hooks/hooks.json": hooks(
                "gemini", "${extensionPath}", "SessionStart", "BeforeTool", "write_file|replace"
            ),
        },
    )


@needs_namespace
@pytest.mark.parametrize("host", ["codex", "copilot", "gemini"])
def test_a_sound_plugin_passes_every_contract_with_all_its_lines_run(host, tmp_path):
    [target] = check([sound_plugin(tmp_path)], suites=[host], isolation="namespace").targets

    assert unsound(target.results) == []
    assert target.coverage.missed("hook.py") == []
    passed = {result.contract.partition(".")[2] for result in target.results if result.status == "pass"}
    assert passed >= {"input.unknown-field", "output.lost", "output.block-reason", "exit.blocks-everything"}


EMPTY = '{"hooks": {}}'


@pytest.mark.parametrize(
    ("files", "surfaces"),
    [
        ({".claude-plugin/plugin.json": MANIFEST}, ["claude-code"]),
        ({".codex-plugin/plugin.json": MANIFEST}, ["codex"]),
        ({"gemini-extension.json": MANIFEST}, ["gemini"]),
        (
            {".claude-plugin/plugin.json": MANIFEST, ".codex-plugin/plugin.json": MANIFEST},
            ["claude-code", "codex"],
        ),
        ({"plugin.json": MANIFEST, "hooks.json": '{"hooks": {"agentStop": []}}'}, ["copilot"]),
        (
            {
                ".claude-plugin/plugin.json": MANIFEST,
                ".agents/plugins/marketplace.json": {
                    "name": "m",
                    "plugins": [{"name": "sample", "source": "./"}],
                },
            },
            ["claude-code", "codex", "codex-marketplace"],
        ),
    ],
)
def test_a_plugin_is_checked_for_the_hosts_that_it_declares(files, surfaces, tmp_path):
    write(tmp_path, {"hooks/hooks.json": EMPTY, **files})

    assert sorted({job.target.surface for job in plan([str(tmp_path)])} - {"agent-plugin"}) == surfaces


@pytest.mark.parametrize(
    ("file", "surface"),
    [
        (".codex/hooks.json", "codex"),
        (".github/hooks/a.json", "copilot"),
        (".gemini/settings.json", "gemini"),
    ],
)
def test_a_projects_file_is_judged_by_its_own_host_alone(file, surface, tmp_path):
    write(tmp_path, {file: EMPTY})

    for path in (tmp_path, (tmp_path / file).parent, tmp_path / file):
        assert {(job.target.surface, job.target.root) for job in plan([str(path)])} == {(surface, tmp_path)}


def test_events_of_another_host_in_a_shared_file_only_warn(tmp_path):
    group = [{"hooks": [{"type": "command", "command": "true"}]}]
    manifests = {".claude-plugin/plugin.json": MANIFEST, "gemini-extension.json": MANIFEST}
    write(tmp_path, {**manifests, "hooks/hooks.json": {"hooks": {"PreToolUse": group, "BeforeTool": group}}})

    report = check([tmp_path], only=["*.load.hooks"], isolation="portable")

    assert report.counts["warn"] >= 1
    assert report.verdict == "pass"


@pytest.mark.parametrize(("host", "status"), [("codex", "pass"), ("copilot", "pass"), ("gemini", "fail")])
def test_a_claude_code_plugin_loads_where_the_real_host_takes_its_manifest(host, status, tmp_path):
    write(tmp_path, {".claude-plugin/plugin.json": MANIFEST, "hooks/hooks.json": EMPTY})

    report = check([tmp_path], only=[f"{host}.load.manifest"], for_hosts=[host], isolation="portable")

    assert [result.status for target in report.targets for result in target.results] == [status]


@pytest.mark.parametrize(("root", "verdict"), [("CLAUDE_PLUGIN_ROOT", "pass"), ("extensionPath", "fail")])
def test_a_shared_hook_that_gemini_skips_fails_only_if_it_is_meant_for_gemini(root, verdict, tmp_path):
    handler = {"type": "command", "command": f'cat "${{{root}}}/rules.md"', "timeout": 30}
    table = {"hooks": {"SessionStart": [{"matcher": "startup|clear", "hooks": [handler]}]}}
    manifests = {".claude-plugin/plugin.json": MANIFEST, "gemini-extension.json": MANIFEST}
    write(tmp_path, {**manifests, "hooks/hooks.json": table, "rules.md": "Use tabs."})

    report = check([tmp_path], suites=["gemini"], isolation="portable")

    assert report.verdict == verdict
    assert "gemini.wiring.never-fires" in [result.contract for result in unsound(report.targets[0].results)]


def gemini_project(root, event, command, files=(), **group):
    table = {"hooks": {event: [{**group, "hooks": [{"type": "command", "command": command}]}]}}
    return write(root, {".gemini/settings.json": table, **dict(files)})


@needs_namespace
def test_a_syntax_error_is_one_finding_on_its_own_line(tmp_path):
    script = "python3 -c pass\nif then\n"  # Python adds a run under another text encoding
    files = {"start.sh": script + "python3 note.py\n", "note.py": "print()\n"}
    gemini_project(tmp_path, "SessionStart", "bash start.sh", files)

    [target] = check([tmp_path], isolation="namespace").targets

    found = [(result.contract, result.file, result.line) for result in unsound(target.results)]
    assert found == [("gemini.exit.crash", "start.sh", 2)]


@pytest.mark.parametrize(
    ("matcher", "meant"),
    [
        (".*run_command.*", "run_shell_command"),
        ("write_to_file|replace_file_content", "write_file"),
        ("create_issue", None),
        ("mcp_.*_run_command", None),
        ("write_file|replace|run_shell_command|shell", None),
    ],
)
def test_a_near_miss_of_a_gemini_tool_is_not_taken_for_a_servers_tool(matcher, meant, tmp_path):
    gemini_project(tmp_path, "BeforeTool", "true", matcher=matcher)

    [target] = check([tmp_path], only=["gemini.wiring.never-fires"], isolation="portable").targets

    [result] = target.results
    assert result.status == ("warn" if meant else "pass")
    assert not meant or f"write `{meant}`" in result.fix


@needs_namespace
@pytest.mark.parametrize(("files", "status"), [({".gitignore": "build/"}, "pass"), ({}, "fail")])
def test_an_export_of_a_repository_may_find_its_scripts_with_git(files, status, tmp_path):
    handler = {"type": "command", "command": 'bash "$(git rev-parse --show-toplevel)/start.sh"'}
    table = {"hooks": {"SessionStart": [{"hooks": [handler]}]}}
    write(tmp_path, {".codex/hooks.json": table, "start.sh": "echo Use tabs.", **files})

    [target] = check([tmp_path], only=["codex.input.project"], isolation="namespace").targets

    assert [result.status for result in target.results] == [status]


@needs_namespace
def test_a_broken_package_json_in_the_project_does_not_stop_a_node_hook(tmp_path):
    code = """const event = JSON.parse(require("fs").readFileSync(0, "utf8"));
if (event.tool_input.file_path === "package.json") {
  console.log('{"systemMessage": "Install again."}');
}
"""
    handler = {"type": "command", "command": 'node "${extensionPath}/hook.cjs"'}
    table = {"hooks": {"AfterTool": [{"matcher": "write_file", "hooks": [handler]}]}}
    write(tmp_path, {"gemini-extension.json": MANIFEST, "hooks/hooks.json": table, "hook.cjs": code})

    [target] = check([tmp_path], isolation="namespace").targets

    assert unsound(target.results) == []
    assert target.coverage.missed("hook.cjs") == []
