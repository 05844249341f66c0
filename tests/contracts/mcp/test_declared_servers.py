"""Servers that a Claude Code plugin declares, and those of a suite that adopts the contracts."""

import json
import os
import socket
import sys
from types import SimpleNamespace

import pytest

from hookproof import Suite, Target, check
from hookproof.engine.job import Job
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.connect import connect
from hookproof.hosts.mcp.server import Server
from hookproof.sandbox.files import find_shipment
from hookproof_contracts.mcp import SUITE, adopt
from hookproof_contracts.mcp.evidence import McpEvidence
from hookproof_fixtures.broken import examples
from support import plugin_with, write_files

SOUND = examples("mcp")[0]._base()["sound.py"]
OWN = {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/main.py"]}
OPTION = {"type": "string", "title": "t", "description": "d"}
KEYED = "import os, sound\nassert os.environ['KEY'] == 'made-up'\nsound.Server().run()"


def started(root, server, files=(), hooks=None):
    manifest = {"name": "probe", "userConfig": {"a": {**OPTION, "default": "A"}, "b": OPTION}}
    declared = {".claude-plugin/plugin.json": json.dumps({**manifest, "mcpServers": {"notes": server}})}
    plugin_with(root, hooks or {}, {**declared, "sound.py": SOUND, **dict(files)})
    [result] = check([root], only=["mcp.start"]).targets[0].results
    return result


def test_it_starts_as_in_the_real_host(tmp_path):
    words = ["${UNSET}", "${UNSET:-x}", "$HOME", "${user_config.a}", "${CLAUDE_PLUGIN_ROOT:-.}", "${HOME}"]
    main = """import os, sys, sound
assert sys.argv[1:] == ["${UNSET}", "x", "$HOME", "A", ".", os.environ["HOME"]], sys.argv
assert os.getcwd() == os.environ["CLAUDE_PROJECT_DIR"] and os.path.isdir(os.environ["DATA"])
assert os.path.dirname(__file__) == os.environ["CLAUDE_PLUGIN_ROOT"] and " " in __file__
sound.Server().run()
"""
    server = {**OWN, "args": OWN["args"] + words, "cwd": "/", "env": {"DATA": "${CLAUDE_PLUGIN_DATA}"}}
    assert started(tmp_path, server, {"main.py": main}).status == "pass"


@pytest.mark.parametrize(
    ("server", "files", "status"),
    [
        ({"command": "no-such-program", "args": ["mcp"]}, {}, "skip"),
        (
            {**OWN, "command": "acme"},
            {
                "main.py": "import sound\nsound.Server().run()",
                "hookproof.toml": "mcp.programs.acme='python3'",
            },
            "pass",
        ),
        ({"command": "${HOME}/bin/tool"}, {}, "skip"),
        ({"command": "${CLAUDE_PLUGIN_ROOT}/bin/tool"}, {}, "fail"),
        ({**OWN, "command": "no-such-runtime"}, {"main.py": ""}, "blocked"),
        ({"command": "serve"}, {"bin/serve": "#!/bin/sh\n"}, "fail"),
        (OWN, {"main.py": "import no_such_sdk"}, "blocked"),
        (OWN, {}, "fail"),
        ({**OWN, "env": {"KEY": "${ACME}"}}, {"main.py": KEYED}, "blocked"),
        ({**OWN, "env": {"KEY": "${ACME}"}}, {"main.py": "def (:"}, "fail"),
        (
            {**OWN, "env": {"KEY": "${ACME}"}},
            {"main.py": KEYED, "hookproof.toml": "mcp.env.ACME='made-up'"},
            "pass",
        ),
        ({**OWN, "env": {"KEY": "${user_config.b}"}}, {"main.py": KEYED}, "skip"),
        ({**OWN, "env": {"KEY": "${user_config.b}"}}, {"main.py": "def (:"}, "fail"),
        ({**OWN, "env": {"KEY": "${user_config.b}"}}, {}, "fail"),
        ({**OWN, "env": {"KEY": "made-${user_config.b}up"}}, {"main.py": KEYED}, "pass"),
        (
            {**OWN, "env": {"KEY": "${user_config.b}"}},
            {"main.py": KEYED, "hookproof.toml": "user_config.b='made-up'"},
            "pass",
        ),
        (
            {**OWN, "env": {"KEY": "${user_config.b}"}},
            {"main.py": KEYED, "hookproof.toml": "mcp.env.KEY='made-up'"},
            "pass",
        ),
    ],
)
def test_what_a_failure_to_start_means(server, files, status, tmp_path):
    result = started(tmp_path, server, files)
    assert result.status == status, result
    assert status in ("pass", "skip") or (result.file and result.line and result.fix)


def test_a_hook_may_install_what_the_server_lacks(tmp_path):
    assert started(tmp_path, OWN, hooks={"SessionStart": "make"}).status == "blocked"


def test_a_declared_url_is_never_contacted(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = {"type": "http", "url": f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"}
        plugin_with(tmp_path, {}, {".mcp.json": json.dumps({"docs": server})})
        report = check([tmp_path], suites=["mcp"])
        assert not report.counts["pass"] and "remote" in report.targets[0].untested[0].why
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_plugin_has_the_mcp_surface_only_with_servers(tmp_path):
    def surfaces():
        return [target.surface for target in check([tmp_path], only=["claude.load.*", "mcp.*"]).targets]

    plugin_with(tmp_path, {})
    assert surfaces() == ["claude-code"]
    write_files(tmp_path, {".mcp.json": '{"notes": {"command": "no-such-program"}}'})
    assert surfaces() == ["claude-code", "mcp"]


def test_another_suite_can_call_tools_and_adopt_the_contracts(tmp_path):
    write_files(tmp_path, {"sound.py": SOUND, "main.py": "import sound\nprint('Hi')\nsound.Server().run()"})
    server = Server("notes", "own.json", 3, argv=["python3", "main.py"], files=find_shipment(tmp_path))
    suite = Suite("own", "", lambda _: (), lambda _, lab: SimpleNamespace(wire=McpEvidence([server], lab)))
    adopt(suite, lambda evidence: evidence.wire)
    with Lab() as lab:
        with connect(server, lab) as client:
            assert client.open() and [tool["name"] for tool in client.tools()] == ["count"]
            assert client.call("count", {"text": "a b"}).text == "2"
        results = Job(Target(".", tmp_path, "own"), suite, tuple(suite.load())).run(lab).results

    assert {result.contract for result in results} == {contract.id for contract in SUITE.load()}
    assert [(r.contract, r.file, r.line) for r in results if r.status == "fail"] == [
        ("mcp.wire.stdout", "main.py", 2)
    ]


def test_a_stand_in_beside_hookproof_is_seen_in_the_sandbox(tmp_path, monkeypatch):
    folder = write_files(tmp_path / "hidden/bin", {"acme-dev": '#!/bin/sh\nexec python3 "$@"\n'})
    (folder / "acme-dev").chmod(0o755)
    (folder / "python").symlink_to(os.path.realpath(sys.executable))
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    files = {
        "main.py": "import sound\nsound.Server().run()",
        "hookproof.toml": "mcp.programs.acme='acme-dev'",
    }
    assert started(tmp_path / "plugin", {**OWN, "command": "acme"}, files).status == "pass"
