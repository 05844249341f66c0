"""The server contracts hold for the fake and the real reference, and fail a server with one fault."""

import json
import re
import socket
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from hookproof import check
from hookproof.fakes.http import FakeService, Reply
from hookproof_contracts.cortex.fake import TOKEN, FakeCortex
from hookproof_contracts.cortex.server.suite import SUITE
from support import hookproof, problems


def changing(route, change):
    def fault(fake, request):
        reply = fake(request)
        matches = re.search(route, f"{request.method} {request.target}")
        return Reply(*change(reply.status, reply.body)) if matches else reply

    return fault


def with_extra_key(status, body):
    return status, json.dumps({**json.loads(body), "extra": 1}).encode()


FAULTS = {
    "health": changing("/health", lambda status, _: (status, b"ok")),
    "sessions": changing("/api/sessions$", lambda status, body: (500 if status == 409 else status, body)),
    "end": changing("/end", with_extra_key),
    "prompts": changing("/api/prompts", with_extra_key),
    "observations": changing(
        "GET /api/obs", lambda status, body: (status, b"null" if json.loads(body) == [] else body)
    ),
    "search": changing("q=%2A", lambda *_: (500, b"{}")),
    "bad-input": changing("POST /api/obs", lambda status, body: (500 if status == 400 else status, body)),
    "token": lambda fake, request: fake(replace(request, headers={"x-api-key": TOKEN})),
}


@contextmanager
def serving(fault=lambda fake, request: fake(request)):
    fake = FakeCortex()
    fake.require_token()
    with closing(FakeService(lambda request: fault(fake, request))) as service:
        yield f"http://127.0.0.1:{service.listen(socket.create_server(('127.0.0.1', 0)))}"


@pytest.mark.parametrize("target", ["cortex-ref:memory", "cortex-ref:memory-server", "cortex-ref:serve"])
def test_the_fake_and_the_reference_meet_one_description(target):
    assert check([target]).counts == {"pass": len(SUITE.load())}


@pytest.mark.parametrize("name", [contract.id.rpartition(".")[2] for contract in SUITE.load()])
def test_each_contract_fails_the_server_meant_for_it_and_no_other_does(name, monkeypatch):
    monkeypatch.setenv("CORTEX_HTTP_TOKEN", TOKEN)
    with serving(FAULTS[name]) as url:
        found = problems(check([url], suites=["cortex-memory"]))
    assert [(result.contract, result.status) for result in found] == [(f"cortex.server.{name}", "fail")]


def test_a_url_is_written_to_only_on_request_and_its_troubles_are_named():
    with serving() as url:
        unasked = hookproof("check", url)
        no_token = hookproof("check", url, "--suite", "cortex-memory", env={"CORTEX_HTTP_TOKEN": ""})
    gone = hookproof("check", url, "--suite", "cortex-memory")
    exposed = hookproof(
        "check", "http://memory.invalid", "--suite", "cortex-memory", env={"CORTEX_HTTP_TOKEN": "t"}
    )

    assert unasked.returncode == 2 and "--suite cortex-memory" in unasked.stderr
    assert no_token.returncode == 2 and "set CORTEX_HTTP_TOKEN" in no_token.stderr
    assert gone.returncode == 127 and "No server can be reached" in gone.stdout
    assert exposed.returncode == 2 and "plain HTTP" in exposed.stderr
