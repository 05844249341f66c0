"""Stop words, and the blend of words with meaning."""

import sqlite3
import sys
from contextlib import closing

import pytest

from cortex_ref.memory import Store, database, embeddings
from reference.tools.clients import in_process, titles
from reference.tools.tiny_model import write_model


@pytest.fixture
def path(tmp_path):
    return tmp_path / "c.db"


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "tiny")


@pytest.fixture
def smart(path, model):
    with in_process("local", path) as tools:
        tools.store.embeddings.use("tiny", model)
        yield tools


def found(tools, query, mode="semantic", **options):
    return titles(tools.search(query=query, mode=mode, **options)["results"])


def vectors(tools):
    return [row["vectors"] for row in tools.store.database.rows("SELECT vectors FROM embeddings")]


def save_unredacted(tools, title, content):
    """As the HTTP API does."""
    tools.store.sessions.ensure("s", "shop")
    tools.store.observations.save({"session_id": "s", "project": "shop", "title": title, "content": content})


@pytest.mark.parametrize("kind", ["local", "smart"])
def test_stop_words_find_nothing_unless_they_are_all_there_is(kind, request):
    tools = request.getfixturevalue(kind)
    tools.note("Cache", "What the cache holds is rebuilt. It's quick.")
    tools.note("Hamlet", "To be, or not to be.")
    tools.note("Terse", "Cache keys.")

    for mode in ("auto", "semantic", "multi_hop"):
        assert found(tools, "what is the weather", mode) == found(tools, "IT\u2019S THE WEATHER", mode) == []
        assert found(tools, "to be or not to be", mode) == ["Hamlet"]
        assert found(tools, "what is not", mode) == found(tools, "?!", mode) == []
    assert "only stop words" in tools.search(query="what is not")["matched"]
    assert sorted(found(tools, "what is the cache", vector_weight=0)) == ["Cache", "Terse"]
    assert found(tools, "what is the cache", "direct") == ["Cache"]


def test_a_preview_is_around_the_word_that_matters(local):
    local.note("Long", "the start " * 300 + "a zebra" + " end" * 300)
    for mode in ("direct", "semantic"):
        assert "zebra" in local.search(query="the zebra", mode=mode)["results"][0]["preview"]


def test_with_no_model_the_result_says_that_words_are_matched(local):
    local.note("Car")
    answer = local.search(query="automobile")
    assert answer["results"] == [] and not local.get_status()["capabilities"]["embeddings"]
    assert answer["matched"].startswith("stemmed words") and "no embedding model" in answer["matched"]


def test_a_synonym_is_found_within_the_filter_but_never_by_direct(smart):
    (
        smart.note("Car", project="shop"),
        smart.note("Dog", project="shop"),
        smart.note("Old car", project="blog"),
    )
    for mode in ("auto", "semantic", "multi_hop"):
        assert found(smart, "automobile", mode, project="shop") == ["Car"]
    assert found(smart, "automobile", "direct") == found(smart, "automobile", type="bugfix") == []
    assert smart.search(query="hound")["matched"] == "meaning, by the model tiny, and stemmed words"
    assert smart.get_status()["capabilities"]["embeddings"]


def test_the_weights_decide_the_order(smart):
    smart.note("Words", "automobile dog rain")
    smart.note("Meaning", "car")
    assert found(smart, "automobile") == ["Words", "Meaning"]
    assert found(smart, "automobile", vector_weight=5) == ["Meaning", "Words"]
    assert found(smart, "automobile", lexical_weight=0) == ["Meaning", "Words"]
    assert found(smart, "automobile", vector_weight=0) == ["Words"]


def test_below_the_floor_only_most_of_the_words_or_an_identifier_count(smart, model):
    smart.note("Faint", "car " + "dog " * 5)  # a cosine of 0.196
    smart.note("Rules", "Tabs, never spaces. See ERR_42.")
    assert found(smart, "automobile") == found(smart, "rules of chess") == []
    assert found(smart, "rules on tabs in chess") == found(smart, "why was err_42 seen today") == ["Rules"]
    assert found(smart, "rules on tabs", lexical_weight=0) == []
    smart.store.embeddings.use("tiny", model, floor=0.15)
    assert found(smart, "automobile") == ["Faint"]


def test_a_script_that_the_model_cannot_read_is_matched_by_words(smart, model):
    smart.note("Машина"), smart.note("Car")
    answer = smart.search(query="машина сломалась")
    assert titles(answer["results"]) == ["Машина"] and "cannot read" in answer["matched"]
    assert found(smart, "automobile café") == ["Car"]
    smart.store.embeddings.use("bilingual", write_model(model, ("car машина автомобиль", "dog")))
    assert sorted(found(smart, "автомобиль")) == ["Car", "Машина"]


def test_the_end_of_a_long_memory_is_found(smart, monkeypatch):
    monkeypatch.setattr(embeddings, "_ROWS_PER_READ", 2)
    (
        smart.note("First", "money"),
        smart.note("Long", "dog " * 2000 + "rain " * 100),
        smart.note("Last", "car\0"),
    )
    assert [found(smart, word) for word in ("cash", "drizzle", "automobile")] == [
        ["First"],
        ["Long"],
        ["Last"],
    ]


def test_edits_and_deletions_by_a_process_with_no_model(smart, path):
    edited, deleted = smart.note("Edited", "car"), smart.note("Deleted", "car")
    assert len(found(smart, "automobile")) == 2
    with closing(Store(path)) as other:
        other.observations.update(edited, {"content": "dog"})
        other.observations.delete(deleted)
    assert vectors(smart) == []
    assert (found(smart, "automobile"), found(smart, "hound")) == ([], ["Edited"])


@pytest.mark.parametrize("change", ["edit", "delete", "off"])
def test_a_change_during_embedding_leaves_no_stale_vector(smart, path, monkeypatch, change):
    saved, model = smart.note("Note", "car"), smart.store.embeddings._loaded
    embed = model.embed

    def interrupted(title, content):
        with closing(Store(path)) as other:
            if change == "edit":
                other.observations.update(saved, {"content": "dog"})
            elif change == "delete":
                other.observations.delete(saved)
            else:
                other.embeddings.turn_off()
        return embed(title, content)

    monkeypatch.setattr(model, "embed", interrupted)
    smart.store.embeddings.update()
    assert vectors(smart) == []


@pytest.mark.parametrize("is_in_place", [False, True])
def test_another_model_takes_over_in_every_process(smart, path, model, is_in_place):
    smart.note("Car")
    assert found(smart, "automobile") == ["Car"]
    folder = write_model(model if is_in_place else model.with_name("other"), ("dog", "car wagon"))
    with in_process("local", path) as other:
        if not is_in_place:
            other.store.embeddings.use("other", folder)
        assert found(other, "wagon") == ["Car"]
    assert (found(smart, "wagon"), found(smart, "automobile")) == (["Car"], [])


def test_a_search_embeds_a_few_and_says_how_many_wait(smart, monkeypatch):
    monkeypatch.setattr(embeddings, "PASSAGES_PER_SEARCH", 2)
    for number in range(5):
        smart.note(f"Car {number}")
    assert vectors(smart) == []
    first = smart.search(query="automobile")
    assert titles(first["results"]) == ["Car 4", "Car 3"] and "only words can find: 3" in first["matched"]
    assert len(found(smart, "car for sale cheaply")) == 5
    assert len(found(smart, "automobile")) == 5


def test_a_search_answers_while_another_program_holds_the_database(path, model, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    with in_process("local", path) as tools, closing(sqlite3.connect(path)) as holder:
        tools.note("Car")
        tools.store.embeddings.use("tiny", model)
        tools.store.embeddings.update()
        tools.note("Later car")
        holder.execute("BEGIN IMMEDIATE")
        assert found(tools, "automobile") == ["Car"]


@pytest.mark.parametrize(
    ("title", "content"),
    [
        ("Dog <private>secret</private>", "Nothing."),
        ("Dog", "<private>" + "secret " * 500 + "</private>"),
        ("Dog <private>secret", "<PRIVATE>secret"),
        ("Dog", "[REDACTED]"),
    ],
    ids=["in the title", "over many passages", "unclosed", "already redacted"],
)
def test_a_private_span_is_never_embedded(smart, title, content):
    save_unredacted(smart, title, content)
    save_unredacted(smart, "Dog", "Nothing.")
    assert found(smart, "confidential") == []
    with_span, without = vectors(smart)
    assert with_span == without


def test_a_memory_or_a_query_that_is_all_private(smart):
    save_unredacted(smart, "<private>car</private>", "<private>car</private>")
    smart.note("Car")
    assert (found(smart, "automobile"), found(smart, "<private>automobile</private>")) == (["Car"], [])
    assert smart.store.embeddings.status()["waiting"] == 0


@pytest.mark.parametrize(
    ("loss", "reason"),
    [("extra", "`embeddings` extra is not installed"), ("file", "must hold"), ("bytes", "cannot load")],
)
def test_a_model_that_is_lost_leaves_words_and_comes_back(smart, path, model, monkeypatch, loss, reason):
    smart.note("Car")
    if loss == "extra":
        monkeypatch.delitem(sys.modules, "cortex_ref.memory.embedding_model")
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    elif loss == "file":
        (model / "model.onnx").unlink()
    else:
        (model / "model.onnx").write_text("cut short")
    with in_process("local", path) as tools:
        tools.note("Dog")
        answer = tools.search(query="car for sale")
        assert titles(answer["results"]) == ["Car"]
        assert answer["matched"].startswith("stemmed words") and reason in answer["matched"]
        assert not tools.get_status()["capabilities"]["embeddings"]
        monkeypatch.undo()
        write_model(model)
        assert found(tools, "hound") == ["Dog"]
