"""The memory and graph tools, called by the official client, with both kinds of id."""

import json
import uuid
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortex_ref.memory import search
from reference.support import SESSION, seeded
from reference.tools.clients import in_process, titles


def unknown_id(tools):
    return str(uuid.uuid4()) if tools.store.mode == "server" else 999


def everything(tools):
    tables = ("sessions", "observations", "revisions", "relations", "handoffs", "public_ids")
    return [tools.store.database.rows(f"SELECT * FROM {table}") for table in tables]


def test_a_save_is_read_back_whole(tools):
    result = tools.result(
        "save", title="Cart", content="It's <b>é</b>\n", project="shop", tags="a, b,", type=None
    )
    [(key, saved)] = result.structured_content["observation_ref"].items()
    read = tools.get_observation(id=saved)

    assert json.loads(result.content[0].text) == result.structured_content
    assert (key, saved) == (
        ("local_id", 1) if tools.store.mode == "local" else ("public_id", str(uuid.UUID(saved)))
    )
    assert (read["id"], read["content"], read["tags"]) == (saved, "It's <b>é</b>\n", ["a", "b"])
    assert (read["type"], read["session_id"]) == ("manual", "manual-save-shop")
    assert tools.save(title="Cart", content="It's <b>é</b>", project="shop")["status"] == "replayed"


def test_a_save_takes_the_project_of_its_session(local):
    local.store.sessions.create(SESSION)
    assert local.get_observation(id=local.note("A", session_id="s1"))["project"] == "shop"
    assert local.get_observation(id=local.note("B"))["project"] == "default"


def test_upsert_and_update_keep_revisions(tools):
    saved = tools.note("Cart", "First.", topic_key="Cart Totals")
    assert tools.save(title="Cart", content="Second.", topic_key="cart-totals")["status"] == "updated"
    for _ in range(2):
        tools.update(id=saved, content="Third.", type="decision")

    read, past = tools.get_observation(id=saved), tools.revision_history(observation_id=saved)["revisions"]
    assert (read["title"], read["content"], read["type"]) == ("Cart", "Third.", "decision")
    assert [(each["id"], each["content"]) for each in past] == [(saved, "Second."), (saved, "First.")]
    assert len(tools.revision_history(observation_id=saved, limit=1.0)["revisions"]) == 1
    assert [len(tools.search(query=word)["results"]) for word in ("third", "first")] == [1, 0]
    assert tools.error("update", id=tools.note("Other"), topic_key="cart-totals").startswith("conflict")


def test_context_shows_the_latest_and_a_summary_leaves_the_session_open(tools):
    tools.store.sessions.create(SESSION)
    for number in range(6):
        tools.store.sessions.add_prompt({"session_id": "s1", "project": "shop", "content": f"{number}" * 400})
    tools.note("Mine", project="shop", scope="personal", session_id="s1")
    tools.note("Elsewhere", project="blog")
    tools.session_summary(content="Goal: ship.", project="shop", session_id="s1")
    seen = tools.context(project="shop")

    assert titles(seen["observations"]) == ["Session summary: shop", "Mine"]
    assert seen["observations"][0]["type"] == "session_summary"
    assert [prompt["content"] for prompt in seen["prompts"]] == [f"{n}" * 300 for n in (5, 4, 3, 2, 1)]
    assert [(each["id"], "ended_at" in each) for each in seen["sessions"]] == [("s1", False)]
    assert titles(tools.context(scope="personal")["observations"]) == ["Mine"]


def test_each_search_mode(tools):
    both, _ = tools.note("Retries", "Retrying payments."), tools.note("Payments", "Payment, payment.")
    near, far, foreign = tools.note("Near"), tools.note("Far"), tools.note("Foreign", project="blog")
    for start, end in ((both, near), (far, near), (both, foreign)):
        tools.relate(from_id=start, to_id=end, relation_type="references")

    def found(query, **options):
        return titles(tools.search(query=query, project="default", **options)["results"])

    assert found("retry payment") == found("retry payment", mode="direct") == ["Retries"]
    assert found("retry payment", mode="semantic") == ["Retries", "Payments"]
    assert found("retry payment", mode="semantic", vector_weight=0) == ["Retries"]
    assert (found("retry zebra", mode="direct"), found("retry zebra")) == ([], ["Retries"])
    assert found("retry", graph_expand=True) == ["Retries", "Near"]
    assert found("retry", mode="multi_hop") == ["Retries", "Near", "Far"]
    assert (found("*", limit=1), found("retry", type="bugfix")) == (["Far"], [])
    assert "stemmed words" in tools.search(query="retry", mode="semantic")["matched"]


def test_punctuation_parts_words_but_not_names(local):
    local.note("Cache", "the redis cache expires hourly, see cache_key.py")
    local.note("Other", "py key cache")
    for query in ("redis,hourly", "hourly/redis", "redis-hourly", "(redis);hourly.", "cache_key.py"):
        assert titles(local.search(query=query, mode="direct")["results"]) == ["Cache"]
    assert local.search(query="redis,zebra", mode="direct")["results"] == []


def test_a_word_is_found_inside_a_sentence_with_no_spaces(local):
    local.note("Inside", "東京のキャッシュは毎時更新されます。 Retries")
    local.note("Alone", "キャッシュ")
    local.note("Elsewhere", "大阪のキャッシュ", project="blog")

    def found(query):
        return titles(local.search(query=query, mode="direct", project="default")["results"])

    assert found("キャッシュ") == ["Alone", "Inside"]
    assert found("更新、東京") == found("更新 retry") == ["Inside"]
    assert found("更新 大阪") == found("更新 zebra") == []


def test_a_query_with_no_project_gets_the_rules_of_all():
    with in_process("server") as tools:
        tools.save_rule(title="No floats", content="Use cents.", project="shop")
        context = tools.resolve_query(query="cents")["project_context"]
    assert (context["project"], titles(context["rules"])) == ("", ["No floats"])


def test_search_gives_at_most_50_previews_around_the_match(local):
    for number in range(51):
        local.note(f"Note {number}", "x " * 1000 + "zebra" + " y" * 1000)
    results = local.search(query="zebra", limit=10**30)["results"]
    assert len(results) == 50 and len(results[0]["preview"]) == 300 and "zebra" in results[0]["preview"]


def test_a_common_word_is_still_required(local, monkeypatch):
    monkeypatch.setattr(search, "COMMON_MATCHES", 2)
    for title in ("big cat", "big dog", "big zebra", "a zebra"):
        local.note(title)
    assert titles(local.search(query="big zebra")["results"]) == ["big zebra"]
    assert len(local.search(query="big giraffe")["results"]) == 3


def test_search_text_stays_text():
    pieces = st.sampled_from(
        ['"', "'", "*", "(", ")", " ", "-", "^", ":", "\0", "NEAR", "OR", "NOT", "title", "é"]
    )
    with in_process() as tools:
        tools.note("Zebra", "Stripes.")

        @seeded
        @given(
            st.lists(pieces, min_size=1).map("".join), st.sampled_from(["direct", "semantic", "multi_hop"])
        )
        def finds_only_its_words(text, mode):
            assert tools.search(query=f"giraffe {text} zeb*", mode=mode)["results"] == []

        finds_only_its_words()
        assert tools.search(query="giraffe OR zebra", mode="direct")["results"] == []


def test_neighbours_links_and_the_shortest_path(tools):
    a, b, c, d, alone = (tools.note(title) for title in "abcde")
    for start, end in ((a, b), (c, b), (c, d)):
        tools.relate(from_id=start, to_id=end, relation_type="follows")
    changed = tools.relate(from_id=a, to_id=b, relation_type="follows", weight=7, reasoning="Why.")
    around = tools.graph(observation_id=a, depth=2)
    links = tools.graph(observation_id=a, depth=2, format="relationships")["relationships"]

    assert [(n["id"], n["depth"], n["via"]) for n in around["neighbours"]] == [(b, 1, a), (c, 2, b)]
    assert not around["truncated"] and tools.graph(observation_id=b, max_results=1)["truncated"]
    assert links[0] == changed and [(k["from_id"], k["weight"]) for k in links] == [(a, 7), (c, 1)]
    assert tools.graph_path(from_id=a, to_id=d) == [a, b, c, d]
    assert tools.graph_path(from_id=a, to_id=d, max_depth=2) == tools.graph_path(from_id=a, to_id=alone) == []
    assert "raise max_visited" in tools.error("graph_path", from_id=a, to_id=d, max_visited=2)
    tools.relate(from_id=d, to_id=a, relation_type="supersedes")
    assert tools.graph_path(from_id=a, to_id=d) == [a, d]
    tools.store.observations.delete(tools.store.ids.row(d))
    assert titles(tools.graph(observation_id=a)["neighbours"]) == ["b"]


def test_a_handoff_is_written_once_with_its_link(tools):
    earlier = tools.save(title="Plan", content="A plan.")["observation_ref"]
    sent = {
        "observation": {"title": "Done", "content": "All."},
        "relation": {"target": earlier, "type": "follows"},
    }
    first = tools.handoff(idempotency_key="k", **sent)
    [saved], before = first["observation_ref"].values(), everything(tools)
    again = sent | {"observation": {"content": "All.", "title": "Done", "confidence": 1.0}}

    assert first["status"] == "created"
    assert tools.handoff(idempotency_key="k", **again) == first | {"status": "replayed"}
    assert tools.error("handoff", idempotency_key="k", capability_tuple=[1], **sent).startswith("conflict")
    assert titles(tools.graph(observation_id=saved)["neighbours"]) == ["Plan"]
    assert everything(tools) == before
    tools.store.observations.delete(tools.store.ids.row(saved))
    assert "has been deleted" in tools.error("handoff", idempotency_key="k", **sent)


def test_a_handoff_needs_its_session_only_locally(tools):
    result = tools.result(
        "handoff", idempotency_key="k", observation={"title": "T", "content": "C", "session_id": "new"}
    )
    assert result.is_error == (tools.store.mode == "local")


def test_rules_by_project_and_topic(tools):
    tools.save_rule(title="No floats", content="Old.", project="shop")
    assert tools.save_rule(title="No floats", content="Use cents.", project="shop")["status"] == "updated"
    tools.save_rule(title="Be brief", content="Please.", scope="personal", topic_key="style")
    for end in "ab":
        tools.save_rule(title="x" * 150 + end, content="Long.", project="blog")
    tools.note("No rule", project="shop", type="pattern")

    assert [rule["content"] for rule in tools.get_rules(project="shop")["rules"]] == ["Use cents.", "Please."]
    assert titles(tools.get_rules(topic="Style")["rules"]) == ["Be brief"]
    assert len(tools.get_rules()["rules"]) == 4


def test_the_digest_in_each_format_and_within_its_size(tools):
    tools.save_rule(title="A & <B>", content="Rule\x01 text.")
    tools.note("Decided", "d" * 200, type="decision")
    tools.note("Fixed", "f" * 200, type="bugfix")
    tools.note("Chatter")

    tree = ElementTree.fromstring(tools.text("get_agent_context"))
    assert [each.text for each in tree.iter("title")] == ["A & <B>", "Decided", "Fixed"]
    assert titles(tools.get_agent_context(format="json")["fixes"]) == ["Fixed"]
    assert "## Decisions\n- **Decided**" in tools.text("get_agent_context", format="markdown")
    short = tools.text("get_agent_context", format="compact", max_tokens=50)
    assert len(short) <= 200 and "A & <B>" in short and short.endswith("left out: 2")


def test_status(tools):
    tools.note("One")
    status = tools.get_status()
    assert (status["mode"], status["tools"]) == (tools.store.mode, tools.names())
    assert (status["profiles"], status["stored"]["observations"]) == (
        {"agent": 22, "dev": 11, "minimal": 5},
        1,
    )


def test_bad_calls_name_their_cause_and_change_nothing(tools):
    saved, unknown, note = tools.note("Kept"), unknown_id(tools), {"title": "T", "content": "C"}
    key, wrong_form = ("public_id", 1) if isinstance(saved, str) else ("local_id", str(uuid.uuid4()))
    before = everything(tools)
    calls = [
        ("save", {}, "title and content must be given"),
        ("save", note | {"title": " ", "project": "new"}, "title is required"),
        ("save", note | {"title": "é" * 101}, "the limit is 200"),
        ("save", note | {"type": "gossip"}, "type must be one of manual, "),
        ("save", note | {"confidence": 2}, "confidence must be at most 1"),
        ("save", note | {"tags": ["a"]}, "tags must be of type string"),
        ("search", {"query": "a", "limit": True}, "limit must be of type integer"),
        ("search", {"query": "a", "lexical_weight": 0, "vector_weight": 0}, "not both be 0"),
        ("get_observation", {"id": unknown}, f"not_found: no observation has the id {unknown}"),
        ("get_observation", {"id": wrong_form}, "validation: id must be"),
        ("get_observation", {"id": 2**70}, "id must be"),
        ("revision_history", {"id": saved}, "takes no 'id'; it takes observation_id, limit"),
        ("update", {"id": saved}, "at least one field"),
        ("update", {"id": saved, "title": "New", "content": ""}, "content is required"),
        ("relate", {"from_id": saved, "to_id": saved, "relation_type": "follows"}, "itself"),
        ("relate", {"from_id": saved, "to_id": unknown, "relation_type": "follows"}, "not_found"),
        ("graph", {"observation_id": unknown}, "not_found"),
        ("graph", {"observation_id": saved, "depth": 11}, "depth must be at most 10"),
        ("graph_path", {"from_id": unknown, "to_id": unknown}, "not_found"),
        ("save_rule", {"title": "T", "content": "", "project": "new"}, "content is required"),
        (
            "handoff",
            {"idempotency_key": "k", "observation": {"title": "T"}},
            "observation.content must be given",
        ),
        (
            "handoff",
            {
                "idempotency_key": "k",
                "observation": note,
                "relation": {"target": {key: unknown}, "type": "follows"},
            },
            "not_found",
        ),
    ]
    for name, arguments, cause in calls:
        assert cause in tools.error(name, **arguments)
    assert everything(tools) == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("relate", "needs the profile agent or dev"),
        ("get_skill", "needs server mode"),
        ("nope", "no tool is named"),
    ],
)
def test_a_tool_that_is_not_offered_cannot_be_called(name, cause):
    from mcp import MCPError

    with in_process(profile="minimal") as tools, pytest.raises(MCPError, match=cause):
        tools.result(name)
