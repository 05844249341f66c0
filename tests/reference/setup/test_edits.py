"""Setup keeps a copy of what the user has edited, and of nothing else.

first-release.tar.gz is a home that the first release set up. Never make it again with later code.
"""

import errno
import json
import os
import shutil
import stat
import sys
import tarfile
from pathlib import Path

import pytest

from cortex_ref.setup import claude_code, opencode
from support import write_files

SKILL = ".claude/skills/cortex-memory/SKILL.md"
SETTINGS = ".claude/settings.json"


def set_up(user, *options):
    return "".join(user.setup(host, *options) for host in ("claude-code", "opencode"))


def copies(user):
    return {path: content for path, content in user.files().items() if ".bak" in path.name}


@pytest.fixture(params=["this release", "the first release"])
def installed(request, user):
    """The plugins' own files."""
    if request.param == "this release":
        set_up(user, "--profile=dev")
    else:
        with tarfile.open(Path(__file__).with_name("first-release.tar.gz")) as archive:
            write_files(user.home, {file.name: archive.extractfile(file).read() for file in archive})
    return [path for path in user.files() if path.suffix != ".json"]


def test_unedited_files_make_no_copy_whatever_else_has_changed(user, installed, tmp_path, monkeypatch):
    plugins = shutil.copytree(opencode.PLUGINS, tmp_path / "next release")
    for path in filter(Path.is_file, plugins.rglob("*")):
        path.write_bytes(path.read_bytes() + b"\n")
    monkeypatch.setattr(opencode, "PLUGINS", plugins)
    monkeypatch.setattr(claude_code, "PLUGIN", plugins / "claude-code")
    monkeypatch.setattr(sys, "argv", [shutil.copy(user.program, tmp_path)])
    before = user.files()

    assert "backed up" not in set_up(user, "--profile=minimal")
    assert copies(user) == {} and all(path.read_bytes() != before[path] for path in installed)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + b"MY RULE\n",
        lambda text: text.replace(b"\n", b"\nMY RULE\n", 1),
        lambda text: text[:-1] + b" MY RULE \xff\n",
        lambda text: b"".join(text.splitlines(keepends=True)[:-1]) + b"MY RULE",
    ],
    ids=["appended", "inserted", "on the last line", "in place of the last line"],
)
def test_each_edit_of_each_file_gets_a_copy_of_its_own(user, installed, edit):
    wanted = {}
    for ending in (".bak", ".bak1"):
        for path in installed:
            path.write_bytes(edit(path.read_bytes()))
        edited = {Path(f"{path}{ending}"): path.read_bytes() for path in installed}
        said, wanted = set_up(user), wanted | edited

        assert copies(user) == wanted and all(f"backed up  {copy} " in said for copy in edited)
        assert not any(b"MY RULE" in path.read_bytes() for path in installed)
    assert "wrote" not in set_up(user) and copies(user) == wanted


def test_an_edited_file_behind_a_link_is_copied_and_the_link_stays(user):
    set_up(user)
    real = (user.home / SKILL).rename(user.home / "in my dotfiles")
    (user.home / SKILL).symlink_to(real)
    real.write_bytes(edited := real.read_bytes() + b"MY RULE\n")
    set_up(user)
    assert copies(user) == {user.home / f"{SKILL}.bak": edited} and (user.home / SKILL).is_symlink()


def test_an_edit_stays_in_place_if_its_copy_cannot_be_written(user, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    set_up(user)
    write_files(user.home, {SKILL: "MY RULE"})
    before = user.files()
    monkeypatch.setattr(os, "fsync", full)
    assert "SKILL.md.bak: No space left" in user.setup("claude-code", status=1)
    assert user.files() == before


@pytest.mark.parametrize(
    ("name", "keys", "change"),
    [
        (SETTINGS, "hooks.Stop", lambda groups: groups[0]["hooks"][0].update(timeout=99)),
        (SETTINGS, "hooks.SessionStart", lambda groups: groups[0].update(matcher="startup")),
        (
            SETTINGS,
            "hooks.Stop",
            lambda groups: (hook := groups[0]["hooks"][0]).update(command=f"/bin/nice {hook['command']}"),
        ),
        (SETTINGS, "permissions.allow", lambda rules: rules.remove("mcp__cortex__cortex_save")),
        (".claude.json", "mcpServers.cortex", lambda server: server["args"].append("--mode=server")),
        (".config/opencode/opencode.json", "mcp.cortex", lambda server: server.update(command=["cortex"])),
    ],
)
def test_a_settings_file_is_copied_if_setup_replaces_the_users_value(user, installed, name, keys, change):
    path, (section, key) = user.home / name, keys.split(".")
    settings = json.loads(path.read_text())
    change(settings[section][key])
    path.write_bytes(edited := json.dumps(settings).encode())
    path.chmod(0o600)

    assert f"backed up  {path}.bak (you had changed `{keys}`)" in set_up(user)
    assert "backed up" not in set_up(user)
    assert copies(user) == {Path(f"{path}.bak"): edited}
    assert stat.S_IMODE(os.stat(f"{path}.bak").st_mode) == 0o600
