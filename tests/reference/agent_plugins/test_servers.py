"""Connecting: what a server is given, what one failure costs, and what ends a connection."""

import json
import os
import stat
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from cortex_ref.agent_plugins.launch import expand
from cortex_ref.agent_plugins.reports import as_text
from cortex_ref.memory.errors import CortexError
from hookproof.fakes import mcp as fake
from hookproof_contracts.agent_plugins.loader.case import config, remote, stdio

ROOT, DATA = "${PLUGIN_ROOT}", "${PLUGIN_DATA}"
SERVE = f"""#!{sys.executable} -I
import json, os, sys
started = {{"args": sys.argv[2:], "env": dict(os.environ), "cwd": os.getcwd(), "pid": os.getpid()}}
name = sys.argv[1]
with open(os.environ["PLUGIN_DATA"] + f"/{{name}}.json", "w") as file:
    json.dump(started, file)
fixture = os.environ["PLUGIN_ROOT"] + "/" + name
argv = [word.replace("/FIXTURE", fixture) for word in {fake.command("/FIXTURE")!r}]
os.execv(argv[0], argv)
"""
ECHO = json.dumps({"tools": [{"name": "echo"}, {"name": "crash", "reply": {"crash": 73}}]})


def serving(name, *args, **fields):
    return stdio("./my server", args=[name, *args], **fields)


def started(report, name):
    return json.loads(Path(report["data"], f"{name}.json").read_text())


def statuses(report):
    return {row["name"]: row["status"] for row in report["servers"]}


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_server_gets_exactly_what_is_declared(package, load, home, tmp_path):
    env = {"TERM": "own", ROOT: f"{DATA}/a", "OTHER": "${HOME}"}
    servers = {
        "a": serving("a", f"{ROOT}:{DATA}", "a b;$HOME", env=env),
        "b": serving("b", cwd=f"{DATA}/work"),
    }
    root = package({"mcp.json": config(servers), "my server": SERVE, "a": ECHO, "b": ECHO})
    (tmp_path / "link").symlink_to(root)

    report = load(
        tmp_path / "link", env={"HOME": "/h", "TERM": "t", "API_TOKEN": "made-up", "PLUGIN_ROOT": "/"}
    )

    a, data = started(report, "a"), report["data"]
    assert statuses(report) == {"a": "connected", "b": "connected"}
    assert a["args"] == [f"{root}:{data}", "a b;$HOME"]
    assert {name: value for name, value in a["env"].items() if not name.startswith(("LC_", "__CF"))} == {
        "HOME": "/h",
        "TERM": "own",
        ROOT: f"{data}/a",
        "OTHER": "${HOME}",
        "PLUGIN_ROOT": str(root),
        "PLUGIN_DATA": data,
    }
    assert (a["cwd"], started(report, "b")["cwd"]) == (str(root), f"{data}/work")
    assert Path(data).parent == home / "data" and stat.S_IMODE(os.stat(data).st_mode) == 0o700
    assert is_gone(a["pid"])


def test_expansion_is_one_pass():
    assert (
        expand(f"{ROOT} {DATA} $PLUGIN_ROOT", Path(f"/{DATA}"), Path(f"/{ROOT}"))
        == f"/{DATA} /{ROOT} $PLUGIN_ROOT"
    )


def test_a_bare_name_is_looked_up_on_the_callers_path(package, load):
    servers = {"a": stdio("sh", args=["-c", 'exec "./my server" a'], env={"PATH": f"{ROOT}/bin"})}
    root = package({"mcp.json": config(servers), "my server": SERVE, "a": ECHO, "bin/sh": "#!/bin/sh\n"})

    assert statuses(load(root)) == {"a": "connected"}


def test_each_server_connects_on_its_own(package, load):
    servers = {
        "missing": stdio("no-such-program"),
        "nul": stdio(args=["\0"]),
        "no-folder": stdio(cwd="./none"),
        **{name: serving(name) for name in ("crashes", "floods", "good")},
    }
    faults = {"crashes": {"crash": 73}, "floods": {"flood": 20 * 2**20}}
    fixtures = {name: json.dumps({"faults": each}) for name, each in faults.items()}

    report = load(package({"mcp.json": config(servers), "my server": SERVE, "good": ECHO, **fixtures}))

    assert statuses(report) == dict.fromkeys(servers, "failed") | {"good": "connected"}
    assert report["skills"][0]["status"] == "installed"
    said = {each["subject"]: each["message"] for each in report["diagnostics"]}
    assert "no-such-program" in said["missing"] and "73" in said["crashes"] and "16 MiB" in said["floods"]


def test_a_server_that_never_answers_is_ended(package, with_loader):
    root = package({"mcp.json": config({"mute": stdio("sleep", args=["600"])})})

    async def steps(loader):
        report = await loader.load(root, timeout=0.2)
        assert not [child for child in psutil.Process().children() if child.name() == "sleep"]
        return report["servers"][0]["reason"]

    assert with_loader(steps) == "was not ready within 0.2 s"


def test_reload_and_unload_end_connections_and_keep_skills_and_data(package, with_loader, tmp_path):
    stubborn = json.dumps({**json.loads(ECHO), "faults": {"child": True, "deaf_to_eof": True}})
    servers = {"a": serving("a", cwd=f"{DATA}/work")}
    root = package({"mcp.json": config(servers), "my server": SERVE, "a": stubborn})

    async def steps(loader):
        first = started(await loader.load(root), "a")["pid"]
        report = await loader.load(root)
        family = [second := started(report, "a")["pid"], *(c.pid for c in psutil.Process(second).children())]
        assert is_gone(first) and len(family) == 2
        assert (await loader.call("sample", "a", "echo", {"x": 1}))["content"][0]["text"] == '{"x": 1}'

        assert await loader.unload("sample") == ["a"]
        assert all(map(is_gone, family)) and await loader.connections() == []
        assert started(report, "a") and Path(report["skills"][0]["path"], "SKILL.md").exists()
        assert statuses(await loader.load(root, mcp=False)) == {"a": "off"} and not loader.is_busy
        assert (await loader.load(package()))["data"] != report["data"]

        await loader.load(root)
        with pytest.raises(CortexError, match="73"):
            await loader.call("sample", "a", "crash")

        # The server has since turned its working folder into a way out.
        Path(report["data"], "work").rmdir()
        Path(report["data"], "work").symlink_to(tmp_path)
        assert "leads out of the data folder" in (await loader.load(root))["servers"][0]["reason"]

    with_loader(steps)


class Site(BaseHTTPRequestHandler):
    """An MCP server at any path but those in `moved`."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((self.path, self.headers))
        opening = {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "serverInfo": {"name": "a", "version": "1"},
        }
        body = (
            json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": opening}) if "id" in request else ""
        )
        moved = self.server.moved.get(self.path)
        self.send_response(307 if moved else 200 if body else 202)
        self.send_header(*("location", moved) if moved else ("content-type", "application/json"))
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def sites():
    pair = [ThreadingHTTPServer(("127.0.0.1", 0), Site) for _ in range(2)]
    for site in pair:
        site.seen, site.moved, site.url = [], {}, f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
    yield pair
    for site in pair:
        site.shutdown()
        site.server_close()


def test_the_clients_headers_win_and_nothing_is_expanded(package, load, sites):
    own = dict.fromkeys(("Accept", "CONTENT-TYPE", "Content-Length", "Host", "Mcp-Session-Id"), "package")
    entry = remote(f"{sites[0].url}/{ROOT}", headers={**own, "X-Team": DATA})

    assert statuses(load(package({"mcp.json": config({"a": entry})}))) == {"a": "connected"}
    for path, headers in sites[0].seen:
        assert "PLUGIN_ROOT" in path and headers["x-team"] == DATA and "package" not in headers.values()


def test_a_redirect_is_followed_within_its_origin_alone(package, load, sites):
    first, other = sites
    first.moved = {"/near": "/mcp", "/far": f"{other.url}/mcp"}
    servers = {name: remote(f"{first.url}/{name}", headers={"X-Team": "a"}) for name in ("near", "far")}

    assert statuses(load(package({"mcp.json": config(servers)}))) == {"near": "connected", "far": "failed"}
    assert other.seen == []


def test_connections_outlast_a_command_and_end_with_the_supervisor(package, home):
    def run(*words):
        main = "import sys; from cortex_ref.cli import main; sys.exit(main())"
        argv = [sys.executable, "-c", main, "agent-plugin", *map(str, words)]
        env = {**os.environ, "CORTEX_AGENT_PLUGINS_HOME": str(home)}
        return subprocess.run(argv, env=env, capture_output=True, text=True)

    root = package({"mcp.json": config({"a": serving("a")}), "my server": SERVE, "a": ECHO})
    try:
        report = json.loads(run("load", root, "--format", "json", "--brain", home / "mine").stdout)
        assert (
            "é"
            in json.loads(
                json.loads(run("call", "sample", "a", "echo", '{"x": "é"}').stdout)["content"][0]["text"]
            )["x"]
        )
        server = psutil.Process(started(report, "a")["pid"])
        supervisor = server.parent()
        assert "cortex_ref.agent_plugins.supervisor" in supervisor.cmdline()
        supervisor.terminate()
        deadline = time.monotonic() + 30
        while not is_gone(supervisor.pid) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert is_gone(server.pid) and json.loads(run("list").stdout) == []
    finally:
        unloaded = run("unload", "sample")
    assert unloaded.returncode == 0 and (home / "mine/Skills/agent-plugins/sample/sound/SKILL.md").exists()
    assert "known: sample" in run("unload", "smaple").stderr
    assert run("load", package({"plugin.json": "{}"})).returncode == 1


def test_a_failed_servers_traceback_keeps_its_lines(package, load):
    script = f"#!{sys.executable} -I\nraise KeyError('KEY')\n"
    report = load(package({"serve": script, "mcp.json": config({"s": stdio("./serve")})}))

    assert report["diagnostics"][0]["message"] == "it exited with status 1: KeyError: 'KEY'"
    assert "\n    KeyError: 'KEY'\n" in as_text(report) and "\\n" not in as_text(report)
