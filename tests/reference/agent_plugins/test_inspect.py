"""Inspection: the scope of each fault, bad input, and the lack of side effects."""

import json
import os
import subprocess
import sys

import pytest

from cortex_ref.agent_plugins import inspect, resources
from cortex_ref.agent_plugins.reports import adapter_report, as_text, describe
from hookproof_contracts.agent_plugins.loader.case import (
    MANIFEST_ID,
    Link,
    Pipe,
    config,
    manifest,
    remote,
    skill,
    stdio,
)

SKILL = "skills/odd/SKILL.md"
LAUGHS = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(40))


def odd(more):
    return {SKILL: skill("odd", more)}


BAD_INPUT = {
    "manifest in UTF-16": ({"plugin.json": manifest().encode("utf-16")}, "package", "UTF-8"),
    "manifest with a mark": ({"plugin.json": "\ufeff" + manifest()}, "package", "byte order mark"),
    "manifest with NaN": ({"plugin.json": manifest(x=float("nan"))}, "package", "NaN"),
    "manifest too large": ({"plugin.json": manifest(description="a" * 2**20)}, "package", "1 MiB"),
    "manifest too deep": ({"plugin.json": '{"a":' * 101 + "1" + "}" * 101}, "package", "limit of 100"),
    "manifest a pipe": ({"plugin.json": Pipe()}, "package", "regular file"),
    "config in Latin-1": ({"mcp.json": b'{"caf\xe9": 1}'}, "type", "UTF-8"),
    "config far too deep": ({"mcp.json": "[" * 10**6}, "type", "limit of 100"),
    "config a loop": ({"mcp.json": Link("mcp.json")}, "type", "cannot be resolved"),
    "command with NUL": ({"mcp.json": config({"odd": stdio("./a\0")})}, "entry", "no usable path"),
    "cwd with half a character": ({"mcp.json": config({"odd": stdio(cwd="./\ud800")})}, "entry", "\\ud800"),
    "cwd by way of a loop": (
        {
            "mcp.json": config({"odd": stdio(cwd="./none/../loop/../door")}),
            "loop": Link("loop"),
            "door": Link(".."),
        },
        "entry",
        "`./none/../loop/../door`",
    ),
    "type that is a list": ({"mcp.json": config({"odd": {"type": []}})}, "entry", "no `type`"),
    "port out of range": ({"mcp.json": config({"odd": remote("https://a:99999/")})}, "entry", "absolute"),
    "skill in Latin-1": ({SKILL: skill("odd").encode() + b"\xe9"}, "entry", "UTF-8"),
    "skill too large": ({SKILL: skill("odd") + "a" * 2**20}, "entry", "1 MiB"),
    "skill too deep": (odd(f"description: {'[' * 200}{']' * 200}\n"), "entry", "limit of 100"),
    "skill far too deep": (odd("description: " + "[" * 500_000 + "\n"), "entry", "frontmatter"),
    "skill of aliases": (odd(f"a0: &a0 x\n{LAUGHS}description: *a40\n"), "entry", "not a string"),
    "skill with an unknown alias": (odd("description: *a\n"), "entry", "alias"),
    "skill with a key twice": (odd("description: a\ndescription: b\n"), "entry", "twice"),
    "skill with a Python tag": (odd("description: !!python/name:os.getcwd ''\n"), "entry", "not a string"),
    "skill with a control character": (odd("description: \x01\n"), "entry", "not YAML"),
    "skill with a number in metadata": (odd("description: a\nmetadata: {v: 1.0}\n"), "entry", "strings"),
    "skill with a list of tools": (odd("description: a\nallowed-tools: [Read]\n"), "entry", "not a string"),
    "skill folder a loop": ({"skills/odd": Link("odd")}, "entry", "cannot be resolved"),
    "skill folder outside": ({"skills/odd": Link("../..")}, "entry", "leads out"),
    "skill folder not in UTF-8": ({"skills/\udce9/SKILL.md": skill("odd")}, "entry", "\\udce9"),
    "resource a pipe": ({"skills/sound/pipe": Pipe()}, "path", "pipe"),
    "resource a cycle": ({"skills/sound/up": Link("..")}, "path", "holds it"),
    "resource a link to nothing": ({"skills/sound/gone": Link("none")}, "path", "cannot be read"),
    "resource outside": ({"skills/sound/out": Link("../../..")}, "path", "leads out"),
}


@pytest.mark.parametrize(("files", "scope", "words"), BAD_INPUT.values(), ids=BAD_INPUT)
def test_bad_input_gets_one_diagnostic_at_its_scope(package, files, scope, words):
    found = inspect(package(files))

    [said] = found.diagnostics
    assert (said.scope, words in said.message, bool(said.fix)) == (scope, True, True), said
    assert [each.name for each in found.skills] == ([] if scope == "package" else ["sound"])
    assert as_text(describe(found)).encode()


def test_links_that_multiply_meet_the_limit(package, monkeypatch):
    monkeypatch.setattr(resources, "MOST_FILES", 200)
    files = {f"d{n}/{side}": Link(f"../d{n + 1}") for n in range(30) for side in "ab"}

    [said] = inspect(package({**files, "d30/a": "", "skills/sound/all": Link("../../d0")})).diagnostics

    assert (said.scope, said.code) == ("entry", "skill-too-large")


def test_yaml_is_read_as_version_1_2(package):
    more = "description: yes\nmetadata: {date: 2026-01-02, version: 1.2.3, time: 1:30}\nmodel: x\n"

    found = inspect(package({"skills/été/SKILL.md": skill("été", more)}))

    assert [each.name for each in found.skills] == ["sound", "été"]
    assert [(each.scope, each.line) for each in found.diagnostics] == [("ignored", 5)]


def test_a_rejection_names_each_bad_field_and_the_version(package):
    draft = MANIFEST_ID.replace("1.0.0", "1.1.0")

    reason = adapter_report(inspect(package({"plugin.json": json.dumps({"$schema": draft})})))["rejected"]

    assert draft in reason and "`name` is missing" in reason


def test_an_extension_is_reported_and_not_validated(package):
    found = inspect(package({"plugin.json": manifest(extensions={"com.example.a": 7})}))

    assert found.skills and [each.code for each in found.diagnostics] == ["extensions-ignored"]


def test_sse_is_validated_reported_and_skipped(package):
    servers = {"old": {**remote(), "type": "sse"}, "bad": {**remote("/"), "type": "sse"}, "new": remote()}

    found = inspect(package({"mcp.json": config(servers)}))

    assert [*found.servers] == ["new"]
    assert [each.code for each in found.diagnostics] == [
        "mcp-transport-unsupported",
        "mcp-server-semantics-invalid",
    ]


def test_what_is_no_folder_is_rejected(tmp_path):
    assert "not a folder" in describe(inspect(tmp_path / "none"))["rejected"]


WATCHED = """
import os, sys
from cortex_ref.cli import main
def watch(event, details):
    writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    starts = event.startswith(("subprocess.", "os.exec", "os.posix_spawn", "os.fork"))
    if writes or starts or event.startswith(("socket.", "os.mkdir")):
        print(event, details, file=sys.stderr)
sys.addaudithook(watch)
sys.exit(main())
"""


def test_inspect_starts_writes_and_fetches_nothing(package, tmp_path):
    root = package({"mcp.json": config({"a": stdio(cwd="${PLUGIN_DATA}/a"), "b": remote(), "c": stdio(x=1)})})
    argv = [sys.executable, "-B", "-c", WATCHED, "agent-plugin", "inspect", root, "--format", "json"]

    done = subprocess.run(argv, capture_output=True, text=True, env={**os.environ, "HOME": str(tmp_path)})

    assert (done.returncode, done.stderr) == (0, "")
    assert [server["name"] for server in json.loads(done.stdout)["servers"]] == ["a", "b"]


def test_a_package_with_nothing_to_load_says_so(tmp_path, package):
    (tmp_path / "plugin.json").write_bytes(((full := package()) / "plugin.json").read_bytes())

    assert "no skill or MCP server" in as_text(describe(inspect(tmp_path)))
    assert "no skill" not in as_text(describe(inspect(full)))
