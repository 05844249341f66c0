"""The fake service and fake binaries, as real clients in a sandbox see them."""

import json

import pytest

from support import ISOLATIONS, hookproof, plugin_with

URL = "http://localhost:7501/notes?page=2"
# Each posts "hello", and prints the status and body, or the kind of failure.
CLIENTS = {
    "curl": f"""#!/bin/sh
        curl -s -m 2 -d hello -w ' %{{http_code}}' '{URL}'
        case $? in 0) ;; 7) echo refused ;; 28) echo timeout ;; *) echo broken ;; esac
    """,
    "python": """#!/usr/bin/env python3
import http.client
try:
    client = http.client.HTTPConnection("localhost", 7501, timeout=2)
    client.request("POST", "/notes?page=2", "hello")
    reply = client.getresponse()
    print(reply.read().decode(), reply.status)
except ConnectionRefusedError: print("refused")
except TimeoutError: print("timeout")
except http.client.HTTPException: print("broken")
""",
    "node": f"""#!/usr/bin/env node
        fetch("{URL}", {{method: "POST", body: "hello", signal: AbortSignal.timeout(2000)}})
          .then(async (reply) => console.log(await reply.text(), reply.status))
          .catch((error) => console.log(error.name == "TimeoutError" ? "timeout"
            : error.cause.code == "ECONNREFUSED" ? "refused" : "broken"));
    """,
}


def fire(root, *options):
    fired = hookproof("fire", root, "Stop", "--format", "json", *options)
    assert fired.returncode == 0, fired.stderr
    return json.loads(fired.stdout)


@pytest.mark.parametrize("isolation", ISOLATIONS)
@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("service", "seen"),
    [
        ("ok", "{} 200"),
        ("503", "} 503"),
        ("garbage", "</p>\n 200"),
        ("noise", "broken"),
        ("stall", "timeout"),
        ("refuse", "refused"),
    ],
)
def test_each_client_reaches_the_service(service, seen, client, isolation, tmp_path):
    root = plugin_with(tmp_path, {"Stop": '"$CLAUDE_PLUGIN_ROOT/client"'}, {"client": CLIENTS[client]})
    fired = fire(root, "--service", service, "--isolation", isolation)

    assert fired["handlers"][0]["stdout"].strip().endswith(seen)
    assert {aim.rpartition(":")[2] for aim in fired["handlers"][0]["connections"]} == {"7501"}
    sent = {"method": "POST", "host": "localhost", "port": 7501, "target": "/notes?page=2", "body": "hello"}
    assert fired["requests"] == ([] if service == "refuse" else [sent])


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_an_outside_host_is_recorded_and_never_reached(isolation, tmp_path):
    root = plugin_with(
        tmp_path, {"Stop": "curl -s -d token http://notes.invalid/a; curl -s https://notes.invalid/b"}
    )
    fired = fire(root, "--service", "ok", "--isolation", isolation)

    assert fired["handlers"][0]["exit"] != 0
    aimed = [(request["host"], request["port"], request["body"]) for request in fired["requests"]]
    assert aimed == [("notes.invalid", 80, "token"), ("notes.invalid", 443, "")]


def test_the_service_can_turn_bad_after_some_requests(tmp_path):
    root = plugin_with(
        tmp_path, {"Stop": "for n in 1 2; do curl -so /dev/null -w '%{http_code} ' localhost:1; done"}
    )
    assert fire(root, "--service", "500@1")["handlers"][0]["stdout"] == "200 500 "


def test_a_chunked_body_is_recorded_whole(tmp_path):
    root = plugin_with(tmp_path, {"Stop": "seq 3 | curl -s -T - http://127.0.0.1:7501/"})
    assert fire(root, "--service", "ok")["requests"][0]["body"] == "1\n2\n3\n"


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_a_fake_binary_records_argv_and_stdin(isolation, tmp_path):
    root = plugin_with(tmp_path, {"Stop": "echo note | memo save 'two words' ''"})
    [handler] = fire(root, "--fake", "memo=it's $(saved)", "--isolation", isolation)["handlers"]

    assert handler["stdout"] == "it's $(saved)"
    assert handler["calls"] == [{"argv": ["memo", "save", "two words", ""], "stdin": "note\n"}]


def test_the_input_of_a_jq_that_ended_before_it_came_is_still_seen(tmp_path):
    late = "input=$(cat); { sleep 0.5; echo \"$input\"; } | jq '.cwd |'; exit 0"
    done = hookproof("fire", plugin_with(tmp_path, {"Stop": late}), "Stop", "--format", "json")
    [call] = json.loads(done.stdout)["handlers"][0]["calls"]
    assert json.loads(call["stdin"])["hook_event_name"] == "Stop"
