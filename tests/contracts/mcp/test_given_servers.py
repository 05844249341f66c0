"""`--mcp`: what a command can see, which tools are called, and what is not the server's fault."""

import json
import os
import shlex
import socket
import subprocess
import sys

import pytest

from hookproof import UsageError, check
from hookproof.fakes import mcp as fake
from hookproof_fixtures.broken import examples
from support import ISOLATIONS, hookproof, needs_namespace, problems, write_files

SOUND = examples("mcp")[0]._base()["sound.py"]
TOOLS = [{"name": "look", "annotations": {"readOnlyHint": True}}, {"name": "erase"}, {"name": "send"}]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


def results(report, contract):
    return [result for result in report.targets[0].results if result.contract == contract]


def called(tmp_path):
    return {call["name"] for call in fake.calls(tmp_path / "calls.jsonl")} - {"hookproof_no_such_tool"}


@pytest.mark.parametrize("era", ["both", "handshake", "stateless"])
@pytest.mark.parametrize("transport", ["stdio", "json", "streams", "sse"])
def test_a_sound_server_passes_in_each_era_and_transport(era, transport, fake_server, listening):
    argv = fake_server({"era": era, "tools": TOOLS, "page_size": 2, "streams": transport == "streams"})
    server = shlex.join(argv) if transport == "stdio" else listening([*argv, "--http", "0"])
    report = check(mcp=[server.replace("/mcp", "/sse") if transport == "sse" else server], mcp_call=["*"])

    assert (problems(report), report.targets[0].surface) == ([], "mcp")
    assert results(report, "mcp.tools.call")[0].status == "pass"
    assert results(report, "mcp.open.handshake")[0].status == ("skip" if era == "stateless" else "pass")


def test_at_a_url_only_read_only_and_named_tools_are_called(fake_server, listening, tmp_path, here):
    url = listening([*fake_server({"tools": TOOLS}), "--http", "0"])
    assert "`erase`, `send`" in check(mcp=[url]).targets[0].untested[0].what
    assert called(tmp_path) == {"look"}
    check(mcp=[url], mcp_call=["s*"])
    assert called(tmp_path) == {"look", "send"}
    write_files(here, {"hookproof.toml": '[mcp]\ncall = ["erase"]\n'})
    check(mcp=[url])
    assert called(tmp_path) == {"look", "send", "erase"}


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_other_tools_are_called_only_when_confined(isolation, fake_server):
    argv = fake_server({"tools": [{"name": "erase", "reply": {"crash": 9}}]})
    [result] = results(check(mcp=[shlex.join(argv)], isolation=isolation), "mcp.tools.call")
    assert result.status == ("skip" if isolation == "portable" else "fail")


@pytest.mark.parametrize("isolation", ISOLATIONS)
@pytest.mark.parametrize(
    "command", ["python3 ../app/src/main.py", "sh -c 'cd {app}; python3 src/main.py; :'"]
)
def test_a_server_sees_its_project_and_writes_in_a_copy(isolation, command, tmp_path, monkeypatch):
    main = """import os, pathlib, sound
app = pathlib.Path(__file__).resolve().parents[1]
assert (app / "node_modules/data").read_text() == "here"
assert "SECRET" not in os.environ and os.environ["A"] == "b c"
(app / "server.log").write_text(""), pathlib.Path("cwd.log").write_text("")
sound.Server().run()
"""
    files = {"pyproject.toml": "", "src/main.py": main, "src/sound.py": SOUND, "node_modules/data": "here"}
    app = write_files(tmp_path / "app", files)
    monkeypatch.setenv("SECRET", "1")
    report = check(mcp=["A='b c' " + command.format(app=app)], isolation=isolation)

    assert (problems(report), report.verdict) == ([], "pass")
    assert not list(tmp_path.rglob("*.log"))


@needs_namespace
def test_the_home_folder_stays_hidden_beside_a_script_in_it(here, monkeypatch):
    main = f"import os, sound\nassert not os.path.exists('{here}/.netrc') and not os.path.exists('.netrc')\n"
    write_files(here, {".netrc": "", "sound.py": SOUND, "main.py": main + "sound.Server().run()"})
    monkeypatch.setenv("HOME", str(here))
    assert check(mcp=["python3 main.py"], only=["mcp.start"]).counts == {"pass": 1}


@pytest.mark.parametrize(
    ("code", "status", "says"),
    [
        ("import no_such_sdk", "blocked", "`no_such_sdk`"),
        ("import os; os.environ['ACME_API_KEY']", "blocked", "`ACME_API_KEY`"),
        ("raise SystemExit('An API key is required')", "fail", "An API key"),
        (
            "import urllib.request as u; u.urlopen('http://api.example.invalid')",
            "blocked",
            "api.example.invalid",
        ),
        ("raise ConnectionRefusedError(111, 'Connection refused')", "blocked", "outside its sandbox"),
        ("print(MAX_SIZE)", "fail", "NameError"),
        ("raise SyntaxError('Unexpected token, missing )')", "fail", "SyntaxError"),
        ("import helpers", "fail", "helpers"),
    ],
)
def test_why_a_server_does_not_start(code, status, says, here):
    write_files(here, {"main.py": f"\n{code}\n", "lib/helpers.py": ""})
    report = check(mcp=["python3 main.py"])
    [result] = results(report, "mcp.start")

    assert (result.status, says in result.message) == (status, True), result
    assert "pass" not in report.counts
    assert status != "fail" or (result.file, result.line) == ("main.py", 1 if "SystemExit" in code else 2)


def test_one_tools_outside_host_does_not_excuse_anothers_crash(here):
    main = """import contextlib, urllib.request, sound
sound.TOOLS.append({**sound.TOOLS[0], "name": "crash"})
class Server(sound.Server):
    def call(self, params):
        assert params["name"] != "crash"
        with contextlib.suppress(OSError):
            urllib.request.urlopen("http://api.example.invalid")
        return super().call(params)
Server().run()
"""
    write_files(here, {"main.py": main, "sound.py": SOUND})
    [result] = problems(check(mcp=["python3 main.py"]))
    assert (result.contract, result.status, result.line) == ("mcp.tools.call", "fail", 5)


@pytest.mark.parametrize(
    ("error", "status"),
    [
        ("There is no such note", "skip"),
        ("name 'hookproof' is not defined", "skip"),
        ("TypeError: notes.fetch is not a function", "warn"),
    ],
)
def test_a_tool_that_only_refuses_does_not_pass(error, status, fake_server):
    schema = {"type": "object", "properties": {"sum": {"type": "string"}}, "required": ["sum"]}
    argv = fake_server(
        {"tools": [{**TOOLS[0], "inputSchema": schema, "reply": {"text": error, "isError": True}}]}
    )
    [result] = results(check(mcp=[shlex.join(argv)]), "mcp.tools.call")
    assert (result.status, error in result.message) == (status, True)


@pytest.mark.parametrize(
    ("work", "found"),
    [
        ("threading.Timer(600, print).start()", [("mcp.exit.eof", "warn")]),
        ("switch()", []),
    ],
    ids=["a timeout that is never cleared", "a switch for background work"],
)
def test_what_a_tool_leaves_behind(work, found, here):
    main = f"""import threading, sound
timers = []
def switch():
    timers.pop().cancel() if timers else (timers.append(threading.Timer(600, print)), timers[0].start())
class Server(sound.Server):
    def count(self, arguments):
        {work}
        return super().count(arguments)
Server().run()
"""
    write_files(here, {"main.py": main, "sound.py": SOUND})
    said = [(result.contract, result.status) for result in problems(check(mcp=["python3 main.py"]))]
    assert said == found


@pytest.mark.parametrize(("name", "found"), [("count", [("mcp.tools.call", "warn")]), ("shutdown", [])])
def test_a_tool_may_end_the_server_some_requests_later(name, found, here):
    main = f"""import sys, sound
sound.TOOLS[0]["name"] = "{name}"
class Server(sound.Server):
    is_stopping = False
    def count(self, arguments):
        self.is_stopping = True
        return super().count(arguments)
    def ping(self, params):
        return sys.exit() if self.is_stopping else dict()
Server().run()
"""
    write_files(here, {"main.py": main, "sound.py": SOUND})
    assert [(result.contract, result.status) for result in problems(check(mcp=["python3 main.py"]))] == found


def test_a_slow_start_is_waited_for_and_a_busy_one_beyond_its_limit(fake_server, here):
    argv = fake_server({"tools": TOOLS, "faults": {"delay": 1.1, "stderr_flood": 5_000_000}})
    assert problems(check(mcp=[shlex.join(argv)])) == []
    # Only the first start is unbuffered, and one slow start is enough.
    busy = """import os, sound, time
end = time.monotonic() + 1.5
while "PYTHONUNBUFFERED" in os.environ and time.monotonic() < end: pass
"""
    files = {"main.py": busy + "sound.Server().run()", "sound.py": SOUND}
    write_files(here, {**files, "hookproof.toml": "[mcp]\nstart_limit = 1.2\n"})
    assert check(mcp=["python3 main.py"], only=["mcp.start"], isolation="portable").counts == {"pass": 1}


def test_a_tool_that_never_answers_warns_and_the_rest_is_checked(fake_server, here):
    write_files(here, {"hookproof.toml": '[mcp]\ncall_limit = 1\ncall = ["*"]\n'})
    argv = fake_server({"tools": [{"name": "wait", "reply": {"delay": 600}}], "era": "handshake"})
    report = check(mcp=[shlex.join(argv)])
    assert [(result.contract, result.status) for result in problems(report)] == [("mcp.tools.call", "warn")]
    assert results(report, "mcp.errors.malformed")[0].status == "pass"


@pytest.mark.parametrize("transport", ["stdio", "json", "streams"])
def test_a_flood_is_cut_off(transport, fake_server, listening):
    tool = {**TOOLS[0], "reply": {"flood": 10**12}}
    argv = fake_server({"tools": [tool], "era": "handshake", "streams": transport == "streams"})
    server = shlex.join(argv) if transport == "stdio" else listening([*argv, "--http", "0"])
    assert [result.contract for result in problems(check(mcp=[server]))] == ["mcp.limits.runaway"]


def test_what_is_missing_here_is_blocked():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for server in ("no-such-program --stdio", f"http://127.0.0.1:{unused.getsockname()[1]}/mcp"):
            assert check(mcp=[server]).exit_code == 127


@pytest.mark.parametrize(
    "server", ["", "A=1", "node 'x", "cd x && node y", "ftp://x/", "http://", "localhost:1/mcp"]
)
def test_a_bad_server_is_a_usage_error(server):
    with pytest.raises(UsageError, match="--mcp"):
        check(mcp=[server])


@pytest.mark.parametrize(
    "table", ["calls = []", "call = 'a'", "start_limit = nan", "env = {A = 1}", "env = {'a=b' = ''}"]
)
def test_a_bad_mcp_table_is_a_usage_error(table, here):
    write_files(here, {"hookproof.toml": f"[mcp]\n{table}\n"})
    with pytest.raises(UsageError, match=r"hookproof\.toml.*`mcp\."):
        check(mcp=["true"])


def test_the_command_line_and_pytest_agree_and_the_rerun_works(fake_server, here):
    write_files(here, {"hooks/hooks.json": "not checked"})
    server = shlex.join(fake_server({"faults": {"noise": "Ready"}}))
    done = hookproof("check", "--mcp", server, "--mcp-call", "x", "--format", "json")
    [target] = json.loads(done.stdout)["targets"]
    [failure] = [result for result in target["results"] if result["status"] == "fail"]

    assert (done.returncode, failure["contract"]) == (1, "mcp.wire.stdout")
    assert "FAIL: 1 failed\n" in hookproof(*shlex.split(failure["rerun"])[1:]).stdout
    argv = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--hookproof-mcp={server}"]
    gate = subprocess.run(argv, capture_output=True, text=True, env=os.environ)
    assert (gate.returncode, "1 failed" in gate.stdout) == (1, True)
