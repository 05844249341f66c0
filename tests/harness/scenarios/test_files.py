"""Reading scenario files: mistakes are refused with their line, and how one is saved changes nothing."""

import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator

from harness.scenarios.scripted import GUARD, KEEPS_ENV_SAFE, hook_plugin
from hookproof import UsageError, check
from hookproof.scenarios.binding import casts_in
from hookproof.scenarios.yaml_file import parse_yaml
from support import hookproof, plugin_with, write_files

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
WHOLE = {
    "world": {
        "files": {"a": {"text": "x", "age": "1h"}},
        "env": {"A": "b"},
        "routes": {"GET /a": [{"status": 200, "json": {}}]},
        "binaries": {"gh": [{"args": ["a"], "stdout": "x"}]},
        "mcp": {"notes": {"tools": [{"name": "a"}]}},
    },
    "scenarios": {
        "it": [
            {"event": "PreToolUse", "tool": "Bash", "with": {"tool_input": {"command": "ls"}}},
            {"tool": "Bash", "with": {"command": "ls"}, "result": "x"},
            {
                "wait": "1m",
                "expect": {"requests": [{"to": "/a", "body": {"matches": "a"}}], "spawns": ["gh a"]},
            },
        ]
    },
}


def refusal(root, text):
    with pytest.raises(UsageError) as raised:
        casts_in(str(write_files(root, {"a.hookproof.yaml": text}) / "a.hookproof.yaml"))
    return str(raised.value).partition("a.hookproof.yaml")[2]


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("expect: denied", "expcet: denied", ":5: unknown key `expcet` (did you mean `expect`?)"),
        ("expect: denied", "expect: denyed", ':5: `expect` cannot be "denyed" (did you mean `denied`?)'),
        ("expect: denied", "expect: {modle: x}", ":5: unknown key `modle` (did you mean `model`?)"),
        ("expect: denied", "expect: {model: ''}", ":5: `model` must not be empty"),
        ("expect: denied", "expect:", ":5: `expect` must be text or a mapping, not nothing"),
        ("expect: denied", "expect: {model: {matches: '('}}", ":5: `matches` is no regular expression"),
        ("expect: denied", "expect: {files: {<date>/a: false}}", ":5: `<date>/a` must start with"),
        ("expect: denied", "prompt: Hello", ":5: `prompt` does not go with `tool`"),
        ("expect: denied", "with: {}", ":5: `with` is given twice"),
        ("file_path: .env", "filePath: .env", ":4: Claude Code 2.1.358 never sends `tool_input.filePath`"),
        ("file_path: .env", "filePath: .env", "(did you mean `file_path`?)"),
        ("file_path: .env", "expect: denied", ":4: `expect` is indented under `with`"),
        (
            "expect: denied",
            "expect: {requests: [PSOT /a]}",
            ":5: `PSOT` is no HTTP method (did you mean `POST`?)",
        ),
        ("expect: denied", "expect: {spawns: []}", ":5: `[]` means no call of a fake program"),
        ("expect: denied", "expect: {mcp_calls: []}", ":5: only a fake server sees"),
        ("expect: denied", "expect: {result: {excludes: sk-1}}", ":5: no tool runs"),
        ("tool: Write", "tool: write", ":3: Claude Code 2.1.358 has no tool `write` (did you mean `Write`?)"),
        ("tool: Write", "event: PreToolUs", ":3: Claude Code 2.1.358 has no event `PreToolUs` (did you mean"),
        ("tool: Write", "event: PreToolUse", ":4: Claude Code 2.1.358 never sends `file_path` on PreToolUse"),
        ("tool: Write", "call: Write", ":3: Claude Code 2.1.358 has no `call` step"),
        ("scenarios:", "scenario:", ":1: unknown key `scenario` (did you mean `scenarios`?)"),
        ("scenarios:", "format: 2\nscenarios:", ":1: format 2 needs a newer hookproof"),
        ("scenarios:", "plugin: nowhere\nscenarios:", ":1: there is no plugin at"),
        ("scenarios:", "world: {files: {../a: x}}\nscenarios:", ":1: `../a` must lie in the project"),
        (
            "scenarios:",
            "world: {routes: {post /a: 200}}\nscenarios:",
            ":1: `post /a` must look like `POST /path`",
        ),
        ("scenarios:", "world: {mcp: {a: {tool: []}}}\nscenarios:", ":1: unknown key `tool`"),
        ("scenarios:", "scenarios:\n  idle: [{prompt: Hello}]", ":2: `idle` has no `expect`"),
        ("      expect: denied", "\texpect: denied", ":5: YAML is indented with spaces"),
        (".env}", "*.env}", ":4: it is not YAML"),
        (".env}", "!a}", ":4: "),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, right, wrong, said):
    assert said in refusal(plugin_with(tmp_path, {}), KEEPS_ENV_SAFE.replace(right, wrong, 1))


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ("tool: write\n      with: {file_path: a}", ":4: OpenCode 1.19.5 never sends `args.file_path`"),
        ("tool: Write", ":3: OpenCode 1.19.5 has no tool `Write` (did you mean `write`?)"),
        ("event: session.idle\n      with: {sessionId: a}", "(did you mean `sessionID`?)"),
    ],
)
def test_opencodes_fields_are_held_to_its_recordings(tmp_path, step, said):
    root = write_files(tmp_path, {"plugin.ts": "export const P = async () => ({})"})

    assert said in refusal(root, f"scenarios:\n  it:\n    - {step}\n      expect: allowed")


def test_a_mistake_exits_2_and_two_scenarios_never_share_an_id(tmp_path):
    files = {"a/x.hookproof.yaml": KEEPS_ENV_SAFE, "b/x.hookproof.yml": KEEPS_ENV_SAFE}
    ran = hookproof("check", write_files(plugin_with(tmp_path, {}), files))

    assert (ran.returncode, "has the same id, scenario.x.keeps-env-safe" in ran.stderr) == (2, True)


def test_crlf_a_bom_and_non_ascii_paths_change_nothing(tmp_path):
    text = KEEPS_ENV_SAFE.replace("expect: denied", "expect:\n        model: |\n          .env holds secrets")
    text += "  fails:\n    - {tool: Write, with: {file_path: é.env}, expect: allowed}\n"

    def results(folder, save):
        files = {
            "tests/a.hookproof.yaml": save(text),
            "hookproof.toml": save("format = 1\nhook_limit = 20\n"),
        }
        root = write_files(hook_plugin(tmp_path / folder, "PreToolUse", GUARD), files)
        found = check([root], suites=["scenarios"]).targets[0].results
        return [(r.contract, r.status, r.message, r.file, r.line) for r in found]

    clean = results("clean", str.encode)
    assert [result[1] for result in clean] == ["pass", "fail"]
    assert results("übung 练习", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")) == clean


def test_the_schema_is_one_that_editors_can_use():
    schema = json.loads(hookproof("schema").stdout)
    Draft7Validator.check_schema(schema)

    assert Draft7Validator(schema).is_valid(yaml.safe_load(KEEPS_ENV_SAFE))
    assert not Draft7Validator(schema).is_valid(yaml.safe_load(KEEPS_ENV_SAFE.replace("with", "width")))


def test_anchors_work_and_cannot_blow_up():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))

    assert parse_yaml(b"a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}", "f").value["b"] == {"x": 1, "y": 3}
    for text in (bomb, "&a [*a]", "&a {<<: *a}"):
        with pytest.raises(UsageError, match="too many values, or is nested"):
            parse_yaml(text.encode(), "f")


@seeded
@given(st.binary(max_size=40) | st.text("ab:-[]{}&*!|>'\"\\ud8U\n\t#?<,%", max_size=40).map(str.encode))
def test_any_bytes_give_data_or_a_refusal(data):
    with suppress(UsageError):
        assert json.dumps(parse_yaml(data, "f").value, ensure_ascii=False).encode()


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.fixture(scope="module", params=["hooks/hooks.json", "plugin.ts"])
def either_plugin(request, tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("any"), {request.param: "{}"})


@seeded
@given(st.data())
def test_any_value_anywhere_gives_scenarios_or_a_refusal(either_plugin, data):
    text = json.dumps(WHOLE)
    if (either_plugin / "plugin.ts").exists():
        text = (
            text.replace("PreToolUse", "tool.execute.before")
            .replace("Bash", "bash")
            .replace("tool_input", "args")
        )
    document = json.loads(text)
    if (either_plugin / "plugin.ts").exists():
        del document["world"]["mcp"]
    holder, key = data.draw(st.sampled_from(list(places_in(document))))
    texts = st.text("a.=/ '[*:0\0", max_size=6) | st.sampled_from(["http://[", "http://a:b/"])
    value = data.draw(
        st.recursive(
            st.none() | st.booleans() | st.integers() | texts,
            lambda v: st.lists(v, max_size=2) | st.dictionaries(texts, v, max_size=2),
            max_leaves=3,
        )
    )
    if isinstance(holder, dict) and isinstance(value, str) and data.draw(st.booleans()):
        holder[value] = holder.pop(key)
    else:
        holder[key] = value
    file = write_files(either_plugin, {"a.hookproof.yaml": json.dumps(document)}) / "a.hookproof.yaml"

    try:
        assert casts_in(str(file))
    except UsageError as error:
        assert str(error).startswith(f"{file}:1: ")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("[{list: tools, expect: {files: {<data>/a: false}}}]", "no `<data>` folder"),
        ('{world: {files: {a: {from: "a\\0"}}}, steps: [{list: tools, expect: succeeds}]}', "cannot be made"),
    ],
)
def test_a_path_that_cannot_exist_is_refused(tmp_path, body, said):
    file = write_files(tmp_path, {"a.hookproof.yaml": f"mcp: cat\nscenarios:\n  it: {body}"})
    ran = hookproof("check", file)

    assert (ran.returncode, said in ran.stderr) == (2, True), ran.stdout + ran.stderr
