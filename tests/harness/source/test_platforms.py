"""What macOS and Linux lack, and the sound ways round it."""

import subprocess

import pytest

from hookproof.source.platforms.fallbacks import Handling
from hookproof.source.platforms.old_python import line_for_newer_python
from hookproof.source.platforms.table import gaps
from hookproof.source.platforms.uses import uses
from hookproof.source.syntax import Script

ROWS = [(system, gap) for system in ("macos", "linux", "unix") for gap in gaps(system)]


def found(code, language="bash", *others):
    scripts = [Script("hook", language, code), *others]
    each = (use for system in ("macos", "linux", "unix") for use in uses(system, scripts))
    return [use for use in each if use.handling != Handling.BEST_EFFORT]


@pytest.mark.parametrize(("system", "gap"), ROWS, ids=[gap.example for _, gap in ROWS])
def test_each_row_finds_its_example(system, gap):
    assert [use.gap for use in uses(system, [Script("hook", "bash", gap.example)])] == [gap]


@pytest.mark.parametrize("gap", [g for g in gaps("linux") if g.arguments], ids=lambda gap: gap.example)
def test_the_gnu_tools_do_refuse_it(gap, tmp_path):
    (tmp_path / "file").write_text("12\n")
    assert subprocess.run(["bash", "-c", gap.example], cwd=tmp_path, capture_output=True).returncode


@pytest.mark.parametrize(
    ("code", "culprit"),
    [
        ("date -u -d yesterday", "-d"),
        ("date --date=@1", "--date"),
        ("grep 'a' file -oP", "-P"),
        ("ls | xargs -d '\\n' rm", "-d"),
        ("find . | xargs stat -c %s", "-c"),
        ("du -sb .", "-b"),
        ("find . -exec stat -c %s {} +", "-c"),
        ("cp --parents a b", "--parents"),
        ("/usr/bin/stat --format=%Y f", "--format"),
        ("t=$(stat -c %Y f 2>/dev/null || echo 0)", "-c"),
        ("timeout 5 ./work || true", "timeout"),
        ("if ! flock -n 9; then echo busy >&2; exit 2; fi", "flock"),
        ("if command -v jq; then jq .; else grep -oP 'a'; fi", "-P"),
        ("t=$(date +%s%3N 2>/dev/null || python3 now.py)", "%3N"),
        ("t=$(stat -f %m f 2>/dev/null || stat -c %Y f)", "-f"),
        ('[ -d "/proc/$pid" ] || rm lock', ""),
        ("id=$(cat /proc/sys/kernel/random/uuid)", ""),
        ('set -eu\na=()\n[ -f x ] && a+=(-v)\nls "${a[@]}"', ""),
        ("a=$(cat <<'EOF'\nit's\nEOF\n)", "a lone quote or bracket of a here-document"),
        ("a=$(case $1 in x) echo 1 ;; esac)", "a `case`"),
    ],
)
def test_a_gap_in_shell(code, culprit):
    assert [use.culprit for use in found(code)] == [culprit]


@pytest.mark.parametrize(
    "code",
    [
        "readlink -f x; realpath x; date -Iseconds; date -r f +%s; xargs -r -0 -I{} ls -d {}; head -5",
        "sed -i.bak -E 's/a\\+\\t/\\n/' f; sed 's|a\\|b|c|'; sed -n '/a/{p;q;}'; sed 's/[\\s]//'",
        "grep -E '\\s\\w\\b' f; grep -e -P f; grep -- -P f; grep -A3 -m1 x; cut -d- -f1; tr -d '-'",
        "t=$(stat -c %Y f 2>/dev/null || stat -f %m f 2>/dev/null || echo 0)",
        "t=$(stat -f%m f 2>/dev/null || stat -c%Y f)",
        "t=$(stat -f %m f 2>/dev/null) || t=$(stat -c %Y f)",
        "if stat -f %m f >/dev/null 2>&1; then stat -f %m f; else stat -c %Y f; fi",
        'paste -sd, -; paste -s -d , f; paste -d, a b; [ "$(ls | wc -l)" -eq 0 ]; [ "$(wc -l | xargs)" = 0 ]',
        "tac f 2>/dev/null || tail -r f",
        'p=$(realpath -m "$f" 2>/dev/null || echo "$f")',
        'if [ "$(uname)" = Darwin ]; then afplay a; else date -d now; fi',
        'case "$OSTYPE" in darwin*) pbcopy ;; *) xclip ;; esac',
        'os=$(uname -s)\nif [ "$os" != "$mine" ]; then date -d now; fi',
        '[ "$(uname)" = Linux ] || exit 0\nflock 9',
        'on() { date -d now; }\n[ "$(uname)" = Linux ] && on',
        "if command -v timeout >/dev/null; then timeout 5 x; else x; fi",
        'have() { command -v "$1"; }\nhave flock && flock 9',
        'timeout() { shift; "$@"; }\ntimeout 5 x',
        "if command -v md5 >/dev/null; then md5; else md5sum; fi",
        "if command -v gdate >/dev/null; then gdate -d now; fi; /opt/gnu/date -d now",
        "if sed --version >/dev/null 2>&1; then sed -i s/a/b/ f; fi",
        '[ "${BASH_VERSINFO[0]}" -ge 4 ] || exit 0\ndeclare -A a',
        "#!/bin/zsh\ntypeset -A a",
        'echo "${EPOCHSECONDS:-0} ${a:-,,} ${a: -1} ${a:-1}"; echo "run timeout 5, see /proc/1"; # mapfile',
        "notify-send done 2>/dev/null || true",
        "grep -qi microsoft /proc/version && powershell.exe -c beep",
        "[ -r /proc/meminfo ] && cat /proc/meminfo",
        "cat /proc/sys/kernel/random/uuid 2>/dev/null || uuidgen",
        "t=$(date +%s%N)\n[[ $t == *N ]] && t=0",
        'a=()\n[ -f x ] && a+=(-v)\nls "${a[@]}"',
        'set -u\na=()\n[ -f x ] && a+=(-v)\nls ${a[@]+"${a[@]}"}',
        'set -u\na=()\n[ -f x ] && a+=(-v)\n[ ${#a[@]} -gt 0 ] && ls "${a[@]}"',
        'set -u\na=()\na+=(-l)\n[ -f x ] && a+=(-v)\nls "${a[@]}"',
        "a=$(cat <<'EOF'\n'a' (b) \"it's\"\nEOF\n)",
        "a=$(case $1 in (x) echo 1 ;; esac)",
        "a=$(\n  # it's fine here\n  pwd\n)",
    ],
)
def test_sound_shell_is_left_alone(code):
    assert found(code) == []


@pytest.mark.parametrize(
    ("language", "code", "culprits"),
    [
        ("python", 'subprocess.run(["timeout", "5", tool])', ["timeout"]),
        ("python", 'argv = ["stat", "-c", "%Y", f]\nsubprocess.check_output(argv)', ["-c"]),
        ("python", 'os.system(f"tac {log} | head")', ["tac"]),
        ("python", 'open(f"/proc/{pid}/stat")', [""]),
        ("python", 'if sys.platform == "linux":\n    subprocess.run(["nproc"])', []),
        ("python", 'if shutil.which("nproc"):\n    subprocess.run(["nproc"])', []),
        ("python", 'try:\n    n = subprocess.check_output(["nproc"])\nexcept OSError:\n    n = count()', []),
        ("python", 'print("timeout 5"); pool.run("timeout")', []),
        ("javascript", "const n = execSync(`date -d ${day}`)", ["-d"]),
        ("javascript", 'if (process.platform !== "win32") spawn("nproc")', ["nproc"]),
        ("javascript", 'if (process.platform === "win32") spawn("cmd")', []),
        ("javascript", 'spawn("setsid", ["node", "worker.js"])', ["setsid"]),
        ("typescript", "await $`osascript -e ${text}`", ["osascript"]),
        ("typescript", 'if (process.platform === "darwin") await $`osascript -e ${text}`', []),
        ("typescript", "try { await $`osascript -e ${text}` } catch {}", []),
        ("javascript", 'switch (os.platform()) { case "linux": exec("xdg-open x") }', []),
        ("javascript", '/a/.exec("timeout 5"); db.exec("free")', []),
    ],
)
def test_what_python_and_javascript_start(language, code, culprits):
    assert [use.culprit for use in found(code, language)] == culprits


def test_the_first_line_does_not_matter_where_a_shell_is_named():
    assert found("bash run.sh", "bash", Script("run.sh", "bash", "#!/usr/bin/bash\n")) == []


def test_a_file_that_is_sourced_only_on_one_system():
    library = Script("lib/dates.sh", "bash", "date -d now")
    assert found('[ "$(uname)" = Linux ] && . lib/dates.sh', "bash", library) == []
    assert [use.script for use in found(". lib/dates.sh", "bash", library)] == [library]


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("import os\nimport tomllib", 2),
        ("from datetime import UTC, datetime", 1),
        ("class A:\n    b: int | None = None", 2),
        ("def f(a: Literal['x'] | None): ...", 1),
        ("try:\n    import tomllib\nexcept ImportError:\n    pass", None),
        ("def f(a: 'int | None'):\n    b: int | None = a", None),
        ("from __future__ import annotations\na: int | None = 1", None),
    ],
)
def test_what_python_3_9_refuses(code, line):
    assert line_for_newer_python(Script("hook.py", "python", code)) == line
