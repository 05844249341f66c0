import json
import shutil
from datetime import datetime, timedelta, timezone

import pytest

from cortex_ref.memory import Api, Response
from cortex_ref.memory.messages import reply
from reference.support import SESSION, refusing_port

HOOKS = ["session-start", "post-compaction", "user-prompt-submit", "subagent-stop", "session-stop"]
REPORT = {"agent_type": "Explore", "last_assistant_message": "PAYLOAD"}
TOKEN = 'TOKEN"\\&'


@pytest.fixture
def fire(plugin):
    """Runs any hook so that it needs the server."""
    plugin.data.mkdir()
    (plugin.data / "session-s1.prompts").touch()
    return lambda hook, **environment: plugin.run(hook, environment, **REPORT)


@pytest.mark.parametrize("hook", HOOKS)
def test_a_failure_is_named_and_nothing_is_echoed(fire, api, hook):
    outcomes = {
        401: "unauthorized",
        403: "forbidden",
        409: "conflict",
        500: "unavailable",
        200: "invalid_response",
    }
    for status, outcome in outcomes.items():
        api.override = lambda request, status=status: reply(
            status, {"status": "ok", "echo": [TOKEN, "PAYLOAD"]}
        )
        run = fire(hook, CORTEX_HTTP_TOKEN=TOKEN)
        assert run.outcome == outcome
        assert "TOKEN" not in run.stdout
        assert "PAYLOAD" not in run.stdout
    for body in (b"", b"<html>"):
        api.override = lambda request, body=body: Response(200, {}, body)
        assert fire(hook).outcome == "invalid_response"


@pytest.mark.parametrize("hook", HOOKS)
def test_a_refused_connection_is_unavailable(fire, hook):
    with refusing_port() as port:
        assert fire(hook, CORTEX_URL=f"http://127.0.0.1:{port}").outcome == "unavailable"


def test_a_stall_after_an_answer_returns_control(fire, api):
    api.override = lambda request: "?" in request.target and api.released.wait() and None
    assert fire("user-prompt-submit").outcome == "timeout"


@pytest.mark.parametrize(
    ("hook", "field"),
    [("post-compaction", "directory"), ("session-start", "project"), ("subagent-stop", "content")],
)
def test_an_altered_reply_is_no_success(fire, api, hook, field):
    def alter(request):
        response = Api.handle(api, request)
        return reply(201, response.json() | {field: "other"}) if response.status == 201 else response

    api.override = alter
    assert fire(hook).outcome == "invalid_response"


@pytest.mark.parametrize(("hours", "minutes_ago", "nudged"), [(9, 20, True), (-7.5, 1, False)])
def test_a_stamps_zone_and_fraction_are_read(fire, api, hours, minutes_ago, nudged):
    api.call("POST", "/api/sessions", SESSION | {"started_at": "2001-01-01T00:00:00Z"})
    saved = datetime.now(timezone(timedelta(hours=hours))) - timedelta(minutes=minutes_ago)
    api.override = lambda request: "?" in request.target and reply(200, [{"created_at": saved.isoformat()}])
    run = fire("user-prompt-submit")
    assert (run.outcome, bool(run.stdout)) == ("success", nudged)


def test_the_token_is_sent_but_never_in_argv(plugin, fire, api):
    api.token = TOKEN
    plugin.install_program("curl", f'printf "%s\\n" "$@" >>"$HOME/argv"; exec "{shutil.which("curl")}" "$@"')
    config = plugin.home / "config.json"
    config.write_text(json.dumps({"api_key": "", "http_token": TOKEN}))
    assert fire("session-start", CORTEX_API_KEY=TOKEN, CORTEX_HTTP_TOKEN="other").outcome == "success"
    assert fire("subagent-stop", CORTEX_CONFIG_FILE=str(config)).outcome == "success"
    with refusing_port() as port:
        run = fire("session-stop", CORTEX_HTTP_TOKEN=TOKEN, http_proxy=f"http://127.0.0.1:{port}")
    assert run.outcome == "success"
    arguments = (plugin.home / "argv").read_text()
    assert "TOKEN" not in arguments
    assert "PAYLOAD" not in arguments


@pytest.mark.parametrize(
    ("environment", "base"),
    [
        ({"CORTEX_HTTP_PORT": "", "CORTEX_PORT": "9"}, "http://127.0.0.1:7438"),
        ({"CORTEX_URL": "http://[::1]:81/"}, "http://[::1]:81"),
        ({"CORTEX_URL": "https://memory.example/v1", "CORTEX_API_KEY": "t"}, "https://memory.example/v1"),
        ({"CORTEX_HTTP_PORT": "80@memory.example"}, None),
        ({"CORTEX_HTTP_PORT": "65536"}, None),
        ({"CORTEX_URL": "https://memory.example"}, None),
        ({"CORTEX_URL": "http://memory.example", "CORTEX_API_KEY": "t"}, None),
        ({"CORTEX_URL": "http://127.0.0.1.memory.example", "CORTEX_API_KEY": "t"}, None),
        ({"CORTEX_URL": "http://localhost:1@memory.example", "CORTEX_API_KEY": "t"}, None),
        ({"CORTEX_API_KEY": "t\nurl = memory.example"}, None),
        ({"CORTEX_CONFIG_FILE": "missing.json"}, None),
    ],
)
def test_where_requests_may_go(plugin, fire, environment, base):
    # This curl only takes notes, so nothing is sent anywhere.
    plugin.install_program("curl", 'for url; do :; done; echo "$url" >"$HOME/url"; cat >/dev/null; exit 7')
    run = fire("session-stop", **environment)
    aimed_at = [path.read_text().strip() for path in plugin.home.glob("url")]
    assert (run.outcome, aimed_at) == (
        ("unavailable", [f"{base}/api/sessions/s1/end"]) if base else ("config", [])
    )


@pytest.mark.parametrize("stdin", ["", "PAYLOAD", "[]", '{"session_id": 7}', '{"session_id": "a\\u0000b"}'])
def test_a_malformed_event_sends_nothing(plugin, api, stdin):
    done = plugin.execute("session-start", stdin, {})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", '{"outcome":"validation"}\n')
    assert api.requests == []


def test_a_missing_program_is_named(plugin):
    for name in ("bash", "dirname"):
        (plugin.project / name).symlink_to(shutil.which(name))
    done = plugin.execute("session-stop", "", {"PATH": str(plugin.project)})
    assert done.returncode == 127
    assert "jq" in done.stderr
