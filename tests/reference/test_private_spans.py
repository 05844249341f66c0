"""One table of private spans, for both plugins and the tools, in every field that each sends or stores."""

import json
import random
import subprocess

import pytest

from cortex_ref.privacy import redact
from cortex_ref.tools.declare import TOOLS
from reference.plugins.opencode.support import needs_bun, running, wait_until
from reference.support import PLUGIN_ROOT
from reference.tools.clients import in_process

SECRET = "hunter2"
# What is typed, with § for the secret, and what may be kept.
TABLE = {
    "plain": ("a <private>§</private> b", "a [REDACTED] b"),
    "alone": ("<private>§</private>", "[REDACTED]"),
    "several": ("é<private>§</private>😀<PRIVATE>§\n§</Private>>", "é[REDACTED]😀[REDACTED]>"),
    "nested": ("a <private>§<private>§</private>§</private> b", "a [REDACTED] b"),
    "unclosed": ("a <private>§ <b>§", "a [REDACTED]"),
    "half closed": ("a <private>§</private §", "a [REDACTED]"),
    "self-closed": ("a <private/> §", "a [REDACTED]"),
    "stray closer": ("a </private>b", "a b"),
    "spaces": ("a <\u00a0private\t>§< / private > b", "a [REDACTED] b"),
    "broken name": ("a <pri\nvate>§</priv\nate> b", "a [REDACTED] b"),
    "attributes": ("a <private why=§ é='§'>§</private> b", "a [REDACTED] b"),
    "quoted bracket": ('a <private if="x>§">§</private> b', "a [REDACTED] b"),
    "quoted closer": ('a <private n="ends at </private>">§</private> b', "a [REDACTED] b"),
    "later quote": ('a <private x=">" y = \'"</private></private>§\'>§</private> b', "a [REDACTED] b"),
    "inner quote": ('a <private><private n="</private>">§</private>§</private> b', "a [REDACTED] b"),
    "quoted opener": ('a <private n="<private>">§</private>§', "a [REDACTED]"),
    "open quote": ('a <private n="</private>§', "a [REDACTED]"),
    "apostrophe": ("a <private don't>§</private> it's b", "a [REDACTED] it's b"),
    "quote in a span": ('a <private>"§</private> "b', 'a [REDACTED] "b'),
    "folders": ("a<private>x/§/y</private>b", "a[REDACTED]b"),
    "open folders": ("a<private>x/§", "a[REDACTED]"),
    "near misses": ("1 < 2 << <private-key> <privateer> <", "1 < 2 << <private-key> <privateer> <"),
}
CASES = [(typed.replace("§", SECRET), kept) for typed, kept in TABLE.values()]
each_case = pytest.mark.parametrize(("typed", "kept"), CASES, ids=TABLE)
LEAD = "This opening makes any text long enough for the plugin to keep it: "


def place(root, typed, named_by):
    """A folder to work in, whose project is named by its path, by its repository's, or by its origin."""
    top = root / ("shop" if named_by == "origin" else typed)
    folder = top / "src" if named_by == "repository" else top
    folder.mkdir(parents=True)
    if named_by != "path":
        subprocess.run(["git", "init", "-q", top], check=True)
    if named_by == "origin":
        url = f"https://example.com/{typed}.git"
        subprocess.run(["git", "-C", top, "config", "remote.origin.url", url], check=True)
    return folder


def assert_sent(api, kept, directory):
    [session] = api.store.sessions.newest(kept, 9)
    assert (session["id"], session["project"], session["directory"]) == (kept, kept, str(directory))
    assert api.get("/api/observations")[0]["content"] == LEAD + kept
    assert SECRET not in str(api.requests)


@each_case
@pytest.mark.parametrize("named_by", ["path", "origin"])
def test_the_claude_code_plugin(plugin, api, typed, kept, named_by):
    folder = place(plugin.home / "work", typed, named_by)
    event = {"session_id": typed, "cwd": str(folder)}
    api.save(project=kept, title=typed)
    runs = [plugin.run("session-start", **event), plugin.capture(LEAD + typed, **event)]

    assert [run.outcome for run in runs] == ["success"] * 2
    assert_sent(api, kept, plugin.home / "work" / ("shop" if named_by == "origin" else kept))
    assert f"- [manual] {kept}\n" in runs[0].stdout and SECRET not in str(runs)
    assert not any(SECRET in file.name + file.read_text() for file in plugin.data.iterdir())


@needs_bun
@each_case
@pytest.mark.parametrize("named_by", ["path", "origin"])
def test_the_opencode_plugin(tmp_path, port, api, typed, kept, named_by):
    folder = place(tmp_path, typed, named_by)
    api.save(project=kept, title=typed)
    with running(tmp_path, {"CORTEX_HTTP_PORT": str(port)}, directory=folder) as host:
        host.event("session.created", id=typed)
        host.prompt(LEAD + typed, session=typed)
        host.call("tool.execute.after", {"tool": "task", "sessionID": typed}, {"output": LEAD + typed})
        assert host.outcome("prompt") == host.outcome("observation") == "success"
        told = host.system(typed) + host.compact(typed) + str(host.logs)
        host.event("session.deleted", id=typed)

    assert_sent(api, kept, tmp_path / ("shop" if named_by == "origin" else kept))
    assert api.store.sessions.newest_prompts(kept, 1)[0]["content"] == LEAD + kept
    assert f"- [manual] {kept}\n" in told and SECRET not in told


def test_the_other_hooks_in_a_repository_under_a_span(plugin, api):
    event = {"cwd": str(place(plugin.home, f"a<private>x/{SECRET}", "repository"))}
    runs = [
        plugin.run("post-compaction", session_id="s1", **event),
        plugin.later_prompt(session_id="s2", **event),
        plugin.capture("A report.", session_id="s3", **event),
    ]
    assert [session["project"] for session in api.store.sessions.newest("", 9)] == ["a[REDACTED]"] * 3
    assert SECRET not in str(api.requests) + str(runs)


def filled(arguments, typed, ids):
    """A value for each argument that takes free text, and for each that is required."""
    values = {}
    for name, argument in arguments.items():
        schema = argument.schema
        if argument.names:
            key = "local_id" if isinstance(ids[0], int) else "public_id"
            values[name] = {key: ids[0]} if argument.names == "reference" else ids[name == "to_id"]
        elif argument.fields:
            values[name] = filled(argument.fields, typed, ids)
        elif "enum" in schema:
            values[name] = schema["enum"][0]
        elif schema.get("type") in ("string", "array", None):
            values[name] = {"string": typed, "array": [typed], None: {typed: [typed]}}[schema.get("type")]
    return values


@each_case
@pytest.mark.parametrize("mode", ["local", "server"])
def test_every_text_argument_of_every_tool_that_writes(tmp_path, monkeypatch, typed, kept, mode):
    monkeypatch.chdir(folder := place(tmp_path / "work", typed, "path"))
    (folder / "cart.py").write_text("total = 1\n")
    with in_process(mode, tmp_path / "c.db") as tools:
        ids = [tools.note("First"), tools.note("Second")]
        for tool in [tool for tool in TOOLS.values() if tool.effect != "reads"]:
            arguments = filled(tool.arguments, typed, ids)
            arguments |= {"path": str(folder)} if "path" in arguments else {}
            arguments |= {"topic_key": f"{tool.name} {typed}"} if "topic_key" in arguments else {}
            assert SECRET not in tools.text(tool.name.removeprefix("cortex_"), **arguments)
        saved = tools.store.database.rows("SELECT * FROM observations WHERE id != 2")
        assert {(each["project"], each["content"]) for each in saved} == {(kept, kept)} and len(saved) == 5
        assert tools.context(project=typed) == tools.context(project=kept) != tools.context(project="other")
        assert not any(SECRET.encode() in file.read_bytes() for file in tmp_path.glob("c.db*"))


def jumbles():
    chance = random.Random(3)
    pieces = ["<private", "<private>", "</private>", "</private>", *"<>\"'=/ \naé", "<pri", "vate"]
    return ["".join(chance.choices(pieces, k=chance.randrange(14))) for _ in range(400)]


def test_jq_agrees_with_python_on_any_jumble_of_tags():
    command = ["jq", "-L", PLUGIN_ROOT / "scripts", 'include "capture"; map(redacted)']
    done = subprocess.run(command, input=json.dumps(jumbles()).encode(), capture_output=True, check=True)
    assert json.loads(done.stdout) == [*map(redact, jumbles())]


@needs_bun
def test_typescript_agrees_with_python_on_any_jumble_of_tags(tmp_path, port, api):
    with running(tmp_path, {"CORTEX_HTTP_PORT": str(port)}) as host:
        host.event("session.created")
        for text in jumbles():
            host.prompt(LEAD + text)
        wait_until(lambda: api.get("/api/stats")["prompts"] == len(jumbles()))
    sent = [prompt["content"] for prompt in api.store.sessions.newest_prompts("", 999)][::-1]
    assert sent == [redact(LEAD + text).strip() for text in jumbles()]


@pytest.mark.parametrize(
    "decoy", ["<" + " " * 10**6, "<p" + "\n" * 10**6, "<" * 10**6, "</" + " " * 10**6], ids=len
)
def test_the_tools_find_a_span_after_a_megabyte_of_near_misses(decoy):
    assert redact(f"{decoy}x<private{' a=b' * 10**5}>{SECRET}</private>") == f"{decoy}x[REDACTED]"
