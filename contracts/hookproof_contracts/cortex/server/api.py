"""What the plugins rely on a server to do."""

import json
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from urllib.parse import quote, urlencode

from hookproof import Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof_contracts.cortex.names import WIRE_FORMAT
from hookproof_contracts.cortex.server.evidence import UUID, HttpAnswer, ServerEvidence
from hookproof_contracts.cortex.server.suite import SUITE

_AWKWARD = 'It\'s "quoted", 100% é 🙂\nand ends a line\n'


class _Unexpected(Exception):
    """The first wrong answer ends a conversation, since later steps build on it."""


def _contract(id: str, rule: str) -> Callable[[Callable[[ServerEvidence], None]], object]:
    """Conversations take turns, since `prepare` waits for each: the server may be the user's own."""

    def register(conversation: Callable[[ServerEvidence], None]) -> object:
        @SUITE.contract(
            id, rule, source=WIRE_FORMAT, prepare=lambda server: server.hold(id, conversation).exception()
        )
        def judge(server: ServerEvidence) -> Iterator[Finding]:
            try:
                server.hold(id, conversation).result()
            except _Unexpected as wrong:
                yield Finding(wrong.args[0], fix=f"answer {wrong.args[1]}")

        return judge

    return register


def _expect(
    answer: HttpAnswer, statuses: int | tuple[int, ...], holds: object = True, what: str = ""
) -> HttpAnswer:
    allowed = (statuses,) if isinstance(statuses, int) else statuses
    if answer.status not in allowed or not holds:
        wanted = " or ".join(map(str, allowed)) + (f" with {what}" if what else "")
        got = f"{answer.status} {excerpt(json.dumps(answer.body), 100)}" if answer.status else "no answer"
        raise _Unexpected(f"{excerpt(answer.asked, 80)} gives {got}; expected {wanted}.", wanted)
    return answer


def _repeats(answer: HttpAnswer, sent: dict[str, str]) -> bool:
    return all(answer[key] == value for key, value in sent.items())


def _is_time(value: object) -> bool:
    with suppress(ValueError):
        return isinstance(value, str) and datetime.fromisoformat(value).tzinfo is not None
    return False


def _is_id(value: object) -> bool:
    """A UUID in server mode."""
    return value > 0 if isinstance(value, int) else bool(re.fullmatch(UUID, str(value)))


def _new_session(server: ServerEvidence) -> tuple[dict[str, str], str]:
    sent = {"id": f"a b/{uuid.uuid4()}", "project": server.new_project(), "directory": "/work/é"}
    created = server.ask("POST", "/api/sessions", sent)
    _expect(
        created, 201, _repeats(created, sent) and _is_time(created["started_at"]), "the session and its start"
    )
    return sent, f"/api/sessions/{quote(sent['id'], safe='')}"


def _save(
    server: ServerEvidence, session: dict[str, str], title: str, content: str = "A note."
) -> HttpAnswer:
    sent = {"session_id": session["id"], "project": session["project"], "title": title, "content": content}
    return server.ask(
        "POST", "/api/observations", {**sent, "type": "passive", "scope": "project", "truncated": False}
    )


def _titles(answer: HttpAnswer) -> list[object] | None:
    is_list = isinstance(answer.body, list) and all(isinstance(item, dict) for item in answer.body)
    return [item.get("title") for item in answer.body] if is_list else None


@_contract("cortex.server.health", "/health answers ok, and needs no token.")
def health(server: ServerEvidence) -> None:
    answer = server.ask("GET", "/health", headers={"accept": "*/*"})
    _expect(answer, 200, answer["status"] == "ok", '{"status":"ok"}')


@_contract(
    "cortex.server.sessions", "A session can be created and read back. A second one with its id gets 409."
)
def sessions(server: ServerEvidence) -> None:
    sent, path = _new_session(server)
    _expect(server.ask("POST", "/api/sessions", {**sent, "directory": "/other"}), 409)
    read = server.ask("GET", path)
    _expect(read, 200, _repeats(read, sent) and read["ended_at"] is None, "the first session, still open")
    _expect(server.ask("GET", f"{path}-unknown"), 404)
    _expect(server.ask("POST", "/api/sessions", {"id": f"{sent['id']}-2"}), 400)


@_contract("cortex.server.end", "A session ends once, and still takes writes afterwards.")
def end(server: ServerEvidence) -> None:
    session, path = _new_session(server)
    ended = server.ask("POST", f"{path}/end", {})
    _expect(ended, 200, ended.body == {"status": "ended"}, 'exactly {"status":"ended"}')
    read = server.ask("GET", path)
    _expect(read, 200, _is_time(read["ended_at"]), "`ended_at`")
    _expect(server.ask("POST", f"{path}/end", {}), 409)
    _expect(server.ask("POST", f"{path}-unknown/end", {}), 404)
    _expect(_save(server, session, "After the end"), 201)


@_contract("cortex.server.prompts", "A prompt comes back with exactly its five keys.")
def prompts(server: ServerEvidence) -> None:
    session, _ = _new_session(server)
    sent = {"session_id": session["id"], "project": session["project"], "content": _AWKWARD}
    saved = server.ask("POST", "/api/prompts", sent)
    is_exact = _repeats(saved, sent) and set(saved.body) == {*sent, "id", "created_at"}
    _expect(saved, 201, is_exact, "the text as sent, `id` and `created_at`, and no other key")
    _expect(server.ask("POST", "/api/prompts", {**sent, "content": ""}), 400)
    _expect(server.ask("POST", "/api/prompts", {**sent, "session_id": "unknown"}), 404)


@_contract(
    "cortex.server.observations", "Observations are kept as sent, and listed by project, newest first."
)
def observations(server: ServerEvidence) -> None:
    (session, _), (other, _) = _new_session(server), _new_session(server)
    listing = f"/api/observations?{urlencode({'project': session['project']})}"
    empty = server.ask("GET", listing)
    _expect(empty, 200, empty.body == [], "[]")
    first = _save(server, session, "First", _AWKWARD)
    has_id = _is_id(first["id"]) and _is_time(first["created_at"])
    _expect(first, 201, has_id and first["content"] == _AWKWARD, "the text as sent, an id and a time")
    _expect(_save(server, session, "Second"), 201)
    _expect(_save(server, other, "Another project's"), 201)
    for query, expected in (("", ["Second", "First"]), ("&limit=1", ["Second"])):
        listed = server.ask("GET", listing + query)
        _expect(listed, 200, _titles(listed) == expected, f"the titles {expected}")
    _expect(_save(server, {**session, "id": "unknown"}, "Orphan"), (400, 404))


@_contract("cortex.server.search", "Search finds a project's words, lists all for `*`, and takes any text.")
def search(server: ServerEvidence) -> None:
    session, _ = _new_session(server)
    _expect(_save(server, session, "Cache", "The zebra cache is rebuilt."), 201)

    def find(text: str) -> HttpAnswer:
        return server.ask("GET", f"/api/search?{urlencode({'q': text, 'project': session['project']})}")

    for text, expected in (("zebra", ["Cache"]), ("*", ["Cache"]), ("giraffe", [])):
        found = find(text)
        _expect(found, 200, _titles(found) == expected, f"the titles {expected}")
    _expect(find('zebra" OR (NEAR: -'), 200)
    _expect(server.ask("GET", "/api/search"), 400)


@_contract(
    "cortex.server.bad-input", "A malformed or oversized body gets an error in JSON, and stores nothing."
)
def bad_input(server: ServerEvidence) -> None:
    session, _ = _new_session(server)
    malformed = server.ask("POST", "/api/observations", b"{")
    _expect(malformed, 400, malformed["error"] and malformed["code"], "`error` and `code`")
    _expect(_save(server, session, "Too long", "x" * 70_000), (400, 413))
    _expect(_save(server, session, "Far too long", "x" * 1_100_000), (400, 413))
    listed = server.ask("GET", f"/api/observations?{urlencode({'project': session['project']})}")
    _expect(listed, 200, not listed.body, "no observation")


@_contract(
    "cortex.server.token", "With a token set, the API takes it in either header and refuses anything else."
)
def token(server: ServerEvidence) -> None:
    if not server.token:
        raise NotExercised("No token is set.")
    listing = f"/api/observations?project={server.new_project()}"
    _expect(server.ask("GET", listing), 200)
    _expect(server.ask("GET", listing, headers={"x-api-key": server.token}), 200)
    for headers in ({"accept": "*/*"}, {"authorization": f"Bearer {server.token}x"}):
        _expect(server.ask("GET", listing, headers=headers), 401)
