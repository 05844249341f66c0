"""Plugins below a folder, and marketplaces."""

import json

import pytest

from contracts.blame import assert_blames
from hookproof import Blocked, check
from hookproof.engine.plan import plan
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.loading import load
from hookproof_contracts.claude_code.marketplace.suite import SUITE
from hookproof_fixtures.broken import examples
from support import each_example, needs_bun, plugin_with, problems, write_files

CLAUDE = {".claude-plugin/plugin.json": '{"name": "a"}'}
SCENARIO = {"a.hookproof.yaml": "scenarios: {it: [{event: Stop, expect: ignored}]}"}


def below(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def found(*paths, **options):
    return list(dict.fromkeys((job.target.path, job.target.surface) for job in plan(paths, **options)))


def marketplace(*entries, **more):
    listing = {"name": "shop", "owner": {"name": "Ada"}, "plugins": entries, **more}
    return {".claude-plugin/marketplace.json": json.dumps(listing, indent=1)}


def table(event, command):
    return {event: [{"hooks": [{"type": "command", "command": command}]}]}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_plugins_of_every_surface_are_found_and_other_tools_files_are_not(tmp_path):
    ours = {
        **below("a/claude", CLAUDE | {".mcp.json": "{}"}),
        "a/package/plugin.json": '{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"}',
        "b/npm/package.json": '{"main": "src/plugin.ts", "dependencies": {"@opencode-ai/plugin": "1"}}',
        "b/npm/src/plugin.ts": 'import "@opencode-ai/plugin"',
        "b/prism/manifest.json": '{"type": "mcp"}',
        "b/project/.claude/settings.json": '{"hooks": {}}',
        "b/project/.opencode/plugins/a.ts": "",
        "b/sdk é/manifest.toml": 'cortex_version = "1"',
        **below("-odd", CLAUDE),
    }
    others = {
        "vite/plugin.ts": "export default {}",
        "grafana/plugin.json": '{"name": "a"}',
        "pwa/manifest.json": '{"name": "a"}',
        "gleam/manifest.toml": "packages = []",
        "editor/settings.json": '{"hooks": {}}',
        **below("cursor", {".cursor-plugin/plugin.json": "{}", "hooks/hooks.json": "{}", ".mcp.json": "{}"}),
        "docs/commands/list.md": "",
    }
    write_files(tmp_path, ours | others)
    assert found() == [
        *(("./-odd", "claude-code"), ("a/claude", "claude-code"), ("a/claude", "mcp")),
        *(("a/package", "agent-plugin"), ("b/npm", "opencode"), ("b/prism", "prism-mcp")),
        *(("b/project", "claude-code"), ("b/project", "opencode"), ("b/sdk é", "cortex-process")),
    ]
    assert found("a", "a/claude", suites=["claude-code"]) == [("a/claude", "claude-code")]
    assert found("vite") == [("vite", "opencode")]


def test_what_the_search_passes_over(tmp_path, git):
    passed_over = ("dist/x", "node_modules/x", "env/lib/x", ".cache/x", "kept/tests/x", "broken/x", "a/old-1")
    files = {
        ".gitignore": "dist/\n",
        "env/pyvenv.cfg": "",
        "hookproof.toml": '\ufeffexclude = ["/broken/", "old-*", "!old-2"]\r\n',
        "broken/x/a.hookproof.yaml": "not: [valid",
        "dist/x/a.hookproof.yaml": "not: [valid",
    }
    for folder in (*passed_over, "kept", "kept/extras/x", "tests/x", "a/old-2"):
        files |= below(folder, CLAUDE)
    write_files(tmp_path, files)
    (tmp_path / "loop").symlink_to(tmp_path)
    git("init")

    assert [path for path, _ in found()] == ["a/old-2", "kept", "kept/extras/x", "tests/x"]
    assert [path for path, _ in found("a")] == ["a/old-2"]
    assert [path for path, _ in found("broken", "dist", suites=["claude-code"])] == ["broken/x", "dist/x"]


@pytest.mark.parametrize("patterns", ['"a"', '[""]', '["!"]', '["[z-a]"]'])
def test_a_bad_exclude_is_refused(patterns, cli, tmp_path):
    write_files(tmp_path, {"hookproof.toml": f"exclude = {patterns}", **below("a", CLAUDE)})
    code, _, error = cli("check")
    assert code == 2 and "`exclude" in error


def test_a_plugin_that_is_blocked_from_the_start_does_not_hide_anothers_failure(tmp_path, monkeypatch):
    def study(*_):
        raise Blocked("No tool.", "install it")

    monkeypatch.setattr(SUITE, "study", study)
    write_files(tmp_path, marketplace() | {"a/.claude-plugin/plugin.json": "{"})
    report = check(only=["marketplace.*", "claude.load.*"])
    assert (report.exit_code, report.counts["blocked"]) == (1, 2)


def test_a_home_folder_is_not_searched(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_files(tmp_path, {".claude/settings.json": '{"hooks": {}}', **below("downloads/x", CLAUDE)})
    assert found() == [(".", "claude-code")]


@pytest.mark.parametrize("mark", [{".git/HEAD": ""}, marketplace()])
def test_a_checkout_that_serves_as_home_is_searched(mark, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_files(tmp_path, mark | below("x", CLAUDE | SCENARIO))
    assert {"claude-code", "scenarios"} <= {job.suite.name for job in plan([]) if job.target.path == "x"}


@pytest.mark.parametrize("own", [{".claude/settings.json": '{"hooks": {}}'}, {".opencode/plugins/a.ts": ""}])
def test_a_projects_own_hooks_hide_only_its_fixtures(own, tmp_path):
    write_files(tmp_path, own | below("plugins/agents", CLAUDE) | below("tests/x", CLAUDE))
    assert [path for path, _ in found()] == [".", "plugins/agents"]


def test_a_listed_plugins_scenarios_are_played_wherever_it_lies(tmp_path):
    folders = [".hidden/a", "plain", "submodule"]
    write_files(tmp_path, marketplace(*({"name": f[-1], "source": f"./{f}"} for f in folders)))
    for folder in folders:
        write_files(tmp_path, below(folder, CLAUDE | SCENARIO) | {"submodule/.git": ""})
    assert sorted(job.target.path for job in plan([], suites=["scenarios"])) == folders


@needs_bun
def test_a_package_that_does_not_parse_stays_in_the_gate(tmp_path):
    write_files(tmp_path, {"b/package.json": '{"main": "a.ts" "dependencies": {"@opencode-ai/plugin": "1"}}'})
    assert [(r.status, r.file) for r in problems(check())] == [("fail", "package.json")]


def test_a_marketplace_brings_in_what_it_lists(tmp_path):
    entries = [
        {"name": "self", "source": "./"},
        {"name": "bare", "source": "bare", "strict": False},
        {"name": "hidden", "source": "./.github/hidden"},
        {"name": "far", "source": {"source": "github", "repo": "ada/far"}},
    ]
    files = {"plugins/bare/plugin.ts": "", "plugins/bare/.cursor-plugin/plugin.json": "{}"}
    files |= {".github/hidden/skills/a/SKILL.md": "", **CLAUDE}
    write_files(tmp_path, marketplace(*entries, metadata={"pluginRoot": "./plugins"}) | files)

    assert found() == [
        *((".", "claude-code"), (".", "claude-marketplace")),
        *((".github/hidden", "claude-code"), ("plugins/bare", "claude-code")),
    ]
    report = check(suites=["marketplace"])
    [skip] = [result for result in report.targets[0].results if result.status == "skip"]
    assert report.verdict == "pass" and "not checked: `far`" in skip.message and skip.line


def test_a_marketplace_of_remote_plugins_says_that_they_were_not_checked(cli, tmp_path):
    write_files(tmp_path, marketplace({"name": "far", "source": {"source": "npm", "package": "far"}}))
    assert "SKIP marketplace.entry.source" in cli("check")[1]


def test_every_marketplace_contract_has_an_example():
    assert {contract.id for contract in SUITE.load()} == {e.contract for e in examples("marketplace")}


@each_example(examples("marketplace"))
def test_a_broken_marketplace_is_caught_and_its_twin_passes(example, tmp_path):
    broken, twin = (example.write(tmp_path / str(fixed), fixed=fixed) for fixed in (False, True))
    [result] = problems(check([broken], suites=["marketplace"]))

    assert (result.contract, result.status) == (example.contract, "fail")
    assert_blames(example, broken, [result])
    assert check([twin], suites=["marketplace"], strict=True).verdict == "pass"


@pytest.mark.parametrize("text", ["[]", '{"plugins": {}}', '{"plugins": [1, {"source": "./\\u0000"}]}', ""])
def test_a_malformed_marketplace_fails(text, tmp_path):
    assert check([write_files(tmp_path, {".claude-plugin/marketplace.json": text})]).verdict == "fail"


# As Claude Code 2.1.358 loaded them after `plugin install`.
@pytest.mark.parametrize(
    ("has_manifest", "entry", "commands", "complaint"),
    [
        (False, {"strict": False, "hooks": table("Stop", "entry")}, {"entry"}, "never runs"),
        (False, {"hooks": table("Stop", "entry")}, {"entry"}, "never runs"),
        (False, {"hooks": {}}, {"stop", "end"}, None),
        (True, {"hooks": table("Stop", "entry")}, {"entry", "end"}, "never runs"),
        (True, {"hooks": table("SessionStart", "entry")}, {"entry", "stop", "end"}, None),
        (True, {"strict": False}, {"stop", "end"}, None),
        (True, {"strict": False, "hooks": table("Stop", "entry")}, set(), "does not load"),
        (True, {"hooks": "./more.json"}, {"stop", "end"}, "cannot be a path"),
        (False, {"hooks": {"hooks": table("Stop", "entry")}}, set(), "cannot be installed"),
        (True, {"skills": ["./absent"]}, {"stop", "end"}, "does not exist"),
    ],
)
def test_an_entry_joins_its_plugin(has_manifest, entry, commands, complaint, tmp_path):
    root = plugin_with(tmp_path / "a", {"Stop": "stop", "SessionEnd": "end"})
    if not has_manifest:
        (root / ".claude-plugin/plugin.json").unlink()
    write_files(tmp_path, marketplace({"name": "a", "source": "./a", **entry}))
    plugin = load(*discover("a"))

    assert {handler.command for handler in plugin.handlers} == commands
    assert any(complaint in p.message for p in plugin.problems) if complaint else not plugin.problems


def test_an_entrys_own_hooks_are_run_and_blamed_at_their_line(cli, tmp_path):
    entry = {"name": "a", "source": "./plugins/a", "strict": False, "hooks": table("SessionEnd", "exit 1")}
    write_files(tmp_path, marketplace(entry) | {"plugins/a/README.md": ""})
    lines = (tmp_path / ".claude-plugin/marketplace.json").read_text().split("\n")
    line = next(number for number, text in enumerate(lines, 1) if "exit 1" in text)

    code, said, _ = cli("check", "--format=github")
    assert code == 1 and said.startswith(f"::error file=.claude-plugin/marketplace.json,line={line},")
    assert "exit 1" in cli("fire", "plugins/a", "SessionEnd")[1]


TYPED = 'import type { Plugin } from "@opencode-ai/plugin"\nexport const Notify: Plugin = async () => ({})\n'
UNTYPED = 'export const Notify = async () => ({\n  "tool.execute.before": async () => {},\n})\n'


def test_lone_modules_and_archives_are_found(tmp_path):
    lone = {"tools/notify.ts": TYPED, "adapters/opencode/notify.js": UNTYPED, "dist/hello.cpx": ""}
    others = {
        "tools/notify.test.ts": TYPED,
        "tools/helper.ts": 'import type { Hooks } from "@opencode-ai/plugin"\nexport const limit = 3\n',
        "web/notify.js": UNTYPED,
        "npm/package.json": '{"main": "index.ts", "dependencies": {"@opencode-ai/plugin": "1"}}',
        "npm/src/notify.ts": TYPED,
        "project/.opencode/plugins/a.ts": 'export { Notify } from "../../src/notify"',
        "project/src/notify.ts": TYPED,
    }
    write_files(tmp_path, lone | others)

    assert {path for path, _ in found(".")} == {*lone, "npm", "project"}
