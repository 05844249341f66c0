import json
import os
import re
import shlex
import signal
import subprocess
from urllib.parse import quote

import pytest

from cortex_ref.memory.messages import reply
from reference.support import CORTEX_REF, OBSERVATION, PLUGIN_ROOT, SESSION, fetch, refusing_port

MINIMAL = {"save", "search", "context", "session_summary", "get_observation"}


def tools_in(text):
    return set(re.findall(r"(?:\b|__)cortex_([a-z][a-z_]+)", text))


def test_a_conversation_from_start_to_resume(plugin, api):
    def is_open():
        return "ended_at" not in api.get("/api/sessions/s1")

    installed = sorted(plugin.root.rglob("*"))
    api.store.sessions.create(SESSION | {"id": "earlier"})
    api.store.observations.save(OBSERVATION | {"session_id": "earlier", "type": "bugfix"})

    start = plugin.run("session-start")
    assert start.outcome == "success"
    assert tools_in(start.stdout) >= MINIMAL | {"update"}
    assert start.stdout.endswith("- [bugfix] Cart\n")
    assert "select:" in plugin.run("user-prompt-submit", prompt="x" * 1_000_000).stdout
    assert plugin.run("session-stop").outcome == "success"
    assert not is_open()
    assert plugin.run("user-prompt-submit").stdout == ""
    assert is_open()
    assert plugin.capture("Found it.\n", cwd=str(plugin.home)).outcome == "success"
    captured = api.get("/api/observations?project=shop")[0]
    assert (captured["content"], captured["type"], captured["session_id"]) == ("Found it.\n", "passive", "s1")
    plugin.run("session-stop")
    assert plugin.run("session-start", source="resume").outcome == "success"
    assert is_open()
    assert sorted(plugin.root.rglob("*")) == installed


def test_compaction_registers_the_session_and_orders_the_recovery(plugin, api):
    created, found = plugin.run("post-compaction"), plugin.run("post-compaction")
    assert created.outcome == found.outcome == "success"
    assert api.get("/api/sessions/s1")["project"] == "shop"
    steps = re.findall(r"^\d\. (?:Call )?(\w+)", created.stdout, re.MULTILINE)
    assert steps == ["cortex_session_summary", "cortex_context", "cortex_search", "Continue"]


@pytest.mark.parametrize(
    ("profile", "size", "loaded"), [("minimal", 5, 5), ("dev", 11, 7), ("agent", 22, 10)]
)
def test_only_the_profiles_tools_are_named(plugin, api, profile, size, loaded):
    skill = (PLUGIN_ROOT / "skills/memory/SKILL.md").read_text()
    available = tools_in(re.search(rf"\| `minimal`.*?\| {size} \|[^\n]*", skill, re.DOTALL)[0])
    environment = {"CORTEX_MCP_PROFILE": profile}
    first = tools_in(plugin.run("user-prompt-submit", environment).stdout)
    assert api.requests == []
    assert (len(available), len(first)) == (size, loaded)
    assert MINIMAL <= first | tools_in(plugin.run("post-compaction", environment).stdout) <= available


@pytest.mark.parametrize(
    ("session_age", "save_age", "nudged"),
    [(240, 5000, False), (300, 901, True), (5000, 840, False), (300, None, True), (240, None, False)],
)
def test_the_nudge_thresholds(plugin, api, clock, session_age, save_age, nudged):
    clock.seconds_ago = session_age
    api.call("POST", "/api/sessions", SESSION)
    if save_age:
        clock.seconds_ago = save_age
        api.save()
    run = plugin.later_prompt({"TZ": "JST-9"})
    assert (run.outcome, "cortex_save" in run.stdout) == ("success", nudged)


def test_the_nudge_rests_for_15_minutes(plugin, api, clock):
    clock.seconds_ago = 5000
    api.save()
    assert "cortex_save" in plugin.later_prompt().stdout
    assert plugin.run("user-prompt-submit").stdout == ""
    (record,) = plugin.data.glob("*.nudged")
    record.write_text(str(int(record.read_text()) - 901))
    assert "cortex_save" in plugin.run("user-prompt-submit").stdout


def test_a_server_without_reopen_and_with_null_lists_still_serves(plugin, api, clock):
    clock.seconds_ago = 5000
    plugin.run("session-start")
    plugin.run("session-stop")
    api.override = lambda request: (
        reply(404, {}) if request.target.endswith("/reopen") else "?" in request.target and reply(200, None)
    )
    assert "cortex_save" in plugin.later_prompt().stdout
    assert plugin.capture("Found it.").outcome == "success"


def test_a_stop_that_arrives_after_the_next_prompt_leaves_the_session_open(plugin, api):
    for turn in ("one", "two"):
        plugin.run("user-prompt-submit", prompt_id=turn)
    plugin.run("session-stop", prompt_id="one")
    assert "ended_at" not in api.get("/api/sessions/s1")

    def prompt_during_stop(request):
        if request.target.endswith("/end"):
            with next(plugin.data.glob("*.prompts")).open("a") as prompts:
                prompts.write("three\n")

    api.override = prompt_during_stop
    assert plugin.run("session-stop", prompt_id="two").outcome == "success"
    assert "ended_at" not in api.get("/api/sessions/s1")


@pytest.mark.parametrize(
    ("origin", "project"),
    [("https://git.example/team/Till.git/", "Till"), ("git@git.example:Till.git", "Till"), (None, "shop")],
)
def test_the_project_comes_from_git(plugin, api, origin, project):
    git = ["git", "-C", plugin.project]
    subprocess.run([*git, "init", "-q"], env=plugin.environment, check=True)
    if origin:
        subprocess.run([*git, "remote", "add", "origin", origin], env=plugin.environment, check=True)
    (plugin.project / "src").mkdir()
    plugin.run("post-compaction", cwd=str(plugin.project / "src"))
    assert api.get("/api/sessions/s1")["project"] == project


@pytest.mark.parametrize("session_id", ["..", "../a b/?#%2F&'\"\\$(touch x)\n", "é" * 127])
def test_names_stay_data(plugin, api, session_id):
    project = "-a &b=#\"\\n'$(touch x)[é]\t\x01\n"
    event = {"session_id": session_id, "cwd": f"/src/{project}"}
    assert plugin.capture("Found it.", **event).outcome == "success"
    assert "Passive capture" in plugin.run("session-start", **event).stdout
    assert plugin.run("session-stop", **event).outcome == "success"
    assert api.get(f"/api/sessions/{quote(session_id, safe='')}")["project"] == project
    assert len(list(plugin.data.glob("session-*.place"))) == 1
    assert list(plugin.project.iterdir()) == []


def test_long_memories_fit_the_hosts_cap(plugin, api):
    memories = [{"type": "😀" * 500, "title": "\n" + "😀" * 500}] * 100
    api.override = lambda request: "?" in request.target and reply(200, memories)
    text = plugin.run("session-start", session_id="\x02" * 255, cwd="/" + "\x02" * 255).stdout
    assert text.count("\n- [😀") == 20
    assert len(text.encode("utf-16-le")) // 2 <= 10_000


def test_old_state_is_pruned(plugin):
    plugin.run("user-prompt-submit", session_id="old")
    os.utime(plugin.data / "session-old.prompts", (0, 0))
    plugin.run("session-start")
    assert [each.name for each in plugin.data.iterdir()] == ["session-s1.place"]


def test_the_server_is_started_only_when_it_is_down(plugin):
    pid_file = plugin.home / "pid"
    plugin.install_program("cortex", f'echo $$ >"$HOME/pid"; exec {shlex.join(CORTEX_REF)} "$@"')
    plugin.run("session-start")
    assert not pid_file.exists()
    with refusing_port() as port:
        environment = {"CORTEX_HTTP_PORT": str(port)}
        assert (
            plugin.run("session-start", {"CORTEX_URL": f"http://127.0.0.1:{port}"}).outcome == "unavailable"
        )
        assert not pid_file.exists()
    try:
        # On a slow machine the hook gives up first, and the server still comes up.
        outcome = plugin.run("session-start", environment).outcome
        if outcome != "success":
            plugin.install_program("cortex", "exit")
            assert any(plugin.run("session-start", environment).outcome == "success" for _ in range(10))
        assert fetch(port, "GET", "/api/sessions/s1")[1]["project"] == "shop"
        assert os.getpgid(int(pid_file.read_text())) != os.getpgrp()
    finally:
        os.kill(int(pid_file.read_text()), signal.SIGTERM)


def test_every_declared_hook_is_an_executable_script():
    events = json.loads((PLUGIN_ROOT / "hooks/hooks.json").read_text())["hooks"]
    commands = [hook["command"] for groups in events.values() for group in groups for hook in group["hooks"]]
    scripts = {
        PLUGIN_ROOT / command.strip('"').removeprefix("${CLAUDE_PLUGIN_ROOT}/") for command in commands
    }
    assert scripts == {path for path in PLUGIN_ROOT.glob("scripts/*") if os.access(path, os.X_OK)}
    assert len(scripts) == 5
