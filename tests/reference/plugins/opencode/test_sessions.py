"""Sessions as the real host presents them: late, resumed, and never deleted on exit."""

import subprocess

import pytest

from reference.plugins.opencode.support import PROMPT, needs_bun, wait_until

pytestmark = needs_bun
CHILD = {"id": "s2", "parentID": "s1", "title": "Look around (@general subagent)"}
ANSWER = "The totals round down because the cart keeps prices as whole cents."


def stored(api, kind):
    return [entry["text"] for entry in api.get("/api/timeline?project=shop") if entry["kind"] == kind]


def test_a_prompt_that_overtakes_the_creation_registers_the_session_once(start, api):
    host = start()
    host.prompt()
    host.event("session.created")
    assert host.outcome("prompt") == "success"
    assert [request.target for request in api.requests] == ["/health", "/api/sessions", "/api/prompts"]


def test_exit_ends_the_session_and_resuming_reopens_it_and_counts_on(start, api):
    for calls in (2, 4):
        host = start()
        host.prompt()
        assert host.outcome("prompt") == "success"
        assert "ended_at" not in api.get("/api/sessions/s1")
        host.tool("bash")
        host.tool("cortex_cortex_save", {"content": [], "isError": False})
        host.tool("notes_save", {"content": [], "isError": False})
        host.call("dispose")
        assert host.outcome("end") == "success"
        assert api.get("/api/sessions/s1")["summary"] == f"Tool calls: {calls}"
    assert stored(api, "prompt") == [PROMPT, PROMPT]


def test_a_deleted_session_is_not_ended_again_on_exit(start, api):
    host = start()
    host.event("session.created", awaited=False)
    host.event("session.deleted")
    host.call("dispose")
    assert [request.target for request in api.requests][1:] == ["/api/sessions", "/api/sessions/s1/end"]


def test_a_subagent_with_no_creation_event_is_known_by_asking_the_host(start, api):
    host = start(sessions={"s2": CHILD})
    host.prompt(session="s2")
    told = host.system("s2") + host.compact("s2")
    assert api.get("/api/stats")["prompts"] == 0
    assert api.call("GET", "/api/sessions/s2").status == 404
    assert 'session_id "s1"' in told
    assert "session_summary" not in told


def test_a_capture_is_the_answer_without_the_hosts_wrapper(start, api):
    host = start()
    host.task("Done.")
    host.task(ANSWER)
    assert host.outcome("observation") == "success"
    assert [observation["content"] for observation in api.get("/api/observations")] == [ANSWER]
    assert "- [passive] Passive capture from task" in host.compact()


def test_an_attached_file_is_no_part_of_the_prompt(start, api):
    parts = [{"type": "text", "text": PROMPT}, {"type": "text", "text": "KEY=1", "synthetic": True}]
    start().call("chat.message", {"sessionID": "s1"}, {"parts": [*parts, {"type": "file"}]})
    assert wait_until(lambda: stored(api, "prompt")) == [PROMPT]


@pytest.mark.parametrize("origin", ["git@example.com:Till.git", "https://example.com/acme/Till.git/"])
def test_the_project_is_named_after_the_origin(start, tmp_path, origin):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    subprocess.run(["git", "-C", tmp_path / "shop", "remote", "add", "origin", origin], check=True)
    assert 'project "Till"' in start().system()
