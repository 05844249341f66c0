import errno
import json
import os
import stat

import pytest

from cortex_ref.setup.jsonc import parse
from reference.plugins.opencode.support import PLUGIN, needs_bun, running
from reference.support import refusing_port
from support import write_files


@pytest.fixture
def folder(user):
    return user.home / ".config" / "opencode"


def server_in(path):
    return parse(path.read_text(encoding="utf-8-sig"), comments=True)["mcp"]["cortex"]


def test_a_first_run_writes_the_plugin_and_registers_the_server(user, folder):
    user.setup("opencode")
    wanted = {"type": "local", "command": [str(user.program), "mcp", "--tools=agent"], "enabled": True}
    assert set(user.files()) == {
        folder / name for name in ("plugins/cortex.ts", "cortex-mcp.json", "opencode.json")
    }
    assert server_in(folder / "cortex-mcp.json") == server_in(folder / "opencode.json") == wanted
    assert "{env:" not in (folder / "opencode.json").read_text()


@needs_bun
def test_the_installed_plugin_knows_its_program_and_its_profile(user, folder):
    user.setup("opencode", "--profile=dev")
    with refusing_port() as port:
        environment = {"CORTEX_HTTP_PORT": str(port), "CORTEX_MCP_PROFILE": "agent"}
        with running(user.home, environment, plugin=folder / "plugins/cortex.ts") as host:
            text = host.system()
    assert user.calls.read_text() == "serve\n"
    assert "cortex_code_tests" in text
    assert "cortex_code_map" not in text


def test_another_run_replaces_the_managed_plugin_and_the_profile(user, folder):
    user.setup("opencode", "--profile=minimal")
    first = user.files()
    assert "wrote" not in user.setup("opencode", "--profile=minimal")
    user.setup("opencode", "--profile=dev")
    user.setup("opencode", "--profile=minimal")
    assert user.files() == first


def test_someone_elses_plugin_is_kept_under_a_name_that_does_not_load(user, folder):
    for text in ("first", "second"):
        write_files(folder, {"plugins/cortex.ts": text})
        assert "backed up" in user.setup("opencode")
    kept = {path.name: path.read_text() for path in folder.glob("plugins/cortex.ts.*")}
    assert kept == {"cortex.ts.bak": "first", "cortex.ts.bak1": "second"}


def test_a_link_to_the_users_own_plugin_source_is_not_written_through(user, folder):
    source = write_files(user.home, {"src/cortex.ts": PLUGIN.read_bytes()}) / "src/cortex.ts"
    (folder / "plugins").mkdir(parents=True)
    (folder / "plugins/cortex.ts").symlink_to(source)
    user.setup("opencode")
    assert source.read_bytes() == PLUGIN.read_bytes() != (folder / "plugins/cortex.ts").read_bytes()


def test_the_users_file_keeps_its_text_mode_and_link(user, folder):
    head = b'\xef\xbb\xbf{\r\n\t// mine\r\n\t"mcp": {\r\n\t\t"docs": {"url": "https://x//y"}, // slow\r\n'
    tail = b"\t},\r\n}\r\n"
    real = write_files(user.home, {"dotfiles/oc": head + tail}) / "dotfiles/oc"
    real.chmod(0o640)
    folder.mkdir(parents=True)
    (folder / "opencode.jsonc").symlink_to(real)
    user.setup("opencode")
    edited = real.read_bytes()
    assert edited.startswith(head) and edited.endswith(tail)
    assert edited.count(b"\n") == edited.count(b"\r\n")
    assert server_in(real)["type"] == "local"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert (folder / "opencode.jsonc").is_symlink()
    assert not (folder / "opencode.json").exists()


def test_an_existing_server_is_updated_where_it_is_and_keeps_its_options(user, folder):
    options = {"enabled": False, "environment": {"CORTEX_DB": "/x"}}
    old = {"mcp": {"cortex": {"type": "local", "command": ["cortex"]} | options}}
    write_files(folder, {"opencode.json": json.dumps(old), "opencode.jsonc": "{}"})
    assert "turns the cortex server off" in user.setup("opencode")
    command = [str(user.program), "mcp", "--tools=agent"]
    assert server_in(folder / "opencode.json") == {"type": "local", "command": command} | options
    assert (folder / "opencode.jsonc").read_text() == "{}"


def test_a_remote_server_is_kept(user, folder):
    text = '{"mcp": {"cortex": {"type": "remote", "url": "https://cortex.example/mcp"}}}'
    write_files(folder, {"opencode.json": text})
    assert "remote cortex server" in user.setup("opencode")
    assert (folder / "opencode.json").read_text() == text


def test_xdg_config_home_is_honoured(user, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(user.home / "xdg"))
    user.setup("opencode")
    assert {path.relative_to(user.home).parts[:2] for path in user.files()} == {("xdg", "opencode")}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("opencode.jsonc", '{\n// x\n"a" 1}', "line 3 column 5"),
        ("opencode.json", "[]", "must hold a JSON object"),
        ("opencode.json", '{"mcp": []}', "`mcp` must be an object"),
        ("opencode.json", '{"mcp": {"cortex": true}}', "`mcp.cortex` must be an object"),
        ("opencode.json", "{}".encode("utf-16"), "not UTF-8"),
        pytest.param("opencode.json", "[" * 100_000, "does not parse", id="deep"),
        ("cortex-mcp.json", "{", "does not parse"),
        ("opencode.json/inside", "", "cannot read"),
    ],
)
def test_a_bad_file_stops_everything(user, folder, name, content, cause):
    write_files(folder, {name: content})
    before = user.files()
    message = user.setup("opencode", status=1)
    assert cause in message
    assert str(folder / name.split("/")[0]) in message
    assert user.files() == before


def test_a_full_disk_at_the_last_file_changes_none(user, monkeypatch):
    user.setup("opencode")
    before, room = user.files(), [1, 2]

    def sync(descriptor):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", sync)
    assert "opencode.json: No space left" in user.setup("opencode", "--profile=dev", status=1)
    assert user.files() == before
