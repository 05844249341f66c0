"""The verdict on single replies. tests/e2e/mcp compares many more with the official clients."""

import json
import re
import shlex
from importlib.metadata import version

import pytest
from chores.mcp_schemas import derived

from e2e.mcp.replies import GONE, HANDSHAKE, STATELESS, Case
from e2e.mcp.server import serve
from hookproof import check
from hookproof_contracts.mcp.sdk_schemas import SDK, STORED
from support import hookproof, needs_namespace, problems

TOOL, CALL = "tools/list result tools 0", "tools/call result"
NAIVE = {"type": "object", "properties": {"a": {"type": "string", "format": "date-time"}}}
ROWS = [
    (HANDSHAKE, "initialize result capabilities tools listChanged", "true", "fail mcp.open.handshake"),
    (HANDSHAKE, "initialize result instructions", None, "fail mcp.open.handshake"),
    (HANDSHAKE, "tools/list result nextCursor", None, "fail mcp.list.pages"),
    (HANDSHAKE, f"{TOOL} title", None, "fail mcp.list.entries"),
    (HANDSHAKE, f"{TOOL} name", 1, "fail mcp.tools.name"),
    (HANDSHAKE, f"{TOOL} outputSchema", None, "fail mcp.tools.schema"),
    (HANDSHAKE, f"{TOOL} outputSchema", NAIVE, "fail mcp.tools.output"),
    (HANDSHAKE, "resources/list result resources 0 size", 1.0, None),
    (HANDSHAKE, "prompts/list result prompts 0 arguments 0 title", None, None),
    (HANDSHAKE, f"{CALL} content 1 data", "AA\nAA", None),
    (HANDSHAKE, f"{CALL} content 0 annotations lastModified", "2026-01-02T03:04:05", "fail mcp.tools.call"),
    (HANDSHAKE, f"{CALL} structuredContent", [], "fail mcp.tools.call"),
    (HANDSHAKE, "tools/call took", 1, "fail mcp.wire.message"),
    (HANDSHAKE, "log params level", "warn", "warn mcp.wire.message"),
    (HANDSHAKE, "ping result status", "ok", "warn mcp.wire.ping"),
    (STATELESS, f"{CALL} resultType", "done", "fail mcp.open.discovery"),
    (STATELESS, "tools/list result ttlMs", "0", "fail mcp.open.discovery"),
    (STATELESS, "server/discover result ttlMs", GONE, "warn mcp.open.discovery"),
    (STATELESS, CALL, {"resultType": "input_required", "requestState": "a"}, None),
]


@pytest.fixture(scope="module")
def urls():
    def path(words):
        return [int(word) if word.isdigit() else word for word in words.split()]

    server, made = serve([Case(revision, ((path(words), value),)) for revision, words, value, _ in ROWS])
    yield made
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row[1]} {row[2]!r:.20}")
def test_one_fault_is_one_contracts_finding(row, urls):
    found = problems(check(mcp=[urls[ROWS.index(row)]], mcp_call=["*"]))

    assert {f"{result.status} {result.contract}" for result in found} == {row[3]} - {None}


def test_the_stored_schemas_are_those_of_the_sdk():
    stored = json.loads(STORED.read_text())
    if stored[SDK] != version(SDK):
        pytest.skip("they are not used with this release of the SDK")
    assert stored == derived(), "run `python -m chores.mcp_schemas`"


@needs_namespace
def test_with_them_a_check_does_not_import_the_sdk(fake_server, tmp_path):
    command = shlex.join(fake_server({"tools": [{"name": "echo"}]}))
    done = hookproof("check", "--mcp", command, env={"PYTHONVERBOSE": "1"}, cwd=tmp_path)

    imported = re.findall(r"^import '([\w.]+)'", done.stderr, re.MULTILINE)
    assert done.returncode == 0, done.stdout
    assert ("mcp_types" in imported) == (json.loads(STORED.read_text())[SDK] != version(SDK))
