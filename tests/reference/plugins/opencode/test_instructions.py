"""The model is told only of tools that it can call."""

import json
import re

import pytest

from cortex_ref.profiles import GOVERNANCE, PROFILES
from cortex_ref.tools.declare import object_schema
from cortex_ref.tools.toolbox import TOOLS
from reference.plugins.opencode.support import needs_bun

pytestmark = needs_bun


def named(text):
    return set(re.findall(r"\bcortex_\w+", text))


def as_the_host_names(tools):
    return {f"cortex_{tool}" for tool in tools}


@pytest.mark.parametrize("mode", ["local", "hybrid", "SERVER"])
@pytest.mark.parametrize("profile", [*PROFILES, "unknown"])
def test_only_the_profiles_tools_are_named(start, profile, mode):
    host = start({"CORTEX_MCP_PROFILE": profile, "CORTEX_MODE": mode})
    added = GOVERNANCE if mode == "SERVER" else ()
    offered = as_the_host_names(PROFILES.get(profile, PROFILES["minimal"]) + added)
    assert as_the_host_names(PROFILES["minimal"] + added) <= named(host.system() + host.compact()) <= offered
    assert f"({mode.lower()} mode)" in host.system()


@pytest.mark.parametrize("mode", ["local", "server"])
def test_each_call_shown_has_the_arguments_that_its_tool_takes(start, mode):
    calls = re.findall(r"cortex_(cortex_\w+)\((.*?)\)", start({"CORTEX_MODE": mode}).system())
    assert len(calls) > 10
    for tool, arguments in calls:
        schema = object_schema(TOOLS[tool].arguments, mode == "server")
        assert set(schema.get("required", [])) <= set(arguments.split(", ")) <= set(schema["properties"]), (
            tool
        )


def test_the_hosts_own_registration_decides_the_profile(start):
    host = start({"CORTEX_MCP_PROFILE": "agent"})
    host.call("config", {"mcp": {"cortex": {"type": "local", "command": ["c", "mcp", "--tools=minimal"]}}})
    assert named(host.system()) == as_the_host_names(PROFILES["minimal"])


@pytest.mark.parametrize(("listed", "profile"), [("minimal, coder", "dev"), ("dev,all", "agent")])
def test_a_list_means_its_largest_profile(start, listed, profile):
    assert start({"CORTEX_MCP_PROFILE": listed}).system() == start({"CORTEX_MCP_PROFILE": profile}).system()


def test_no_cortex_tool_is_counted(start, api):
    host = start()
    host.event("session.created")
    for tool in (*as_the_host_names(PROFILES["agent"] + GOVERNANCE), "read"):
        host.tool(tool)
    host.event("session.deleted")
    assert api.get("/api/sessions/s1")["summary"] == "Tool calls: 1"


@pytest.mark.parametrize(("url", "mode"), [("https://sync.example", "hybrid"), ("", "local")])
def test_sync_in_the_config_file_means_hybrid_if_it_has_a_url(start, tmp_path, url, mode):
    config = json.dumps({"sync": {"enabled": True, "url": url}})
    (tmp_path / "config.json").write_text(config, encoding="utf-8-sig")
    assert f"({mode} mode)" in start({"CORTEX_CONFIG_FILE": str(tmp_path / "config.json")}).system()
