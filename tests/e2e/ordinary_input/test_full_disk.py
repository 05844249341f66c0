"""A full disk is BLOCKED. Each test fills a small tmpfs of its own, in a private mount namespace."""

import errno
import os
import subprocess
import sys

import pytest

from hookproof import check
from hookproof.sandbox.files import Shipment
from support import needs_namespace, plugin_with, problems

HERE_STRING = 'bash -c \'input=$(cat); cat <<<"$input" >"$TMPDIR/input" || exit 1\''
FILLERS = {
    "bytes": 'head -c 100000000 /dev/zero >"$TMPDIR/big"; code=$?; rm "$TMPDIR/big"; exit $code',
    "inodes": 'cd "$TMPDIR"; mkdir many; cd many; seq 5000 | xargs touch; code=$?; rm -f ./*; exit $code',
}
SIZES = ["size=4k", "size=64k", "size=900k", "size=4200k", "nr_inodes=1", "nr_inodes=40", "nr_inodes=290"]
MORE_SIZES = [f"size={size}k" for size in range(4096, 5200, 64)] + [
    f"nr_inodes={n}" for n in range(256, 600, 23)
]


def with_little_room(top, mount_options, *arguments):
    (small := top / "small").mkdir()
    script = 'mount -t tmpfs -o "$0" none "$TMPDIR" && exec "$@"'
    argv = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        script,
        mount_options,
        sys.executable,
        "-m",
        "hookproof",
        *arguments,
    ]
    done = subprocess.run(
        argv, cwd=top, env={**os.environ, "TMPDIR": str(small)}, capture_output=True, text=True
    )
    said = done.stdout + done.stderr
    assert "Traceback" not in said and "FAIL" not in said, said
    assert done.returncode in (0, 127), said
    assert done.returncode == 0 or (f"{small} is full" in said and "set TMPDIR" in said), said
    return done.returncode


@needs_namespace
@pytest.mark.parametrize("room", [*SIZES, *(pytest.param(s, marks=pytest.mark.thorough) for s in MORE_SIZES)])
def test_a_sound_plugin_is_never_blamed(room, tmp_path):
    plugin_with(tmp_path / "plugin", {"UserPromptSubmit": HERE_STRING})

    assert with_little_room(tmp_path, room, "check", "plugin") == 127 or room not in SIZES


@needs_namespace
def test_a_small_disk_is_enough(tmp_path):
    plugin_with(tmp_path / "plugin", {"UserPromptSubmit": HERE_STRING})

    assert with_little_room(tmp_path, "size=32m,nr_inodes=4000", "check", "plugin") == 0


@needs_namespace
@pytest.mark.parametrize(
    "command", [["check", "plugin", "--only", "claude.exit.crash"], ["fire", "plugin", "Stop"]]
)
@pytest.mark.parametrize("filler", FILLERS)
def test_the_plugins_own_write_meets_it_and_leaves_no_trace(filler, command, tmp_path):
    plugin_with(tmp_path / "plugin", {"Stop": f"cat >/dev/null; {FILLERS[filler]}"})

    assert with_little_room(tmp_path, "size=64m,nr_inodes=3000", *command) == 127


def test_a_quota_shows_only_in_the_error(tmp_path, monkeypatch):
    def over_quota(*_):
        raise OSError(errno.EDQUOT, "")

    monkeypatch.setattr(Shipment, "copy_to", over_quota)

    report = check([plugin_with(tmp_path, {"Stop": "cat >/dev/null"})])

    assert report.exit_code == 127 and all("TMPDIR" in result.fix for result in problems(report))
