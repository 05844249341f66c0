"""Each plugin that was loaded in the real host, loaded again in the simulated one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.loading import load
from support import write_files

ROWS = json.loads((FACTS.folder / "recordings/loading.json").read_text())
# These depend on the machine and not on the plugin: another plugin and PowerShell were not installed.
ABOUT_THE_MACHINE = ("manifest.dependencies=[other]", "handler.shell_ps")


def loaded(root, files):
    return load(next(discover(str(write_files(root, files)))))


@pytest.mark.parametrize(
    "row", [r for r in ROWS if r["id"] not in ABOUT_THE_MACHINE], ids=lambda row: row["id"]
)
def test_the_same_parts_load(row, tmp_path):
    plugin, observed = loaded(tmp_path, row["files"]), row["observed"]
    at_start = {h.command for h in plugin.handlers if h.event in ("SessionStart", "UserPromptSubmit")}

    assert plugin.loads == observed["loaded"]
    assert sorted(command.removeprefix("echo ") for command in at_start) == observed["fired"]
    assert [f"plugin:probe:{server.name}" for server in plugin.mcp_servers] == observed["mcp"]
    if observed["errors"] or observed["validate"]:
        assert plugin.problems


@pytest.mark.parametrize("name", ["plain", "manifest.bom", "manifest.crlf-tabs", "hooks.crlf-tabs", "md.bom"])
def test_files_as_people_save_them_raise_no_alarm(name, tmp_path):
    assert loaded(tmp_path, next(row for row in ROWS if row["id"] == name)["files"]).problems == []


@pytest.mark.parametrize(
    ("name", "agent"),
    [
        ("ok", "s"),
        ("colon", "s"),
        ("crlf", "t"),
        ("hint", "t"),
        ("tabs", "t"),
        ("broken", "a"),
        ("multi", "a"),
    ],
)
def test_frontmatter_is_repaired_as_far_as_the_host_repairs_it(name, agent, tmp_path):
    plugin = loaded(tmp_path, next(row for row in ROWS if row["id"] == f"md.{name}")["files"])
    assert plugin.agents == [f"probe:{agent}"]
    assert bool(plugin.problems) == (agent == "a")


KEYS = st.sampled_from(
    [
        "name",
        "hooks",
        "Stop",
        "PreToolUse",
        "matcher",
        "type",
        "command",
        "args",
        "if",
        "skills",
        "commands",
        "mcpServers",
    ]
)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.sampled_from(["command", "./a.json"])
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4)
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(manifest=st.dictionaries(KEYS, VALUES), hooks=VALUES, raw=st.binary(max_size=40))
def test_any_content_gives_a_plugin_or_a_located_problem(manifest, hooks, raw, tmp_path_factory):
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": "probe", **manifest}, indent=1),
        "hooks/hooks.json": json.dumps({"hooks": {"PreToolUse": hooks}}, indent=1),
        ".mcp.json": raw,
        "skills/a/SKILL.md": b"---\nhooks: " + json.dumps(hooks).encode() + b"\n" + raw + b"\n---\n",
    }
    plugin = loaded(tmp_path_factory.mktemp("plugin"), files)
    assert plugin.loads or plugin.problems
    assert all(problem.file in files and problem.line >= 1 for problem in plugin.problems)
