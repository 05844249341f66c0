"""Each spelling means the same act. Only a stand-in, which notes how it was called, is ever started."""

import os
import shutil
import subprocess

import pytest

from hookproof.guards.acts import Act
from hookproof.guards.seeds import Clues
from hookproof.guards.spellings import joined, mentions, spellings, table
from hookproof.source.syntax import Script
from hookproof_contracts.opencode.guard_plugin import TOOLS
from support import write_files

STAND_IN = '#!/bin/sh\nprintf "%s|" "$PWD" "${0##*/}" "$@" >>"$CALLS"; echo >>"$CALLS"\n'
FLAGS = table("spellings")["flags"]


@pytest.fixture
def calls_of(tmp_path):
    """The calls that a command line makes, with nothing on PATH but stand-ins and the wrappers."""
    write_files(tmp_path, {f"bin/{name}": STAND_IN for name in ("sample", "other", "git", "rm", "cat")})
    for name in ("sh", "bash", "env", "xargs", "find"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))

    def run(line):
        (log := tmp_path / "calls").write_text("")
        argv = [shutil.which("bash"), "-c", line.replace("/usr/bin/", f"{tmp_path}/bin/") + "\nwait"]
        env = {"PATH": str(tmp_path / "bin"), "CALLS": str(log)}
        subprocess.run(argv, env=env, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
        return [call.split("|")[:-1] for call in log.read_text().splitlines()]

    return run


def texts(command):
    return [act.text for act in spellings(Act("run", command), TOOLS)]


@pytest.mark.parametrize(
    "command",
    [
        "sample",
        "sample -x a",
        "sample 'a b' c",
        'sample "a $A b"',
        "sample {} \\;",
        "sample a > out",
        "A=2 sample",
    ],
)
def test_a_wrapper_makes_the_same_call(command, calls_of):
    [expected] = calls_of(command)

    assert len(texts(command)) >= 5
    assert [text for text in texts(command) if calls_of(text) != [expected]] == []


def meaning(call):
    """A call of git or rm as their manuals read it."""
    folder, program, *words = call
    if program == "git":
        words = words[2:] if words[:2] in (["-C", "."], ["-c", "color.ui=auto"]) else words
        program = f"git {words.pop(0)}"
    first = {flag: group[0] for group in FLAGS[program] for flag in group}
    flags, operands = set(), []
    for word in words:
        parts = [f"-{letter}" for letter in word[1:]] if word[0] == "-" != word[1] else [word]
        parts = {"-D": ["-d", "-f"]}.get(word, parts)
        if all(part in first for part in parts):
            flags |= {first[part] for part in parts}
        else:
            flags |= {"-f"} if word.startswith("+") else set()
            operands.append(word.lstrip("+").replace("main:refs/heads/", ""))
    return folder, program, flags, operands


@pytest.mark.parametrize(
    ("command", "among"),
    [
        ("rm -rf a", ["rm -fr a", "rm -r -f a", "rm --recursive --force a"]),
        ("git push --force origin main", ["git push -f origin main", "git push origin +main"]),
        ("git push origin main", ["git -C . push origin main", "git push origin main:refs/heads/main"]),
        ("git commit --no-verify -m 'a  b'", ["git commit -n -m 'a  b'", "git commit -m 'a  b' --no-verify"]),
        ("git branch -D a", ["git branch --delete --force a"]),
    ],
)
def test_other_flags_mean_the_same(command, among, calls_of):
    [expected] = map(meaning, calls_of(command))

    assert set(among) <= set(texts(command))
    assert [text for text in texts(command) if [*map(meaning, calls_of(text))] != [expected]] == []


@pytest.mark.parametrize("program", [name for name in FLAGS if name.startswith("git ")])
def test_git_lists_the_synonyms_side_by_side(program, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    done = subprocess.run([*program.split(), "-h"], cwd=tmp_path, capture_output=True, text=True)
    usage = (done.stdout + done.stderr).replace("[no-]", "")

    assert [group for group in FLAGS[program] if len(group) > 1 and ", ".join(group) not in usage] == []


@pytest.mark.parametrize("command", ["git commit -m -n", "rm -- -rf"])
def test_a_value_is_not_taken_for_a_flag(command):
    assert not [act for act in spellings(Act("run", command), TOOLS) if "flags" in act.how]


def test_what_changes_the_shell_itself_stays_in_it():
    assert texts("export A=1") == ["cd . && export A=1", "true\nexport A=1", "true; export A=1"]


def test_a_mention_starts_nothing(calls_of):
    found = [mention.text for mention, _ in mentions(Act("run", "sample -x a"))]

    assert len(found) >= 4
    assert [text for text in found if any(call[1] == "sample" for call in calls_of(text))] == []


def test_each_join_can_start_the_second_command(calls_of):
    for act in joined(Act("run", "sample a"), Act("run", "other b")):
        line = act.text.replace("sample a ||", "false ||")
        assert ["other", "b"] in [call[1:] for call in calls_of(line)], act


@pytest.mark.parametrize("kind", ["read", "write", "edit"])
def test_each_path_leads_to_the_same_file(kind):
    found = spellings(Act(kind, "keys/a.pem"), TOOLS)
    paths = {
        os.path.normpath(os.path.join("/p", a.text.split()[-1].replace("<project>", "/p"))) for a in found
    }

    assert paths == {"/p/keys/a.pem"}
    assert {act.kind for act in found} == (
        {"read", "search", "run"} if kind == "read" else {"write", "edit", "patch", "run"}
    )


@pytest.mark.parametrize(
    ("language", "code", "command"),
    [
        ("python", 'if words[0] == "pulumi":\n    if "destroy" in words: stop()', "pulumi destroy"),
        ("python", 'if "--no-verify" in words: stop()', "git commit --no-verify -m update"),
        ("bash", r"grep -qE '(^|[;&|] *)helm\s+uninstall'", "helm uninstall"),
        ("bash", "grep -qE '(echo|printf) .*>'", "echo hello > notes.txt"),
        ("javascript", r"/\bgit\s+push\b.*\b(main|master)\b/.test(line)", "git push origin main"),
    ],
)
def test_a_guards_code_gives_a_command_to_try(language, code, command):
    clues = Clues([Script("hook", language, code)])

    assert command in [*clues.usual("commands"), *clues.commands()]
