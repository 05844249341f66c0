"""Each parser of a small format gives a result, or the one kind of error that its callers explain."""

import gzip
import io
import random
import tarfile
from contextlib import suppress
from fnmatch import fnmatchcase

import pytest

from cortex_ref.agent_plugins import frontmatter as skill
from cortex_ref.agent_plugins.diagnostics import Refusal
from cortex_ref.code_index import index
from cortex_ref.memory.errors import CortexError
from cortex_ref.memory.search import words_of
from cortex_ref.sdk.archive import open_archive
from cortex_ref.sdk.protocol import decode
from cortex_ref.setup import jsonc
from hookproof import UsageError
from hookproof.common.documents import DocumentError, read_json
from hookproof.diagnosis import crashes
from hookproof.engine.config import McpConfig, read_config
from hookproof.fakes.mcp.fixture import FixtureError, read_fixture
from hookproof.fakes.network import connections
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.loading.frontmatter import read_frontmatter
from hookproof.hosts.command_hooks.matching import rule_matches
from hookproof.hosts.mcp.given import given_server
from hookproof.model.activity import NotedCall
from hookproof.sandbox.notes import Notes, read_notes
from mutation import as_bytes, each_depth, given_to_a_parser, mutations

JSON = '{"a": [1, {"b": "c\\n", "b": null}], "": {"d": 2.5e3}}'
JSONC = '// a\n{"mcp": {"b": {env:KEY}, /* c */ "d": [1, "//",],},\r\n}'
FRONTMATTER = """---
name: &n a
description: "b: c"
metadata: {d: *n, e: [1, 2.5]}
hooks:
  Stop:
    - hooks: [{type: command, command: "echo"}]
text: >-
  f
---
body
"""
CONFIG = """format = 1
hook_limit = 5
[port]
variable = "PORT"
default = 80
ignored = ["A"]
[privacy]
tag = "private"
[mcp]
call = ["a*"]
env = {A = "b"}
start_limit = 2.5
"""
FIXTURE = '{"tools": [{"name": "a", "inputSchema": {"type": "object"}, "reply": {"text": "b", "repeat": 2}}]}'
NOTES = [
    '{"kind": "connect", "frames": [["a.py", 1]], "host": "localhost", "port": 80, "deadline": 1}',
    '{"kind": "timer", "frames": [], "seconds": 1}\n{"kind": "spawn", "frames": [], "argv": ["curl"]}',
]
TRACE = """Traceback (most recent call last):
  File "a.py", line 1
NameError: name 'b' is not defined
    at f (/a.js:1:2)"""
TOOL = "mcp__plugin_some_long_name_server__a_tool_with_a_long_name"


def written(folder, name, text):
    (folder / name).write_bytes(as_bytes(text))
    return folder / name


def edit_jsonc(text, _):
    if isinstance(value := jsonc.parse(text, True), dict) and isinstance(value.get("mcp", {}), dict):
        assert jsonc.parse(jsonc.with_value(text, ["mcp", "new"], [1]), True)["mcp"]["new"] == [1]


def match_rule(rule, _):
    rule_matches(FACTS, rule, "Bash", {"command": f"git push {'a ' * 30}&& rm -rf b"}, "/p", "/h")
    rule_matches(FACTS, rule, "Edit", {"file_path": f"/p/src/{'a/' * 20}b.ts"}, "/p", "/h")


PARSERS = {
    "JSON": (
        [JSON],
        lambda text, folder: read_json(folder, written(folder, "a", text).name, bom_allowed=True),
        DocumentError,
    ),
    "JSONC": ([JSONC], edit_jsonc, (ValueError, RecursionError)),
    "frontmatter": ([FRONTMATTER], lambda text, _: read_frontmatter("a.md", text), DocumentError),
    "skill frontmatter": (
        [FRONTMATTER],
        lambda text, _: skill.parse_frontmatter(text.replace("\udcff", "")),
        Refusal,
    ),
    "hookproof.toml": (
        [CONFIG],
        lambda text, folder: read_config(written(folder, "hookproof.toml", text).parent),
        UsageError,
    ),
    "matcher": (
        ["Edit|Write, Bash", r"^mcp__(\w+)__.*(?<!x)[a-z]{2,}$"],
        lambda text, _: FACTS.matches(text, TOOL),
        UsageError,
    ),
    "permission rule": (["Bash(git * a *:*)", "Edit(./src/**/*.[jt]s)"], match_rule, ()),
    "command": (
        ["timeout 5 env A=1 git push \"$(a 'b')\" <<E | c\nd\nE"],
        lambda text, _: rule_matches(FACTS, "Bash(git *)", "Bash", {"command": text}, "/p", "/h"),
        (),
    ),
    "--mcp": (
        ["A=1 python3 'my server.py' --b=~/c", "http://localhost:80/mcp"],
        lambda text, folder: given_server(text, folder, McpConfig()),
        UsageError,
    ),
    "fake MCP fixture": (
        [FIXTURE],
        lambda text, folder: read_fixture(str(written(folder, "a", text))),
        FixtureError,
    ),
    "curl's arguments": (
        ["curl -sm 1.5 --max-time=2 -d x http://[::1]:80/a localhost:80"],
        lambda text, _: connections(Notes([NotedCall(("curl", *text.split(" ")))])),
        (),
    ),
    "notes": (NOTES, lambda text, folder: read_notes(written(folder, "runtime.jsonl", text).parent), ()),
    "stack trace": (
        [TRACE],
        lambda text, _: [read(text) for read in (crashes.last_words, crashes.bug_in, crashes.has_trace)],
        (),
    ),
    "tool's answer": (
        ['{"output": "a", "is_error": false, "media": []}', '"a"'],
        lambda text, _: decode(text),
        CortexError,
    ),
    "Python to index": (
        ["import a.b as c\nfrom . import d\nclass E(c.F):\n    def g(self, h=1): return d(h) + 2\n"],
        lambda text, folder: index._read(written(folder, "a.py", text)),
        (),
    ),
    "search query": (['cart.py "a b" NEAR(c) -d*'], lambda text, _: words_of(text), ()),
}


@each_depth
@pytest.mark.filterwarnings("ignore:Possible nested set")
@pytest.mark.parametrize("name", PARSERS)
def test_any_text_gives_a_result_or_a_diagnostic(name, depth, tmp_path):
    seeds, parse, diagnostic = PARSERS[name]
    for seed in seeds:
        parse(seed, tmp_path)
    for text in mutations(seeds, 80 * depth):
        with given_to_a_parser(text):
            try:
                parse(text, tmp_path)
            except diagnostic as error:
                assert str(error)


@each_depth
def test_any_archive_opens_or_is_refused(depth, tmp_path):
    chance = random.Random(0)
    for name in mutations(["skills/a/é.md", "path=a"], 80 * depth):
        entry = tarfile.TarInfo(name.replace("\0", ""))
        entry.type = chance.choice([b"0", b"0", b"1", b"2", b"5", b"S", b"x", b"L"])
        entry.pax_headers = {
            chance.choice(["a", "size", "GNU.sparse.map", "GNU.sparse.major", "mtime"]): name
        }
        with tarfile.open(None, "w", packed := io.BytesIO()) as tar:
            tar.addfile(tarfile.TarInfo("manifest.toml"), io.BytesIO())
            tar.addfile(entry, io.BytesIO())
        data = bytearray(packed.getvalue())
        for _ in range(chance.choice([0, 0, 1, 8])):
            data[chance.randrange(2048)] = chance.randrange(256)
        (path := tmp_path / "a.cpx").write_bytes(
            gzip.compress(data, 1)[: chance.choice([None, None, None, 90])]
        )
        with given_to_a_parser(name), suppress(CortexError), open_archive(path) as archive:
            assert isinstance(archive.manifest_text(), bytes)


def test_a_rule_with_many_stars_is_matched_as_a_glob_is():
    chance = random.Random(0)
    for _ in range(300):
        pattern, command = ("".join(chance.choices(kinds, k=chance.randint(1, 7))) for kinds in ("ab*", "ab"))
        assert rule_matches(FACTS, f"Bash({pattern})", "Bash", {"command": command}, "/", "/") == fnmatchcase(
            command, pattern
        )
    with given_to_a_parser("many stars"):
        assert not rule_matches(FACTS, f"Bash({'*a' * 30}*b)", "Bash", {"command": "a" * 200}, "/", "/")


def test_a_matcher_that_is_tried_apart_still_matches():
    assert FACTS.matches(r"^(\w+_)+name$", TOOL) and not FACTS.matches(r"^(Edit|Write)+$", TOOL)
