"""Every row of patterns.toml is held to its two examples, and the readers to what they report."""

import re

import pytest

from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import places_in
from hookproof.diagnosis.needs import missing_names
from hookproof.hosts.opencode.needs import missing_programs

JOINED = [value for value in vars(patterns).values() if isinstance(value, re.Pattern)]


@pytest.mark.parametrize("name", patterns.ROWS)
def test_a_row_matches_one_example_and_rejects_the_other(name):
    row = patterns.ROWS[name]
    assert row.keys() == {"regex", "matches", "rejects"} and all(row.values())
    assert re.search(row["regex"], row["matches"], re.MULTILINE)
    assert not re.search(row["regex"], row["rejects"], re.MULTILINE)
    assert any(row["regex"] in joined.pattern for joined in JOINED), "nothing uses this row"


@pytest.mark.parametrize(
    ("said", "names"),
    [
        ("/bin/sh: 1: jq: not found\r\n", ["jq"]),
        ("./run: line 2: exec: uv: not found", ["uv"]),
        ("sh: rg: not found", ["rg"]),
        ("spawn rg ENOENT\nbash: jq: command not found\nspawn rg ENOENT", ["rg", "jq"]),
        ("Error: session: not found", []),
    ],
)
def test_missing_programs_come_once_each_in_the_order_of_the_text(said, names):
    assert missing_programs(said) == names


@pytest.mark.parametrize("said", ["Cannot find module 'zod'", 'Cannot find package "zod" from "/a.ts"'])
def test_a_module_is_named_in_either_quotes(said):
    assert missing_names(said, patterns.MISSING_JAVASCRIPT_MODULE) == ["zod"]


@pytest.mark.parametrize(
    "said",
    [
        'Traceback (most recent call last):\n  File "/p/outer", line 1\n  File "/p/inner", line 2\nKeyError',
        "TypeError\n    at f (/p/inner:2:7)\n    at /p/outer:1:1",
    ],
)
def test_places_come_innermost_first(said):
    assert places_in(said, r"/p/(\w+)") == [("inner", 2), ("outer", 1)]
