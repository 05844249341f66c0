"""What a cassette may keep: no secret under any usual name or encoding, and all ordinary data."""

import base64
import bz2
import gzip
import io
import json
import lzma
import textwrap
import zipfile
import zlib
from itertools import cycle
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookproof.common.documents import Document
from hookproof.fakes.http import Reply
from hookproof.model.activity import Request
from hookproof.scenarios.cassette import Interaction, cassette_text, read_cassette, scrubbed, scrubber_for
from hookproof.scenarios.known_secrets import Secrets
from hookproof.scenarios.leaks import leaks_in
from hookproof.scenarios.replay import Replay
from hookproof.scenarios.routes import Unanswered
from hookproof.scenarios.scrubbing import Scrubber
from hookproof.scenarios.workspace import StandIns
from hookproof.scenarios.written import scripts_in

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
REAL = "Zq81sample/VALUE+77~?>"
REALS = [REAL, f"{REAL}x", 'pä ss"wörd&=\\9', "Ab3" * 40 + "end"]


def b64(data):
    return base64.b64encode(data)


def wrapped(data, width, end=b"\n"):
    return end.join(map(str.encode, textwrap.wrap(data.decode(), width)))


def after(prefix, encode=b64):
    return (
        lambda secret: encode(prefix + secret + b"!" * 9),
        lambda kept: unb64(kept).removeprefix(prefix).removesuffix(b"!" * 9),
    )


def unb64(data):
    return base64.urlsafe_b64decode(data + b"==")


def unhex(data):
    return bytes.fromhex(data.decode())


# Each with its inverse, which shows that the scrubbed text can still be read.
TEXTS = {
    "base64": (b64, unb64),
    "base64 of a line": (lambda s: b64(s + b"\n"), lambda kept: unb64(kept).removesuffix(b"\n")),
    "base64url": (lambda s: base64.urlsafe_b64encode(s).rstrip(b"="), unb64),
    "base64 twice": (lambda s: b64(b64(s)), lambda kept: unb64(unb64(kept))),
    "base64 after one byte": after(b"a"),
    "base64 after two bytes": after(b"ab"),
    "base64 of user and password": after(b"ada@example.com:"),
    "base64 of binary data": after(b"\xff\x01\xfe\x80"),
    "base64 in lines": after(b"some text " * 5, lambda data: wrapped(b64(data), 76)),
    "base64 in short CRLF lines": after(b"ab", lambda data: wrapped(b64(data), 16, b"\r\n")),
    "base64 after a name": (lambda s: b"v1_" + b64(s), lambda kept: unb64(kept[3:])),
    "base64 of gzip": (lambda s: b64(gzip.compress(s)), lambda kept: gzip.decompress(unb64(kept))),
    "hex": (lambda s: s.hex().encode(), unhex),
    "hex in upper case": (lambda s: b"0x" + s.hex().upper().encode(), lambda kept: unhex(kept[2:])),
    "hex in lines": (lambda s: wrapped(s.hex().encode(), 20), unhex),
    "percent": (lambda s: quote(s).encode(), bytes),
    "percent with plus": (lambda s: quote_plus(s).encode(), bytes),
    "percent for all": (lambda s: b"".join(b"%%%02x" % byte for byte in s), bytes),
    "percent twice": (lambda s: quote(quote(s, safe="")).encode(), bytes),
    "JSON escapes": (lambda s: "".join(f"\\u{ord(c):04X}" for c in s.decode()).encode(), bytes),
    "JSON slashes": (lambda s: json.dumps(s.decode())[1:-1].replace("/", "\\/").encode(), bytes),
}
PACKED = {
    "gzip": (gzip.compress, gzip.decompress),
    "gzip that only stores": (lambda data: gzip.compress(data, 0), gzip.decompress),
    "zlib": (zlib.compress, zlib.decompress),
    "raw deflate": (lambda data: zlib.compress(data, wbits=-15), lambda data: zlib.decompress(data, -15)),
    "bzip2": (bz2.compress, bz2.decompress),
    "xz": (lzma.compress, lzma.decompress),
}


def post(body=b"", target="/notes", **headers):
    return Request("POST", "localhost", 7438, target, headers, body)


def in_json(value):
    return json.dumps({"blob": value.decode()}, separators=(",", ":")).encode()


def multipart(name, value):
    return b'--boundary1\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n--boundary1--' % (
        name,
        value,
    )


PLACES = {
    "body": post,
    "text": lambda value: post(b"It is " + value + b" for now."),
    "JSON": lambda value: post(in_json(value)),
    "JSON in a string": lambda value: post(in_json(in_json(value))),
    "event stream": lambda value: post(b"data: " + in_json(value) + b"\n\n"),
    "form": lambda value: post(b"a=1&blob=" + quote_plus(value).encode()),
    "query": lambda value: post(target=f"/notes?blob={quote(value, safe='')}"),
    "path": lambda value: post(target=f"/notes/{quote(value, safe='')}/edit"),
    "multipart": lambda value: post(multipart(b"blob", value)),
}


def new_scrubber(real=None):
    return Scrubber("private", str, Secrets({"KEY": real} if real else {}, {"KEY": "made-up"}))


def script_in(folder, env):
    data = {"scenarios": {"it": {"world": {"cassette": "c.yaml", "env": env}, "steps": [{"wait": "0s"}]}}}
    return next(scripts_in(Document("", data, {}), folder))


def recorded(folder, request, reply, real=REAL, name="TEAM_TOKEN"):
    """The interaction as it is read back, the leaks in it, and its replay."""
    script = script_in(folder, {name: "made-up"})
    scrubber = scrubber_for(script, "private", StandIns(), {name: real})
    interactions = [scrubbed(scrubber, request, reply) for _ in range(2)][1:]
    (folder / "c.yaml").write_text(cassette_text(interactions))
    [kept] = read_cassette(folder / "c.yaml")
    return kept, list(leaks_in([kept], scrubber.secrets)), Replay(script, "private", StandIns())


@pytest.mark.parametrize("encoding", TEXTS)
def test_an_encoded_value_is_scrubbed_from_a_reply_that_can_still_be_decoded(tmp_path, encoding):
    encode, decode = TEXTS[encoding]
    for real in REALS:
        kept, leaks, _ = recorded(tmp_path, post(), Reply(body=in_json(encode(real.encode()))), real)

        assert (decode(json.loads(kept.reply.body)["blob"].encode()), leaks) == (b"SCRUBBED", [])


@pytest.mark.parametrize("name", ["TEAM_TOKEN", "TEAM"])
@pytest.mark.parametrize("encoding", TEXTS)
def test_a_request_with_an_encoded_value_replays_with_the_made_up_one(tmp_path, encoding, name):
    encode, _ = TEXTS[encoding]
    for (place, request), real in zip(PLACES.items(), cycle(REALS)):
        _, leaks, replay = recorded(tmp_path, request(encode(real.encode())), Reply(201), real, name)

        assert (leaks, replay.reply(request(encode(b"made-up"))).status) == ([], 201), place
        with pytest.raises(Unanswered):
            replay.reply(request(encode(b"another")))


@seeded
@given(st.uuids(), st.uuids(), st.integers(10**12, 2 * 10**12 - 1))
def test_an_id_or_a_time_is_never_taken_for_an_encoding(tmp_path_factory, old, new, time):
    def request(id, time):
        return post(in_json(f"{id} {time} {b64(str(id).encode()).decode()}".encode()), f"/{id}?at={time}")

    reply = Reply(body=str(old).encode())
    *_, replay = recorded(tmp_path_factory.getbasetemp(), request(old, 10**12), reply)

    assert replay.reply(request(new, time)).body == str(new).encode()


def test_a_cassette_that_was_scrubbed_by_other_rules_replays(tmp_path):
    kept = Interaction(
        "POST", "http://localhost:7438/a?key=SCRUBBED", '{"signing_key": "hunter22"}', Reply(201)
    )
    (tmp_path / "c.yaml").write_text(cassette_text([kept]))
    replay = Replay(script_in(tmp_path, {}), "private", StandIns())

    assert replay.reply(post(b'{"signing_key": "hunter22"}', "/a?key=PROJ-1")).status == 201


def test_base64_that_a_shell_script_left_unescaped_in_a_form(tmp_path):
    real = "ab>cd>ef>gh>1"  # whose base64 has `+`
    kept, leaks, replay = recorded(tmp_path, post(b"blob=" + b64(real.encode())), Reply(201), real)

    assert (kept.body, leaks) == (f"blob={b64(b'SCRUBBED').decode()}", [])
    assert replay.reply(post(b"blob=" + b64(b"made-up"))).status == 201


@pytest.mark.parametrize("format", PACKED)
def test_a_compressed_body_is_scrubbed_and_replays(tmp_path, format):
    pack, unpack = PACKED[format]

    def body(value):
        return pack(json.dumps({"blob": value, "bearer": "hunter22"}).encode())

    kept, leaks, replay = recorded(tmp_path, post(body(REAL)), Reply(body=body(REAL)))

    assert (json.loads(unpack(kept.body)), leaks) == ({"blob": "SCRUBBED", "bearer": "SCRUBBED"}, [])
    assert unpack(replay.reply(post(body("made-up"))).body) == unpack(kept.body)


def test_a_compressed_file_in_a_form(tmp_path):
    kept, leaks, replay = recorded(tmp_path, post(multipart(b"f", gzip.compress(REAL.encode()))), Reply(201))

    assert (kept.body, leaks) == (multipart(b"f", gzip.compress(b"SCRUBBED", mtime=0)), [])
    assert replay.reply(post(multipart(b"f", gzip.compress(b"made-up")))).status == 201


def test_a_binary_reply_keeps_its_length(tmp_path):
    kept, leaks, _ = recorded(tmp_path, post(), Reply(body=b"\x81\xa1a\xb6" + REAL.encode() + b"\x01"))

    assert (kept.reply.body, leaks) == (b"\x81\xa1a\xb6" + b"SCRUBBED".ljust(len(REAL), b"_") + b"\x01", [])


def zipped(data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", data * 3)
    return file.getvalue()


@pytest.mark.parametrize(
    "body",
    [
        zipped(REAL.encode()),
        gzip.compress(REAL.encode() * 3)[:-4],
        REAL.encode("utf-16"),
        REAL.upper().encode(),
        REAL.encode().hex(":").encode(),
        base64.b32encode(REAL.encode()),
        "".join(f"&#{ord(c)};" for c in REAL).encode(),
        b'{"a": "%s", "a": "b"}' % REAL.encode(),
        b"\x28\xb5\x2f\xfd and what follows",
    ],
    ids=["zip", "cut gzip", "UTF-16", "case", "spaced hex", "base32", "HTML", "repeated key", "Zstandard"],
)
def test_what_cannot_be_scrubbed_is_found(tmp_path, body):
    _, [leak], _ = recorded(tmp_path, post(), Reply(body=body))

    assert leak.startswith("In request 1, the body of the reply holds") and "TEAM_TOKEN" in leak


NAMED = [
    lambda name, value: json.dumps({"a": [{name: value}]}),
    lambda name, value: json.dumps({"a": json.dumps({name: value})}),
    lambda name, value: json.dumps([{"Name": name, "Value": value}]),
    lambda name, value: f"event: a\ndata: {json.dumps({name: value})}\n\n",
    lambda name, value: b64(json.dumps({name: value}).encode()).decode(),
    lambda name, value: f"a=1&{name}={value}",
    lambda name, value: f"a=1&user%5B{name}%5D={value}",
    lambda name, value: f"a=1&data={quote(json.dumps({name: value}))}",
    lambda name, value: f"note: it is {name}={value} now",
    lambda name, value: f'a: 1\n{name}: "{value}"\n',
    lambda name, value: f'<a><x:{name} b="c">{value}</x:{name}></a>',
    lambda name, value: multipart(name.encode(), value.encode()).decode(),
]


def styles(name):
    words = name.split("_")
    pascal = "".join(map(str.title, words))
    return {name, name.upper(), "-".join(words), pascal, pascal[0].lower() + pascal[1:], "".join(words)}


@pytest.mark.parametrize(
    "name",
    [
        "session_key",
        "signing_key",
        "encryption_key",
        "secret_string",
        "secret_value",
        "token_value",
        "bearer",
        "secret_binary",
        "private_key_pem",
        "secret_key_base",
        "aws_secret_access_key",
        "hmac_key",
        "password_2",
        "db_pass",
        "api_key_v2",
    ],
)
def test_a_value_under_a_credentials_name_is_scrubbed(name):
    for spelled in styles(name):
        for body in NAMED:
            kept = new_scrubber().body(body(spelled, "hunter22").encode()).decode()
            assert "SCRUBBED" in kept or kept == body(spelled, "SCRUBBED"), kept
            assert "hunter22" not in kept
        assert new_scrubber().url(f"http://a/?{spelled}=hunter22") == f"http://a/?{spelled}=SCRUBBED"
        assert new_scrubber().headers({f"x-{spelled.lower()}": "hunter22", "a": "hunter22"}) == {
            "a": "SCRUBBED"
        }


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_tokens", "100000"),
        ("remaining_tokens", "149984"),
        ("sort_key", "created_at"),
        ("key", "PROJ-1"),
        ("design_key", "abc123def456"),
        ("idempotency_key", "abc123def456"),
        ("public_key", "abc123def456"),
        ("next_page_token", "abc123def456"),
        ("token_type", "bearer"),
        ("secret_name", "prod-db"),
        ("has_password", "false"),
        ("author", "Lovelace"),
        ("bypass", "always"),
    ],
)
def test_ordinary_data_is_kept(name, value):
    for spelled in styles(name) - {name.replace("_", "")} | {name}:
        for body in (each(spelled, value).encode() for each in NAMED):
            assert new_scrubber(REAL).body(body) == body
        assert new_scrubber().url(url := f"http://a/?{spelled}={value}") == url
    assert new_scrubber().headers({name: value}) == {name: value}


def test_a_password_from_basic_auth_and_a_later_cookie_are_scrubbed_where_they_are_echoed():
    scrubber = new_scrubber()
    scrubber.headers(
        {"authorization": f"Basic {b64(b'ada:hunter22').decode()}", "cookie": "a=b; c=crumbs123456"}
    )

    assert scrubber.body(b"ada, hunter22, crumbs123456") == b"ada, SCRUBBED, SCRUBBED"


@seeded
@given(
    st.lists(st.sampled_from([*(pair[0] for pair in TEXTS.values()), in_json]), max_size=2),
    st.binary(max_size=12),
    st.binary(max_size=12),
)
def test_a_value_is_scrubbed_under_any_encodings_and_among_any_bytes(tmp_path_factory, encoders, start, end):
    data = REAL.encode()
    for encode in encoders:
        data = encode(data)
    body = start + b" " + data + b" " + end
    kept, leaks, _ = recorded(tmp_path_factory.getbasetemp(), post(body), Reply(body=body))

    assert (data in kept.reply.body, leaks) == (False, [])


@pytest.mark.parametrize(
    "body",
    [
        '{"a": "\\u003cprivate\\u003ehunter22\\u003c/private\\u003e"}',
        '{"a": "<PRIVATE reason=x>never closed hunter22"}',
        '{"a": "{\\"clientSecret\\": \\"hunter22\\"}"}',
        '{"users": [{"password": "hunter22"}], "echo": "it is hunter22"}',
        '{"page_access_token": "hunter22"}',
        '{"nextcloud_password": "hunter22"}',
        '{"tokens": {"access": "hunter22"}}',
        '{"api_keys": ["hunter22"]}',
        '{"credentials": {"value": "hunter22"}}',
        '{"name": "DB_PASSWORD", "value": "hunter22"}',
        '{"session": "hunter22hunter22"}',
        "<SessionToken>hunter22</SessionToken>",
        "user=a&api_key=hunter22",
        "export GH_TOKEN=hunter22; curl -H 'Authorization: Bearer hunter22'",
        "postgres://user:hunter22@db/x",
        "a key: ghp_hunter22hunter22hunter22",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter22\n-----END RSA PRIVATE KEY-----",
        "\udcff token: hunter22",
    ],
)
def test_a_secret_is_scrubbed(body):
    scrubber, data = new_scrubber(), body.encode(errors="surrogateescape")
    scrubber.body(data)

    assert "hunter22" not in str(scrubber.body(data))


def test_a_secret_that_is_a_number_is_scrubbed_wherever_it_stands():
    scrubber = new_scrubber("87654321")
    body = b'{"pin": 1234567, "echo": [1234567, "it is 1234567"], "account": 87654321, "id": 7654}'

    assert json.loads(scrubber.body(body)) == {
        "pin": 0,
        "echo": [0, "it is SCRUBBED"],
        "account": 0,
        "id": 7654,
    }


def test_ordinary_text_is_kept_as_sent():
    body = (
        '{"max_tokens":10,  "key":"colour", "topic_key":"a/b", "next_page_token":"abcdef", '
        '"text":"Basic authentication </private> é"}'
    )

    assert new_scrubber().body(body.encode()) == body.encode()


@pytest.mark.parametrize(
    "opening",
    [
        '<private note="ends at </private>">',
        "<private if='a > b, </private>'>",
        "< PRIVATE don't>",
        '<private note="never closed </private>',
    ],
)
def test_an_attribute_does_not_end_a_private_span(opening):
    body = json.dumps({"text": f"Public. {opening}zebra</private>"}).encode()
    assert json.loads(new_scrubber().body(body)) == {"text": "Public. SCRUBBED"}
