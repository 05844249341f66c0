import json
import os
import re
import stat
import subprocess

import pytest

from cortex_ref.profiles import PROFILES
from reference.plugins.opencode.support import wait_until
from reference.support import refusing_port
from support import write_files

OWN_HOOK = {"type": "command", "command": "notify-send done"}


def read(user, name=".claude/settings.json"):
    return json.loads((user.home / name).read_text())


def fire(user, event, port):
    command = read(user)["hooks"][event][0]["hooks"][0]["command"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(user.home), "CORTEX_HTTP_PORT": str(port)}
    payload = json.dumps({"session_id": "s1", "cwd": str(user.home)})
    options = {"input": payload, "env": environment, "capture_output": True, "text": True}
    return subprocess.run(command, shell=True, check=True, **options).stdout


def test_the_hooks_name_the_installed_tools_and_skill(user, api, port):
    user.setup("claude-code", "--profile=minimal")
    skill = re.search(r"The (\S+) skill", fire(user, "SessionStart", port))[1]
    selected = fire(user, "UserPromptSubmit", port).split("select:")[1].strip().split(",")
    assert selected == [f"mcp__cortex__{tool}" for tool in PROFILES["minimal"]]
    assert selected == read(user)["permissions"]["allow"]
    assert (user.home / ".claude/skills" / skill / "SKILL.md").read_text().startswith(f"---\nname: {skill}\n")
    assert api.get("/api/sessions/s1")["project"] == user.home.name
    server = {"type": "stdio", "command": str(user.program), "args": ["mcp", "--tools=minimal"]}
    assert read(user, ".claude.json") == {"mcpServers": {"cortex": server}}
    assert stat.S_IMODE((user.home / ".claude.json").stat().st_mode) == 0o600


def test_auto_start_needs_no_cortex_on_path(user):
    user.setup("claude-code")
    with refusing_port() as port:
        fire(user, "SessionStart", port)
    assert wait_until(lambda: user.calls.exists() and user.calls.read_text()) == "serve\n"


def test_other_runs_add_nothing_and_keep_the_users_settings(user):
    own = {"model": "m", "hooks": {"Stop": [{"hooks": [OWN_HOOK]}]}, "permissions": {"allow": ["Read"]}}
    state = {"numStartups": 7, "mcpServers": {"docs": {"command": "docs"}}}
    write_files(user.home, {".claude/settings.json": json.dumps(own), ".claude.json": json.dumps(state)})
    user.setup("claude-code", "--profile=minimal")
    first = user.files()
    user.setup("claude-code", "--profile=agent")
    user.setup("claude-code", "--profile=minimal")
    assert user.files() == first
    settings, servers = read(user), read(user, ".claude.json")
    assert (settings["model"], settings["permissions"]["allow"][0]) == ("m", "Read")
    assert [group["hooks"][0] == OWN_HOOK for group in settings["hooks"]["Stop"]] == [True, False]
    del servers["mcpServers"]["cortex"]
    assert servers == state


def test_a_hook_from_an_earlier_place_is_replaced_and_its_neighbour_stays(user):
    moved = {"type": "command", "command": "/home/old/.claude/cortex-ref/scripts/session-stop.sh"}
    hooks = {"Stop": [{"hooks": [moved, OWN_HOOK]}], "SessionEnd": [{"hooks": [moved]}]}
    write_files(user.home, {".claude/settings.json": json.dumps({"hooks": hooks})})
    user.setup("claude-code")
    assert "/home/old" not in json.dumps(read(user))
    assert read(user)["hooks"]["Stop"][0] == {"hooks": [OWN_HOOK]}


def test_claude_config_dir_holds_everything(user, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user.home / "work"))
    user.setup("claude-code")
    assert {path.relative_to(user.home).parts[0] for path in user.files()} == {"work"}
    assert "cortex" in read(user, "work/.claude.json")["mcpServers"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".claude.json", '{"numStartups": ', "does not parse"),
        (".claude/settings.json", '{"model": "m",}', "does not parse"),
        (".claude/settings.json", '{"hooks": {"Stop": {}}}', "`hooks.Stop` must be a list"),
        (".claude/settings.json", '{"permissions": {"allow": "Read"}}', "`permissions.allow` must be a list"),
    ],
)
def test_a_bad_file_stops_everything(user, name, content, cause):
    before = {write_files(user.home, {name: content}) / name: content.encode()}
    assert f"{user.home / name}: " in (message := user.setup("claude-code", status=1))
    assert cause in message
    assert user.files() == before
