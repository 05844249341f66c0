"""The readers of JSON, jq, shell and regular expressions."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hookproof.common.documents import DocumentError, parse_json, read_json
from hookproof.source.bashisms import bashisms
from hookproof.source.jq import paths_read
from hookproof.source.literals import sought_texts
from hookproof.source.patterns import examples
from hookproof.source.shell import command_script, commands
from hookproof.source.syntax import Script

seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def pieces(*tokens):
    return st.lists(st.sampled_from(tokens), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (".a.b", "a a.b"),
        ('.["a"]?."b"', "a a.b"),
        (".a | .b, .c", "a a.b a.c"),
        (". as $e | .a | $e.b", "a b"),
        ('{a, x: .b, "c"}', "a b c"),
        ('@sh "X=\\(.a // "") Y=\\(.b)"', "a b"),
        ('select(.a == "x") | .b', "a b"),
        ("(.a // {}) | .b", "a a.b"),
        ("if .a then .b elif .c then 1 else .d end", "a b c d"),
        ("[.a, .b] | map(.x) | .[0].y", "a b"),
        (".a[] | .x", "a"),
        (".x = .y | del(.z)", ""),
        (". + {x: 1} | .x", ""),
        (".a | fromjson | .x", "a"),
        ("def f: .x; .a | f # .y", "a"),
        ("reduce .a[] as $i (0; . + $i.x)", "a"),
        ('has("a") and (.b | length > 0)', "a b"),
        (".[$key]", "k"),
    ],
)
def test_the_paths_that_a_jq_filter_reads(source, expected):
    assert " ".join(".".join(read.path) for read in paths_read(source, (), {"key": "k"})) == expected


@seeded
@given(
    pieces(
        ".a",
        ".",
        "|",
        "//",
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        '"',
        "\\(",
        ",",
        ":",
        ";",
        " as $x",
        " if ",
        " def ",
    )
)
def test_any_jq_text_is_read_without_error(source):
    assert all(key in source for read in paths_read(source, (), {}) for key in read.path)


@pytest.mark.parametrize(
    "pattern",
    [
        r"rm\s+-[rf]{2}\b",
        r"^git (push|reset).*--(force|hard)$",
        r"AKIA[0-9A-Z]{16}",
        r"\.(env|pem)(\.\w+)?$",
        r"[^/]+\.lock",
    ],
)
def test_examples_match_their_pattern(pattern):
    assert examples(pattern) and all(re.search(pattern, example) for example in examples(pattern))


@seeded
@given(pieces("a", "b|", "(", ")", "[", "]", "^", "*", "{9999}", "\\", "\\s", "(?", "[:x:]", "-"))
def test_any_pattern_gives_few_and_short_examples(pattern):
    found = examples(pattern)
    assert len(found) <= 8 and all(len(example) <= 2000 for example in found)


@pytest.mark.parametrize(
    ("language", "source", "expected"),
    [
        ("bash", "case $f in *.pem | */secrets/*) ;; esac", {"sample.pem", "sample/secrets/sample"}),
        ("bash", "[[ $c =~ drop[[:space:]]+table ]]", {"drop table"}),
        ("bash", "grep -qiE 'mkfs|dd if=' <<<$c", {"mkfs", "dd if="}),
        ("bash", """jq -e '.command | test("npm\\\\s+publish")'""", {"npm publish"}),
        (
            "python",
            "BAD = [r'helm\\s+delete']\nif 'prod' in c: print('Stopped here')",
            {"helm delete", "prod"},
        ),
        (
            "javascript",
            "if (/\\.tf$/.test(f) || c.includes('destroy')) log('Stopped here')",
            {".tf", "destroy"},
        ),
    ],
)
def test_literals_are_what_a_hook_looks_for(language, source, expected):
    found = set(sought_texts([Script("hook", language, source)], ()))
    assert expected <= found and "Stopped here" not in found


def test_commands_are_seen_through_quotes_and_wrappers():
    script = command_script("""A=1 timeout -s KILL 5 env B=2 "$ROOT/a b"'.sh' x; command -v jq""")
    assert [command.program for command in commands(script)] == [
        "timeout",
        "env",
        "${ROOT}/a b.sh",
        "command",
    ]


def test_posix_shell_has_no_bashisms():
    source = 'x=${1:-a}; y=${x%/*}; [ "$x" = a ] && f() { local z=$((1 + 2)); }; echo "[[ <<<" >&2; . ./lib'
    assert list(bashisms(command_script(source))) == []


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@seeded
@given(value=st.dictionaries(st.text(), JSON, min_size=1, max_size=4))
def test_the_line_of_a_key_holds_that_key(value, tmp_path_factory):
    folder, text = tmp_path_factory.mktemp("json"), json.dumps(value, indent=1)
    (folder / "a.json").write_text(text)
    document = read_json(folder, "a.json", bom_allowed=False)

    assert document.repeated == ()
    for key in value:
        assert text.split("\n")[document.line([key]) - 1].startswith(f" {json.dumps(key)}:")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ('{\n"a": NaN}', 2, "NaN"),
        ("{\n// a\n}", 2, "comments"),
        ("[" * 100_000, 1, "nested"),
    ],
    ids=["empty", "nan", "comment", "deep"],
)
def test_bad_json_gets_its_line_and_cause(text, line, cause):
    with pytest.raises(DocumentError, match=cause) as raised:
        parse_json(text)
    assert raised.value.line == line
