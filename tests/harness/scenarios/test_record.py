"""`hookproof record`, its cassettes, and their replay."""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import pytest
import requests
import vcr
from hypothesis import given, settings
from hypothesis import strategies as st

import cortex_ref
from cortex_ref.memory import Api, Store
from cortex_ref.memory.server import HttpServer
from harness.scenarios.samples import SERVER
from harness.scenarios.scripted import hook_plugin, verdict
from hookproof import UsageError, check
from hookproof.common.volatile import steadied
from hookproof.engine.waivers import WAIVERS
from hookproof.fakes.http import FakeService, Reply
from hookproof.scenarios.cassette import read_cassette
from support import hookproof, write_files

PLUGINS = Path(cortex_ref.__file__).parent / "plugins"
SECRET = "real/secret+value"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
HOOK = """\
body=$(jq -c '{id: .session_id, text: .prompt, cwd}')
reply=$(curl -s -m 20 -H "X-Api-Key: $KEY" -d "$body" --url-query "code=$KEY" http://localhost:7438/notes)
jq -r 'select(.saved.id == env.CLAUDE_CODE_SESSION_ID) | "Saved in " + .saved.cwd' <<<"$reply"
"""
SCENARIO = """\
scenarios:
  saves:
    world: {cassette: notes.yaml, env: {KEY: made-up}}
    steps:
      - prompt: Keep this <private>but not <private>this</private> or that</private>
        expect: {model: Saved in <project>}
"""


@pytest.fixture
def service():
    def respond(request):
        if request.target == "/tip":
            return Reply(body=fake.tip())
        reply = {
            "saved": json.loads(request.body),
            "access_token": "issued-token",
            "note": "use issued-token",
        }
        known = request.headers.get("x-api-key") == SECRET
        return Reply(
            200 if known else 401,
            json.dumps(reply if known else {}).encode(),
            headers={"Set-Cookie": "a=crumbs"},
        )

    with closing(FakeService(respond)) as fake:
        fake.url = f"http://127.0.0.1:{fake.listen(socket.create_server(('127.0.0.1', 0)))}"
        fake.tip = lambda: b"Drink water"
        yield fake


def record(root, url, *more, scenario=SCENARIO):
    write_files(root, {"a.hookproof.yaml": scenario})
    return hookproof("record", "a.hookproof.yaml", "--service", url, *more, env={"KEY": SECRET}, cwd=root)


def test_a_recording_is_scrubbed_replays_offline_and_fails_an_unrecorded_request(tmp_path, service):
    root = hook_plugin(tmp_path, "UserPromptSubmit", HOOK)
    ran = record(root, service.url, "--env", "KEY")

    assert (ran.returncode, len(service.requests)) == (0, 1), ran.stdout + ran.stderr
    kept = (root / "notes.yaml").read_text()
    assert "Keep this SCRUBBED" in kept
    for secret in ("real", "issued-token", "crumbs", "but not", "or that", "hookproof-", service.url):
        assert secret not in kept

    write_files(root, {"a.hookproof.yaml": SCENARIO.replace("Keep this", "Keep that")})
    [result, *_] = check([root], suites=["scenarios"]).targets[0].results
    assert (result.status, result.line, len(service.requests)) == ("fail", 3, 1)
    assert [("Keep that" in line, "Keep this" in line) for line in result.message.split("\n")[1:]] == [
        (True, False),
        (False, True),
    ]

    write_files(
        root,
        {
            "a.hookproof.yaml": SCENARIO.replace("Keep this", "Other").replace(
                "notes.yaml", "{file: notes.yaml, ignore: [body]}"
            )
        },
    )
    assert check([root], suites=["scenarios"]).verdict == "pass"


def test_a_form_with_a_random_boundary_replays(tmp_path, service):
    root = hook_plugin(tmp_path, "SessionStart", "curl -s -m 20 -F a=b localhost:1/tip")
    body = "{world: {cassette: tip.yaml}, steps: [{session: start, expect: {model: Drink water}}]}"

    assert record(root, service.url, scenario=f"scenarios:\n  it: {body}").returncode == 0


def test_one_cassette_answers_curl_python_node_bun_and_vcrpy(tmp_path, service):
    url = "http://localhost:7438/tip"
    body = "{world: {cassette: ../tip.yaml}, steps: [{session: start, expect: {model: Drink water}}]}"
    root = hook_plugin(tmp_path / "curl", "SessionStart", f"curl -s -m 20 {url}")
    assert record(root, service.url, scenario=f"scenarios:\n  it: {body}").returncode == 0

    python = f"import urllib.request\nprint(urllib.request.urlopen('{url}').read())"
    node = f"fetch('{url}').then((reply) => reply.text()).then(console.log)"
    for runner, code in {"python3": python, "node": node}.items():
        assert (
            verdict(hook_plugin(tmp_path / runner, "SessionStart", code, runner=runner), body).status
            == "pass"
        )
    with vcr.use_cassette(str(tmp_path / "tip.yaml"), record_mode="none"):
        assert requests.get(url).text == "Drink water"
    if shutil.which("bun"):
        hook = f"async (_, output) => void output.system.push(await (await fetch('{url}')).text())"
        plugin = f'export const P = async () => ({{"experimental.chat.system.transform": {hook}}})'
        in_bun = write_files(tmp_path / "bun", {"plugin.ts": plugin})
        assert verdict(in_bun, body.replace("session: start", "prompt: Hello")).status == "pass"
    assert len(service.requests) == 1


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("exit 0", "sent no request"),
        ("curl -s localhost:1/tip; exit 1", "exit 1"),
        ("curl -s localhost:1/tip https://other.example.invalid/", "which is not the service"),
    ],
)
def test_a_play_that_goes_wrong_leaves_the_cassette(tmp_path, service, code, said):
    old = "version: 1\ninteractions: []\n"
    ran = record(
        write_files(hook_plugin(tmp_path, "UserPromptSubmit", code), {"notes.yaml": old}), service.url
    )

    assert (ran.returncode, said in ran.stderr, (tmp_path / "notes.yaml").read_text()) == (1, True, old)


TIP = '[ "$(jq -r .prompt)" = quiet ] || curl -s -m 20 localhost:7438/tip'
TWO = """\
scenarios:
  first: {world: {cassette: first.yaml}, steps: [{prompt: Hello, expect: {model: Drink water}}]}
  second: {world: {cassette: second.yaml}, steps: [{prompt: Again, expect: allowed}]}
"""


def cassettes(root):
    return {
        path.name: path.read_bytes() for path in root.iterdir() if path.name.startswith(("fir", "sec", ".h"))
    }


@pytest.fixture
def good(tmp_path, service):
    """Two cassettes, after which the service changes its answer."""
    assert record(hook_plugin(tmp_path, "UserPromptSubmit", TIP), service.url, scenario=TWO).returncode == 0
    service.tip = lambda: b"Down for maintenance"
    return cassettes(tmp_path)


def test_nothing_is_written_when_a_later_scenario_does_not_record(tmp_path, service, good):
    ran = record(tmp_path, service.url, scenario=TWO.replace("Again", "quiet"))

    assert (ran.returncode, "`second` did not record" in ran.stderr, cassettes(tmp_path)) == (1, True, good)


def test_no_number_of_failed_replays_loses_a_cassette(tmp_path, service, good):
    waiver = "format = 1\n[[waiver]]\ncontract = 'scenario.a.first'\nreason = 'Known.'\n"
    for files in ({"first.yaml.old": "A backup"}, {WAIVERS: waiver}):
        ran = record(write_files(tmp_path, files), service.url, scenario=TWO)
        now = cassettes(tmp_path)

        assert (ran.returncode, "first.yaml is unchanged" in ran.stdout) == (1, True)
        assert now.items() >= good.items() and now["first.yaml.old"] == b"A backup"
        assert b"maintenance" in now["first.yaml.failed"]

    assert record(tmp_path, service.url, scenario=TWO.replace("Drink water", "Down")).returncode == 0
    assert b"maintenance" in cassettes(tmp_path)["first.yaml"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_a_later_scenario_loses_no_cassette(tmp_path, service, good, number):
    def tip():
        asked.append(True)
        if len(asked) == 2:
            process.send_signal(number)
        return b"Drink water now"

    asked, service.tip = [], tip
    argv = [sys.executable, "-m", "hookproof", "record", "a.hookproof.yaml", "--service", service.url]
    (scratch := tmp_path.with_name(f"{tmp_path.name}-scratch")).mkdir()
    process = subprocess.Popen(argv, cwd=tmp_path, env={**os.environ, "TMPDIR": str(scratch)})

    assert (process.wait(120) in (-number, 128 + number), cassettes(tmp_path)) == (True, good)


def test_an_encoded_value_and_named_credentials_are_scrubbed(tmp_path, service):
    code = """curl -s -m 20 -d "{\\"blob\\":\\"$(echo "$KEY" | base64)\\"}" localhost:7438/tip"""
    service.tip = lambda: b'{"signing_key": "Zx9one", "SecretString": "Zx9two", "bearer": "Zx9three"}'
    scenario = SCENARIO.replace("Saved in <project>", "SCRUBBED")
    root = hook_plugin(tmp_path, "UserPromptSubmit", f'echo "Got $({code})"')
    ran = record(root, service.url, "--env", "KEY", scenario=scenario)
    [kept] = read_cassette(root / "notes.yaml")

    assert (ran.returncode, set(json.loads(kept.reply.body).values())) == (0, {"SCRUBBED"})
    assert base64.b64decode(json.loads(kept.body)["blob"]) == b"SCRUBBED\n"


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (
            'curl -s -d "$(printf %s "$KEY" | base32)" localhost:1/tip',
            "request 1, the body holds the value of KEY",
        ),
        ("curl -s -H 'Content-Encoding: br' -d a localhost:1/tip", "cannot be searched"),
        (
            'echo "no ${KEY:0:14}, $(printf %s "${KEY:0:14}" | base64)" >&2; exit 1',
            "no SCRUBBED, U0NSVUJCRUQ=",
        ),
        ('curl -s "https://other.example.invalid/?a=$KEY"', "?a=SCRUBBED, which is not the service"),
    ],
)
def test_a_secret_reaches_neither_the_disk_nor_the_terminal(tmp_path, service, code, said):
    ran = record(hook_plugin(tmp_path, "UserPromptSubmit", code), service.url, "--env", "KEY")

    assert (ran.returncode, said in ran.stderr, (tmp_path / "notes.yaml").exists()) == (1, True, False), (
        ran.stderr
    )
    assert "real" not in ran.stdout + ran.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("http://localhost:1", "--env", SECRET),
        ("http://localhost:1", "--env", f"KEY={SECRET}"),
        ("htp://ada:real-one@localhost",),
        (f"http://ada:{SECRET}@localhost",),
        (f"localhost/?key={SECRET}",),
    ],
)
def test_a_secret_in_a_mistaken_argument_is_not_repeated(tmp_path, arguments):
    ran = record(tmp_path, *arguments)

    assert (ran.returncode, "real" in ran.stderr) == (2, False)


def test_a_server_is_recorded_with_the_authors_own_value(tmp_path, service):
    tip = '"http://localhost:9000/tip"'
    code = SERVER.replace(tip, f'urllib.request.Request({tip}, headers={{"X-Api-Key": os.environ["KEY"]}})')
    world = "{cassette: tip.yaml, env: {KEY: made-up}, binaries: {gh: Ada}, files: {given.txt: a}}"
    body = f"{{world: {world}, steps: [{{call: look, with: {{text: a}}, expect: {{model: Drink}}}}]}}"
    scenario = f"mcp: python3 server.py\nscenarios:\n  it: {body}"
    ran = record(write_files(tmp_path, {"server.py": code}), service.url, "--env", "KEY", scenario=scenario)

    assert (ran.returncode, service.requests[0].headers["x-api-key"]) == (0, SECRET)


def test_no_other_file_is_replaced_and_none_is_run(tmp_path, service):
    text = f"version: 1\ninteractions: !!python/object/apply:os.mkdir ['{tmp_path}/made']\n"
    ran = record(
        write_files(hook_plugin(tmp_path, "UserPromptSubmit", HOOK), {"notes.yaml": text}), service.url
    )

    assert (ran.returncode, "no cassette" in ran.stderr, (tmp_path / "made").exists()) == (2, True, False)
    assert (tmp_path / "notes.yaml").read_text() == text


def test_the_shipped_cassette_is_current(tmp_path):
    shutil.copytree(PLUGINS, tmp_path / "plugins")
    folder = tmp_path / "plugins/scenarios"
    with closing(Store(":memory:")) as store, HttpServer(Api(store, token=SECRET), "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url, env = f"http://127.0.0.1:{server.server_address[1]}", {"CORTEX_HTTP_TOKEN": SECRET}
        ran = hookproof("record", folder / "memory.hookproof.yaml", "--service", url, "--env", *env, env=env)
        server.shutdown()

    def steady(folder):
        recorded = read_cassette(folder / "cortex-serve.yaml")
        return [(each.likeness(), each.reply.status, steadied(each.reply.body.decode())) for each in recorded]

    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert steady(folder) == steady(PLUGINS / "scenarios")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "it is empty"),
        ("a: b", "no `version`"),
        ("version: 1\n\ta: b", ":2: YAML is indented with spaces"),
    ],
)
def test_a_damaged_cassette_is_refused_with_the_cause(tmp_path, text, said):
    with pytest.raises(UsageError, match=said):
        read_cassette(write_files(tmp_path, {"a.yaml": text}) / "a.yaml")


@seeded
@given(
    st.lists(
        st.sampled_from(
            [
                "version: 1\n",
                "interactions:\n",
                "- request: {method: GET, uri: 'http://[', body: 1, headers: {}}\n",
                "- request: {method: GET, uri: 'http://a/', body: , headers: {}}\n",
                "  response: {status: {code: 200}, headers: {a: []}, body: {string: 1}}\n",
                "  response: {status: {code: 200}, headers: {}, body: {string: a}}\n",
                "- 1\n",
                "\0",
            ]
        ),
        max_size=5,
    )
)
def test_any_cassette_is_read_or_refused(tmp_path_factory, lines):
    file = write_files(tmp_path_factory.getbasetemp(), {"any.yaml": "".join(lines)}) / "any.yaml"

    with suppress(UsageError):
        assert all(isinstance(each.reply.body, bytes) for each in read_cassette(file))
