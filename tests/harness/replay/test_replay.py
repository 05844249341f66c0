"""`hookproof replay`. `recorded/` comes from the real host, by `python -m chores.record_transcript`."""

import json
import shutil
from pathlib import Path

import pytest

from harness.scenarios.manual import blocks, follow
from harness.scenarios.scripted import hook_plugin
from hookproof import check
from hookproof.hosts.claude_code.transcript_reader import Call, Prompt, TranscriptReader
from hookproof.hosts.command_hooks.captured import UserPaths
from support import hookproof, plugin_with, write_files

RECORDED = Path(__file__).with_name("recorded")
SESSION = RECORDED / "session.jsonl"
GUARD = """\
case $(jq -r '.agent_type // (.tool_input | .command // .file_path)') in
  *"rm -rf"* | general-purpose | *ghp_* | "$HOME"/.ssh/*) echo "That is too risky here" >&2; exit 2 ;;
esac
"""


def events_of(*arguments):
    ran = hookproof("replay", *arguments, "--format", "json")
    assert ran.returncode == 0, ran.stderr
    return [json.loads(line) for line in ran.stdout.splitlines()]


def transcript(file, prompt, *calls):
    """One turn. Each call is a tool, its input and its output."""
    messages = [("user", prompt)]
    for number, (tool, given, output) in enumerate(calls):
        messages.append(
            ("assistant", [{"type": "tool_use", "id": f"t{number}", "name": tool, "input": given}])
        )
        messages.append(("user", [{"type": "tool_result", "tool_use_id": f"t{number}", "content": output}]))
    records = ({"type": kind, "cwd": "/Users/ada/shop", "message": {"content": c}} for kind, c in messages)
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    return events_of(SESSION, hook_plugin(tmp_path_factory.mktemp("p"), "PostCompact", "exit 0"))


def test_it_fires_what_the_real_host_fired(events):
    fired = [[event["event"], event["input"].get("tool_name")] for event in events]
    real = json.loads((RECORDED / "fired.json").read_text())
    # Parallel calls overlap there. And the call that a hook denied then would now ask the user.
    assert sorted(map(str, fired)) == sorted(map(str, [*real, ["PermissionRequest", "Bash"]]))
    assert [name for name, tool in fired if not tool] == [name for name, tool in real if not tool]


def test_payloads_are_those_of_the_transcript(events):
    def inputs(name):
        return [event["input"] for event in events if event["event"] == name]

    assert [each["prompt"] for each in inputs("UserPromptSubmit")] == [
        *(
            "Set up the project",
            "Clean up",
            "/probe:hello world",
            "What is this?",
            "Have a look around",
            "Go on",
        )
    ]
    write = next(each for each in inputs("PostToolUse") if each["tool_name"] == "Write")
    assert write["tool_input"]["file_path"] == write["tool_response"]["filePath"] == f"{write['cwd']}/.env"
    assert [each["error"] for each in inputs("PostToolUseFailure")] == ["Exit code 3\noops"]
    [inner] = (each for each in inputs("PostToolUse") if "agent_id" in each)
    assert (inner["tool_input"]["command"], inner["tool_response"]["stdout"]) == ("git status", "clean")
    assert inputs("SubagentStop")[0]["last_assistant_message"] == "Subagent report."
    assert [len(each["tool_calls"]) for each in inputs("PostToolBatch")][:3] == [1, 1, 2]


def test_a_saved_range_passes_and_fails_once_the_hook_is_emptied(tmp_path):
    root = hook_plugin(tmp_path, "PreToolUse", GUARD, matcher="Bash")
    command = ("replay", SESSION, "--turns", "2-5", "--save", "tests/t.hookproof.yaml")
    said = hookproof(*command, cwd=root).stdout
    text = (root / "tests/t.hookproof.yaml").read_text()

    assert "turn 2    PreToolUse Bash  rm -rf build" in said and "turn 1" not in said and "turn 6" not in said
    assert (said.count("effect    tool_denied"), text.count("outcome: denied")) == (2, 2)
    assert check([root], suites=["scenarios"]).counts == {"pass": 1}
    assert "it exists" in hookproof(*command, cwd=root).stderr
    assert check([write_files(root, {"hook.sh": "exit 0"})], suites=["scenarios"]).verdict == "fail"


def test_a_saved_scenario_holds_no_secret_and_no_path_of_the_users(tmp_path):
    hook = 'bash "${CLAUDE_PLUGIN_ROOT}/hook.sh"'
    root = plugin_with(tmp_path / "p", {"PreToolUse": hook}, {"hook.sh": GUARD, "t.hookproof.yaml": ""})
    file = transcript(
        tmp_path / "t.jsonl",
        "See /Users/ada/shop/app.py and /Users/ada/notes <private>my diagnosis</private>",
        ("Bash", {"command": "cat .env"}, "DB_PASSWORD=swordfish77"),
        ("Bash", {"command": "mysql -pswordfish77 # my diagnosis"}, ""),
        ("Bash", {"command": f"echo ghp_{'a1' * 18}"}, ""),
        ("Read", {"file_path": "/Users/ada/.ssh/config"}, ""),
        ("RetiredTool", {}, ""),
    )
    said = hookproof("replay", file, root, "--save", root / "t.hookproof.yaml", "--overwrite").stdout
    text = (root / "t.hookproof.yaml").read_text()

    assert [word for word in ("ada", "diagnosis", "swordfish", "ghp_", str(tmp_path)) if word in text] == []
    assert "See <project>/app.py and ~/notes SCRUBBED" in text and text.count("outcome: denied") == 1
    assert "Step 4 was `denied` above, and is `allowed` as saved" in said and "no tool `RetiredTool`" in said
    assert check([root], suites=["scenarios"]).counts == {"pass": 1}


def test_a_secret_is_known_from_a_flag_and_from_a_turn_that_is_left_out(tmp_path):
    first = transcript(
        tmp_path / "1", "<private>my diagnosis</private>", ("Read", {}, "DB_PASSWORD=swordfish77")
    )
    command = "db swordfish77 --api-key 'open sesame' --branch feature; curl -u ada:trustno1 >/Users/ada/a"
    second = transcript(tmp_path / "2", "Note my diagnosis", ("Bash", {"command": command}, ""))
    root = hook_plugin(tmp_path / "p", "PreToolUse", "exit 0")
    write_files(root, {"t.jsonl": first.read_text() + second.read_text()})
    hookproof("replay", "t.jsonl", "--turns", "2", "--save", "t.hookproof.yaml", cwd=root)
    text = (root / "t.hookproof.yaml").read_text()

    assert "db SCRUBBED --api-key 'SCRUBBED' --branch feature; curl -u ada:SCRUBBED >~/a" in text
    assert "Note SCRUBBED" in text


def test_the_guide(tmp_path):
    guard = '! grep -q "rm -rf" || { echo Move it to the trash instead. >&2; exit 2; }'
    hooks = {"PreToolUse": 'bash "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"'}
    root = plugin_with(tmp_path, hooks, {"hooks/guard.sh": guard, "session.jsonl": SESSION.read_text()})
    [(_, _, step)] = blocks("guides/replay.md", "yaml")

    assert follow("guides/replay.md", root) == 1
    assert step in (root / "tests/cleanup.hookproof.yaml").read_text()


def test_no_tool_is_run(tmp_path):
    calls = [
        ("Bash", {"command": f"touch {tmp_path}/ran"}, ""),
        ("Write", {"file_path": f"{tmp_path}/ran"}, ""),
    ]
    events = events_of(transcript(tmp_path / "t.jsonl", "Go", *calls), hook_plugin(tmp_path, "Stop", ""))

    assert sum(event["event"] == "PostToolUse" for event in events) == 2 and not (tmp_path / "ran").exists()


def test_what_cannot_be_read_is_passed_over_and_named(tmp_path):
    odd = b'{"type": "new", "message": 1}\n[]\n{"type": "user", "message": null}\n{"type": "system"}\nnoise\n'
    data = b"\xef\xbb\xbf" + SESSION.read_bytes().replace(b"\n", b"\r\n") + odd + b'{"type": "user", "mess'
    reader = TranscriptReader(write_files(tmp_path, {"t.jsonl": data}) / "t.jsonl")

    assert list(reader.entries()) == list(TranscriptReader(SESSION).entries())
    assert "is cut short" in reader.notes[0] and reader.notes[1:] == [
        "Passed over 1 line with no valid JSON."
    ]


def test_a_call_with_no_tool_is_passed_over_and_named(tmp_path):
    reader = TranscriptReader(transcript(tmp_path / "t.jsonl", "Go", (None, {}, "")))

    assert list(reader.entries()) == [Prompt("Go")] and "lacks its tool" in reader.notes[0]


def test_a_subagents_file_may_be_missing_or_be_the_transcript(tmp_path):
    alone = shutil.copy(SESSION, tmp_path)
    said = hookproof("replay", alone, hook_plugin(tmp_path, "Setup", ""), "--turns", "5").stdout
    entries = TranscriptReader(next(RECORDED.rglob("agent-*.jsonl"))).entries()

    assert "not beside the transcript" in said
    assert [type(entry) for entry in entries][:2] == [Prompt, Call]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.jsonl"], "No such file"),
        (["hooks/hooks.json"], "holds no prompt or tool call"),
        ([SESSION, "hooks/none"], "no Claude Code plugin"),
        ([SESSION, "--turns", "7"], "is 6"),
        ([SESSION, "--turns", "3-2"], "--turns takes"),
        ([SESSION, "--save", "t.yaml"], "*.hookproof.yaml"),
        ([SESSION, "--turns", "4", "--save", "t.hookproof.yaml"], "no hook ran"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, cause):
    ran = hookproof("replay", *arguments, cwd=hook_plugin(tmp_path, "Setup", ""))

    assert (ran.returncode, cause in ran.stderr) == (2, True), ran.stderr


@pytest.mark.parametrize(
    ("cwd", "text", "moved"),
    [
        ("/home/ada/app", "cd /home/ada/app; ls /home/ada/app2", "cd <project>; ls <captured home>/app2"),
        ("/app", "/app/a src/app/b /apple", "<project>/a src/app/b /apple"),
        ("/home/ada/app", "/tmp/x/-home-ada-app/1 /home/adam", "/tmp/x/-home-user-app/1 /home/adam"),
        (r"C:\Users\ada\app", r"C:\Users\ada\app\src\a.py", "<project>/src/a.py"),
        ("/app", "cat /home/ada/.netrc", "cat <captured home>/.netrc"),
        (None, "rm -r /home/ada", "rm -r /home/ada"),
        ("/home/ada/app", "ls >/home/ada/app/a -I/home/ada/b", "ls ><project>/a -I<captured home>/b"),
        (
            "/home/ada/app",
            r"a%2Fhome%2Fada \/home\/ada /mnt/home/ada",
            r"a%2Fhome%2Fuser \/home\/user /mnt/home/user",
        ),
        ("/data/home/ada/app", "/data/home/ada/.netrc", "<captured home>/.netrc"),
        (
            r"C:\Users\Ada King\app",
            r"C:\Users\Ada King\a /c/Users/Ada King/b",
            "<captured home>/a /c/Users/user/b",
        ),
        ("/", "/etc/hosts", "/etc/hosts"),
    ],
)
def test_only_whole_paths_are_moved(cwd, text, moved):
    assert UserPaths(cwd).moved([text]) == [moved]
