"""The fake MCP server, as the official SDK's client and a plain pipe see it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client

from hookproof.fakes import mcp as fake

DOCS = (Path(__file__).parents[3] / "docs/lookup/fake-mcp-server.md").read_text()
DOCUMENTED = json.loads(re.search(r"```json\n(.*?)```", DOCS, re.DOTALL)[1])


def call(number, name="t"):
    return (
        json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": {"name": name}}) + "\n"
    )


def piped(argv, text=""):
    return subprocess.run(argv, input=text, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("transport", ["stdio", "json", "streams", "sse"])
@pytest.mark.parametrize(
    ("era", "mode", "version"),
    [
        ("both", "legacy", "2025-11-25"),
        ("handshake", "auto", "2025-11-25"),
        ("stateless", "auto", "2026-07-28"),
    ],
)
def test_the_official_client_can_use_it(transport, era, mode, version, fake_server, listening, tmp_path):
    argv = fake_server({**DOCUMENTED, "era": era, "page_size": 1, "streams": transport == "streams"})
    server = StdioServerParameters(command=argv[0], args=argv[1:])
    if transport != "stdio":
        url = listening([*argv, "--http", "0"])
        server = sse_client(url.replace("/mcp", "/sse")) if transport == "sse" else url

    async def use():
        async with Client(server, mode=mode) as client:
            first = await client.list_tools()
            second = await client.list_tools(cursor=first.next_cursor)
            assert [tool.name for tool in first.tools + second.tools] == ["echo", "lookup"]
            assert client.protocol_version == version
            assert (await client.call_tool("lookup", {})).is_error
            assert (await client.call_tool("lookup", {"id": "é"})).content[0].text == "found"

    anyio.run(use)
    assert [made["arguments"] for made in fake.calls(tmp_path / "calls.jsonl")] == [{}, {"id": "é"}]


def test_replies_come_in_turn_with_their_faults(fake_server):
    replies = [
        {"delay": 600},
        {"text": "ab", "repeat": 2, "noise": "hello"},
        {"error": {"code": -1, "message": "no"}},
        {"flood": 70_000, "stderr_flood": 5, "crash": 9},
    ]
    done = piped(fake_server({"tools": [{"name": "t", "replies": replies}]}), "".join(map(call, range(4))))

    noise, text, error, flood = done.stdout.split("\n")
    assert (noise, flood, done.stderr, done.returncode) == ("hello", "x" * 70_000, "xxxxx", 9)
    assert json.loads(text)["result"]["content"][0]["text"] == "abab"
    assert json.loads(error) == {"jsonrpc": "2.0", "id": 2, "error": {"code": -1, "message": "no"}}


def test_a_deaf_server_needs_sigkill_and_leaves_its_child(fake_server, tmp_path):
    faults = dict.fromkeys(("deaf_to_sigterm", "deaf_to_eof", "child"), True)
    record = tmp_path / "calls.jsonl"

    def wait_for(event):
        while event not in [noted["event"] for noted in fake.recorded(record)]:
            with pytest.raises(subprocess.TimeoutExpired):
                server.wait(0.02)

    with subprocess.Popen(fake_server({"faults": faults}), stdin=subprocess.DEVNULL) as server:
        wait_for("eof")
        server.terminate()
        wait_for("sigterm")
        server.kill()
    os.kill(fake.recorded(record)[1]["child"], signal.SIGKILL)
    assert server.returncode == -signal.SIGKILL


def test_it_runs_from_a_copy_and_as_a_module(fake_server, tmp_path):
    fake_server({"tools": [{"name": "t"}]})
    copy = shutil.copytree(fake.FOLDER, tmp_path / "my copy")
    for program in (["-I", "-S", copy], ["-m", "hookproof.fakes.mcp"]):
        done = piped([sys.executable, *program, tmp_path / "server.json"], "nonsense\n" + call("a"))
        assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [None, "a"]


@pytest.mark.parametrize(
    ("fixture", "complaint"),
    [
        ({"tool": []}, "unknown key `tool` (did you mean `tools`?)"),
        ({"tools": [{"name": "t", "reply": {"is_error": True}}]}, "`tools.0.reply.is_error` (did you mean"),
        ({"faults": {"delay": "1"}}, "`faults.delay` must be a number of seconds"),
        ({"tools": [{}]}, "`tools.0` lacks `name`"),
        ({"tools": [{"name": "t", "reply": {}, "replies": []}]}, "not both"),
        ({"era": "new"}, '`era` must be "both"'),
        ([], "it must be an object"),
    ],
)
def test_a_bad_fixture_is_refused_with_its_cause(fixture, complaint, fake_server):
    done = piped(fake_server(fixture))
    assert done.returncode == 2
    assert complaint in done.stderr
