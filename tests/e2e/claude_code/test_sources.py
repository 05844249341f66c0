"""Where hooks come from, what they are started with, and what an install leaves on the disk."""

import json
import re
import subprocess

import pytest

from e2e.claude_code.driving import announcement, host_for
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.claude_code.real.journal import UserAction
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, ToolCall, Turn, UserPermissions
from hookproof.model.scenario import Event
from hookproof.sandbox.supervise import Command, run_together
from support import plugin_with, write_files

pytestmark = pytest.mark.real_host

VARIABLES = "env | grep -oE '^CLAUDE_(PLUGIN_(ROOT|DATA)|PROJECT_DIR|SESSION_ID|SKILL_DIR)=' | sort"
IN_AN_AGENT = ToolCall("Agent", {"tool_input.subagent_type": "helper"}, inner=[ToolCall("Glob")])


def table(event, command, **handler):
    return {event: [{"hooks": [{"type": "command", "command": command, **handler}]}]}


def markdown(name, hooks):
    return f"---\nname: {name}\ndescription: d\nhooks: {json.dumps(hooks)}\n---\nHelp.\n"


def runs_in_both(root, lab, steps):
    real = host_for(root, lab)
    scenario = HookScenario("sources", steps, HookWorld(permissions=UserPermissions(preapproved=True)))
    return [
        sorted(
            (r.handler.file, r.handler.event, r.payload.get("tool_name"), r.completed.stdout)
            for r in trace.runs
        )
        for trace in (real.play(scenario), SimulatedHost(real.plugin, lab).play(scenario))
    ]


def test_settings_and_frontmatter_of_a_project(lab, tmp_path):
    files = {
        ".claude/settings.json": json.dumps({"hooks": table("UserPromptSubmit", VARIABLES)}),
        ".claude/settings.local.json": json.dumps({"hooks": table("Stop", VARIABLES)}),
        ".claude/skills/tidy/SKILL.md": markdown("tidy", table("PostToolUse", VARIABLES)),
        ".claude/agents/helper.md": markdown("helper", table("Stop", VARIABLES)),
    }
    real, simulated = runs_in_both(write_files(tmp_path, files), lab, [Turn("Go", [IN_AN_AGENT])])

    assert {file for file, *_ in real} == set(files)
    assert real == simulated


def test_a_plugins_own_sources(lab, tmp_path):
    manifest = {"name": "probe", "hooks": ["./hooks/hooks.json", "./more.json"]}
    files = {
        ".claude-plugin/plugin.json": json.dumps(manifest),
        "more.json": json.dumps({"hooks": table("Stop", "sh", args=["-c", VARIABLES])}),
        "skills/tidy/SKILL.md": markdown("tidy", table("PostToolUse", VARIABLES)),
        "agents/helper.md": markdown("helper", table("PreToolUse", "echo never")),
        "commands/go.md": markdown("go", table("PreToolUse", "echo never")),
    }
    root = plugin_with(tmp_path, {"UserPromptSubmit": VARIABLES}, files)
    call = ToolCall("Agent", {"tool_input.subagent_type": "probe:helper"}, inner=[ToolCall("Glob")])
    real, simulated = runs_in_both(root, lab, [Turn("/probe:go", [call])])

    assert [file for file, *_ in real].count("hooks/hooks.json") == 1
    assert real == simulated


def test_a_hook_gets_no_variable_that_the_simulator_denies_it(lab, tmp_path):
    """Authors guess at these, and `claude.input.unknown-variable` fails them."""
    guesses = "^(CLAUDE_(TOOL|SESSION|FILE|USER|WORK|HOOK|PROJECT_(ROOT|PATH))|TOOL_|SESSION_|EXPORTED)"
    hooks = {
        "SessionStart": 'echo "export EXPORTED=1" >>"$CLAUDE_ENV_FILE"',
        "PreToolUse": f"env | grep -E '{guesses}'",
    }
    real, simulated = runs_in_both(
        plugin_with(tmp_path, hooks), lab, [Event("SessionStart"), ToolCall("Bash")]
    )

    assert real == simulated and [stdout for *_, stdout in real] == ["", ""]


@pytest.mark.parametrize("has_lockfile", [False, True])
def test_an_install_from_a_marketplace(has_lockfile, lab, tmp_path):
    host = host_for(plugin_with(tmp_path, {}), lab)
    with host.session(HookScenario("install", [])) as session:
        driver, places = session.driver, session.driver.setting.places
        package = {"name": "shipped", "dependencies": {"left-pad": "1.3.0"}}
        lockfile = {
            "lockfileVersion": 3,
            "packages": {
                "": package,
                "node_modules/left-pad": {"version": "1.3.0", "integrity": f"sha512-{'A' * 86}=="},
            },
        }
        files = {
            ".claude-plugin/plugin.json": '{"name": "shipped", "version": "1.2.0"}',
            ".gitignore": "dist\n",
            "dist/built.js": "",
            "run.sh": '#!/bin/sh\necho "$CLAUDE_PLUGIN_ROOT" "$CLAUDE_PLUGIN_DATA"\n',
            "package.json": json.dumps(package),
            **({"package-lock.json": json.dumps(lockfile)} if has_lockfile else {}),
        }
        source = plugin_with(places.world / "source", {"SessionStart": '"$CLAUDE_PLUGIN_ROOT/run.sh"'}, files)
        git = {"HOME": str(places.home), "PATH": driver.setting.env["PATH"], "HOOKPROOF_NOTES": "/nowhere"}
        subprocess.run(
            "git init -q && git add . && git commit -qm Ship", shell=True, cwd=source, env=git, check=True
        )
        listing = {"name": "shipped", "source": {"source": "url", "url": source.as_uri()}}
        shop = {"name": "shop", "owner": {"name": "someone"}, "plugins": [listing]}
        write_files(places.world, {"shop/.claude-plugin/marketplace.json": json.dumps(shop)})
        write_files(places.world, {"bin/npm": '#!/bin/sh\necho "$@ $NODE_ENV" >"$HOME/npm-was-run"\n'})
        for words in (["marketplace", "add", str(places.world / "shop")], ["install", "shipped@shop"]):
            command = Command([str(host.program), "plugin", *words], git, places.project, b"", lambda _: 60)
            [done] = run_together(driver.box, [command])
            assert done.exit == 0, done
        session.begin(start := UserAction(lambda payload, _: Event(payload["hook_event_name"])))
        session.run(UserAction())

        root = places.home / ".claude/plugins/cache/shop/shipped/1.2.0"
        [started] = start.sightings[0].started
        assert started.tap.stdout.decode().split() == [str(root), str(places.data.with_name("shipped-shop"))]
        assert (root / "package.json").exists() and not (root / "dist").exists()
        npm = places.home / "npm-was-run"
        assert npm.exists() == has_lockfile and (not has_lockfile or "ci --ignore-scripts" in npm.read_text())
        assert not has_lockfile or not re.search("--omit|--prod|production", npm.read_text())
        assert not announcement(session).get("plugin_errors")
