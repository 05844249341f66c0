"""The manifest, the cap, and the files that later releases must open."""

import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortex_ref.prism import CortexError, audit
from cortex_ref.prism.home import PrismHome
from cortex_ref.prism.manifest import parse_manifest
from cortex_ref.prism.output_cap import capped
from cortex_ref.prism.validation import MCP, TOP, problems
from hookproof.fakes import mcp as fake
from support import needs_namespace

LEAST = {"name": "git-server", "version": "1.0.0", "type": "mcp", "entryPoint": "node 'my dist/server.js'"}
HTTP = {"transport": "http", "url": "http://localhost:8080/mcp"}
quickly = settings(derandomize=True, deadline=None, max_examples=80, database=None)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["read", "network", "x"]), inner)
    ),
    max_leaves=3,
)


def test_the_guides_defaults():
    manifest = parse_manifest({**LEAST, "mcp": {"args": ["--repo-dir", "$HOME; x"]}})

    assert manifest.command == ("node", "my dist/server.js", "--repo-dir", "$HOME; x")
    assert (manifest.transport, manifest.timeout, manifest.max_output_bytes) == ("stdio", 30, 65_536)


@pytest.mark.parametrize(
    ("fields", "pointer"),
    [
        ({"name": "../up"}, ("name",)),
        ({"version": 1}, ("version",)),
        ({"type": "esm"}, ("type",)),
        ({"entryPoint": "http://localhost:8080"}, ("entryPoint",)),
        ({"entryPoint": "cd dist && node server.js"}, ("entryPoint",)),
        ({"entryPoint": "KEY=1 node server.js"}, ("entryPoint",)),
        ({"entryPoint": "node 'server.js"}, ("entryPoint",)),
        ({"mcp": {"timeout": "30s"}}, ("mcp", "timeout")),
        ({"mcp": {"timeout": True}}, ("mcp", "timeout")),
        ({"mcp": {"env": {"PORT": 80}}}, ("mcp", "env")),
        ({"mcp": {"args": ["a\0b"]}}, ("mcp", "args")),
        ({"mcp": {"transport": "http"}}, ("mcp",)),
        ({"mcp": {**HTTP, "url": "http://localhost:port"}}, ("mcp", "url")),
        ({"permission": {}}, ("permission",)),
        ({"mcp": {"network": False}}, ("mcp", "network")),
        ({"permissions": {"exec": False}}, ("permissions", "exec")),
        ({"permissions": ["camera"]}, ("permissions", 0)),
        ({"permissions": {"network": ["*.example.com"]}}, ("permissions", "network")),
        ({"permissions": {}, "mcp": HTTP}, ("permissions",)),
        ({"permissions": {"network": True}, "mcp": {**HTTP, "url": "https://mcp.invalid"}}, ("permissions",)),
    ],
)
def test_a_faulty_manifest_has_one_problem_in_the_right_place(fields, pointer):
    assert [problem.pointer for problem in problems(LEAST | fields)] == [pointer]


@quickly
@given(st.sampled_from([*TOP, *MCP]), any_json)
def test_any_value_is_taken_or_explained(key, value):
    fields = LEAST | ({key: value} if key in TOP else {"mcp": {key: value}})
    assert problems(fields) or parse_manifest(fields).command


@quickly
@given(st.lists(st.tuples(st.text(max_size=4), st.integers(0, 150)), max_size=6), st.integers(256, 700))
def test_capped_text_fits_and_is_a_start_of_the_whole(parts, limit):
    texts = [text * times for text, times in parts]
    result = capped({"content": [{"type": "text", "text": t} for t in texts], "isError": True}, limit)

    kept = [block["text"] for block in result["content"]]
    assert len("".join(kept).encode()) <= limit and result["isError"]
    assert "".join(texts).startswith("".join(kept[:-1])) if "truncated" in result else kept == texts


@pytest.mark.parametrize(
    "bulk",
    [
        {"structuredContent": {"rows": "x" * 999}},
        {"content": [{"type": "image", "data": "x" * 999, "mimeType": "image/png"}]},
        {"content": [{"type": "text", "text": "", "_meta": {"x": "x" * 999}}]},
        {"content": [{"type": "text", "text": ""}] * 999},
    ],
)
def test_nothing_slips_past_the_cap(bulk):
    result = capped({"content": [], "isError": False, **bulk}, 300)
    assert result["truncated"] and len(json.dumps(result)) < 500


def test_a_registry_and_a_trail_of_format_1_open(manager):
    entry = {"folder": "/opt/git", "manifest": LEAST, "enabled": False, "unconfined": False}
    record = {
        "format": 1,
        "time": "2026-12-25T12:00:00.000+00:00",
        "plugin": "git-server",
        "event": "disabled",
    }
    (manager.home / "registry.json").write_text(json.dumps({"format": 1, "plugins": {"git-server": entry}}))
    (manager.home / "audit").mkdir()
    (manager.home / "audit/git-server.jsonl").write_text(json.dumps(record) + '\n{"format": 1, "ti')

    assert [(row["name"], row["state"]) for row in manager.plugins()] == [("git-server", "disabled")]
    manager.enable("git-server")
    assert manager.records("git-server", "disabled") == [record] and manager.records("git-server", "enabled")


@pytest.mark.parametrize(("text", "words"), [('{"format": 2}', "has format 2"), ('{"form', "is damaged")])
def test_a_registry_that_cannot_be_read_is_left_alone(manager, plugin, text, words):
    (manager.home / "registry.json").write_text(text)
    with pytest.raises(CortexError, match=words):
        manager.install(plugin(), unconfined=True)
    assert (manager.home / "registry.json").read_text() == text


def test_a_failed_write_keeps_the_registry(manager, plugin, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    manager.install(plugin(), unconfined=True)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError):
        manager.disable("fake")
    assert manager.plugins()[0]["state"] == "stopped" and not list(manager.home.glob("registry-*"))


def test_the_trail_is_private_and_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(audit, "FILE_BYTES", 2**19)
    trail = audit.Audit(PrismHome(tmp_path))
    for _ in range(22):
        trail.record("@me/tool", "received", raw=b"x" * 2**18)

    files = list(tmp_path.glob("audit/*"))
    assert len(files) == 2 and all(f.stat().st_size < 2**20 and f.stat().st_mode & 0o77 == 0 for f in files)
    assert trail.latest("@me/tool", 1)[0]["bytes"] == 2**18


def test_a_server_whose_trail_cannot_be_written_is_not_used(manager, plugin):
    manager.install(plugin(), unconfined=True)
    (trail := manager.home / "audit/fake.jsonl").unlink()
    trail.mkdir()
    with pytest.raises(CortexError, match="audit trail cannot be written"):
        manager.call("fake", "echo")


@needs_namespace
def test_the_example_in_the_docs_runs(plugin, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[3] / "docs/cortex-ref/prism-manager.md").read_text()
    plugin(name="my-plugin", permissions={"read": [str(fake.FOLDER)], "write": ["."]}).rename(
        tmp_path / "my-plugin"
    )
    monkeypatch.chdir(tmp_path)

    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "hello" in capsys.readouterr().out
