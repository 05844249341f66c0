"""Editing changes the one value, and keeps every other character."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cortex_ref.setup.jsonc import parse, with_value
from reference.support import seeded

GAPS = ["", " ", "\n", "\r\n\t", ' // a, "b" } /*\n', "/* c, ] // \n */", "/**/ ", "//\r\n"]
names = st.sampled_from(["a", "b", "//", "/*", ",}", 'q"\\', "é"])
values = st.recursive(
    names | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


def typed(value, random):
    """JSON as a person might type it, with comments and trailing commas."""
    if isinstance(value, dict):
        ends = "{}"
        items = [f"{typed(name, random)}:{typed(item, random)}" for name, item in value.items()]
    elif isinstance(value, list):
        ends, items = "[]", [typed(item, random) for item in value]
    else:
        return random.choice(GAPS) + json.dumps(value, ensure_ascii=False) + random.choice(GAPS)
    inside = ",".join(items) + (random.choice(["", ","]) if items else "") + random.choice(GAPS)
    return random.choice(GAPS) + ends[0] + inside + ends[1] + random.choice(GAPS)


@settings(seeded, max_examples=200)
@given(st.dictionaries(names, values), st.dictionaries(names, values), names, values, st.randoms())
def test_only_the_value_changes(outer, inner, name, value, random):
    text = typed(outer | {"mcp": inner} if inner or random.random() < 0.5 else outer, random)
    edited = with_value(text, ("mcp", name), value)
    assert parse(edited, comments=True) == outer | {"mcp": inner | {name: value}}
    if name not in inner:
        remaining = iter(edited)
        assert all(character in remaining for character in text)


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("", '{\n  "k": 1\n}\n'),
        ("// nothing yet", '// nothing yet\n{\n  "k": 1\n}\n'),
        ('{\n    "a": 0 // why\n}', '{\n    "a": 0, // why\n    "k": 1\n}'),
        ('{\r\n\t"a": 0,\r\n}\r\n', '{\r\n\t"a": 0,\r\n\t"k": 1,\r\n}\r\n'),
        ('{"k": 2, "k": /* on */ 3}', '{"k": 2, "k": /* on */ 1}'),
        ('{\n  "a": {env:PORT}\n}', '{\n  "a": {env:PORT},\n  "k": 1\n}'),
    ],
)
def test_the_layout_is_the_files_own(text, edited):
    assert with_value(text, ("k",), 1) == edited


@pytest.mark.parametrize("text", ["{,}", '{"a": 1,,}', "{a: 1}", '{"a": NaN}', "{} {}", "{} /* x", '{"a": "'])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        parse(text, comments=True)
