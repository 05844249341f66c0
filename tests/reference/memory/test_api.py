import json
from datetime import UTC, datetime
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex_ref.memory import Store
from reference.support import OBSERVATION, SESSION, RecordingApi, seeded

words = st.text(min_size=1, max_size=40).filter(str.strip)


def test_a_session_ends_once_and_can_be_reopened(api, clock):
    clock.start = datetime(2030, 1, 2, 3, 4, 5, 999, UTC).timestamp()
    created = api.call("POST", "/api/sessions", SESSION)
    assert (created.status, created.json()) == (201, SESSION | {"started_at": "2030-01-02T03:04:05Z"})
    assert api.call("POST", "/api/sessions", SESSION).status == 409
    assert api.call("POST", "/api/sessions/s1/end", {"summary": "Done"}).json() == {"status": "ended"}
    assert api.call("POST", "/api/sessions/s1/end", {}).status == 409
    assert api.get("/api/sessions/s1")["ended_at"] == "2030-01-02T03:04:05Z"
    assert api.call("POST", "/api/sessions/s1/reopen").json() == created.json() | {"summary": "Done"}
    assert api.call("POST", "/api/sessions/s1/end", {"summary": ""}).status == 200
    assert api.get("/api/sessions/s1")["summary"] == "Done"


def test_a_given_start_is_stored_in_utc(api):
    created = api.call("POST", "/api/sessions", SESSION | {"started_at": "2030-01-02T09:00:00.5+09:00"})
    assert created.json()["started_at"] == "2030-01-02T00:00:00Z"


def test_a_prompt_reply_has_exactly_five_keys(api):
    api.save()
    prompt = api.call("POST", "/api/prompts", OBSERVATION | {"truncated": False})
    assert prompt.status == 201
    assert set(prompt.json()) == {"id", "content", "project", "session_id", "created_at"}


@seeded
@given(session_id=words, project=words, content=words)
def test_text_comes_back_as_sent(session_id, project, content):
    api = RecordingApi(Store())
    content += " <private>kept</private>\n"
    api.call("POST", "/api/sessions", SESSION | {"id": session_id})
    assert api.get(f"/api/sessions/{quote(session_id, safe='')}")["id"] == session_id
    api.save(session_id=session_id, project=project, content=content)
    assert [each["content"] for each in api.get(f"/api/observations?{urlencode({'project': project})}")] == [
        content
    ]


def test_lists_are_filtered_paged_and_newest_first(api, clock):
    assert api.get("/api/observations") == []
    for title, clock.seconds_ago in [("middle", 20), ("new", 10), ("old", 30)]:
        api.save(title=title, type="decision")
    api.save(title="elsewhere", project="blog", scope="personal", tags=["a"])

    def titles(query):
        return [each["title"] for each in api.get(f"/api/observations?{query}")]

    assert titles("project=shop") == titles("type=decision") == ["new", "middle", "old"]
    assert titles("project=shop&limit=1&offset=1") == ["middle"]
    assert titles("scope=personal") == ["elsewhere"]
    assert api.get("/api/observations/4")["tags"] == ["a"]
    assert "tags" not in api.get("/api/observations/1")


def test_a_list_holds_20_by_default_and_100_at_most(api):
    for _ in range(101):
        api.save()
    assert [len(api.get(f"/api/observations{query}")) for query in ("", "?limit=500")] == [20, 100]


def test_a_topic_is_edited_in_place_and_its_past_is_kept(api):
    first = api.save(topic_key="Cart Totals", content="before").json()
    second = api.save(topic_key="cart-totals", content="after").json()
    assert (second["id"], second["topic_key"], second["content"]) == (first["id"], "cart-totals", "after")
    (revision,) = api.store.database.rows("SELECT observation FROM revisions")
    assert json.loads(revision["observation"]) == first
    assert api.get("/api/search?q=before") == []
    assert api.save(topic_key="cart-totals", scope="personal").json()["id"] != first["id"]


@pytest.mark.parametrize(
    ("kind", "age", "saved"), [("manual", 900, 1), ("manual", 901, 2), ("passive", 0, 2)]
)
def test_only_a_recent_manual_twin_is_merged(api, clock, kind, age, saved):
    clock.seconds_ago = age
    api.save(type=kind, content="two words")
    clock.seconds_ago = 0
    api.save(type=kind, content=" two\nwords ")
    assert api.get("/api/stats")["observations"] == saved


def test_search_ranks_stems_and_shows_the_match(api):
    api.save(title="Notes", content="é" * 3000 + " rounding " + "é" * 3000)
    api.save(title="Rounding", content="See the cart.")
    api.save(title="Rounding", project="blog")
    api.save(title="Other", content="Nothing here.")
    best, long = api.get("/api/search?q=rounding&project=shop")
    assert best["title"] == "Rounding"
    assert "rounding" in long["content"]
    assert len(long["content"].encode()) <= 1200
    assert len(api.get("/api/search?q=rounds")) == 3
    assert [each["title"] for each in api.get("/api/search?q=*&limit=1")] == ["Other"]


@seeded
@given(st.lists(st.sampled_from([*'"*():^-+{}\0 é', " OR ", " NOT ", "NEAR(", "title:"]), max_size=8))
def test_search_syntax_stays_text(pieces):
    api = RecordingApi(Store())
    noise = "".join(pieces)
    api.save(content=f"needle {noise}")
    api.save(content=f"haystack {noise}")
    assert [each["id"] for each in api.get(f"/api/search?{urlencode({'q': f'needle {noise}'})}")] == [1]


def test_administration(api):
    api.save(topic_key="cart")
    api.save(topic_key="cart")
    api.call("POST", "/api/prompts", OBSERVATION)
    assert [each["kind"] for each in api.get("/api/timeline?project=shop")] == [
        "observation",
        "prompt",
        "session",
    ]
    assert api.call("DELETE", "/api/observations/1").json() == {"status": "deleted"}
    assert api.get("/api/search?q=cart") == api.store.database.rows("SELECT * FROM revisions") == []
    counts = {"sessions": 1, "prompts": 1, "observations": 0}
    assert api.get("/api/stats") == counts | {"projects": ["shop"], "schema_version": 3}
    assert api.save().json()["id"] == 2


@pytest.mark.parametrize(
    ("line", "body", "status", "code", "cause"),
    [
        ("POST /api/sessions", b"{", 400, "invalid_json", "not JSON"),
        ("POST /api/sessions", [], 400, "invalid_json", "object"),
        ("POST /api/sessions", b'"\xff"', 400, "invalid_utf8", "UTF-8"),
        ("POST /api/sessions", {"id": "s2", "project": "p"}, 400, "validation", "directory"),
        ("POST /api/sessions", SESSION | {"started_at": "2030-01-01T00:00:00"}, 400, "validation", "zone"),
        ("POST /api/sessions/s1/end", None, 400, "invalid_json", "not JSON"),
        ("POST /api/sessions/s2/end", {}, 404, "not_found", "session"),
        ("POST /api/sessions/s2/reopen", {}, 404, "not_found", "session"),
        ("POST /api/prompts", OBSERVATION | {"content": " "}, 400, "validation", "content"),
        ("POST /api/prompts", OBSERVATION | {"session_id": "s2"}, 404, "not_found", "session"),
        ("POST /api/observations", OBSERVATION | {"session_id": "s2"}, 404, "not_found", "session"),
        ("POST /api/observations", OBSERVATION | {"title": "é" * 101}, 400, "validation", "200"),
        ("POST /api/observations", OBSERVATION | {"content": "x" * 65537}, 400, "validation", "65536"),
        ("POST /api/observations", OBSERVATION | {"x": "x" * 2**20}, 400, "invalid_request", "1048576"),
        ("POST /api/observations", OBSERVATION | {"title": "\ud800"}, 400, "invalid_utf8", "title"),
        ("POST /api/observations", OBSERVATION | {"title": 7}, 400, "validation", "title"),
        ("POST /api/observations", OBSERVATION | {"type": "gossip"}, 400, "validation", "passive"),
        ("POST /api/observations", OBSERVATION | {"confidence": 2}, 400, "validation", "confidence"),
        ("POST /api/observations", OBSERVATION | {"tags": "a,b"}, 400, "validation", "tags"),
        ("GET /api/observations?limit=-1", None, 400, "validation", "limit"),
        ("GET /api/observations/9999999999999999999", None, 400, "invalid_id", "id"),
        ("DELETE /api/observations/2", None, 404, "not_found", "2"),
        ("GET /api/sessions/%ff", None, 400, "invalid_utf8", "path"),
        ("GET /api/search", None, 400, "validation", "q"),
        ("PUT /api/observations", None, 405, "invalid_request", "GET, POST"),
        ("GET /api", None, 404, "not_found", "route"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(api, line, body, status, code, cause):
    api.save()
    before = api.get("/api/timeline?project=shop"), api.get("/api/sessions/s1")
    response = api.call(*line.split(), body)
    assert (response.status, response.json()["code"]) == (status, code)
    assert cause in response.json()["error"]
    assert (api.get("/api/timeline?project=shop"), api.get("/api/sessions/s1")) == before


def test_a_token_guards_everything_but_health(api):
    api.token = "sesame"
    assert api.get("/health") == {"status": "ok"}
    for headers in ({}, {"Authorization": "Bearer sésame"}, {"Authorization": "Basic sesame"}):
        refused = api.call("GET", "/%61pi/stats", headers=headers)
        assert refused.status == 401
        assert "WWW-Authenticate" in refused.headers
    for headers in ({"authorization": "Bearer sesame"}, {"X-API-Key": "sesame"}):
        assert api.call("GET", "/api/stats", headers=headers).status == 200
