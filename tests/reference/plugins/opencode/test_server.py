"""Finding, starting and doing without the server."""

import json
import os
import shlex
import signal
import socket

import pytest

from cortex_ref.memory import Response
from reference.plugins.opencode.support import PROMPT, needs_bun, running, wait_until
from reference.support import CORTEX_REF, fetch, refusing_port
from support import write_files

pytestmark = needs_bun


def test_a_started_server_takes_the_first_prompt_and_outlives_the_host(tmp_path):
    write_files(tmp_path, {"cortex": f'#!/bin/sh\necho $$ > ~/pid\nexec {shlex.join(CORTEX_REF)} "$@"\n'})
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    try:
        with running(tmp_path, {"CORTEX_HTTP_PORT": str(port), "PATH": f"{tmp_path}:{os.defpath}"}) as host:
            host.prompt()
            assert host.outcome("prompt") == "success"
        assert fetch(port, "GET", "/api/stats")[1]["prompts"] == 1
        assert os.getsid(int((tmp_path / "pid").read_text())) != os.getsid(0)
    finally:
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGTERM)


@pytest.mark.parametrize("binary", ["", "/no/such/cortex", "false"])
def test_a_failed_start_is_logged_and_the_hooks_go_on(start, binary):
    with refusing_port() as port:
        host = start({"CORTEX_HTTP_PORT": str(port), "CORTEX_BIN": binary})
        host.prompt()
        assert host.outcome("prompt") == "unavailable"
    assert host.logs[0].startswith("[cortex] auto-start failed")
    assert "4. Continue" in host.compact()


def test_after_one_stall_no_hook_waits_and_delivery_resumes(start, api):
    host = start()
    host.event("session.created")
    api.override = lambda request: api.released.wait() and None
    host.prompt("The prompt that meets the stall.")
    assert host.outcome("prompt") == "timeout"
    before = host.logs
    host.prompt()
    host.system()
    assert host.logs == before  # A hook that had waited would have seen its delivery time out.
    api.released.set()
    wait_until(lambda: "[cortex] prompt delivery success" in host.logs)


def test_loopback_traffic_takes_no_proxy(start):
    with refusing_port() as proxy:
        host = start({"HTTP_PROXY": f"http://127.0.0.1:{proxy}"})
        host.prompt()
        assert host.outcome("prompt") == "success"


@pytest.mark.parametrize(
    ("changes", "outcome"),
    [
        ({}, "success"),
        ({"id": "6b806a41-0000-4000-8000-7887a71e94e0"}, "success"),
        ({"id": "7"}, "invalid_response"),
        ({"content": "other"}, "invalid_response"),
        ({"created_at": "x" * 17_000_000}, "invalid_response"),
    ],
)
def test_a_reply_counts_only_if_it_shows_the_save(start, api, changes, outcome):
    saved = {"id": 7, "content": PROMPT, "project": "shop", "session_id": "s1", "created_at": "now"} | changes
    reply = Response(201, {}, json.dumps(saved).encode())
    api.override = lambda request: reply if request.target == "/api/prompts" else None
    host = start()
    host.prompt()
    assert host.outcome("prompt") == outcome


@pytest.mark.parametrize(
    "environment",
    [
        {"CORTEX_HTTP_PORT": "0"},
        {"CORTEX_URL": "http://user@127.0.0.1:{port}"},
        {"CORTEX_SERVER_URL": "ftp://127.0.0.1:{port}"},
        {"CORTEX_HTTP_TOKEN": "two words"},
        {"CORTEX_CONFIG_FILE": "/no/such/file"},
    ],
)
def test_refused_settings_send_nothing_and_keep_the_protocol(start, api, port, environment):
    host = start({name: value.format(port=port) for name, value in environment.items()})
    host.prompt()
    assert host.outcome("prompt") == "config"
    assert "Memory Protocol" in host.system()
    assert api.requests == []
