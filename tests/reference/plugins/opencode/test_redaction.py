"""Redaction, through the hooks of one plugin process, against what the generator knows it hid."""

import json
import re
import threading
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortex_ref.memory import Store
from cortex_ref.memory.server import HttpServer
from reference.plugins.opencode.support import needs_bun, running, wait_until
from reference.support import RecordingApi, seeded

pytestmark = needs_bun
LEAD = "This opening makes any text long enough for the plugin to keep it: "
SECRET = "hunter2"

name = st.lists(st.booleans(), min_size=7, max_size=7).map(
    lambda upper: "".join(
        letter.upper() if up else letter for letter, up in zip("private", upper, strict=True)
    )
)
space = st.sampled_from(["", " ", "\n", "\t "])
attributes = st.sampled_from(["", f" why={SECRET}", f' a="x>{SECRET}" b', f" a=1 bc = '</private>{SECRET}'"])
opener = st.builds("<{}{}{}{}>".format, space, name, attributes, space)
closer = st.builds("<{}/{}{}{}>".format, space, space, name, space)
near_misses = ["<privateer>", "<private-key>", "</privately>", "a < b >", "private", "</private x>"]
public = st.sampled_from([*near_misses, " ", "\r\n", "é", "😀", '"\\', "word", "é😀" * 160, "x" * 930])
hidden = st.recursive(
    st.one_of(st.just(SECRET), public),
    lambda inner: st.builds("{}{}{}".format, opener, st.lists(inner, max_size=3).map(SECRET.join), closer),
    max_leaves=4,
)
span = st.builds("{}{}{}{}".format, opener, hidden, st.just(SECRET), closer)
# Each piece is what is typed and what may be sent.
pieces = st.lists(
    st.one_of(
        public.map(lambda text: (text, text)),
        span.map(lambda text: (text, "[REDACTED]")),
        closer.map(lambda text: (text, "")),
    ),
    max_size=8,
)
unclosed = st.builds(lambda *texts: [("".join(texts) + SECRET, "[REDACTED]")], opener, hidden)
documents = st.builds(lambda body, end: [(LEAD, LEAD), *body, *end], pieces, st.just([]) | unclosed)


def fields_for(text):
    whole = text.strip().encode()
    content = whole[:2000].decode(errors="ignore")
    sizes = {"original_bytes": len(whole), "stored_bytes": len(content.encode())}
    return {"content": content, "truncated": len(whole) > 2000} | sizes


@pytest.fixture(scope="module")
def sent_by(tmp_path_factory):
    """Gives the body that an action on the host makes the plugin send."""
    with (
        closing(Store(":memory:")) as store,
        HttpServer(api := RecordingApi(store), "127.0.0.1", 0) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        with running(tmp_path_factory.mktemp("home"), {"CORTEX_URL": server.url}) as host:
            host.event("session.created")

            def sent_by(action):
                api.requests.clear()
                action(host)
                [request] = wait_until(lambda: api.requests)
                return json.loads(request.body)

            yield sent_by
            assert SECRET not in str(host.logs)
        server.shutdown()


@settings(seeded, max_examples=200)
@given(documents, st.sampled_from(["prompt", "task"]))
def test_spans_go_and_the_rest_stays(sent_by, document, hook):
    typed, allowed = map("".join, zip(*document, strict=True))
    body = sent_by(lambda host: getattr(host, hook)(typed))
    assert body.items() >= fields_for(allowed).items()
    assert SECRET not in str(body)


@settings(seeded, max_examples=200)
@given(documents, st.randoms())
def test_a_message_can_be_split_anywhere_in_a_span(sent_by, document, random):
    parts = [""]
    for typed, allowed in document:
        # A break in a near miss can make a tag of it, which hides more. The next test has that.
        near = [range(*match.span()) for match in re.finditer("|".join(near_misses[:2]), typed)]
        places = [at for at in range(1, len(typed)) if not any(at in miss for miss in near)]
        cuts = sorted(random.sample(places, 3)) if typed != allowed else []
        first, *rest = (typed[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
        parts[-1:] = [parts[-1] + first, *rest]
    body = sent_by(lambda host: host.prompt(*parts))
    assert body.items() >= fields_for("".join(allowed for _, allowed in document)).items()


@pytest.mark.parametrize(
    ("parts", "content"),
    [
        (["one part", "and another"], "one part\nand another"),
        (["a doubtful <private", f"er> {SECRET}"], "a doubtful [REDACTED]"),
        (["x" * 1990 + f"<private>{SECRET}</private>!"], "x" * 1990 + "[REDACTED]"),
        ([f"<private>{SECRET * 1000}</private> after"], "[REDACTED] after"),
        (["half a pair \ud83d"], "half a pair \ufffd"),
    ],
    ids=["joined", "doubtful", "across-the-cut", "long-span", "surrogate"],
)
def test_edges(sent_by, parts, content):
    assert sent_by(lambda host: host.prompt(*parts))["content"] == content


@pytest.mark.parametrize("decoy", ["<" + " " * 3_000_000, "<p" + "\n" * 3_000_000, "<" * 3_000_000], ids=len)
def test_a_span_after_megabytes_of_near_misses_is_still_found(sent_by, decoy):
    body = sent_by(lambda host: host.prompt(f"{decoy}x<private>{SECRET}</private>"))
    assert body["original_bytes"] == len(f"{decoy}x[REDACTED]")
