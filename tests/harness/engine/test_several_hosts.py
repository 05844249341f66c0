"""One plugin on several hosts: --for, the table, one finding for one fault, and scenarios."""

import json
import shlex

import pytest
from jsonschema import validate

from harness.scenarios.manual import follow
from hookproof import check
from hookproof.report.formats import render
from hookproof_fixtures import ROOT
from support import hookproof, needs_namespace, plugin_with, write_files

pytestmark = needs_namespace
CODEX = {".codex-plugin/plugin.json": '{"name": "probe"}'}
UNQUOTED = "bash ${CLAUDE_PLUGIN_ROOT}/quiet.sh"
QUIET = {"quiet.sh": "cat >/dev/null\n"}


def red(report):
    return [(t.surface, r) for t in report.targets for r in t.results if r.status == "fail"]


def standings(report):
    [comparison] = report.comparisons
    return {row.event: [cell.standing for cell in row.cells.values()] for row in comparison.rows}


def test_the_guide(tmp_path):
    assert follow("guides/several-hosts.md", tmp_path) == 2


@pytest.fixture(scope="module")
def unquoted(tmp_path_factory):
    """Codex has no Notification, so the fault has one place less there."""
    root = plugin_with(
        tmp_path_factory.mktemp("p"), {"Stop": UNQUOTED, "Notification": UNQUOTED}, QUIET | CODEX
    )
    return check([root])


def test_a_fault_on_two_hosts_is_one_finding(unquoted):
    [(surface, result)] = red(unquoted)
    assert (surface, result.contract) == ("claude-code", "claude.launch.unquoted-path")
    assert (result.hosts, len(result.places)) == (("claude-code", "codex"), 2)


def test_the_table_does_not_call_a_failing_handler_sound(unquoted):
    assert standings(unquoted) == {"Stop": ["fails", "fails"], "Notification": ["fails", "never fires"]}


@pytest.mark.parametrize("format", ["text", "html"])
def test_the_second_host_does_not_look_clean(unquoted, format):
    page = render(format, unquoted)
    assert "It shares 1 finding with claude-code" in page
    assert "never fires" in page


def test_the_json_report_has_the_hosts_and_the_table(unquoted):
    document = json.loads(render("json", unquoted))
    validate(document, json.loads((ROOT / "schemas/report.json").read_text()))
    assert [r["hosts"] for r in document["targets"][0]["results"] if "hosts" in r] == [
        ["claude-code", "codex"]
    ]
    assert document["comparisons"][0]["rows"][0]["cells"]["codex"]["standing"] == "fails"


def test_a_place_that_only_the_second_host_has_is_still_told(tmp_path):
    own = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": 'bash "${PLUGIN_ROOT}/b.sh"'}]}]}}
    files = {
        ".codex-plugin/plugin.json": '{"name": "probe", "hooks": "./codex.json"}',
        "codex.json": json.dumps(own),
        "a.sh": "cat ${CLAUDE_PLUGIN_ROOT}/codex.json >/dev/null\n",
        "b.sh": '. "${PLUGIN_ROOT}/a.sh"\ncat ${CLAUDE_PLUGIN_ROOT}/a.sh >/dev/null\n',
    }
    root = plugin_with(tmp_path, {"Stop": 'bash "${CLAUDE_PLUGIN_ROOT}/a.sh"'}, files)
    found = red(check([root], only=["*.launch.unquoted-path"]))
    assert [(surface, r.file, r.hosts, r.places) for surface, r in found] == [
        ("claude-code", "a.sh", ("claude-code", "codex"), ()),
        ("codex", "b.sh", (), ()),
    ]


def test_a_finding_on_one_host_is_a_difference_and_a_separate_file_is_none(tmp_path):
    noting = {"type": "command", "command": 'bash "${CLAUDE_PLUGIN_ROOT}/note.sh"'}
    own = {"PostToolUse": [{"matcher": "Write", "hooks": [noting]}]}
    files = {
        ".codex-plugin/plugin.json": '{"name": "probe", "hooks": "./codex.json"}',
        "codex.json": json.dumps({"hooks": own}),
        "note.sh": 'file=$(jq -r ".tool_input.file_path // empty")\n'
        '[ -z "$file" ] || echo "$file" >>~/edited\n',
    }
    report = check([plugin_with(tmp_path, {**own, "Stop": "cat >/dev/null"}, files)])
    assert standings(report) == {"PostToolUse": ["works", "differs"], "Stop": ["works", "not declared"]}


def test_waiving_a_shared_fault_leaves_every_host_green(tmp_path):
    root, only = (
        plugin_with(tmp_path, {"Stop": UNQUOTED}, QUIET | CODEX),
        ("--only", "*.launch.unquoted-path"),
    )
    assert hookproof("check", root, *only).returncode == 1
    hookproof("waive", root, *only, "--reason", "Later.")
    assert hookproof("check", root, *only).returncode == 0


def test_the_rerun_of_an_undeclared_host_repeats_its_finding(tmp_path):
    root = plugin_with(tmp_path, {"Stop": "true"})
    [(surface, result)] = red(check([root], for_hosts=["gemini"], only=["*.load.*"]))
    again = hookproof(*shlex.split(result.rerun)[1:])
    assert (surface, again.returncode) == ("gemini", 1)
    assert result.message in again.stdout


def test_a_declared_host_is_not_checked_twice(tmp_path):
    root = plugin_with(tmp_path, {"Stop": "true"}, CODEX)
    report = check([root], for_hosts=["codex", "codex"], only=["*.load.hooks"])
    assert [(t.surface, len(t.results)) for t in report.targets] == [("claude-code", 1), ("codex", 1)]


def test_a_projects_own_hooks_do_not_stand_for_its_plugin(tmp_path):
    settings = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    root = plugin_with(tmp_path, {"Stop": UNQUOTED}, {**QUIET, ".codex/hooks.json": json.dumps(settings)})
    found = red(check([root], for_hosts=["codex"], only=["codex.launch.unquoted-path"]))
    assert [result.file for _, result in found] == ["hooks/hooks.json"]


@pytest.mark.parametrize(("host", "said"), [("codx", "did you mean"), ("cursor", "--for takes one of")])
def test_an_unknown_host_is_refused(tmp_path, host, said):
    done = hookproof("check", plugin_with(tmp_path, {"Stop": "true"}), "--for", host)
    assert done.returncode == 2
    assert said in done.stderr


def test_a_plugin_without_command_hooks_is_refused(tmp_path):
    write_files(tmp_path, {".opencode/plugins/a.js": "export const A = async () => ({})\n"})
    done = hookproof("check", tmp_path, "--for", "codex")
    assert done.returncode == 2
    assert "command hooks" in done.stderr


SHOWS_ITS_INPUT = [{"hooks": [{"type": "command", "command": "cat >&2"}]}]
EVENTS = ("PreToolUse", "PostToolUse", "BeforeTool", "AfterTool")
EVERY_HOST = {**CODEX, "gemini-extension.json": '{"name": "probe", "version": "1.0.0"}'}


def played(tmp_path, scenarios, head="", **options):
    root = plugin_with(tmp_path, dict.fromkeys(EVENTS, SHOWS_ITS_INPUT), EVERY_HOST)
    write_files(root, {"a.hookproof.yaml": f"{head}scenarios: {json.dumps(scenarios)}\n"})
    report = check([root / "a.hookproof.yaml"], **options)
    return {
        t.surface: [
            (r.status, r.message)
            for r in (*t.results, *t.told_elsewhere)
            if r.contract.startswith("scenario.")
        ]
        for t in report.targets
    }


EDIT = {"tool": "Edit", "with": {"file_path": "a.py", "old_string": "was", "new_string": "now"}}
AS_EVENT = {"event": "PreToolUse", "tool": "Write", "with": {"tool_input": {"content": "now"}}}
SERVER = {"tool": "mcp__notes__find", "result": 'a "b"'}


@pytest.mark.parametrize(
    ("host", "sent"),
    [
        ("codex", ["-was\\n+now", "+now", '"content":[{"type":"text","text":"a \\"b\\""}]']),
        ("copilot", ['"old_str":"was"', '"file_text":"now"', '"tool_name":"notes-find"']),
        ("gemini", ['"tool_name":"replace"', '"BeforeTool"', '"returnDisplay":"a \\"b\\""']),
    ],
)
def test_a_step_reaches_each_host_in_its_own_names(tmp_path, host, sent):
    steps = [
        {**step, "expect": {"stderr": text}}
        for step, text in zip((EDIT, AS_EVENT, SERVER), sent, strict=True)
    ]
    assert played(tmp_path, {"it": steps}, f"surface: [{host}]\n") == {host: [("pass", "it")]}


def test_a_file_with_no_surface_stays_on_the_first_host_until_another_is_asked_for(tmp_path):
    scenarios = {"it": [{"tool": "Bash", "expect": "allowed"}]}
    assert [*played(tmp_path, scenarios)] == ["claude-code"]
    assert [*played(tmp_path, scenarios, for_hosts=["gemini"])] == ["claude-code", "gemini"]


def test_a_step_that_no_host_can_play_is_a_mistake(tmp_path):
    root = plugin_with(tmp_path, {"PreToolUse": "true"})
    text = "surface: [claude-code, codex]\nscenarios:\n  it:\n    - {tool: Bsah, expect: allowed}\n"
    done = hookproof("check", write_files(root, {"a.hookproof.yaml": text}) / "a.hookproof.yaml")
    assert done.returncode == 2
    assert "a.hookproof.yaml:4" in done.stderr
